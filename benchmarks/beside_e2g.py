"""cislink beside an installed ENCODE-rE2G, from ABC's lists of a DNase and H3K27ac sample on hg38.

python -m benchmarks.beside_e2g RE2G-CHECKOUT RE2G-ENVIRONMENT/bin LISTS-FOLDER --contacts MAP.hic

The checkout is a clone of EngreitzLab/ENCODE_rE2G with its ABC submodule. bedtools, csvtk and pigz must be in its
environment or on the PATH. cislink does the whole job. The peer does only its two longest steps,
ABC's prediction and the features, so its time is a lower bound.
"""

import os
import shutil
import sys
from pathlib import Path

import typer

from benchmarks.measure import ROOT, Measured, measure, row
from cislink.contacts.powerlaw import AVERAGE_HIC

TSS_TABLE = "reference/RefSeqCurated.170308.bed.CollapsedGeneBounds.hg38.TSS500bp.bed"
SIZES = "reference/GRCh38_EBV.no_alt.chrom.sizes.tsv"


def peer_commands(checkout: Path, lists: Path, contacts: Path | None, folder: Path) -> list[list[object]]:
    elements, genes = (next(lists.glob(f"{name}List.txt*")) for name in ("Enhancer", "Gene"))
    prediction: list[object] = [checkout / "ABC/workflow/scripts/predict.py", "--enhancers", elements, "--genes", genes]
    prediction += ["--outdir", folder, "--score_column", "ABC.Score", "--chrom_sizes", checkout / SIZES]
    prediction += ["--accessibility_feature", "DHS", "--cellType", "sample", "--hic_pseudocount_distance", 5000]
    prediction += ["--hic_gamma", AVERAGE_HIC.gamma, "--hic_scale", AVERAGE_HIC.scale, "--scale_hic_using_powerlaw"]
    if contacts:
        prediction += ["--hic_file", contacts, "--hic_type", "hic", "--hic_resolution", 5000]
    features: list[object] = [checkout / "workflow/scripts/feature_tables/gen_new_features.py"]
    features += ["--enhancer_list", elements, "--abc_predictions", folder / "EnhancerPredictionsAllPutative.tsv.gz"]
    features += ["--ref_gene_tss", checkout / TSS_TABLE, "--chr_sizes", checkout / SIZES, "--results_dir", folder]
    return [prediction, features]


def main(
    checkout: Path, tools: Path, lists: Path, contacts: Path | None = None, folder: Path = ROOT / "build/benchmarks"
) -> None:
    folder, lists, contacts = folder.resolve() / "re2g", lists.resolve(), contacts.resolve() if contacts else None
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "peer").mkdir(parents=True)
    env = os.environ | {"PATH": f"{tools.absolute()}{os.pathsep}{os.environ['PATH']}", "PYTHONDONTWRITEBYTECODE": "1"}
    commands = peer_commands(checkout.resolve(), lists, contacts, folder / "peer")
    steps = [measure([tools.absolute() / "python", *command], folder / "peer", env) for command in commands]
    seconds, megabytes = sum(step.cpu_seconds for step in steps), max(step.megabytes for step in steps)

    def cislink(writing: str) -> Measured:
        inputs = ["--regions", next(lists.glob("EnhancerList.txt*")), "--annotation", next(lists.glob("GeneList.txt*"))]
        inputs += ["--contacts", contacts] if contacts else ["--e2g-model", "atac_powerlaw"]
        options = ["--models", "re2g", "--export", "e2g", "--no-shrink-contacts", "--no-report", "--threads", 1]
        options += ["--all-pairs"] if writing == "pairs" else []
        shutil.rmtree(folder / "cislink", ignore_errors=True)
        return measure(
            [sys.executable, "-m", "cislink", "run", *inputs, *options, "--outdir", folder / "cislink"], ROOT
        )

    cislink("pairs")  # warms the compile cache
    row("Job", "ENCODE-rE2G, two of its steps", "cislink", "Times faster")
    for writing, job in {"links": "Lists to links", "pairs": "The same, writing all pairs"}.items():
        ours = cislink(writing)
        own = f"{ours.cpu_seconds:.1f} CPU s, {ours.megabytes:,.0f} MB"
        row(job, f"{seconds:.0f} CPU s, {megabytes:,.0f} MB", own, f"{seconds / ours.cpu_seconds:.0f}")


if __name__ == "__main__":
    typer.run(main)
