import gzip
import shutil

import anndata
import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import io, sparse

from cislink.base.errors import InputError
from cislink.cells import counts
from cislink.cells.group_counts import group_counts
from cislink.cells.groups import labels_of
from cislink.cells.labels import read_cell_labels
from cislink.cells.matrix_files import check_matrix, is_cell_matrix, peak_activity
from cislink.genome.peak_names import parse_peaks
from tests.support.runs import run

RANDOM = np.random.default_rng(0)
BARCODES = ["".join(bases) + "-1" for bases in RANDOM.choice(list("ACGT"), (30, 16))]
GROUP_OF = {barcode: ["B", "CD4+ T/NK", "name"][at % 3] for at, barcode in enumerate(BARCODES[:27])}
PEAKS = ["chr2:50-300", "chr1:700-1200", "chr1:100-600", "chrUn_KI270302v1:10-110"]
GENES = ["TP53", "IGHV3-30-52", "GATA1", "MYC", "MT-CO1"]
COUNTS = pd.DataFrame(RANDOM.poisson(0.8, (9, 30)), GENES + PEAKS, BARCODES)


def group_expression(path, labels):
    return group_counts(path, labels).per_million()


def kinds(table):
    return ["Peaks" if name in PEAKS else "Gene Expression" for name in table.index]


def cell_ranger(folder, table, version=3):
    matrix = sparse.csc_matrix(table.to_numpy())
    lists = {"barcodes": table.columns}
    if version == 3:
        lists |= {"features/id": table.index, "features/name": table.index, "features/feature_type": kinds(table)}
    else:
        lists |= {"genes": table.index, "gene_names": table.index}
    with h5py.File(folder / "m.h5", "w") as file:
        group = file.create_group("matrix" if version == 3 else "GRCh38")
        for name in ("data", "indices", "indptr", "shape"):
            group.create_dataset(name, data=getattr(matrix, name), compression="gzip")
        for name, values in lists.items():
            group[name] = np.array(values, "S")
    return folder / "m.h5"


def market(folder, table, features="features.tsv", prefix="", zipped=False, transposed=False):
    folder = folder / "mtx"
    folder.mkdir()
    io.mmwrite(folder / f"{prefix}matrix.mtx", sparse.coo_matrix((table.T if transposed else table).to_numpy()))
    (folder / f"{prefix}barcodes.tsv").write_text("\n".join(table.columns))
    rows = {
        "features.tsv": [f"id{name}\t{name}\t{kind}\tchr1\t1\t2" for name, kind in zip(table.index, kinds(table))],
        "genes.tsv": [f"id{name}\t{name}" for name in table.index],
        "peaks.bed": [name.replace(":", "\t").replace("-", "\t") for name in table.index],
    }
    (folder / f"{prefix}{features}").write_text("\n".join(rows[features]))
    for path in list(folder.iterdir()) if zipped else ():
        path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    return folder


def h5ad(folder, table, store=sparse.csr_matrix, counts_in="X"):
    obs = pd.DataFrame({"cell_type": pd.Categorical(table.columns.map(GROUP_OF)), "depth": 1.234}, table.columns)
    data = anndata.AnnData(store(table.T.to_numpy(np.float32)), obs, pd.DataFrame(index=table.index))
    if counts_in == "layer":
        data.layers["counts"] = data.X.copy()
        data.X = np.log1p(data.X)
    if counts_in == "binarised":
        data.layers["counts"] = data.X.copy()
        data.X = data.X.sign()
    if counts_in == "raw":
        data.raw = data.copy()
        data = data[:, :2].copy()
        data.X = data.X.toarray() - 0.5
    data.write_h5ad(folder / "m.h5ad")
    return folder / "m.h5ad"


def blosc(folder, table):
    with h5py.File(h5ad(folder, table), "r+") as file:
        values = np.resize(file["X"].pop("data")[:], 5000)  # HDF5 skips a filter that saves nothing.
        file["X"].create_dataset("data", data=values, **hdf5plugin.Blosc("zstd"))
    return folder / "m.h5ad"


