import numpy as np
import polars as pl
import pytest
from scipy.stats import binom, false_discovery_control, kstest

from cislink.analysis.variants.enrichment import trait_enrichment
from cislink.analysis.variants.enrichment_null import STEP, STEPS
from cislink.analysis.variants.inputs import load_variants
from cislink.analysis.variants.sources import RunLinks
from cislink.base.errors import InputError
from cislink.genome.assemblies import LENGTHS
from cislink.report.figures.variants import enrichment_figure
from tests.support.runs import run

MB = 1_000_000
NO_GENES = pl.DataFrame(schema={"chrom": pl.String, "tss": pl.Int64})
LINES = ("K562", "GM12878")


def variants_at(starts, **columns):
    given = {"chrom": "chr1", "trait": "T", "credible_set": None, "pip": None, "coding": False} | columns
    table = pl.DataFrame({"start": starts, **given}).with_columns(end=pl.col("start") + 1)
    return table.cast({"trait": pl.String, "credible_set": pl.String, "pip": pl.Float64})


def regular(chrom="chr1", size=100 * MB):
    """Enhancers that cover one shift in twenty, wherever a variant lies."""
    starts = np.arange(0, size, 20 * STEP)
    return pl.DataFrame({"chrom": chrom, "start": starts, "end": starts + STEP})


def spaced(inside, outside):
    """Places far apart, in and between the `regular` enhancers."""
    return 20 * STEP * 50 * np.arange(1, inside + outside + 1) + np.repeat([5, 5 * STEP], [inside, outside])


def enrichment_in(variants, samples, *background, genes=NO_GENES, **options):
    samples = dict(samples)
    return trait_enrichment(variants, list(samples), samples.get, genes, *background, **options)


def only_row(variants, enhancers=None, **options):
    enhancers = regular() if enhancers is None else enhancers
    return enrichment_in(variants, [("S", enhancers)], **options).table.row(0, named=True)


def test_observed_and_expected_sums_equal_shifting_by_hand():
    random = np.random.default_rng(0)
    starts = np.sort(random.choice(10_000, 2000, replace=False)) * 1000
    enhancers = pl.DataFrame({"chrom": "1", "start": starts, "end": starts + 700, "activity": random.permutation(2000)})
    level = np.zeros(10 * MB)
    for start, activity in enhancers["start", "activity"].rows():
        level[start : start + 700] = (activity + 1) / 1000.5
    places, pips = random.integers(MB, 9 * MB, 200), random.random(200)
    found = only_row(variants_at(places, pip=pips), enhancers)
    shifted = np.minimum(pips, 0.5) @ level[places[:, None] + STEP * np.arange(-STEPS, STEPS + 1)]
    assert (found["observed"], found["expected"]) == pytest.approx((shifted[STEPS], shifted.mean()))
    assert found["variants_in_enhancers"] == np.count_nonzero(level[places])


@pytest.mark.parametrize("inside", [2, 4, 8])
def test_single_variants_have_the_binomial_p_value(inside):
    found = only_row(variants_at(spaced(inside, 40 - inside)))
    assert found["enrichment"] == pytest.approx(inside / 2, rel=0.02)
    assert binom.sf(inside, 40, 0.05) < found["p_value"] < 1.2 * binom.sf(inside - 1, 40, 0.05)
    assert found["ci_low"] < found["enrichment"] < found["ci_high"]
    assert (found["ci_low"] > 1) == (inside == 8)


@pytest.mark.parametrize("sets", [None, ["a"] * 30, [str(number % 10) for number in range(30)]])
def test_one_locus_is_one_piece_of_evidence(sets):
    found = only_row(variants_at(spaced(1, 0) + np.arange(30), credible_set=sets))
    assert (found["loci"], found["variants_in_enhancers"]) == (1, 30)
    assert found["p_value"] == pytest.approx(0.05, rel=0.02)


