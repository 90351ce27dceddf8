"""Strength compares across samples, whatever their scale, depth, assays, maps and elements."""

import gzip
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from cislink.analysis.compare import compared_links
from cislink.analysis.compare.comparison import compare_samples
from cislink.analysis.strength import common_activity
from cislink.analysis.strength.activity_scale import counts_in, curve_onto
from cislink.analysis.strength.strengths import Strengths, Terms
from cislink.results.folder import FinishedRun
from tests.support.runs import run, table

FORMAT_1 = Path(__file__).parents[1] / "results/format_1"


def specific_share(results, *samples):
    links = compare_samples(results, samples=samples).links
    return links["unique_to"].count() / len(links)


@pytest.fixture(scope="module")
def columns(simulated, tmp_path_factory):
    """One table, whose columns all derive from `plain`."""
    folder, random = tmp_path_factory.mktemp("columns"), np.random.default_rng(0)
    regions = table(simulated / "regions.bed")
    plain = regions["type1"].to_numpy() / regions["type1"].mean()

    def counts(depth, fold=1):
        return random.poisson(depth * plain * fold * random.gamma(20, 0.05, len(plain)))

    raised = np.where(np.arange(len(plain)) % 5, 1, 8)
    values = {"plain": plain, "scaled": 1000 * plain, "deep": counts(200), "replicate": counts(200)}
    values |= {"raised": counts(200, raised), "shallow": 0.37 * counts(2), "starved": counts(0.2)}
    regions[:, :3].with_columns(**values).write_csv(folder / "regions.tsv", separator="\t")
    files = {"regions": str(folder / "regions.tsv"), "annotation": str(simulated / "genes.gtf")}
    return run(folder / "results", models="abc,gabc,learned", **files)


@pytest.fixture(scope="module")
def libraries(simulated, tmp_path_factory):
    """One cell type's reads, each sample with its own elements. `other` is another cell type."""
    folder, reads = tmp_path_factory.mktemp("libraries"), simulated / "reads"
    lines = np.array(gzip.decompress((reads / "type1.h3k27ac.tagAlign.gz").read_bytes()).decode().splitlines(True))
    is_few = np.random.default_rng(0).random(len(lines)) < 0.1
    (folder / "few.tagAlign").write_text("".join(lines[is_few]))
    (folder / "many.tagAlign").write_text("".join(lines[~is_few]))
    atac, contacts = reads / "type1.atac.bam", simulated / "contacts"
    (folder / "sheet.csv").write_text(
        "sample,assay,file,contacts\nfew,h3k27ac,few.tagAlign,\nmany,h3k27ac,many.tagAlign,\n"
        f"open,atac,{atac},\nmarked,atac,{atac},{contacts}\nmarked,h3k27ac,many.tagAlign,{contacts}\n"
        f"other,atac,{reads / 'type2.atac.bam'},{contacts}\n"
    )
    files = {"annotation": simulated / "genes.gtf", "qnorm_reference": simulated / "qnorm_reference.tsv"}
    return run(folder / "results", input=str(folder / "sheet.csv"), **{k: str(path) for k, path in files.items()})


def test_strength_is_activity_by_contact_by_promoter_state(columns):
    sample, links = columns.sample("scaled"), columns.scan_links(["scaled"], "gabc").collect().gather_every(40)
    elements = sample.elements.with_columns(
        pl.col("activity") / pl.col("activity").filter(pl.col("activity") > 0).mean()
    )
    expected = []
    for chrom, start, end, gene in links["chrom", "start", "end", "gene_id"].rows():
        sites, near = sample.genes.filter(gene_id=gene)["all_tss"][0].to_numpy() - 1, elements.filter(chrom=chrom)
        contact = np.mean([5000 / max(start - tss, tss - end + 1, 5000) for tss in sites])
        promoter = max(
            near.filter(pl.col("start") < tss + 1000, pl.col("end") > tss - 1000)["activity"].sum() for tss in sites
        )
        expected.append(near.filter(start=start)["activity"][0] * contact * (min(promoter, 1) + 0.1) / 1.1)
    strengths = Strengths(columns, ["plain", "scaled"])
    assert strengths.of_links(links).to_numpy() == pytest.approx(expected, rel=1e-4)
    assert strengths.table(links).filter(sample="plain")["strength"].to_numpy() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("model", ["abc", "gabc", "learned"])