def h5mu(folder, table):
    parts = {"activity": table.loc[GENES] * 2 + 1, "atac": table.loc[PEAKS], "rna": table.loc[GENES]}
    with h5py.File(folder / "m.h5mu", "w") as file:
        anndata.io.write_elem(file, "obs", pd.DataFrame(index=table.columns[::-1]))
        for name, part in parts.items():
            obs = {"cell_type" if name == "atac" else "batch": pd.Categorical(table.columns.map(GROUP_OF))}
            data = anndata.AnnData(part.T.to_numpy(), pd.DataFrame(obs, table.columns), part[[]])
            anndata.io.write_elem(file, f"mod/{name}", data)
    return folder / "m.h5mu"


def dense(folder, table, **options):
    table.to_csv(folder / "m.txt", **options)
    return folder / "m.txt"


FORMATS = {
    "10x v3": cell_ranger,
    "10x v2": lambda *given: cell_ranger(*given, version=2),
    "mtx": lambda *given: market(*given, zipped=True),
    "mtx v2 from GEO": lambda *given: market(*given, "genes.tsv", "GSM1_") / "GSM1_matrix.mtx",
    "mtx transposed": lambda *given: market(*given, transposed=True),
    "csr": h5ad,
    "csc": lambda *given: h5ad(*given, sparse.csc_matrix),
    "dense h5ad": lambda *given: h5ad(*given, np.array),
    "layer": lambda *given: h5ad(*given, counts_in="layer"),
    "raw": lambda *given: h5ad(*given, counts_in="raw"),
    "binarised": lambda *given: h5ad(*given, counts_in="binarised"),
    "Blosc": blosc,
    "h5mu": h5mu,
    "csv": dense,
    "cells in rows": lambda folder, table: dense(folder, table.T, sep="\t", lineterminator="\r\n"),
    "write.table": lambda *given: dense(*given, sep=" ", index_label=False, quoting=2),
    "R's column names": lambda folder, table: dense(folder, table.rename(columns=lambda name: name[:-2] + ".1")),
}


@pytest.fixture
def labels(write):
    return read_cell_labels(write("cells.csv", "".join(f"{cell},{group}\n" for cell, group in GROUP_OF.items())))


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(counts, "ENTRIES_AT_ONCE", 70)


def summed(table, group_of):
    groups = table.columns.map(group_of)
    return pd.DataFrame({group: table.to_numpy()[:, groups == group].sum(axis=1) for group in set(groups.dropna())})


def assert_rpkm(found, table, group_of):
    sums = summed(table, group_of)[found.groups].T
    places = table.index.str.extract(r"(.+)[:-](\d+)-(\d+)$").astype({1: int, 2: int})
    order = places.sort_values([0, 1]).index
    expected = sums.to_numpy() / sums.sum(axis=1).to_numpy()[:, None] / (places[2] - places[1]).to_numpy() * 1e9
    assert found.peaks.rows() == list(places.loc[order].itertuples(index=False, name=None))
    np.testing.assert_allclose(found.activity, expected[:, order], rtol=1e-6)
    assert found.counts.tolist() == sums.sum(axis=1).tolist()
    assert found.cells.tolist() == table.columns.map(group_of).value_counts()[found.groups].tolist()


def assert_per_million(found, table, group_of):
    sums = summed(table, group_of).groupby(table.index).sum().rename(columns={"name": "name_"})
    assert found["name"].to_list() == list(sums.index)
    np.testing.assert_allclose(found.select(list(sums.columns)), sums / sums.sum() * 1e6)


@pytest.mark.parametrize("form", FORMATS)
def test_a_multiome_matrix_gives_activity_and_expression(tmp_path, labels, small_pieces, form):
    path = FORMATS[form](tmp_path, COUNTS)
    check_matrix(path)
    assert is_cell_matrix(path, labels)
    assert_rpkm(peak_activity(path, labels), COUNTS.loc[PEAKS], GROUP_OF)
    assert_per_million(group_expression(path, labels), COUNTS.loc[GENES], GROUP_OF)


