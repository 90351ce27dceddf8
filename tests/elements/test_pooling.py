from unittest.mock import patch

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from cislink.elements.pooling import SummitPool, pool_summits

SUMMITS = st.lists(st.tuples(st.sampled_from("12"), st.integers(0, 60), st.integers(0, 3)), min_size=1, max_size=20)


def naive(summits, width, most):
    kept = []
    for chrom, position, _ in sorted(summits, key=lambda summit: (-summit[2], summit[:2])):
        if all(chrom != other or abs(position - place) > width for other, place in kept):
            kept.append((chrom, position))
    return sorted(kept[:most])


def pooled(samples, waiting_rows):
    pool = SummitPool(10, 6)
    with patch("cislink.elements.pooling._WAITING_ROWS", waiting_rows):
        for summits in samples:
            peaks = pl.DataFrame(summits, ["chrom", "start", "p_value"], orient="row")
            pool.add(peaks.with_columns(summit=0))
    return pool.peaks().rows()


@settings(max_examples=60)
@given(SUMMITS, st.integers(1, 9))
def test_pooling_equals_the_naive_way(summits, most):
    table = pl.DataFrame(summits, ["chrom", "position", "strength"], orient="row")
    assert pool_summits(table, 10, most).select("chrom", "position").rows() == naive(summits, 10, most)


@settings(max_examples=40)
@given(st.lists(SUMMITS, min_size=2, max_size=4), st.data())
def test_the_order_of_samples_and_of_their_peaks_changes_nothing(samples, data):
    shuffled = [summits[::-1] for summits in data.draw(st.permutations(samples))]
    assert pooled(shuffled, waiting_rows=0) == pooled(samples, waiting_rows=1000)


def test_each_peak_file_keeps_its_strongest_peaks_whatever_its_scale():
    pool = SummitPool(10, 2, of_peak_files=True)
    for starts, signal in ([100, 200, 300], [1, 2, 3]), ([305, 400, 500], [800, 900, 700]):
        pool.add(pl.DataFrame({"chrom": "1", "start": starts, "summit": 0, "signal": signal}))
    assert pool.peaks()["start"].to_list() == [200, 300, 400]