def test_the_table_has_each_samples_score_also_below_the_threshold(columns, model):
    links = compare_samples(columns, model=model, samples=["deep", "raised"]).links
    called = columns.scan_links(["deep"], model).collect().select("start", "score", pl.col("gene_id").cast(pl.String))
    both = links.join(called, ["start", "gene_id"], "left")
    linked, others = both.drop_nulls("score"), both.filter(pl.col("score").is_null())
    assert len(linked) == len(called)
    assert linked["score_deep"].to_numpy() == pytest.approx(linked["score"].to_numpy(), rel=1e-5)
    assert 0 < others["score_deep"].median() < columns.record("deep")["models"][model]["threshold"]


@pytest.mark.parametrize("other", ["replicate", "scaled", "shallow", "starved"])
def test_noise_scale_and_depth_make_no_link_specific(columns, other):
    assert specific_share(columns, "deep", other) < 0.01


def test_a_change_in_one_direction_is_found_and_nothing_else(columns):
    links = compare_samples(columns, samples=["deep", "raised"]).links
    raised = links.join(columns.sample("deep").elements.gather_every(5), ["chrom", "start"], "semi")
    assert (raised["unique_to"] == "raised").sum() > 0.75 * len(raised)
    assert (links["unique_to"] == "deep").sum() < 0.005 * len(links)
    assert (raised["activity_raised"] / raised["activity_deep"]).median() == pytest.approx(8, rel=0.15)
    assert (links["unique_to"].is_not_null() == (links["log2_fold_change"] >= np.log2(3))).all()


def test_a_sample_with_too_few_reads_is_named(columns):
    assert "from starved, which has too few reads" in compare_samples(columns, samples=["deep", "starved"]).notes[0]


def test_many_samples_get_no_columns_of_their_own(columns, monkeypatch):
    wide = compare_samples(columns, samples=["deep", "raised"])
    monkeypatch.setattr(compared_links, "MOST_VALUES", 100)
    narrow = compare_samples(columns, samples=["deep", "raised"])
    assert narrow.links.equals(wide.links.drop("^.*_(deep|raised)$"))
    assert "--sample" in narrow.notes[0]


def test_halves_of_one_library_agree_at_any_depth(libraries):
    assert specific_share(libraries, "few", "many") < 0.01
    assert specific_share(libraries, "open", "other") > 0.1


def test_long_runs_of_elements_are_cut_and_share_their_activity(libraries, monkeypatch):
    whole = common_activity.CommonActivity(libraries, ["few", "many"])
    monkeypatch.setattr(common_activity, "_PART", 200)
    cut = common_activity.CommonActivity(libraries, ["few", "many"])
    assert (cut.ends - cut.starts).max() < 400 < (whole.ends - whole.starts).max()
    joined = np.bincount(whole.locate(cut.elements), cut.of("many"))
    assert joined / joined.sum() == pytest.approx(whole.of("many") / whole.of("many").sum(), rel=1e-4)


def test_an_assay_or_a_map_that_one_sample_lacks_is_left_out(libraries):
    found = compare_samples(libraries, samples=["open", "marked"])
    assert found.links["strength_marked"].to_numpy() == pytest.approx(found.links["strength_open"].to_numpy(), rel=1e-3)
    assert "by accessibility" in found.notes[0] and "by distance" in found.notes[1]


def test_samples_are_compared_by_h3k27ac_if_one_has_nothing_else(libraries):
    common = common_activity.CommonActivity(libraries, ["many", "marked"])
    both = (common.of("many") > 0) & (common.of("marked") > 0)
    assert np.corrcoef(common.of("many")[both], common.of("marked")[both])[0, 1] > 0.9
    assert "compared by H3K27ac" in common.notes[0]
    assert "no assay that all samples share" in common_activity.CommonActivity(libraries, ["many", "open"]).notes[0]


