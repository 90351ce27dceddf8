"""Element affinities are stored once, and give every gene-TF matrix on demand."""

import numpy as np
import pysam
import pytest
from polars.testing import assert_frame_equal

import cislink
from cislink.genome.fasta import Sequences
from cislink.pipeline.stages.affinities import _shares
from cislink.results.affinity_store import BLOCK_ROWS, ElementAffinities, save_blocks, save_gc, save_motifs
from cislink.tfs.motif_files import read_motifs
from tests.support.simulated_runs import simulated_run


def test_stored_affinities_are_those_of_the_elements(simulated, tmp_path):
    results = simulated_run(simulated)
    stored, elements = results.affinities("type1"), results.sample("type1").elements
    expected = cislink.affinities(elements.to_pandas(), simulated / "genome.fa", simulated / "motifs.transfac")
    assert stored.names == list(expected.columns)
    assert np.array_equal(np.vstack([block for _, block in stored.blocks()]), expected)
    for kept, read in zip(stored.motifs, read_motifs(simulated / "motifs.transfac", None), strict=True):
        assert (kept.id, kept.name, kept.ln_r0) == (read.id, read.name, read.ln_r0)
        assert np.array_equal(kept.matrix, read.matrix)
    genome = {record.name: record.sequence.upper() for record in pysam.FastxFile(simulated / "genome.fa")}
    bases = [genome[chrom][start:end] for chrom, start, end in elements.select("chrom", "start", "end").rows()]
    assert stored.gc == pytest.approx([(own.count("C") + own.count("G")) / len(own.replace("N", "")) for own in bases])


def test_an_element_without_known_bases_has_no_gc_share(tmp_path):
    save_gc(tmp_path, Sequences(np.array([1, 0, 4, 4, 4, 2], np.uint8), np.array([0, 0, 3, 3, 5, 6, 6])))
    assert ElementAffinities(tmp_path).gc == pytest.approx([np.nan, 0.5, np.nan, np.nan, 1, np.nan], nan_ok=True)


def test_rows_are_taken_from_any_block_in_any_order(simulated, tmp_path):
    motifs = read_motifs(simulated / "motifs.transfac", None)
    values = np.random.default_rng(0).random((2 * BLOCK_ROWS + 5, len(motifs)), np.float32)
    save_blocks(tmp_path, 0, values)
    save_motifs(tmp_path, motifs)
    rows = np.array([2 * BLOCK_ROWS + 4, 0, BLOCK_ROWS, 0, BLOCK_ROWS - 1])
    assert np.array_equal(ElementAffinities(tmp_path).take(rows), values[rows])


def test_chromosomes_share_out_whole_blocks():
    shares = _shares({"c": BLOCK_ROWS + 9, "a": 5, "b": 7, "d": 2 * BLOCK_ROWS + 1}, 2 * BLOCK_ROWS + 3)
    assert [len(shares[name]) for name in "abcd"] == [BLOCK_ROWS, BLOCK_ROWS, 3, 0]


@pytest.mark.parametrize("mode", ["links", "window", "given links"])
def test_a_matrix_on_demand_equals_the_written_one(simulated, mode):
    settings = {"tf_mode": "window"} if mode == "window" else {}
    if mode == "given links":
        settings = {"links": str(simulated_run(simulated).sample_folder("type2") / "abc.links.tsv.gz")}
        settings |= {"activity_columns": "type2"}
    written, skipped = simulated_run(simulated, **settings), simulated_run(simulated, **settings, gene_tf=False)
    assert not list(skipped.folder.rglob("gene_tf.parquet"))
    assert_frame_equal(skipped.gene_tf("type2"), written.gene_tf("type2"), check_exact=True)
    assert_frame_equal(skipped.gene_table("type2"), written.gene_table("type2"))