def test_peaks_from_a_bed_file(tmp_path, labels):
    path = market(tmp_path, COUNTS.loc[PEAKS], "peaks.bed")
    assert_rpkm(peak_activity(path, labels), COUNTS.loc[PEAKS], GROUP_OF)


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("features.tsv", "", "{0}\t{1}\t{2}"),
        ("features.tsv", "", "{0}-{1}-{2}\t{0}-{1}-{2}\tGene Expression"),
        ("peaks.txt", "", "{0}_{1}_{2}"),
        ("GSM1_peaks.txt", "peaks\n", "{0}_{1}_{2}"),
        ("features.txt", '"x"\n', '"{3}" "{0}-{1}-{2}"'),
        ("peaks.csv", '"","x"\n', '"{3}","{0}-{1}-{2}"'),
        ("peaks.csv", ",0\n", "{3},{0}-{1}-{2}"),
        ("peaks.tsv", "V1\tV2\tV3\n", "{0}\t{1}\t{2}"),
        ("var.csv", ",seqnames,start,end,width\n", "peak{3},{0},{1},{2},9"),
    ],
)
def test_home_made_lists_of_peaks(tmp_path, labels, name, header, row):
    folder = market(tmp_path, COUNTS.loc[PEAKS])
    (folder / "features.tsv").unlink()
    places = parse_peaks(pl.Series(PEAKS)).rows()
    (folder / name).write_text(header + "".join(row.format(*place, at) + "\n" for at, place in enumerate(places, 1)))
    pd.Series(BARCODES, name="x").to_csv(folder / "barcodes.tsv", sep="\t", index=bool(header))
    assert_rpkm(peak_activity(folder, labels), COUNTS.loc[PEAKS], GROUP_OF)


@pytest.mark.parametrize("save", [cell_ranger, h5ad, market, dense])
def test_too_many_cells_are_refused(tmp_path, monkeypatch, save):
    monkeypatch.setattr(counts, "MOST_NAMES", 20)
    with pytest.raises(InputError, match="more than 20 cells"):
        check_matrix(save(tmp_path, COUNTS))


@pytest.mark.parametrize("save", [h5ad, h5mu])
def test_labels_from_obs(tmp_path, save):
    path = save(tmp_path, COUNTS)
    assert_rpkm(peak_activity(path, labels_of(path, "cell_type")), COUNTS.loc[PEAKS], GROUP_OF)


@pytest.mark.parametrize("save", [cell_ranger, market, dense])
def test_other_formats_hold_no_labels(tmp_path, simulated, save):
    with pytest.raises(InputError, match="table of barcodes and groups"):
        run(tmp_path / "out", matrix=save(tmp_path, COUNTS), annotation=simulated / "genes.gtf")


def test_genes_of_one_name_are_added(tmp_path, labels):
    table = COUNTS.loc[GENES].rename(index={"MYC": "TP53"})
    assert_per_million(group_expression(cell_ranger(tmp_path, table), labels), table, GROUP_OF)


def test_a_group_without_cells_has_no_expression_and_no_activity(tmp_path, labels):
    path = dense(tmp_path, COUNTS.drop(columns=BARCODES[::3]))
    assert group_expression(path, labels)["B"].is_null().all()
    assert not peak_activity(path, labels).activity[0].any()


@pytest.mark.parametrize(
    "content", ["gene\tTPM\nMYC\t5\n", "MYC\t5\n", "gene,B,T\nMYC,5,1\n", "id,name,TPM\nE1,MYC,5\n"]
)
def test_an_expression_table_is_no_cell_matrix(write, labels, content):
    assert not is_cell_matrix(write("expression.txt", content), labels)


@pytest.mark.parametrize("save", [h5ad, dense, market])
@pytest.mark.parametrize(("change", "message"), [(lambda x: x - 1, "has the value -1"), (np.log1p, "not whole")])
def test_what_is_not_counts_is_refused(tmp_path, labels, save, change, message):
    path = save(tmp_path, change(COUNTS))
    with pytest.raises(InputError, match=message):
        check_matrix(path)
    with pytest.raises(InputError, match=message):
        group_expression(path, labels)


