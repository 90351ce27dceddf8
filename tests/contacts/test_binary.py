"""`.hic` and cooler maps, against hictkpy and cooler."""

import contextlib
import struct
import zlib

import cooler
import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from cislink.base.errors import InputError
from cislink.contacts import remote
from cislink.contacts.hic_blocks import decode_block
from cislink.contacts.normalise import COMPUTED
from cislink.contacts.source import open_contacts
from cislink.contacts.treatment import for_abc, for_gabc
from tests.support import hictk
from tests.support.contact_maps import frequencies, looked_up, simulate_counts, write_cool, write_hic
from tests.support.range_server import serving

EVERYTHING = 10**9
COUNTS, BIAS = simulate_counts()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder, maps = tmp_path_factory.mktemp("maps"), {"chr1": COUNTS, "chr2": np.zeros((30, 30), int)}
    return {"hic": write_hic(folder / "a.hic", maps), "cool": write_cool(folder / "a.cool", maps)}


def assert_same(matrix, expected, scaled=True):
    """`expected` is an upper triangle. Normalised matrices are equal up to one factor."""
    pixels = matrix.pixels
    expected.data = np.nan_to_num(expected.data.astype(float), posinf=0)
    expected.eliminate_zeros()
    expected = sparse.csr_array(expected).sorted_indices()
    found = sparse.triu(sparse.csr_array((pixels.values, pixels.columns, pixels.starts)), format="csr").sorted_indices()
    np.testing.assert_array_equal(found.nonzero(), expected.nonzero())
    scale = found.data.sum(dtype=float) / expected.data.sum() if scaled else 1
    np.testing.assert_allclose(found.data, expected.data * scale, rtol=1e-5)


def divided(counts, factors):
    counts = counts.tocoo().astype(float)
    factors = np.append(factors, np.full(counts.shape[0], np.nan))
    counts.data /= factors[counts.row] * factors[counts.col]
    return counts


@pytest.mark.parametrize(
    ("name", "resolution", "chrom", "normalisation"),
    [
        ("hic/test_chr22.v8.hg19.hic", 5000, "22", "VC"),  # its KR vector is all NaN
        ("hic/test_chr22.v8.hg19.hic", 500_000, "22", "KR"),
        ("hic/straw_test.v8.hg19.2500kb.hic", 2_500_000, "1", "SCALE"),
        ("hic/straw_test.v8.hg19.2500kb.hic", 2_500_000, "X", "SCALE"),
        ("hic/dm6.v9.100kb.hic", 100_000, "chr3R", "ICE"),
    ],
)
def test_real_hic_files_equal_hictkpy(shared, name, resolution, chrom, normalisation):
    path = shared / "data" / name
    source, (lengths, peer) = open_contacts(path, resolution), hictk.read(path, resolution, chrom, normalisation)
    matrix = source.read(chrom, EVERYTHING)
    assert (source.lengths, matrix.normalisation) == (lengths, normalisation)
    assert_same(matrix, peer, scaled=normalisation == "ICE")


def test_a_real_hic_file_without_vectors_is_balanced(shared):
    path = shared / "data/derived/chr22.hg38.v9.hic"
    matrix = open_contacts(path, 10_000).read("22", EVERYTHING)
    assert matrix.normalisation == COMPUTED
    assert_same(matrix, divided(hictk.read(path, 10_000, "chr22")[1], matrix.factors), scaled=False)
    sums = matrix.pixels.row_sums[matrix.pixels.row_sums > 0]
    assert np.quantile(sums, [0.02, 0.98]) == pytest.approx(sums.mean(), rel=0.03)
    weights = cooler.Cooler(f"{shared}/data/derived/chr22.hg38.mcool::/resolutions/10000").bins()["weight"][:]
    both = np.flatnonzero(np.isfinite(matrix.factors) & np.isfinite(weights[: len(matrix.factors)]))
    assert len(both) > 0.99 * np.isfinite(weights).sum()
    assert np.corrcoef(np.log(matrix.factors[both]), -np.log(weights[both]))[0, 1] > 0.9


def test_a_real_mcool_equals_cooler(shared):
    path = shared / "data/derived/chr22.hg38.mcool"
    source, uri = open_contacts(path), f"{path}::/resolutions/10000"
    assert (source.format, source.resolution, open_contacts(uri).resolution) == ("mcool", 5000, 10_000)
    expected = cooler.Cooler(f"{path}::/resolutions/5000").matrix(sparse=True).fetch("chr22")
    assert_same(source.read("22", EVERYTHING), sparse.triu(expected))


