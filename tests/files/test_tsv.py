import gzip

import numpy as np
import polars as pl
import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cislink.files.tabix import IndexedWriter
from cislink.files.tsv import TsvWriter, row_texts, write_tsv


def written(folder, *columns, decimals=None):
    with TsvWriter(folder / "t.tsv.gz", decimals=decimals) as writer:
        writer.write(columns)
    return [line.split("\t") for line in gzip.decompress((folder / "t.tsv.gz").read_bytes()).decode().split("\n")[:-1]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tsv")


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_floats_keep_seven_digits(folder, values):
    texts = [row[0] for row in written(folder, np.array(values))]
    np.testing.assert_allclose([float(text) for text in texts], values, rtol=5.01e-7, atol=1e-289)


def test_floats_of_every_size_read_as_printf_writes_them(folder):
    values = np.random.default_rng(0).lognormal(0, 25, 50_000)
    values = np.r_[values[(values < 1e6) | (values > 1e15)], 10.0 ** np.arange(-30, 30), 0.99999999, 999999.99]
    assert [float(row[0]) for row in written(folder, values)] == [float(f"{value:.7g}") for value in values]


def test_floats_are_short(folder):
    texts = [row[0] for row in written(folder, np.array([0, 1, 100, 0.5, -2.25, 0.0002, 1e-12, 12345678.4]))]
    assert texts == ["0", "1", "100", "0.5", "-2.25", "0.0002", "1e-12", "12345678"]


@pytest.mark.parametrize("decimals", [1, 6, 10])
def test_fixed_decimals_match_printf(folder, decimals):
    values = np.r_[np.random.default_rng(1).lognormal(0, 3, 20_000), 0, 0.99999999999, -1.5]
    texts = [row[0] for row in written(folder, values, decimals=decimals)]
    assert texts == [f"{value:.{decimals}f}" for value in values]


@given(
    st.lists(
        st.tuples(st.integers(-(10**15), 10**15), st.text(st.characters(codec="utf-8", exclude_characters="\t\n")))
    )
)
def test_integers_and_labels_are_exact(folder, rows):
    numbers, labels = np.array([number for number, _ in rows], int), [text for _, text in rows]
    assert written(folder, numbers, (labels, np.arange(len(rows)))) == [[str(number), text] for number, text in rows]


def test_table_with_missing_values(tmp_path):
    table = pl.DataFrame({"name": ["a\tb", None], "n": [1, None], "x": [None, 0.5], "ok": [True, False]})
    write_tsv(tmp_path / "t.tsv", table, missing="NaN")
    assert (tmp_path / "t.tsv").read_text() == "name\tn\tx\tok\na b\t1\tNaN\tTrue\n\t\t0.5\tFalse\n"


def test_rows_share_texts(folder):
    genes = pl.DataFrame({"name": ["a", "b\nc", None, "é"], "x": [0.5, 1, None, 2]})
    rows = written(folder, (row_texts(genes, 2, "NaN"), np.array([3, 1, 2, 3])), "same")
    assert rows == [["é", "2.00", "same"], ["b c", "1.00", "same"], ["", "NaN", "same"], ["é", "2.00", "same"]]
    assert row_texts(genes.clear()).to_list() == []


@pytest.mark.parametrize("length", [3_000_000, 900_000_000])
def test_htslib_finds_rows_through_the_index(tmp_path, length):
    rng = np.random.default_rng(2)
    chroms = np.repeat([0, 2], 20_000)
    starts = np.sort(rng.integers(0, length, (2, 20_000))).ravel()
    ends = starts + rng.lognormal(6, 2, len(starts)).astype(int) + 1
    names, path = ["chr1", "empty", "chr2"], tmp_path / "t.tsv.gz"
    with IndexedWriter(path, ["chrom", "start", "end"]) as writer:
        writer.write_chromosomes([(names, chroms), starts, ends], names, chroms, starts, ends)
    (index,) = tmp_path.glob("t.tsv.gz.*")
    with pysam.TabixFile(str(path), index=str(index)) as table:
        for left in rng.integers(0, length, 50):
            right = left + length // 100
            hit = (chroms == 2) & (starts < right) & (ends > left)
            assert list(table.fetch("chr2", left, right)) == [f"chr2\t{s}\t{e}" for s, e in zip(starts[hit], ends[hit])]
