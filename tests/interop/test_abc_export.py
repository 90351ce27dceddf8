"""ABC's files from ready activities: the real K562 lists, and cases at the edges."""

import numpy as np
import polars as pl
import pytest

from cislink.pipeline.settings import parsed_settings
from cislink.pipeline.stage_settings import options_by_stage
from tests.support.abc_cases import ALL_PAIRS, PAIR, all_pairs, assert_same, only, qc_values, run, table
from tests.support.contact_maps import simulate_counts, write_cool

GENES = [("chr1", 100_000, "A"), ("chr1", 300_000, "B"), ("chr2", 200_000, "C"), ("chr3", 50_000, "D")]
REGIONS = [("chr1", 99_900, 100_400, 5), ("chr1", 120_000, 120_200, 7), ("chr1", 280_001, 280_500, 3.55)]
REGIONS += [("chr2", 199_800, 200_300, 2), ("chr2", 230_000, 230_500, 4)]


@pytest.fixture
def export(write, tmp_path):
    def run_small(regions=REGIONS, **settings):
        genes = "".join(f"{chrom}\t{at}\t{at + 5000}\t{name}\t0\t+\tID{name}\tcoding\n" for chrom, at, name in GENES)
        rows = "".join("\t".join(map(str, row)) + "\n" for row in [("chr", "start", "end", "s"), *regions])
        return (
            run(tmp_path / "out", regions=write("r.bed", rows), annotation=write("g.bed", genes), **settings) / "s/abc"
        )

    return run_small


@pytest.fixture
def real(shared, tmp_path):
    def run_lists(case, **settings):
        folder = shared / "expected/abc/real_k562_chr22"
        elements = table(folder / case / "Neighborhoods/EnhancerList.txt.gz")
        elements.select("chr", "start", "end", s="activity_base").write_csv(tmp_path / "r.bed", separator="\t")
        ours = run(tmp_path / "out", regions=tmp_path / "r.bed", annotation=folder / "genes.bed.gz", **settings)
        return ours / "s/abc", table(only(folder / case, "Predictions/EnhancerPredictionsFull_*"))

    return run_lists


def test_real_lists_give_the_published_links(real):
    folder, theirs = real("atac", threshold=0.013)
    ours = table(folder / "Predictions/EnhancerPredictionsFull_threshold0.013_self_promoter.tsv")
    assert len(ours) == 3793
    from_reads = r"^(normalized_.*|TargetGene(Prom.*|IsExpressed)|CellType|gene_idx)$"
    theirs = theirs.rename({"activity_base_squared": "activity_base_squared_enh"}).select(pl.exclude(from_reads))
    assert_same(ours, theirs, PAIR)


def test_real_lists_give_the_published_power_law_scores(real):
    folder, theirs = real("dnase_h3k27ac")
    ours = pl.scan_csv(folder / "Predictions" / ALL_PAIRS[0], separator="\t").select(*PAIR, "^powerlaw.*$", "distance")
    ours = ours.join(theirs.lazy(), on=PAIR, how="semi").collect()
    assert_same(ours, theirs.select(ours.columns), PAIR)


def test_without_reads_the_unknown_is_missing(export):
    folder = export()
    assert sorted(path.name for path in folder.iterdir() if path.is_dir()) == [
        "Metrics",
        "Neighborhoods",
        "Predictions",
    ]
    pairs = table(folder / "Predictions" / ALL_PAIRS[0])
    assert len(pairs) == 8
    unknown = [column.name for column in pairs if column.is_null().all()]
    assert unknown == [
        *("normalized_dhs_enh", "TargetGeneExpression", "TargetGenePromoterActivityQuantile"),
        *("TargetGeneIsExpressed", "normalized_dhs_prom"),
    ]
    assert table(folder / "Neighborhoods/EnhancerList.txt")["activity_base"].to_list() == [row[3] for row in REGIONS]
    assert qc_values(folder)["NumPeaks"] is None


def test_a_chromosome_that_the_map_lacks_has_the_power_law_as_contact(export, tmp_path):
    pairs = all_pairs(export(contacts=write_cool(tmp_path / "m.cool", {"chr1": simulate_counts()[0]})))
    mapped, lacking = pairs.partition_by("chr")
    for name in ("hic_contact", "hic_contact_pl_scaled", "hic_contact_pl_scaled_adj"):
        np.testing.assert_allclose(lacking[name], lacking["powerlaw_contact"], atol=1e-6)
    assert lacking["hic_pseudocount"].to_list() == [0, 0]
    assert mapped["hic_pseudocount"].to_list() == mapped["powerlaw_contact"].to_list()


def test_the_maps_own_contacts_reach_abcs_files_but_not_the_stored_weights(export, tmp_path):
    folder = export(contacts=write_cool(tmp_path / "m.cool", {"chr1": simulate_counts()[0]}))
    mapped = all_pairs(folder).filter(chr="chr1")
    total = mapped["hic_contact_pl_scaled"] + mapped["hic_pseudocount"]
    np.testing.assert_allclose(total, mapped["hic_contact_pl_scaled_adj"], rtol=1e-6, atol=2e-6)
    stored = {path.stem for path in (tmp_path / "out/data/weights").rglob("*.npy")}
    assert "weight" in stored
    assert "map_contact" not in stored


def test_a_gene_without_activity_or_elements_has_failed(export):
    folder = export([*REGIONS[:3], *((*row[:3], 0) for row in REGIONS[3:])])
    assert all_pairs(folder).filter(TargetGene="C")["ABC.Score"].to_list() == [1, None]
    statistics = table(only(folder, "Predictions/GenePredictionStats_*"))
    assert statistics.select("geneFailed", "nEnhancersConsidered").rows() == [
        (False, 3),
        (False, 3),
        (True, 2),
        (True, 0),
    ]


def test_a_narrow_element_is_not_shrunk_away(export):
    pairs = table(only(export(), "Predictions/*ForVariantOverlap*")).filter(TargetGene="A")
    assert pairs.select("start", "end").rows()[:2] == [(100_050, 100_250), (120_099, 120_101)]


def test_only_listed_genes_are_written_and_split_by_expression(export, write):
    folder = export(gene_list=write("genes.txt", "A\nC\n"), expression=write("e.tsv", "A\t1234.56\nB\t3\nC\t0.5\n"))
    found = [table(folder / "Predictions" / name).select("TargetGene", "TargetGeneExpression") for name in ALL_PAIRS]
    assert [set(part.rows()) for part in found] == [{("A", 1234.56)}, {("C", 0.5)}]


def test_without_any_link_the_tables_are_empty(export):
    folder = export(threshold=1, self_promoters=False)
    assert table(folder / "Predictions/EnhancerPredictionsFull_threshold1.0.tsv").is_empty()
    assert qc_values(folder)["NumEnhancers"] == 0


def test_only_abcs_files_ask_more_of_the_weights():
    def options(export):
        return options_by_stage(parsed_settings({"export": export}))["weights"]

    assert "--export=abc" in options("stare,abc").split()
    assert "--export" not in options("stare,tracks")