def test_a_real_cool_of_the_old_schema_equals_cooler(shared):
    path = shared / "data/hic/GM12878.hg19.2000kb.cool"
    matrix = open_contacts(path).read("chr2", EVERYTHING)
    expected = cooler.Cooler(str(path)).matrix(sparse=True, balance=False).fetch("chr2")
    assert_same(matrix, divided(sparse.triu(expected), matrix.factors), scaled=False)


@pytest.mark.parametrize("kind", ["hic", "cool"])
def test_computed_balance_equals_coolers(small, kind):
    weights, _ = cooler.balance_cooler(cooler.Cooler(str(small["cool"])), ignore_diags=0, mad_max=0, tol=1e-12)
    weights = weights[: len(COUNTS)]
    source = open_contacts(small[kind])
    # Cooler counts the diagonal twice in a row's sum and Juicer once, so the two agree only roughly.
    matrix = source.read("1", EVERYTHING)
    assert np.corrcoef(matrix.factors, 1 / weights)[0, 1] > 0.99
    balanced = COUNTS / np.outer(matrix.factors, matrix.factors)
    np.testing.assert_allclose(balanced.sum(axis=1), COUNTS.sum() / len(COUNTS), rtol=1e-3)
    np.testing.assert_allclose(looked_up(for_abc(matrix), len(COUNTS)), frequencies(balanced), rtol=1e-5)
    assert source.read("chr2", EVERYTHING) is source.read("chr3", EVERYTHING) is None


@pytest.mark.parametrize(
    ("columns", "chosen"),
    [
        ({"weight": 0.01 / BIAS}, "weight"),
        ({"VC": BIAS**2, "KR": BIAS}, "KR"),
        ({"SCALE": BIAS * np.nan, "VC": BIAS}, "VC"),
    ],
)
def test_the_best_usable_weights_are_taken(tmp_path, columns, chosen):
    matrix = open_contacts(write_cool(tmp_path / "a.cool", {"chr1": COUNTS}, **columns)).read("chr1", 0)
    assert matrix.normalisation == chosen
    np.testing.assert_allclose(looked_up(for_abc(matrix), 120), frequencies(COUNTS / np.outer(BIAS, BIAS)), rtol=1e-5)


def test_weights_marked_divisive_divide(tmp_path):
    path = write_cool(tmp_path / "a.cool", {"chr1": COUNTS}, weight=BIAS)
    with h5py.File(path, "r+") as file:
        file["bins/weight"].attrs["divisive_weights"] = True
    ratios = open_contacts(path).read("chr1", 0).factors / BIAS
    np.testing.assert_allclose(ratios, ratios[0])


@pytest.mark.parametrize("columns", [{"KR": 1 / BIAS}, {"weight": BIAS}])
def test_weights_that_were_inverted_are_turned_back(tmp_path, columns):
    found = open_contacts(write_cool(tmp_path / "a.cool", {"chr1": COUNTS}, **columns)).read("chr1", 0)
    np.testing.assert_allclose(looked_up(for_abc(found), 120), frequencies(COUNTS / np.outer(BIAS, BIAS)), rtol=1e-5)


def test_the_parts_of_a_split_pixel_are_added(tmp_path):
    counts = np.array([[8, 6, 3], [6, 9, 5], [3, 5, 7]])
    path = write_cool(tmp_path / "a.cool", {"chr1": counts}, weight=1.0)
    with h5py.File(path, "r+") as file:
        file["pixels/bin2_id"][2] = 1
    found = looked_up(for_gabc(open_contacts(path).read("chr1", 0), pseudocount=False), 3)
    assert found[0, 1:].tolist() == [9, 0]


@pytest.mark.parametrize("group", ["/cells/b", "cells/b"])
def test_a_uri_names_any_map_in_a_file(small, tmp_path, group):
    path = tmp_path / "cells.scool"
    cooler.fileops.cp(str(small["cool"]), f"{path}::/cells/b")
    found, expected = (open_contacts(place).read("1", 0) for place in (f"{path}::{group}", small["cool"]))
    np.testing.assert_array_equal(found.pixels.values, expected.pixels.values)
    with pytest.raises(InputError, match=r"cells\.scool::/cells/b"):
        open_contacts(path)


def test_a_missing_resolution_is_refused_with_those_present(shared):
    for name in "chr22.hg38.v9.hic", "chr22.hg38.mcool":
        with pytest.raises(InputError, match=r"no resolution of 1000 bp\. It has: 5000, 10000"):
            open_contacts(shared / "data/derived" / name, 1000)


