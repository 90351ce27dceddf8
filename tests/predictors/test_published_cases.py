"""Against the answers of ENCODE-rE2G and scE2G themselves."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import io, sparse

from cislink.cells.matrix_files import open_matrix
from cislink.predictors.e2g import E2g
from cislink.predictors.e2g_variants import variants
from cislink.predictors.features.by_name import logistic
from cislink.predictors.opening import open_model
from cislink.results.folder import FinishedRun
from tests.support.abc_cases import PAIR, assert_same, run_golden, table
from tests.support.e2g_cases import genes_at, link_set, named, sample_of, scored_pairs

COLUMNS = {
    "abc_distance": "distanceToTSS",
    "abc_contact": "contactFrequency",
    "abc_score": "ABC.Score",
    "promoter_quantile": "activity_prom",
    "promoter_access": "normalized(ATAC|DNase)_prom",
    "promoter_h3k27ac": "normalizedH3K27ac_prom",
    "element_h3k27ac": "normalizedH3K27ac_enh",
    "housekeeping": "ubiq.*",
    "neighbours": "numNearbyEnhancers",
    "kendall": "Kendall",
    "arc": "ARC.E2G.Score",
    **dict.fromkeys(("tss_count", "distal_tss_count"), "numTSSEnhGene"),
    **dict.fromkeys(("element_rank", "distal_rank"), "numCandidateEnhGene"),
    **dict.fromkeys(("neighbour_activity", "neighbour_activity_by_gene"), "sumNearbyEnhancers"),
}
# Their Hi-C bins lack a diagonal pixel, which ABC leaves empty and cislink fills.
NO_DIAGONAL = ["APOL2", "CBX7", "ARMCX3", "TRMT2B"]
RNA = "data/singlecell/K562_multiome/rna_counts.cluster1.csv.gz"


def their(pairs, feature):
    return pairs.select(pl.col(f"^{COLUMNS[feature]}$")).to_series().cast(pl.Float64).to_numpy()


def assert_same_features(ours, theirs, features):
    assert ours.select(PAIR).equals(theirs.select(PAIR))
    for feature in features:
        assert_allclose(ours[feature], their(theirs, feature), atol=3e-6, rtol=2e-6, err_msg=feature)


def with_their_abc(e2g, theirs):
    """Our pairs in the order of theirs, with their contact and ABC score."""
    for pairs in e2g.features.all_candidates(e2g.scored_genes):
        rows = named(e2g.sample, pairs).with_row_index().join(theirs, on=PAIR, maintain_order="left")
        contact, score = (np.float32(their(rows, name)) for name in ("abc_contact", "abc_score"))
        yield pairs.where(rows["index"].to_numpy())._replace(contact=contact, score=score), rows


def written_links(results, sample, model):
    links = results.scan_links([sample], model).collect()
    return set(links.select("start", "end", chr="chrom", TargetGene="gene_name").select(PAIR).iter_rows())


@pytest.fixture(scope="module")
def answers(shared):
    return shared / "expected/e2g"


@pytest.fixture(scope="module")
def from_reads(shared, tmp_path_factory):
    folder, golden = tmp_path_factory.mktemp("reads"), shared / "expected/abc"
    files = [("atac", "atac", "atac.tagAlign.gz"), ("dnase", "h3k27ac", "h3k27ac.bam")]
    files += [("dnase", "dnase", f"dnase_rep{number}.bam") for number in (1, 2)]
    rows = "".join(f"{sample},{assay},{golden}/inputs/{file}\n" for sample, assay, file in files)
    (folder / "sheet.csv").write_text(f"sample,assay,file\n{rows}")
    contacts = golden / "inputs/contacts.hic"
    run_golden(golden, folder / "out", input=folder / "sheet.csv", contacts=contacts, export="none", models="re2g")
    return FinishedRun(folder / "out")


@pytest.mark.parametrize("contact", ["intact_hic", "megamap"])
@pytest.mark.parametrize(
    ("case", "sample", "assays"), [("atac_hic", "atac", "atac"), ("dnase_h3k27ac_hic", "dnase", "dhs_h3k27ac")]
)
def test_re2g_from_reads_and_a_map(answers, from_reads, case, sample, assays, contact):
    name, theirs = f"{assays}_{contact}", table(answers / case / "pairs.tsv.gz").sort(PAIR)
    e2g, score = E2g(from_reads.sample(sample), variants()[name]), f"{name}:ENCODE-rE2G.Score"
    if contact == "intact_hic":
        assert from_reads.record(sample)["models"]["re2g"]["variant"] == name
        assert written_links(from_reads, sample, "re2g") == link_set(e2g)
    ours = scored_pairs(e2g, e2g.variant.weights)
    assert link_set(e2g) == set(ours.filter("link").select(PAIR).iter_rows())
    for pairs, rows in with_their_abc(e2g, theirs):
        scores = e2g.scores(pairs)["score"]
        assert_allclose(scores, rows[score], atol=2e-6)
        linked = e2g.is_link(pairs._replace(score=scores))
        assert linked.tolist() == rows[f"{name}:link"].to_list()

    assert ours.select(PAIR).equals(theirs.select(PAIR))
    ours, theirs = (own.filter(~pl.col("TargetGene").is_in(NO_DIAGONAL)) for own in (ours, theirs))
    assert_same_features(ours, theirs, e2g.variant.weights)
    assert_allclose(ours["score"], theirs[score], atol=2e-4)
    assert ours["link"].equals(theirs[f"{name}:link"])


def test_a_power_law_variant_ignores_the_map(answers, from_reads):
    e2g = E2g(from_reads.sample("atac"), variants()["atac_powerlaw"])
    ours, theirs = scored_pairs(e2g, e2g.variant.weights), table(answers / "atac_powerlaw/pairs.tsv.gz").sort(PAIR)
    assert_same_features(ours, theirs, e2g.variant.weights)
    assert_allclose(ours["score"], theirs["atac_powerlaw:E2G.Score"], atol=2e-4)
    assert link_set(e2g) == set(theirs.filter("atac_powerlaw:link").select(PAIR).iter_rows())


def test_re2g_on_real_k562(answers, tmp_path):
    case = answers / "real_k562_dnase"
    elements = table(case / "elements.tsv.gz").rename({"chr": "chrom", "activity_base": "activity"})
    listed = table(case / "genes.tsv.gz")
    genes = genes_at(listed["chr"], listed["tss"], listed["symbol"])
    quantiles = genes.join(listed, left_on="gene_id", right_on="symbol", maintain_order="left")
    sample = sample_of(tmp_path, elements, genes, promoter_activity=quantiles["PromoterActivityQuantile"])
    theirs = table(case / "published/encode_e2g_predictions_threshold0.243.tsv.gz")
    theirs = theirs.join(table(case / "dhs_megamap.tsv.gz").rename({"ENCODE-rE2G.Score": "megamap"}), on=PAIR)
    own_map, megamap = (E2g(sample, variants()[name]) for name in ("dhs_intact_hic", "dhs_megamap"))

    assert sum(len(pairs.gene) for pairs in own_map.features.all_candidates(own_map.scored_genes)) == 1_675_272
    links = 0
    for pairs, rows in with_their_abc(own_map, theirs):
        for feature in own_map.variant.weights:
            assert_allclose(own_map.features.of_pairs(feature, pairs), their(rows, feature), rtol=2e-6, err_msg=feature)
        scores = own_map.scores(pairs)["score"]
        assert_allclose(scores, rows["ENCODE-rE2G.Score"], atol=2e-6)
        assert_allclose(megamap.scores(pairs)["score"], rows["megamap"], atol=2e-6)
        links += own_map.is_link(pairs._replace(score=scores)).sum()
    assert links == 7218


def test_the_weights_of_the_atac_and_h3k27ac_power_law_variant(answers):
    theirs, variant = table(answers / "real_k562_atac_h3k27ac_powerlaw.tsv.gz"), variants()["atac_h3k27ac_powerlaw"]
    terms = (weight * np.log(their(theirs, name) + 0.01) for name, weight in variant.weights.items())
    assert_allclose(logistic(variant.intercept + sum(terms)), theirs["E2G.Score"], atol=1e-8)


@pytest.fixture(scope="module")
def rna_counts(shared):
    matrix = open_matrix(shared / RNA, None, of_peaks=False)
    rows, columns, values = map(np.concatenate, zip(*matrix.entries()))
    return matrix, rows, columns, values


def write_rna(folder, rna_counts, gtf):
    """The peer finds a gene's row only through this GTF, which lacks some genes on purpose. The rest become one row."""
    matrix, rows, columns, values = rna_counts
    ids = pl.read_csv(gtf, separator="\t", has_header=False, quote_char=None)[:, -1]
    id_of = dict(zip(ids.str.extract(r'gene_name "(.*?)"'), ids.str.extract(r'gene_id "(\w+)')))
    names, numbers = np.unique(matrix.features.replace_strict(id_of, default="other").to_list(), return_inverse=True)
    folder.mkdir()
    io.mmwrite(folder / "matrix.mtx", sparse.csc_array((values.astype(int), (numbers[rows], columns))))
    (folder / "features.tsv").write_text("".join(f"{name}\t{name}\tGene Expression\n" for name in names))
    (folder / "barcodes.tsv").write_text("\n".join(matrix.barcodes) + "\n")
    return folder