def test_a_sample_that_only_shares_the_best_sample_s_enhancers_fails_the_conditional_test():
    def moved(steps):
        return regular().with_columns(pl.col("start", "end") + steps * STEP)

    places = np.r_[spaced(30, 0), spaced(30, 15)[30:]]
    half = regular().filter(pl.col("start") < places[15])
    samples = {"best": regular(), "same": regular(), "bystander": pl.concat([half, moved(10)]), "second": moved(5)}
    variants = pl.concat([variants_at(places), variants_at(places + 2 * STEP, trait="other")])
    table = enrichment_in(variants, samples).table
    rows = {row["sample"]: row for row in table.filter(trait="T").rows(named=True)}
    assert all(row["fdr"] < 0.01 for row in rows.values())
    assert [rows[name]["conditional_p_value"] for name in ("best", "same", "bystander")] == [None, 1, 1]
    assert rows["second"]["conditional_p_value"] == pytest.approx(rows["second"]["p_value"])
    assert table.filter(trait="other")["conditional_p_value"].is_null().all()


def test_a_variant_in_the_only_enhancer_proves_nothing_and_is_drawn():
    table = enrichment_in(variants_at([5]), [("S", regular().head(1))]).table
    assert table["enrichment", "ci_high", "p_value"].row(0) == (1, None, 1)
    assert list(enrichment_figure(table).axes[0].lines[1].get_xdata()) == [1]


def test_lying_near_a_tss_is_no_enrichment():
    """Enhancers cover half of the 10 kb around each TSS and nothing else, and half of the variants are in them."""
    tss = 50 * STEP * np.arange(4, 4000)
    enhancers = pl.DataFrame({"chrom": "chr1", "start": tss, "end": tss + 5000})
    genes = pl.DataFrame({"chrom": "1", "tss": tss})
    variants = variants_at(tss[100:3900:19] + np.tile([2000, -2000], 100))
    assert only_row(variants, enhancers)["enrichment"] > 2
    found = only_row(variants, enhancers, genes=genes)
    assert found["enrichment"] == pytest.approx(1, abs=0.06) and found["p_value"] > 0.2
    assert only_row(variants[::2], enhancers, genes=genes)["enrichment"] == pytest.approx(2, rel=0.1)


def test_coding_variants_do_not_count():
    assert only_row(variants_at(spaced(5, 5), coding=[True] * 5 + [False] * 5))["enrichment"] == 0
    found = enrichment_in(variants_at(spaced(5, 5), coding=True), [("S", regular())])
    assert found.table.is_empty()
    assert "no variant is non-coding" in found.notes[0]


def test_variants_where_a_sample_has_no_data_are_left_out():
    near = variants_at(spaced(6, 14))
    variants = pl.concat([near, variants_at(spaced(0, 30), chrom="chr2"), variants_at([150 * MB])])
    found = enrichment_in(variants, [("S", regular()), ("empty", regular().clear()), ("far", regular("chr3"))])
    assert found.table.rows(named=True) == [only_row(near)]
    assert "20 of 51" in found.notes[0]


def test_a_background_sets_the_expected_share():
    variants, background = variants_at(spaced(10, 30)), variants_at(spaced(18, 72) + 1)
    found = only_row(variants, background=background)
    assert found["enrichment"] == pytest.approx((10 / 40) / (18 / 90))
    assert found["p_value"] > 0.1 > 0.001 > only_row(variants)["p_value"]
    with pytest.raises(InputError, match="genome-wide background"):
        only_row(variants, background=variants_at([5], chrom="chr2"))


def test_published_links_that_were_cut_to_the_variants_are_not_tested():
    variants = variants_at(spaced(20, 20))
    cut = enrichment_in(variants, [("S", variants.head(20)["chrom", "start", "end"])], published=True)
    assert cut.table.is_empty()
    assert "cut down" in cut.notes[0]
    assert only_row(variants, published=True) == only_row(variants)


@pytest.mark.parametrize("count", [3, 50])
def test_fdr_is_over_a_traits_samples_and_the_figure_shows_each(count):
    variants = pl.concat([variants_at(spaced(9, 9), trait="strong"), variants_at(spaced(1, 17), trait="weak")])
    samples = [(f"S{number}", regular().sample(fraction=1 - number / 60, seed=number)) for number in range(count)]
    table = enrichment_in(variants, samples).table
    assert table["trait"][0] == "strong"
    for own in table.partition_by("trait"):
        assert own["fdr"].to_numpy() == pytest.approx(false_discovery_control(own["p_value"]))
    axes = enrichment_figure(table).axes[0]
    if count == 3:
        assert sorted(np.concatenate([line.get_xdata() for line in axes.lines[1:4]])) == sorted(table["enrichment"])
    else:
        assert len(axes.collections[0].get_offsets()) == 2 * 40


