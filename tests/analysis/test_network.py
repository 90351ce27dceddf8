import re
from collections import Counter

import numpy as np
import polars as pl
import pytest

from cislink.analysis.tfs.network import Networks
from cislink.analysis.tfs.robust import robust_affinities
from cislink.base.errors import InputError
from cislink.commands import network
from cislink.results.folder import FinishedRun
from tests.results.test_formats import FORMAT_1
from tests.support.runs import run, table
from tests.support.simulated_runs import bare_run, simulated_run


def test_the_files_hold_the_sites_of_linked_elements_and_their_sums(simulated, tmp_path):
    results = simulated_run(simulated)
    summary = network.run(results, tmp_path, samples=["type2"], top_percent=5).summary
    affinities, elements = robust_affinities(results, ["type2"]), results.sample("type2").elements
    scores = dict(zip(elements["chrom", "start"].rows(), affinities.of(np.arange(len(elements)))))
    links = results.scan_links(["type2"], "gabc").filter(pl.col("activity") > 0).collect()
    triplets, edges = table(tmp_path / "type2/triplets.tsv.gz"), table(tmp_path / "type2/network.tsv.gz")
    expected, sites = Counter(), 0
    for chrom, start, gene, score in links["chrom", "start", "gene_name", "score"].rows():
        for tf, affinity in zip(affinities.names, scores[chrom, start]):
            if affinity >= np.log2(20):
                expected[tf, gene] += float(affinity) * score
                sites += 1
    assert edges.columns == ["source", "target", "weight"]
    assert {(source, target): weight for source, target, weight in edges.rows()} == pytest.approx(expected, rel=1e-5)
    assert summary["tfs"].item() == len(affinities.names)
    assert summary["triplets", "edges"].row(0) == (len(triplets), len(edges)) == (sites, len(expected))


def test_motif_names_become_symbols_and_silent_tfs_are_left_out(simulated, write, tmp_path):
    names = ["Gene1::Tal1", "GENE1", "GENE1", "TAL1", "OFF::TAL1", "GENE1_b", "new_1", "new_2"]
    counts = np.random.default_rng(0).multinomial(30, [0.25] * 4, (len(names), 6))
    text = "".join(
        f">MA{number} {name}\n" + re.sub(r"[\[\]]", "", str(matrix.T)) + "\n"
        for number, (name, matrix) in enumerate(zip(names, counts))
    )
    files = {"regions": "regions.bed", "annotation": "genes.gtf", "fasta": "genome.fa"}
    inputs = {name: str(simulated / file) for name, file in files.items()}
    results = run(tmp_path / "out", motifs=str(write("motifs.jaspar", text)), models="abc", gene_tf=False, **inputs)
    expression = write("tpm.tsv", "gene\ttpm\nGENE1\t5\nGENE2\t70\nOFF\t0.1\n")
    triplets, edges, silent = Networks(results, expression=expression, top_percent=10).of("type1")
    assert (set(edges["source"]), silent) == ({"GENE1", "TAL1", "new_1", "new_2"}, 1)
    assert set(triplets["motif"]) >= {"Gene1::Tal1", "GENE1(MA1)", "GENE1(MA2)", "TAL1", "GENE1_b"}
    assert edges["source", "target"].is_unique().all()
    assert triplets["tf", "chrom", "start", "gene_id"].is_unique().all()


def test_a_network_without_sites_is_empty_and_says_so(simulated, tmp_path):
    found = network.run(simulated_run(simulated), tmp_path, samples=["type1"], top_percent=1e-4)
    assert "--top-percent" in found.notes[0]
    assert table(tmp_path / "type1/network.tsv.gz").shape == (0, 3)


def test_what_cannot_give_a_network_is_refused(simulated, tmp_path):
    for results in (bare_run(simulated), FinishedRun(FORMAT_1)):
        with pytest.raises(InputError, match="--fasta and --motifs"):
            network.run(results, tmp_path / "network")
    with pytest.raises(InputError, match="--top-percent must be"):
        network.run(simulated_run(simulated), tmp_path / "network", top_percent=0)
    assert not list(tmp_path.rglob("*.gz"))