@pytest.fixture(scope="module", params=["multiome", "real_k562_multiome"])
def cluster(request, shared, answers, rna_counts, tmp_path_factory):
    """The case's folder, and a run from its fragments and RNA counts: one with a table of cells, one without."""
    case, folder = answers / request.param, tmp_path_factory.mktemp("cells")
    settings = {"annotation": case / "genes.bed", "include_list": case / "tss500.bed", "input": folder / "sheet.csv"}
    settings |= {"expression": write_rna(folder / "rna", rna_counts, case / "rna_genes.gtf"), "models": "sce2g"}
    if request.param == "multiome":
        fragments = case / "fragments.tsv.gz"
        pl.DataFrame({"barcode": rna_counts[0].barcodes, "group": "K562"}).write_csv(folder / "cells.csv")
        settings |= {"cells": folder / "cells.csv", "top_peaks": 700}
    else:
        fragments = (shared / RNA).with_name("atac_fragments.chr22p.tsv.gz")
        settings |= {"top_peaks": 150_000}
    (folder / "sheet.csv").write_text(f"sample,assay,file\nK562,fragments,{fragments}\n")
    run_golden(shared / "expected/abc", folder / "out", export="e2g", all_pairs=True, **settings)
    results = FinishedRun(folder / "out")
    return case, results, open_model(results, results.sample("K562"), "sce2g")


