"""`cislink export`: a finished run as AnnData files, or its gene-TF matrices as text."""

from collections.abc import Sequence
from pathlib import Path

from cislink.analysis.selection import chosen_samples, genes_of_samples
from cislink.base.progress import warn
from cislink.files.tsv import TsvWriter
from cislink.results import file_names
from cislink.results.checks.findings import has_elements
from cislink.results.folder import FinishedRun
from cislink.results.gene_tf import write_anndata


def export_anndata(results: FinishedRun, folder: Path, samples: Sequence[str] | None = None) -> None:
    """gene_tf.h5ad is as large as all matrices together, so it is left out where the run skipped those."""
    from cislink.interop.sample_matrices import SampleMatrices

    chosen = chosen_samples(results, samples)
    files = {sample: results.sample_folder(sample) / file_names.GENE_TF for sample in chosen}
    has_files = all(file.is_file() for file in files.values())
    if has_elements(results.run) or not has_files:
        matrices = SampleMatrices(results, chosen)
        matrices.genes().write_h5ad(folder / "genes.h5ad")
        matrices.elements().write_h5ad(folder / "elements.h5ad")
        if all(map(results.has_affinities, chosen)):
            matrices.tfs().write_h5ad(folder / "tfs.h5ad")
        elif results.has_gene_tf(chosen[0]):
            warn("tfs.h5ad was not written, since these results come from a release that kept no element affinities.")
    if has_files:
        write_anndata(folder / file_names.ALL_GENE_TF, files, genes_of_samples(results, chosen))


def export_gene_tf(results: FinishedRun, folder: Path, samples: Sequence[str] | None = None) -> None:
    for sample in chosen_samples(results, samples):
        matrix = results.gene_tf(sample)
        genes = results.sample(sample).cohort.element_set.genes.select("gene_id", "gene_name")
        named = matrix.select("gene_id").join(genes, "gene_id", "left", maintain_order="left")
        own = folder / file_names.SAMPLES / results.record(sample)["folder"]
        own.mkdir(parents=True, exist_ok=True)
        with TsvWriter(own / "gene_tf.tsv.gz", [*named.columns, *matrix.columns[1:]]) as writer:
            writer.write([named, matrix.drop("gene_id").to_numpy(order="c")])


EXPORTS = {"anndata": export_anndata, "gene-tf": export_gene_tf}
