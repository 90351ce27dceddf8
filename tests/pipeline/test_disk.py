"""A run whose per-sample files could fill a disk skips them, and loses nothing."""

from polars.testing import assert_frame_equal

from cislink.pipeline import disk
from tests.support.runs import run
from tests.support.simulated_runs import simulated_run


def test_large_files_are_skipped_unless_they_are_asked_for(simulated, tmp_path, monkeypatch):
    whole = simulated_run(simulated)
    monkeypatch.setattr(disk, "MOST_MATRIX_BYTES", 1000)
    monkeypatch.setattr(disk, "MOST_TABLE_BYTES", 1000)
    files = {"regions": "regions.bed", "annotation": "genes.gtf", "fasta": "genome.fa", "motifs": "motifs.transfac"}
    settings = {name: simulated / file for name, file in files.items()}
    small = run(tmp_path / "small", **settings)
    assert [path.name for path in small.sample_folder("type1").iterdir()] == ["genes.tsv.gz"]
    assert all(flag in " ".join(small.run["warnings"]) for flag in ("--gene-tf", "--link-tables"))
    assert_frame_equal(small.scan_links().collect(), whole.scan_links().collect())
    assert_frame_equal(small.gene_tf("type1"), whole.gene_tf("type1"))
    again = run(tmp_path / "again", **settings, links=small.folder, models="none")
    assert_frame_equal(again.gene_tf("type1"), whole.gene_tf("type1"))
    asked = run(tmp_path / "asked", **settings, gene_tf=True, link_tables=True)
    assert {"gene_tf.parquet", "gabc.links.tsv.gz"} < {path.name for path in asked.sample_folder("type1").iterdir()}
