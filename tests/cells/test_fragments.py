import csv
import gzip
import random
from collections import Counter, defaultdict

import pytest

from benchmarks.fragment_workload import write_workload
from cislink.base.errors import InputError
from cislink.cells import fragments
from cislink.cells.fragments import check_fragments, split_fragments
from cislink.cells.labels import read_cell_labels
from cislink.files import tables, text

A, B = "AAACGAACATTG-1", "CCACGAACATTG-1"


def rows_of(path):
    with gzip.open(path, "rt") as stream:
        return [line.split() for line in stream if not line.startswith("#")]


def contents(split):
    return {
        group: Counter((chrom, *pair) for chrom, starts, ends in split.chunks(group) for pair in zip(starts, ends))
        for group in split.groups
    }


def assert_naive_split(split, rows, group_of):
    expected, cells = defaultdict(Counter), defaultdict(set)
    for chrom, start, end, barcode, *_ in rows:
        expected[group_of.get(barcode)][chrom, int(start), int(end)] += 1
        cells[group_of.get(barcode)].add(barcode)
    assert contents(split) == {group: expected[group] for group in set(group_of.values())}
    assert split.fragments.tolist() == [expected[group].total() for group in split.groups]
    assert split.cells.tolist() == [len(cells[group]) for group in split.groups]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("shuffled", [False, True])
def test_many_pieces_and_groups(tmp_path, write, monkeypatch, threads, shuffled):
    path, table = write_workload(tmp_path, 8000, 600, 300)
    rows = rows_of(path)
    if shuffled:
        lines = ["\t".join(row[:4]) for row in random.Random(1).sample(rows, len(rows))]
        path = write("shuffled.tsv", "\r\n".join(lines))
    monkeypatch.setattr(fragments, "BATCH", 3000)
    monkeypatch.setattr(tables, "blocks", lambda path, _: text.blocks(path, 10_000))
    split = split_fragments([(path, read_cell_labels(table))], tmp_path / "out", threads)
    assert_naive_split(split, rows, dict(line.split() for line in table.read_text().splitlines()[1:]))


def test_real_multiome(shared, tmp_path):
    folder = shared / "data/singlecell/K562_multiome"
    path, table = folder / "atac_fragments.chr22p.tsv.gz", folder / "meta_data.csv.gz"
    with gzip.open(table, "rt") as stream:
        group_of = {row["cell_name"]: row["cluster"] for row in csv.DictReader(stream)}
    assert_naive_split(split_fragments([(path, read_cell_labels(table))], tmp_path), rows_of(path), group_of)


@pytest.mark.parametrize("form", ["{}", "PBSmall#{}"])
@pytest.mark.parametrize("name", ["PBMC_ArchR/PBSmall.fragments.hg19.tsv.gz", "signac.fragments_header.tsv.gz"])
def test_real_files_with_made_up_groups(shared, tmp_path, write, name, form):
    path = shared / "data/singlecell" / name
    check_fragments(path)
    rows = rows_of(path)
    group_of = {barcode: barcode[:3] for barcode in sorted({row[3] for row in rows})[5:]}
    table = write("cells.csv", "".join(f"{form.format(barcode)},{group}\n" for barcode, group in group_of.items()))
    assert_naive_split(split_fragments([(path, read_cell_labels(table))], tmp_path), rows, group_of)


def test_groups_of_one_name_are_pooled_under_one_spelling_of_each_chromosome(tmp_path, write):
    first = (
        write("1.tsv", f"chr1\t1\t5\t{A}\t9\nchr1\t2\t6\t{B}\t1\n"),
        read_cell_labels(write("1.csv", f"{A},T\n{B},B")),
    )
    second = write("2.tsv", f"1\t3\t7\t{B}\t1\n"), read_cell_labels(write("2.csv", f"{B},T\n{A},NK\n"))
    split = split_fragments([first, second], tmp_path)
    assert contents(split) == {"B": {("chr1", 2, 6): 1}, "NK": {}, "T": {("chr1", 1, 5): 1, ("chr1", 3, 7): 1}}
    assert split.cells.tolist() == [1, 0, 2]
    barcodes = [barcode for table in split.tables for barcode in table.barcodes]
    cells = {start: cell for _, starts, _, own in split.cell_chunks("T") for start, cell in zip(starts, own)}
    assert (cells, barcodes) == ({1: 0, 3: 3}, [A, B, A, B])


def test_files_that_share_a_table_keep_their_cells_apart(tmp_path, write):
    C, D = "GGACGAACATTG-1", "TTACGAACATTG-1"
    table = write("cells.csv", f"a#{A},T\na#{B},T\nb#{C},B\nb#{D},B\n")
    first = write("1.tsv", f"1\t1\t5\t{A}\n1\t1\t5\t{B}\n" * 500 + f"1\t1\t5\t{C}\n")
    second = write("2.tsv", f"1\t2\t6\t{C}\n1\t2\t6\t{D}\n")
    split = split_fragments([(path, read_cell_labels(table)) for path in (first, second)], tmp_path)
    assert contents(split) == {"T": {("1", 1, 5): 1000}, "B": {("1", 2, 6): 2}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# only a header\n", "no fragments"),
        ("chr1\t1\t5\n", "no barcode"),
        (f"chr1\t1\t5\t{A}\nchr1\t9\t5\t{A}\n", "line 2.*not before the start"),
        (f"chr1\t1\t5\t{A}\nchr1\t1\t5\n", "line 2: column 4 is empty"),
        (f"{A},T\n", "expected .* fragments"),
        (gzip.compress(f"chr1\t1\t5\t{A}\n".encode() * 100)[:-12], "cut short"),
    ],
)
def test_bad_fragments_are_refused_and_leave_nothing(tmp_path, write, content, message):
    path, labels = write("f.tsv", content), read_cell_labels(write("cells.csv", f"{A},T\n"))
    with pytest.raises(InputError, match=message):
        check_fragments(path)
    with pytest.raises(InputError, match=message):
        split_fragments([(path, labels)], tmp_path / "out", threads=2)
    assert not list((tmp_path / "out").iterdir())


def test_read_names_in_place_of_barcodes_are_refused(tmp_path, write, monkeypatch):
    monkeypatch.setattr(fragments, "MOST_NAMES", 1)
    path = write("f.tsv", f"chr1\t1\t5\t{A}\nchr1\t1\t5\t{B}\n")
    with pytest.raises(InputError, match="should hold barcodes"):
        split_fragments([(path, read_cell_labels(write("cells.csv", f"{A},T\n")))], tmp_path)


def test_replicates_that_hold_the_same_cells_are_refused(tmp_path, write):
    labels = read_cell_labels(write("cells.csv", f"barcode,group\n{A},T\n{B},T\n"))
    files = [(write(f"{name}.tsv", f"chr1\t10\t90\t{A}\nchr1\t20\t95\t{B}\n"), labels) for name in ("ko", "wt")]
    with pytest.raises(InputError, match=r"wt\.tsv: this file has the same cells as .*ko\.tsv"):
        split_fragments(files, tmp_path / "out", libraries=["ko", "wt"])