@pytest.fixture(scope="module")
def real(shared, tmp_path_factory):
    """The annotation's genes, and each model's enhancers in K562 and GM12878, from ENCODE's peaks."""
    data, folder = shared / "data", tmp_path_factory.mktemp("lines")
    peaks = {"dnase": "DNase.hg19.narrowPeak.gz", "h3k27ac": "H3K27ac.hg19.broadPeak.gz"}
    rows = [f"{line},{assay},{data}/elements/{line}.{name}" for line in LINES for assay, name in peaks.items()]
    (folder / "sheet.csv").write_text("\n".join(["sample,assay,file", *rows]))
    annotation = str(data / "k562-hg19/genes.gtf.gz")
    results = run(folder / "results", input=str(folder / "sheet.csv"), annotation=annotation, models="abc,learned")
    sources = {"default": RunLinks(results), "abc": RunLinks(results, "abc")}
    enhancers = {name: [(line, source.enhancers(line)) for line in LINES] for name, source in sources.items()}
    return sources["abc"].genes.filter(gene_type="protein_coding"), enhancers


@pytest.mark.parametrize("model", ["default", "abc"])
def test_blood_traits_are_enriched_in_their_cell_line_and_brain_traits_in_neither(shared, real, model):
    genes, enhancers = real
    files = [shared / "data/gwas" / name for name in ("UKBB.five_traits.hg19.tsv.gz", "IBD.Huang2017.hg19.tsv")]
    table = enrichment_in(load_variants(files, genes).table, enhancers[model], genes=genes).table
    for trait, line in (("MCHC", "K562"), ("IBD", "GM12878")):
        best, other = table.filter(trait=trait).rows(named=True)
        assert best["sample"] == line
        assert best["enrichment"] > 1.25 * other["enrichment"]
        assert best["fdr"] < 0.001
    brain = table.filter(pl.col("trait").is_in(["Neuroticism", "Morning_Person"]))
    assert len(brain) == 4
    assert brain["p_value"].min() > 0.1


def random_traits(centres, size, spread, random, traits=200):
    """Each centre becomes a locus of `size` variants, in up to three credible sets."""
    rows = np.repeat(np.arange(len(centres)), size)
    return variants_at(
        centres["start"].to_numpy()[rows] + random.integers(0, spread, len(rows)),
        chrom=centres["chrom"][rows],
        trait=rows % traits,
        credible_set=3 * rows + np.arange(len(rows)) % 3,
        pip=random.dirichlet(np.ones(size), len(centres)).ravel(),
    )


def anywhere(count, random):
    names, sizes = map(np.array, zip(*LENGTHS["hg19"].items()))
    chosen = random.choice(len(names), count, p=sizes / sizes.sum())
    return variants_at(random.integers(0, sizes[chosen]), chrom=names[chosen])


@pytest.mark.parametrize("model", ["default", "abc"])
@pytest.mark.parametrize(
    ("loci", "size", "spread", "controls"),
    [(500, 1, 1, 0), (100, 10, 30_000, 0), (400, 3, 200, 0), (500, 1, 1, 300_000)],
)
def test_randomly_placed_variants_give_uniform_p_values(real, model, loci, size, spread, controls):
    random = np.random.default_rng(1)
    variants = random_traits(anywhere(200 * loci, random), size, spread, random)
    table = enrichment_in(
        variants, real[1][model], anywhere(controls, random) if controls else None, genes=real[0]
    ).table
    assert kstest(table["p_value"], "uniform").statistic < 0.1
    assert 0.02 < (table["p_value"] < 0.05).mean() < 0.085
    assert ((table["ci_low"] < 1) & (table["ci_high"] > 1)).mean() > 0.93


@pytest.mark.parametrize("model", ["default", "abc"])
def test_lying_among_genes_is_no_enrichment(real, model):
    random = np.random.default_rng(2)
    genes = real[0].sample(20_000, with_replacement=True, seed=2)
    centres = genes.select("chrom", start=(pl.col("tss") + random.integers(-500_000, 500_000, len(genes))).abs())
    variants = random_traits(centres, 5, 20_000, random)
    local, genome_wide = (
        enrichment_in(variants, real[1][model], own, genes=real[0]).table for own in (None, anywhere(MB, random))
    )
    assert local["enrichment"].mean() < 1.15 < 1.5 < genome_wide["enrichment"].mean()
    assert (local["p_value"] < 0.05).mean() < 0.1