def test_scatac_from_fragments(cluster):
    case, _, multiome = cluster
    name, theirs = "scATAC_powerlaw_v3", table(case / "pairs.tsv.gz").sort(PAIR)
    e2g = E2g(multiome.sample, variants()[name])
    ours = scored_pairs(e2g, e2g.variant.weights)
    assert_same_features(ours, theirs, e2g.variant.weights)
    assert_allclose(ours["raw"], theirs[f"{name}:E2G.Score"], atol=2e-4)
    assert_allclose(ours["score"], theirs[f"{name}:E2G.Score.qnorm"], atol=1e-3)
    assert link_set(e2g) == set(theirs.filter(f"{name}:link").select(PAIR).iter_rows())


def test_multiome_from_fragments_and_rna(cluster):
    case, results, e2g = cluster
    name, theirs = "multiome_powerlaw_v3", table(case / "pairs.tsv.gz").sort(PAIR)
    features = [*e2g.variant.weights, "kendall"]
    ours = scored_pairs(e2g, features)
    assert_same_features(ours, theirs, features)
    slope = {"multiome": 2.9392841, "real_k562_multiome": 0.2135119}[case.name]
    assert results.record("K562")["models"]["sce2g"]["arc_slope"] == pytest.approx(slope, abs=1e-5)
    assert_allclose(ours["raw"], theirs[f"{name}:E2G.Score"], atol=2e-4)
    assert_allclose(ours["calibrated"], theirs[f"{name}:E2G.Score.qnorm.ignoreTPM"], atol=1e-3)

    # The peer gives a TPM of 0 to any gene without a correlation. Only those with a true TPM below 1 are silent.
    expression = table(case / "gene_expression.tsv.gz")
    silent = pl.col("TargetGene").is_in(expression.filter(pl.col("RNA_pseudobulkTPM") < 1)["TargetGene"].to_list())
    allowed = (pl.col("class") != "promoter") | pl.col("isSelfPromoter")
    expected = theirs.filter(allowed, ~silent, pl.col(f"{name}:E2G.Score.qnorm.ignoreTPM") >= 0.177)
    assert written_links(results, "K562", "sce2g") == set(expected.select(PAIR).iter_rows())
    assert expected.filter(pl.col("RNA_pseudobulkTPM") > 0).equals(theirs.filter(f"{name}:link"))
    assert ours.filter(silent)["score"].max() == 0


def test_expression(cluster):
    case, _, e2g = cluster
    multiome = e2g.features.rna.multiome
    ours = e2g.sample.genes.select(
        TargetGene="gene_name",
        RNA_meanLogNorm=multiome.mean_log_expression,
        RNA_pseudobulkTPM=multiome.tpm,
        RNA_percentCellsDetected=multiome.detected_share,
    )
    ours, theirs = ours.drop_nans().sort("TargetGene"), table(case / "gene_expression.tsv.gz").sort("TargetGene")
    assert ours["TargetGene"].equals(theirs["TargetGene"])
    assert_allclose(ours[:, 1:], theirs[:, 1:], rtol=1e-9)


def test_the_prediction_file_is_sce2gs(answers, cluster):
    case, results, _ = cluster
    folder, name = results.sample_folder("K562") / "multiome_powerlaw_v3", "scE2G_predictions_threshold0.177.tsv.gz"
    ours, theirs = table(folder / name), table(answers / "real_k562_multiome/published" / name)
    theirs = theirs.drop("isSelfGenic", "normalizedATAC_enh")
    assert ours.columns == theirs.columns
    assert len(table(folder / "scE2G_predictions.tsv.gz")) == len(table(case / "pairs.tsv.gz"))
    if case.name == "real_k562_multiome":
        assert_same(ours.join(theirs, on=PAIR, how="semi"), theirs.drop("CellType"), PAIR, relative=1e-4)