@pytest.mark.parametrize(
    ("read", "table", "message"),
    [
        (peak_activity, COUNTS.loc[GENES], "expected peaks"),
        (group_expression, COUNTS.loc[PEAKS], "no genes"),
        (peak_activity, COUNTS.loc[PEAKS + PEAKS[:1]], "listed twice"),
        (peak_activity, COUNTS[BARCODES + BARCODES[:1]], "several cells have the barcode"),
        (peak_activity, COUNTS.set_axis([f"c{at}" for at in range(30)], axis=1), "columns .c0.*rows .TP53"),
        (peak_activity, COUNTS.rename(columns=lambda name: name[15::-1]), "almost none"),
        (peak_activity, COUNTS.astype(str).replace("3", "NA"), r"line \d+: .* holds 'NA'"),
    ],
)
def test_unsuitable_matrices_are_refused(tmp_path, labels, read, table, message):
    with pytest.raises(InputError, match=message):
        read(dense(tmp_path, table), labels)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("matrix.mtx", lambda path: path.write_text(path.read_text().rsplit("\n", 3)[0]), "announces"),
        ("matrix.mtx", lambda path: path.write_text(path.read_text() + "99 1 1\n"), "from 1 to 9"),
        ("matrix.mtx", lambda path: path.write_text("1 1 1\n"), "MatrixMarket"),
        ("matrix.mtx", lambda path: shutil.copy(path, path.with_name("b.mtx")), "expected one"),
        ("barcodes.tsv", lambda path: path.write_text("ACGTACGT-1\n" + path.read_text()), "31 barcodes"),
        ("features.tsv", lambda path: path.unlink(), "no features.tsv"),
    ],
)
def test_a_damaged_folder_is_refused(tmp_path, labels, name, damage, message):
    folder = market(tmp_path, COUNTS)
    damage(folder / name)
    with pytest.raises(InputError, match=message):
        peak_activity(folder, labels)


@pytest.mark.parametrize(
    ("rows", "message"), [("MYC;NA;1\nTP53;1;1", "MYC holds 'NA'"), ("MYC;1;1.200", "holds '1.200'")]
)
def test_doubtful_numbers_are_refused(write, rows, message):
    with pytest.raises(InputError, match=message):
        check_matrix(write("m.csv", f";{BARCODES[0]};{BARCODES[1]}\n{rows}"))


def test_a_cut_hdf5_file_is_refused(tmp_path, write):
    with pytest.raises(InputError, match="not a whole"):
        check_matrix(write("cut.h5", cell_ranger(tmp_path, COUNTS).read_bytes()[:3000]))


def test_peak_names():
    names = ["chr1:1-2", "chr1-1-2", "chr1_1_2", "chr1.1.2", "GL000194.1-5-9", "chr1_5_random_5_9", "2_1e+05_100500"]
    places = [("chr1", 1, 2)] * 4 + [("GL000194.1", 5, 9), ("chr1_5_random", 5, 9), ("2", 100000, 100500)]
    assert parse_peaks(pl.Series([*names, "MYC", "chr1:9-5"])).rows() == places + [(None, None, None)] * 2


@given(st.lists(st.sampled_from(["MYC", "1", "0", "2.5", *',,,\t "\n\n']), max_size=20).map("".join))
def test_any_rows_give_expression_or_a_message(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("dense")
    (folder / "m.csv").write_text(f",{BARCODES[0]},{BARCODES[1]}\nTP53,1,1\n{rows}")
    (folder / "c.csv").write_text(f"{BARCODES[0]},T\n")
    try:
        found = group_expression(folder / "m.csv", read_cell_labels(folder / "c.csv"))
    except InputError as error:
        assert "m.csv" in str(error)
    else:
        assert found["T"].sum() == pytest.approx(1e6)


@pytest.mark.parametrize("name", ["ATAC_peak_by_cell.chr22", "rna_counts.cluster1"])
def test_real_multiome(shared, name):
    folder = shared / "data/singlecell/K562_multiome"
    path, labels = folder / f"{name}.csv.gz", read_cell_labels(folder / "meta_data.csv.gz")
    group_of = dict(pd.read_csv(folder / "meta_data.csv.gz", usecols=["cell_name", "cluster"]).to_numpy())
    table = pd.read_csv(path, index_col=0, keep_default_na=False)
    assert is_cell_matrix(path, labels)
    if name.startswith("ATAC"):
        assert_rpkm(peak_activity(path, labels), table, group_of)
    else:
        assert_per_million(group_expression(path, labels), table, group_of)
