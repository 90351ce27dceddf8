import hashlib

import pytest

from cislink.base.errors import InputError
from cislink.elements import presets
from cislink.elements.normalisation import read_normalisation_reference
from tests.support.folder_server import serving_folder

NAME = "UbiquitouslyExpressedGenes.txt"


@pytest.fixture
def one_file(monkeypatch):
    """Finds the file of a preset that has no other."""
    monkeypatch.setitem(presets.GENOMES, "hg38", {"list": NAME})
    return lambda folder=None: presets.reference_files("hg38", folder)["list"]


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """A folder that a server on loopback offers in place of the real address."""
    folder = tmp_path / "mirror"
    folder.mkdir()
    with serving_folder(folder) as address:
        monkeypatch.setenv("CISLINK_REFERENCE_URL", address)
        monkeypatch.setenv("CISLINK_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder


@pytest.mark.parametrize("genome", presets.GENOMES)
def test_the_published_files_pass_from_a_mirror_and_a_folder(shared, mirror, genome):
    published = shared / "data/reference"
    for entry in published.iterdir():
        (mirror / entry.name).symlink_to(entry)
    fetched, local = presets.reference_files(genome), presets.reference_files(genome, published)
    assert set(fetched) == {"annotation", "include_list", "blocklist", "chrom_sizes", "ubiquitous_genes"}
    assert all(fetched[role].read_bytes() == local[role].read_bytes() for role in fetched)


def test_a_file_is_fetched_once(one_file, mirror, monkeypatch):
    monkeypatch.setitem(presets.SHA256, NAME, hashlib.sha256(b"table").hexdigest())
    (mirror / NAME).write_bytes(b"table")
    path = one_file()
    (mirror / NAME).unlink()
    assert one_file() == path
    assert path.read_bytes() == b"table"


def test_a_flat_folder_serves_too(shared, tmp_path):
    for name in presets.GENOMES["hg19"].values():
        (tmp_path / name.split("/")[-1]).symlink_to(shared / "data/reference" / name)
    assert presets.reference_files("hg19", tmp_path)["chrom_sizes"] == tmp_path / "chrom_sizes.tsv"


@pytest.mark.parametrize("from_folder", [False, True])
def test_a_changed_file_is_refused(one_file, mirror, tmp_path, from_folder):
    (mirror / NAME).write_text("something else")
    with pytest.raises(InputError, match="SHA-256 differs"):
        one_file(mirror if from_folder else None)
    assert not list(tmp_path.glob(f"cache/*/{NAME}"))


@pytest.mark.parametrize("from_folder", [False, True])
def test_a_missing_file_names_the_ways_out(one_file, mirror, from_folder):
    with pytest.raises(InputError, match=r"--reference-dir.*--annotation"):
        one_file(mirror if from_folder else None)


def test_an_unknown_genome_is_refused():
    with pytest.raises(InputError, match="only for hg38 and hg19"):
        presets.reference_files("mm10")


def test_the_shipped_curve_has_the_published_figures(shared):
    published = read_normalisation_reference(shared / "data/reference/EnhancersQNormRef.K562.txt")
    assert read_normalisation_reference(None).equals(published)
