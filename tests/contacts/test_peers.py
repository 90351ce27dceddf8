"""Contacts against the outputs of ABC and STARE."""

import numpy as np
import polars as pl
import pytest

from cislink.contacts.fit import fit_power_law
from cislink.contacts.powerlaw import AVERAGE_HIC
from cislink.contacts.source import open_contacts
from cislink.contacts.treatment import for_abc, for_gabc

# The reference leaves these promoters' absent diagonal pixels empty, and so gives them the power law.
WITHOUT_DIAGONAL = {"APOL2", "CBX7", "ARMCX3", "TRMT2B"}


def contacts_of(band, anchors, positions):
    each = np.arange(len(anchors))
    return band.lookup(anchors, each, each + 1, positions)


@pytest.mark.parametrize(
    ("name", "case", "kind", "normalisation"),
    [
        ("contacts.hic", "b_atac_hic", "hic", "SCALE"),
        ("contacts.cool", "b_atac_hic", "cool", "weight"),
        ("juicebox", "c_juicebox", "juicer", "KR"),
        ("juicebox_vc", "c_juicebox_vc", "juicer", "VC"),
        ("avg", "c_avg", "average", "as given"),
        ("bedpe", "c_bedpe", "bedpe", "as given"),
    ],
)
def test_abc_contacts_equal_the_reference(shared, name, case, kind, normalisation):
    folder = shared / "expected/abc"
    source = open_contacts(folder / "inputs" / name)
    assert (source.format, source.resolution, source.is_average) == (kind, 5000, kind == "average")
    assert source.read("chrY", 5_000_000) is None
    genes = pl.read_csv(folder / "inputs/genes.bed", separator="\t").select(
        TargetGene="name", tss=pl.when(pl.col("strand") == "+").then("start").otherwise("end")
    )
    columns = ["chr", "start", "end", "TargetGene", "isSelfPromoter", "hic_contact"]
    tables = [f"{case}/Predictions/EnhancerPredictionsAllPutative{end}.tsv.gz" for end in ("", "NonExpressedGenes")]
    pairs = pl.concat(pl.read_csv(folder / table, separator="\t", columns=columns) for table in tables)
    pairs = pairs.join(genes, on="TargetGene").sort("tss").with_columns(middle=(pl.col("start") + pl.col("end")) / 2)
    mended = WITHOUT_DIAGONAL | ({"TEX33"} if normalisation == "VC" else set())  # its bin is NaN in the others
    pairs = pairs.filter(~pl.col("TargetGene").is_in(mended))
    assert len(pairs) > 100_000
    for (chrom,), these in pairs.group_by("chr"):
        matrix = source.read(chrom, 5_000_000)
        assert matrix.normalisation == normalisation
        found = contacts_of(for_abc(matrix), these["tss"].to_numpy(), these["middle"].cast(int).to_numpy())
        own = pl.col("found").filter("isSelfPromoter")
        poor = these.with_columns(found=found).select(((own.len() > 0) & (own.sum() < 0.01)).over("TargetGene"))
        expected = AVERAGE_HIC(abs(these["middle"] - these["tss"]).to_numpy())
        found = np.where(poor.to_series().to_numpy(), expected, found)
        np.testing.assert_allclose(found, these["hic_contact"], atol=1e-6, rtol=0)


@pytest.mark.parametrize("name", ["contacts.hic", "contacts.cool", "juicebox"])
def test_poorly_covered_bins_are_the_planted_ones(shared, name):
    inputs = shared / "expected/abc/inputs"
    special = pl.read_csv(inputs / "contacts.special_bins.tsv", separator="\t").filter(chr="chr22")
    planted = special.filter(pl.col("kind") != "diagonal_pixel_absent")["start"].to_list()
    places = np.arange(34_500_000, 41_000_000, 5000)
    band = for_abc(open_contacts(inputs / name).read("chr22", 0))
    assert places[band.poorly_covered(places)].tolist() == sorted(planted)
    assert band.poorly_covered(np.array([0, 10**9])).all()


@pytest.mark.parametrize("treat", [for_abc, for_gabc])
def test_hic_and_cool_give_the_same_contacts(shared, treat):
    places = np.arange(101_000_000, 103_500_000, 5000)
    slices = np.zeros(len(places), int), np.full(len(places), len(places))
    hic, cool = (
        treat(open_contacts(shared / "expected/abc/inputs" / name).read("X", 5_000_000)).lookup(places, *slices, places)
        for name in ("contacts.hic", "contacts.cool")
    )
    assert hic.any()
    np.testing.assert_allclose(hic, cool, rtol=2e-6)


def test_gabc_contacts_equal_stare(shared):
    folder = shared / "expected/stare/k562-chr22"
    links = pl.read_csv(folder / "c22plain_ABCpp_scoredInteractions_dnase.txt.gz", separator="\t", infer_schema=False)
    genes = pl.read_csv(folder / "c22plain_GeneInfo_dnase.txt.gz", separator="\t", infer_schema=False)
    columns = links.join(genes, on="Ensembl ID").select("TSS", "start", "end", "Contact").cast(float)
    tss, start, end, expected = columns.to_numpy().T
    source = open_contacts(shared / "data/hic/chr22.hg38.5kb.RAWobserved.gz")
    assert "used as they are" in source.caution
    found = contacts_of(for_gabc(source.read("22", 2_500_000)), tss, (start + end) // 2)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_power_law_equals_the_reference_fit(shared):
    expected = pl.read_csv(shared / "expected/abc/c_bedpe/PowerlawFit/hic.powerlaw.tsv.gz", separator="\t")
    law = fit_power_law(open_contacts(shared / "expected/abc/inputs/bedpe"), ["22", "chrX"], longest=100_000)
    assert law == pytest.approx(expected.select("hic_gamma", "hic_scale").row(0), rel=1e-6)


@pytest.mark.parametrize("name", ["contacts.hic", "contacts.cool", "juicebox", "avg", "bedpe"])
def test_every_format_of_one_map_gives_about_one_fit(shared, name):
    inputs = shared / "expected/abc/inputs"
    law, expected = (fit_power_law(open_contacts(inputs / each), longest=500_000) for each in (name, "avg"))
    assert law.gamma == pytest.approx(expected.gamma, abs=0.02)
    assert law(50_000) == pytest.approx(expected(50_000), rel=0.03)
