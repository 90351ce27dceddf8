"""Compile the kernels ahead of time, by running small jobs: `python -m cislink.pipeline.warm_up [CPU ...]`.

An image does this as it is built. By default it compiles for each class of processor that this machine belongs to.
With `--this-machine` it only fills the usual cache.
"""

import gzip
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from cislink.base.kernel_folders import PREBUILT, classes_of_this_cpu

_ANALYSES = ("compare", "network", "train", "expression_model", "report")
_E2G = {"models": "re2g,sce2g", "export": "e2g,igvf", "all_pairs": True}


def run_small_jobs(folder: Path) -> None:
    from cislink.pipeline.parameter_file import read_parameter_file
    from cislink.pipeline.runner import run_pipeline
    from cislink.pipeline.settings import settings_from
    from cislink.simulate.dataset import write_dataset

    data = folder / "data"
    write_dataset(data, cell_types=2)
    _add_rarer_inputs(data)
    _add_rna(data)
    evidence = {"crispr_labels": data / "crispr.tsv", "eqtls": data / "eqtls.tsv", "variants": data / "variants.vcf"}
    jobs: list[tuple[str, dict[str, object]]] = [
        ("params.yaml", {"export": "abc,stare,tracks,anndata,gene-tf", "all_pairs": True}),
        ("params.single_cell.yaml", {"contacts": data / "raw", "all_tss": False, "adapted": False, "export": "stare"}),
        ("params.single_cell.yaml", {"contacts": data / "contacts", "expression": data / "rna.csv", **_E2G}),
        ("params.regions.yaml", {"contacts": data / "average", "tf_mode": "window"}),
        ("params.regions.yaml", {"contacts": data / "shallow", "motifs": None, "fasta": None}),
        ("params.regions.yaml", {"contacts": None, **evidence, **dict.fromkeys(_ANALYSES, True)}),
    ]
    for name, more in jobs:
        values = read_parameter_file(data / name) | {"outdir": folder / "results", "threads": 1, "report": False} | more
        run_pipeline(settings_from({key: value if value is None else str(value) for key, value in values.items()}))


def _add_rarer_inputs(data: Path) -> None:
    from cislink.contacts.average import average_maps
    from cislink.contacts.hic_blocks import decode_block
    from cislink.contacts.source import open_contacts

    long_motif = "".join(f"{position}\t90\t1\t1\t1\n" for position in range(1, 101))
    with (data / "motifs.transfac").open("a") as motifs:
        motifs.write(f"ID LONG\nPO\tA\tC\tG\tT\n{long_motif}//\n")
    regions = (data / "regions.bed").read_text().splitlines()
    chrom, start, end, *activity = regions[-1].split("\t")
    overlapping = "\t".join([chrom, str(int(start) + 10), str(int(end) + 10), *activity])
    (data / "regions.bed").write_text("\n".join([*regions, overlapping, ""]))
    (data / "raw/chr1").mkdir(parents=True)
    shutil.copy(data / "contacts/chr1_contacts.txt.gz", data / "raw/chr1/chr1.RAWobserved.gz")
    pixels = gzip.decompress((data / "contacts/chr1_contacts.txt.gz").read_bytes()).splitlines(keepends=True)
    (data / "shallow").mkdir()
    (data / "shallow/chr1_contacts.txt.gz").write_bytes(gzip.compress(b"".join(pixels[::3])))
    average_maps([open_contacts(data / "contacts", None) for _ in range(2)], data / "average", None, 5_000_000)
    decode_block(zlib.compress(struct.pack("<iiibbh", 0, 0, 0, 0, 1, 0)), 8, 1)  # An empty block of a .hic file.


def _add_rna(data: Path) -> None:
    import numpy as np
    import polars as pl

    genes = pl.read_csv(data / "expression.tsv", separator="\t").to_series()
    cells = pl.read_csv(data / "cells.csv")["barcode"].to_list()
    counts = np.random.default_rng(1).poisson(1, (len(genes), len(cells)))
    pl.DataFrame(counts, cells).insert_column(0, genes).write_csv(data / "rna.csv")


if __name__ == "__main__":
    if "--this-machine" in sys.argv or Path(os.environ.get("NUMBA_CACHE_DIR", "")).parent == PREBUILT:
        with tempfile.TemporaryDirectory() as scratch:
            run_small_jobs(Path(scratch))
    else:
        for cpu in sys.argv[1:] if len(sys.argv) > 1 else classes_of_this_cpu():
            target = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(PREBUILT / cpu)}
            subprocess.run([sys.executable, "-m", __spec__.name], env=os.environ | target, check=True)
