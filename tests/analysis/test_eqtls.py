import gzip

import numpy as np
import polars as pl
import pytest
from scipy.stats import wilcoxon

from cislink.analysis.eqtl.eqtl_files import match_eqtls, read_eqtls
from cislink.analysis.eqtl.recall import EqtlOptions, Ranking, eqtl_recall
from cislink.base.errors import InputError
from cislink.genome.annotation import read_genes
from cislink.predictors.opening import BaseModel
from tests.support.runs import table
from tests.support.simulated_runs import bare_run, simulated_run


def recall(results, path, **options):
    return eqtl_recall(results, [path], EqtlOptions(**options))


@pytest.fixture
def eqtls(simulated):
    return table(simulated / "eqtls.tsv")


def test_recall_is_that_of_sorting_every_pair(simulated, eqtls):
    results = bare_run(simulated)
    summary = recall(results, simulated / "eqtls.tsv", top=[500, 3000]).summary.filter(sample="type2")
    assert len(summary) == 6
    for row in summary.filter(pl.col("predictor") != "distance").iter_rows(named=True):
        pairs = (
            BaseModel(results.sample("type2"), row["predictor"])
            .table()
            .sort("score", descending=True)
            .with_row_index("rank")
        )
        supported = pairs.join(eqtls, left_on="gene_id", right_on="GENE").filter(
            pl.col("POS").is_between("start", "end", "right")
        )
        assert (row["supported"], row["recall"]) == pytest.approx(
            (len(supported), (supported["rank"] < row["top"]).mean())
        )


def test_the_runs_threshold_does_not_cap_the_ranking(simulated):
    runs = bare_run(simulated), simulated_run(simulated, fasta=None, motifs=None, threshold=0.9)
    usual, strict = (recall(results, simulated / "eqtls.tsv", top=[3000]).summary for results in runs)
    assert strict.equals(usual)
    assert strict["links"].min() == 3000


def test_ties_count_by_the_share_that_fits():
    ranking = Ranking(np.array([0, 2, 5]), 3)
    for keys, scores in (([0, 1, 2], [0.9, 0.5, 0.5]), ([3, 4, 5], [0.5, 0.5, 0])):
        ranking.add(np.array(keys), np.array(scores, np.float32))
    recall = ranking.recall(np.arange(3), np.array([1, 3]), np.arange(3))
    assert recall["recall"].to_list() == pytest.approx([1 / 3, 1.5 / 3])


def test_predictors_are_compared_by_wilcoxons_test(simulated):
    found = recall(bare_run(simulated), simulated / "eqtls.tsv", top=[800])
    expected = wilcoxon(*(found.summary.filter(predictor=name)["recall"] for name in ("gabc", "distance"))).pvalue
    test = found.tests.filter(predictor="gabc", other="distance").row(0, named=True)
    assert test["p_value"] == pytest.approx(expected)
    assert test["mean_difference"] > 0


