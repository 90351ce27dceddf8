"""What is known of two cell lines, from ENCODE's data on chromosome 20."""

import gzip
from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy.stats import hypergeom

from cislink.analysis.expression.sample_expression import SampleExpression
from cislink.analysis.strength.common_activity import CommonActivity
from cislink.analysis.tfs.activity import compared_tfs
from cislink.analysis.tfs.network import Networks
from cislink.analysis.tfs.regression import activity_effects
from cislink.analysis.tfs.robust import robust_affinities
from cislink.genome.intervals import overlaps_any
from tests.support.runs import run

LINES = ("K562", "GM12878")
PEAKS = {"dnase": "DNase.hg19.narrowPeak", "h3k27ac": "H3K27ac.hg19.broadPeak"}


def on_chr20(path):
    return [line for line in gzip.decompress(path.read_bytes()).decode().splitlines() if line.startswith("chr20\t")]


def sheet_of_peaks(data, folder):
    rows = ["sample,assay,file"]
    for line in LINES:
        for assay, ending in PEAKS.items():
            (folder / f"{line}.{ending}").write_text("\n".join(on_chr20(data / f"elements/{line}.{ending}.gz")))
            rows.append(f"{line},{assay},{line}.{ending}")
    (folder / "sheet.csv").write_text("\n".join(rows))
    return str(folder / "sheet.csv")


def joined_tables(data, folder):
    rows = [["chrom", "start", "end", *LINES]]
    for line in LINES:
        for *place, _, activity in map(str.split, on_chr20(data / f"{line.lower()}-hg19/regions.bed.gz")):
            rows.append([*place, *(activity if other == line else "0" for other in LINES)])
    (folder / "regions.tsv").write_text("\n".join(map("\t".join, rows)))
    return str(folder / "regions.tsv")


@pytest.fixture(scope="module")
def results_from(shared, tmp_path_factory):
    @cache
    def results(way):
        data, folder = shared / "data", tmp_path_factory.mktemp(way)
        files = {"annotation": "k562-chr20/genes.gtf", "fasta": "genome/hg19.chr20.fa.gz"}
        settings = {name: str(data / file) for name, file in (files | {"motifs": "motifs/human818.transfac"}).items()}
        if way == "tables":
            settings |= {"regions": joined_tables(data, folder)}
        else:
            settings |= {"input": sheet_of_peaks(data, folder), "elements": way}
        return run(folder / "results", models="gabc", gene_tf=False, **settings)

    return results


@pytest.mark.parametrize("way", ["own", "shared", "tables"])
def test_the_known_tfs_lead(results_from, way):
    results = results_from(way)
    tfs = compared_tfs(results, CommonActivity(results), SampleExpression(results))
    k562, gm12878 = (tfs.filter(sample=line) for line in LINES)
    assert k562["rank"].to_list() == list(range(1, 819))
    assert {"GATA1", "TAL1"} <= set(k562.head(10).filter(pl.col("fdr") < 1e-6)["tf"])
    assert "IRF4" in gm12878.head(10).filter(pl.col("fdr") < 1e-6)["tf"]
    families = gm12878.filter(pl.col("tf").is_in(["IRF4", "SPI1", "ETS1", "NFKB1"]))["family"]
    assert set(families) <= set(gm12878["family"].unique(maintain_order=True)[:8])


@pytest.mark.parametrize("way", ["own", "tables"])
def test_shuffled_labels_find_nothing_even_with_a_gc_bias(results_from, way):
    common = CommonActivity(results_from(way))
    affinities = robust_affinities(results_from(way), LINES, common.elements)
    first, second = np.log2(common.matrix() + common.level("K562").pseudocount)
    swapped = (first - second) * np.random.default_rng(0).choice([-1, 1], (20, len(first)))
    for bias in (0, 8 * affinities.gc + 20 * (affinities.gc - 0.5) ** 2):
        found = activity_effects(affinities, swapped + bias, first + second)
        assert found.t.std() == pytest.approx(1, abs=0.08)
        assert (found.p_value < 0.05).mean(axis=1).max() <= 0.05


def test_the_triplets_of_a_tf_lie_in_its_chip_peaks(results_from, shared):
    results, place = results_from("own"), ["chrom", "start", "end"]
    chip = pl.read_csv(shared / "data/elements/ChIP.K562_GM12878.chr20.hg19.bed.gz", separator="\t")
    triplets = {line: Networks(results).of(line).triplets for line in LINES}
    checked = chip.rename({"#chrom": "chrom"}).partition_by("cell_type", "tf", as_dict=True)
    assert len(checked) == 7
    for (line, tf), peaks in checked.items():
        linked = overlaps_any(results.scan_links([line]).select(place).unique().collect(), peaks)
        sites = overlaps_any(triplets[line].filter(tf=tf)[place].unique(), peaks)
        p_value = hypergeom.sf(sites.sum() - 1, len(linked), linked.sum(), len(sites))
        print(f"{tf}: {len(sites)} elements, {sites.mean():.0%} against {linked.mean():.0%},", end=" ")
        print(f"{sites.mean() / linked.mean():.1f}-fold, p = {p_value:.0e}")
        assert sites.mean() > 1.5 * linked.mean() and p_value < 0.05, tf