def test_maps_count_where_every_sample_has_one(libraries):
    links = libraries.scan_links(["other"], "gabc").collect()
    mapped, plain = (
        Strengths(libraries, ["other", second]).table(links, scores=False).filter(sample="other")["contact"].to_numpy()
        for second in ("marked", "open")
    )
    ratio = np.log(links["contact"].to_numpy() / plain)
    assert np.corrcoef(np.log(mapped / plain), ratio)[0, 1] > 0.5
    assert np.median(mapped / plain) == pytest.approx(1, abs=0.25)


def test_pairs_without_an_element_or_a_gene_have_no_strength(libraries):
    link = libraries.scan_links(["open"], "gabc").head(1).collect().select("chrom", "start", "end", "gene_id")
    rows = [link.row(0), ("chrZ", *link.row(0)[1:]), (*link.row(0)[:3], "unknown")]
    found = Strengths(libraries, ["open"]).table(pl.DataFrame(rows, link.columns, orient="row"))
    assert (found["strength"] > 0).to_list() == (found["score"] > 0).to_list() == [True, False, False]


@pytest.mark.parametrize("model", ["abc", "gabc", "learned"])
def test_results_of_format_1_have_strengths(model):
    stored = FinishedRun(FORMAT_1)
    links = stored.scan_links(model=model).collect()
    found = Strengths(stored).table(links, model)
    assert found["score"].to_numpy() == pytest.approx(links["score"].to_numpy(), rel=1e-5)
    assert (found["strength"] > 0).all()


def test_a_peak_that_was_called_a_little_aside_is_no_difference():
    def terms(activity, beside):
        return Terms(*np.array([[activity], [1], [1], [beside]], np.float32), 0.25)

    assert terms(8, 0).fold_over(terms(0, 8)) == pytest.approx(1)
    assert terms(8, 8).fold_over(terms(0, 8)) == pytest.approx(33)


def test_a_compressed_scale_is_stretched():
    reference = np.random.default_rng(0).lognormal(0, 1, 20_000)
    curve = curve_onto(reference, reference**0.6, (0.5, 0.66))
    assert np.quantile(np.abs(np.log2(curve(reference**0.6) / reference)), 0.9) < 0.1


def test_counts_are_recognised_under_any_factor():
    counts = np.random.default_rng(0).poisson(3, 1000)
    assert counts_in(counts * np.float32(0.0137)) == pytest.approx(counts)
    assert counts_in(np.random.default_rng(0).lognormal(size=1000)) is None


def test_k562_has_the_globin_enhancers_and_gm12878_those_of_b_cells(shared, tmp_path):
    def on_chr11(name, saved):
        lines = gzip.decompress((shared / "data" / name).read_bytes()).decode().splitlines(True)
        (tmp_path / saved).write_text("".join(line for line in lines if line.startswith("chr11\t")))
        return tmp_path / saved

    rows = [
        f"{cells},{assay},{on_chr11(f'elements/{cells}.{assay}.hg19.{kind}.gz', f'{cells}.{kind}')}\n"
        for cells in ("K562", "GM12878")
        for assay, kind in (("DNase", "narrowPeak"), ("H3K27ac", "broadPeak"))
    ]
    (tmp_path / "sheet.csv").write_text("sample,assay,file\n" + "".join(rows))
    annotation = on_chr11("k562-hg19/genes.gtf.gz", "genes.gtf")
    results = run(tmp_path / "results", input=str(tmp_path / "sheet.csv"), annotation=str(annotation), models="gabc")
    links = compare_samples(results).links
    (hs2,) = links.filter(pl.col("start") < 5_302_000, pl.col("end") > 5_302_000, gene_name="HBG1").rows(named=True)
    assert hs2["score_GM12878"] > hs2["score_K562"]
    assert hs2["unique_to"] == "K562" and hs2["strength_K562"] > 20 * hs2["strength_GM12878"]
    for gene, cells in (("HBE1", "K562"), ("HBG2", "K562"), ("MS4A1", "GM12878"), ("POU2AF1", "GM12878")):
        assert links.filter(gene_name=gene)["unique_to"].drop_nulls().mode().to_list() == [cells]