def test_coaccessibility_joins_and_its_short_list_is_noted(simulated, eqtls, write):
    results = bare_run(simulated)
    some = eqtls.head(50).join(results.sample("type1").genes, left_on="GENE", right_on="gene_id")
    peaks = [pl.format("{}_{}_{}", "CHROM", pl.col(name) - 5, pl.col(name) + 5) for name in ("POS", "tss")]
    cicero = write("cicero.csv", some.select(Peak1=peaks[0], Peak2=peaks[1], coaccess=0.5).write_csv())
    found = recall(results, simulated / "eqtls.tsv", top=[1000], coaccessibility=cicero)
    assert found.summary.filter(predictor="coaccessibility")["links", "recall"].row(0) == (50, 50 / len(eqtls))
    assert "coaccessibility has as few as 50" in found.notes[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda eqtls: eqtls.reverse().with_columns(pl.col("CHROM").str.strip_prefix("chr")),
        lambda eqtls: eqtls.select(tissue_id="TISSUE", gene_id="GENE", variant_id="eQTL", variant_pip="Probability"),
    ],
)
def test_other_spellings_give_the_same_recall(simulated, eqtls, write, change):
    paths = simulated / "eqtls.tsv", write("eqtls.tsv", change(eqtls).write_csv(separator=";", line_terminator="\r\n"))
    clean, other = (recall(bare_run(simulated), path, top=[500]).summary for path in paths)
    assert other.equals(clean)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            lambda eqtls: eqtls.with_columns(pl.col("POS") + 1_400_000),
            {},
            "only 0% of the 294 eQTLs .* another assembly",
        ),
        (lambda eqtls: eqtls.with_columns(GENE="x" + pl.col("GENE")), {}, "none of the 294 names"),
        (lambda eqtls: eqtls.with_columns(CHROM=pl.lit("chr9")), {}, "no chromosome in common"),
        (lambda eqtls: eqtls.head(4), {}, "supports only 4"),
        (lambda eqtls: eqtls, {"tissues": ["simulate"]}, "Did you mean 'Simulated'"),
        (lambda eqtls: eqtls, {"min_probability": 0.95}, "0 eQTLs have a probability"),
        (lambda eqtls: eqtls.drop("GENE"), {}, "needs the column 'GENE'"),
    ],
)
def test_unusable_eqtls_are_refused(simulated, eqtls, write, change, options, message):
    with pytest.raises(InputError, match=message):
        recall(bare_run(simulated), write("eqtls.csv", change(eqtls).write_csv()), **options)


def rows_of(path):
    return [line.split("\t") for line in gzip.decompress(path.read_bytes()).decode().splitlines()]


def test_gtex_caveman_is_read(shared):
    path = shared / "data/eqtl/GTEx_v8.CaVEMaN.chr21.txt.gz"
    kept = {
        (row[3], int(row[4]), row[1]) for row in rows_of(path) if row[0] == "Adrenal_Gland" and float(row[7]) >= 0.3
    }
    assert set(read_eqtls(path, ["adrenal gland"], 0.3).rows()) == kept != set()


@pytest.mark.parametrize("tissue", ["", "Testis"])
def test_gtex_dapg_is_read(shared, tissue):
    path = shared / "data/eqtl/GTEx_v8.DAPG.CS95.chr21.txt.gz"
    signals = [
        (row[0], int(row[1]), signal) for row in rows_of(path) for signal in row[5].split("|") if f"@{tissue}" in signal
    ]
    expected = {(chrom, position, signal.split(":")[0]) for chrom, position, signal in signals}
    assert set(read_eqtls(path, [tissue] * bool(tissue)).rows()) == expected


def test_a_header_alone_is_refused(shared):
    with pytest.raises(InputError, match="holds no eQTLs"):
        read_eqtls(shared / "data/eqtl/GTEx_v8.CAVIAR.header_only.txt.gz")


def test_a_damaged_signal_names_its_line(write):
    with pytest.raises(InputError, match="line 2: column 6"):
        read_eqtls(write("dapg.txt", "1\t5\tv\tA\tC\tG1:1@Lung=0.5|\n1\t9\tv\tA\tC\tG1:1@Lung=0.5|G2:1@Lu\n"))


@pytest.mark.parametrize("name", ["CaVEMaN", "DAPG.CS95"])
def test_gtex_fits_genes_on_hg38_and_not_on_hg19(shared, name):
    path = shared / f"data/eqtl/GTEx_v8.{name}.chr21.txt.gz"
    hg38 = read_genes(shared / "data/annotation/gencode.v38.chr21.genes_only.hg38.gtf.gz")
    assert match_eqtls(read_eqtls(path), hg38, path).gene_match > 0.85  # GENCODE has since retired some IDs.
    with pytest.raises(InputError, match="another assembly"):
        match_eqtls(read_eqtls(path), read_genes(shared / "data/k562-hg19/genes.gtf.gz"), path)
