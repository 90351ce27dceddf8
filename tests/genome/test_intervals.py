import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cislink.base.errors import InputError
from cislink.genome import chromosomes
from cislink.genome.intervals import merge, overlap_pairs, overlaps_any

ROWS = st.lists(st.tuples(st.sampled_from(["chr1", "chr2"]), st.integers(0, 60), st.integers(1, 25)), max_size=12).map(
    lambda rows: [(chrom, start, start + width) for chrom, start, width in rows]
)


def table(rows):
    return pl.DataFrame(rows, schema={"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}, orient="row")


def bases(rows):
    return {(chrom, base) for chrom, start, end in rows for base in range(start, end)}


@given(ROWS, ROWS)
def test_overlaps_are_those_that_share_a_base(some, others):
    pairs = [(i, j) for i, a in enumerate(some) for j, b in enumerate(others) if bases([a]) & bases([b])]
    renamed = table(others).with_columns(pl.col("chrom").str.strip_prefix("chr"))
    assert sorted(zip(*overlap_pairs(table(some), renamed))) == pairs
    assert overlaps_any(table(some), renamed).tolist() == [i in dict(pairs) for i in range(len(some))]


@given(ROWS)
def test_merging_keeps_the_bases_and_leaves_gaps(rows):
    merged, membership = merge(table(rows))
    merged = merged.rows()
    assert bases(merged) == bases(rows)
    assert all(a[0] < b[0] or a[2] < b[1] for a, b in zip(merged, merged[1:]))  # noqa: RUF007
    assert all(bases([row]) <= bases([merged[at]]) for row, at in zip(rows, membership))


def test_exact_names_win_over_aliases():
    matched = chromosomes.match_names(
        ["1", "chr1", "MT", "NC_000023.11", "Chr02", "odd"], ["chr1", "chrM", "chrX", "2"]
    )
    assert matched == {"chr1": "chr1", "MT": "chrM", "NC_000023.11": "chrX", "Chr02": "2"}


def test_order_is_natural():
    assert chromosomes.in_order(["chrX", "chr10", "chrM", "chr2"]) == ["chr2", "chr10", "chrM", "chrX"]


def test_inputs_without_a_common_chromosome_are_refused():
    with pytest.raises(InputError, match="no chromosome in common"):
        chromosomes.require_shared(["chr1"], "a", ["scaffold"], "b")