def test_other_hdf5_files_are_refused(tmp_path):
    with h5py.File(tmp_path / "cells.h5ad", "w") as file:
        file["X"] = [1]
    with pytest.raises(InputError, match="no cooler map"):
        open_contacts(tmp_path / "cells.h5ad")


@pytest.mark.parametrize("kind", ["hic", "cool"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.95])
def test_a_truncated_map_is_refused(small, write, kind, share):
    data = small[kind].read_bytes()
    with pytest.raises(InputError, match="download it again"):
        open_contacts(write(f"cut.{kind}", data[: int(share * len(data))]))


@settings(max_examples=200)
@given(st.data())
def test_a_damaged_hic_is_read_or_refused(small, data):
    content = bytearray(small["hic"].read_bytes())
    places = st.integers(0, 400) | st.integers(0, len(content) - 1) | st.integers(len(content) - 1500, len(content) - 1)
    for place in data.draw(st.lists(places, min_size=1, max_size=4)):
        content[place] = data.draw(st.integers(0, 255))
    path = small["hic"].with_name("damaged.hic")
    path.write_bytes(content)
    with contextlib.suppress(InputError):
        matrix = open_contacts(path).read("chr1", 0)
        assert matrix is None or np.isfinite(matrix.pixels.values).all()


@pytest.mark.parametrize(
    ("version", "flags", "body"),
    [
        (8, (0, 1), struct.pack("<7h", 1, 1, 2, 0, 7, 1, 9)),
        (8, (0, 2), struct.pack("<ih4h", 4, 2, -32768, -32768, 7, 9)),
        (9, (1, 0, 0, 2), struct.pack("<ih4f", 4, 2, np.nan, np.nan, 7, 9)),
        (9, (1, 1, 0, 1), struct.pack("<hhiifif", 1, 1, 2, 0, 7, 1, 9)),
        (9, (0, 0, 1, 1), struct.pack("<iih4h", 1, 1, 2, 0, 7, 1, 9)),
    ],
)
def test_every_kind_of_block(version, flags, body):
    block = zlib.compress(struct.pack("<iii", 2, 10, 20) + bytes(flags) + body)
    assert [part.tolist() for part in decode_block(block, version, 100)] == [[10, 11], [21, 21], [7, 9]]


@settings(max_examples=300)
@given(st.integers(0, 4), st.lists(st.integers(0, 2), min_size=4, max_size=4), st.lists(st.integers(-2, 4)))
def test_any_block_is_decoded_within_bounds_or_refused(records, flags, shorts):
    block = struct.pack(f"<iii4b{len(shorts)}h", records, 0, 0, *flags, *shorts)
    with contextlib.suppress(ValueError, struct.error):
        x, y, counts = decode_block(zlib.compress(block), 9, 4)
        assert len(x) == len(y) == len(counts) and {*x, *y} <= {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("name", "resolution", "chrom", "share"),
    [
        ("hic/test_chr22.v8.hg19.hic", 50_000, "22", 0.4),
        ("hic/dm6.v9.100kb.hic", None, "2L", 0.25),
        ("derived/chr22.hg38.mcool", 10_000, "22", 0.85),
    ],
)
def test_a_remote_map_is_read_in_part(shared, name, resolution, chrom, share):
    path = shared / "data" / name
    with serving(path) as server:
        found = open_contacts(f"{server.url}/moved", resolution).read(chrom, 0)
    np.testing.assert_array_equal(found.pixels.values, open_contacts(path, resolution).read(chrom, 0).pixels.values)
    assert 0 < server.sent < share * path.stat().st_size


@pytest.mark.parametrize("status", [408, 429, 503])
def test_a_passing_server_fault_is_retried(small, monkeypatch, status):
    monkeypatch.setattr(remote, "SECONDS_BEFORE_RETRIES", (0, 0))
    with serving(small["hic"], failures=2, status=status) as server:
        assert open_contacts(f"{server.url}/map").read("chr1", 0)


@pytest.mark.parametrize(
    ("page", "options", "message"),
    [("map", {"ranges": False}, "range requests"), ("other", {}, "404"), ("map", {"failures": 9}, "503")],
)
def test_an_unfit_server_is_named(small, monkeypatch, page, options, message):
    monkeypatch.setattr(remote, "SECONDS_BEFORE_RETRIES", (0,))
    with serving(small["hic"], **options) as server, pytest.raises(InputError, match=message):
        open_contacts(f"{server.url}/{page}")


def test_remote_text_is_refused(write):
    with serving(write("chr1.txt", "0\t5000\t1\n")) as server, pytest.raises(InputError, match="Download this file"):
        open_contacts(f"{server.url}/map")
