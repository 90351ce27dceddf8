import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cislink
from cislink.base.progress import keeping_warnings
from cislink.elements.overlaps import without_overlaps
from cislink.elements.regions import tidy_regions
from cislink.elements.replicates import origin_rows


def merged(rows):
    table = pl.DataFrame(rows, ["chrom", "start", "end", "activity"], orient="row")
    regions = tidy_regions(table, ["a"], table["activity"].to_numpy()[None].astype(np.float32))
    with keeping_warnings() as warnings:
        found = without_overlaps(regions, "a.bed")
    return found.table.with_columns(activity=found.activity[0]).rows(), warnings


def test_regions_that_nearly_coincide_count_once():
    rows, (warning,) = merged([("1", 110, 510, 4), ("1", 100, 500, 5), ("1", 90, 490, 3), ("2", 100, 500, 1)])
    assert rows == [("1", 90, 510, 5), ("2", 100, 500, 1)]
    assert "3 of the 4 were merged or trimmed, which leaves 2 elements" in warning


def test_neighbours_divide_the_bases_that_they_share():
    assert merged([("1", 0, 400, 8), ("1", 300, 700, 16)])[0] == [("1", 0, 350, 7), ("1", 350, 700, 14)]


def test_a_broad_domain_gives_way_to_the_sharp_peaks_in_it():
    rows, _ = merged([("1", 0, 1600, 16), ("1", 0, 100, 50), ("1", 800, 1000, 30), ("1", 810, 1000, 20)])
    assert rows == [("1", 0, 100, 50), ("1", 100, 800, 7), ("1", 800, 1000, 30), ("1", 1000, 1600, 6)]


def test_touching_bins_and_repeated_peaks_are_no_overlap():
    bins = [("1", start, start + 100, 1) for start in range(0, 1000, 100)]
    assert merged(bins + bins[:2]) == (bins, [])


@pytest.mark.parametrize("step", [10, 250, 499])
def test_sliding_windows_stay_small_and_keep_their_signal_per_base(step):
    rows, _ = merged([("1", start, start + 500, 500) for start in range(0, 50_000, step)])
    assert max(end - start for _, start, end, _ in rows) < 750
    assert 0.6 * 50_000 < sum(row[3] for row in rows) <= 50_500


@given(st.lists(st.tuples(st.sampled_from("12"), st.integers(0, 40), st.integers(1, 25)), min_size=1))
def test_every_base_is_in_exactly_one_element(places):
    rows, _ = merged([(chrom, start, start + width, 1) for chrom, start, width in places])
    given_bases = {(chrom, base) for chrom, start, width in places for base in range(start, start + width)}
    assert [(chrom, base) for chrom, start, end, _ in rows for base in range(start, end)] == sorted(given_bases)
    assert all(start < end and activity > 0 for _, start, end, activity in rows)


def test_the_api_merges_alike_in_every_step(simulated):
    clean = pd.read_csv(simulated / "regions.bed", sep="\t").head(40)
    doubled = pd.concat([clean, clean.assign(start=clean["start"] + 10)])
    genes, sequence = simulated / "genes.gtf", (simulated / "genome.fa", simulated / "motifs.transfac")
    one, other = (
        cislink.gene_tf(table, genes, cislink.affinities(table, *sequence, threads=1), cislink.score(table, genes))
        for table in (clean, doubled)
    )
    pd.testing.assert_frame_equal(one, other)
    with pytest.raises(cislink.InputError, match="type2 is 0 in every region"):
        cislink.score(clean.assign(type2=0), genes)
    with pytest.raises(cislink.InputError, match="too short to hold a motif"):
        cislink.affinities(clean.assign(end=clean["start"] + 1), *sequence)


def test_a_merged_or_trimmed_element_takes_the_counts_of_the_region_most_like_it():
    regions = pl.DataFrame({"chrom": "chr1", "start": [0, 400, 2000, 2300], "end": [1000, 500, 2400, 2700]})
    elements = pl.DataFrame({"chrom": "chr1", "start": [0, 400, 2000, 2350], "end": [400, 500, 2350, 2700]})
    assert origin_rows(elements, regions).tolist() == [0, 1, 2, 3]
