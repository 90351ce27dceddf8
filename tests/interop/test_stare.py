"""`cislink stare` and `cislink stare-abc` against STARE's own answers."""

import gzip
import shutil

import numpy as np
import polars as pl
import pytest

from cislink.files import atomic
from tests.support.runs import cli, run, table

COMMANDS = {"STARE.sh": "stare", "STARE_ABCpp": "stare-abc"}
CUTOFF = 0.02


def files_under(folder):
    """Without the hidden list of the files that the command wrote."""
    return [name for name in atomic.files_under(folder) if not name.startswith(".cislink-")]


def assert_close(ours, theirs, relative):
    for column in theirs.columns:
        if theirs[column].dtype.is_numeric():
            np.testing.assert_allclose(ours[column], theirs[column], rtol=relative, atol=1e-9, err_msg=column)
        else:
            assert ours[column].to_list() == theirs[column].to_list(), column


def compare_links(ours, theirs):
    ours, theirs, key = table(ours), table(theirs), ["PeakID", "Ensembl ID"]
    assert ours.columns == theirs.columns
    for one, other in ((ours, theirs), (theirs, ours)):
        np.testing.assert_allclose(one.join(other, on=key, how="anti")["ABC-Score"], CUTOFF, rtol=1e-5)
    assert_close(ours.join(theirs, on=key, how="semi").sort(key), theirs.join(ours, on=key, how="semi").sort(key), 1e-5)


def compare_genes(ours, theirs):
    sorted_tss = pl.col("TSS").cast(pl.String).str.split(",").list.sort()
    ours, theirs = (table(path).with_columns(sorted_tss).sort("Ensembl ID") for path in (ours, theirs))
    assert ours.columns == theirs.columns
    assert_close(ours, theirs, 1e-5)


def compare_matrices(ours, theirs):
    ours, theirs = table(ours).sort("geneID"), table(theirs).sort("geneID")
    assert ours.columns == theirs.columns
    assert_close(ours, theirs, 1e-3)


def binary_matrix(path):
    size, columns, cell_types, genes = (
        line.split("\t")
        for line in path.with_name(path.name.replace("Binary.bin.gz", "Meta.txt")).read_text().split("\n")
    )
    values = np.frombuffer(gzip.decompress(path.read_bytes()), "<f4")
    assert len(values) == int(size[0])
    return (columns, cell_types, sorted(genes)), values.reshape(len(genes), len(cell_types), len(columns))[
        np.argsort(genes)
    ]


def compare_binary(ours, theirs):
    (our_names, our_values), (their_names, their_values) = binary_matrix(ours), binary_matrix(theirs)
    assert our_names == their_names
    np.testing.assert_allclose(our_values, their_values, rtol=1e-3, atol=1e-9)


def compare_energies(ours, theirs):
    def energies(path):
        return [float(word) for line in path.read_text().splitlines() if line[:1] not in "#>" for word in line.split()]

    np.testing.assert_allclose(energies(ours), energies(theirs), rtol=2e-5, atol=2e-5)


def compare_lines(ours, theirs):
    assert sorted(ours.read_bytes().splitlines()) == sorted(theirs.read_bytes().splitlines())


COMPARISONS = {
    "scoredInteractions": compare_links,
    "GeneInfo": compare_genes,
    "TF_Gene_Affinities": compare_matrices,
    "Reshape_Binary": compare_binary,
    "Reshape_Meta": lambda ours, theirs: None,  # compared with the binary file
    ".PSEM": compare_energies,
    "": compare_lines,
}


def assert_same_files(ours, theirs, names=None):
    names = names or files_under(theirs)
    assert [name for name in files_under(ours) if "metadata" not in name and not name.endswith(".PSEM")] == [
        name for name in names if not name.endswith(".PSEM")
    ]
    for name in names:
        next(compare for mark, compare in COMPARISONS.items() if mark in name)(ours / name, theirs / name)


@pytest.mark.parametrize("number", range(1, 20))
def test_a_case_of_stares_suite(shared, tmp_path, monkeypatch, number):
    suite = shared / "expected/stare/suite"
    monkeypatch.chdir(suite)
    case, program, arguments = table(suite / "cases.tsv").row(number - 1)
    status, errors = cli(COMMANDS[program], *(word.replace("OUT/", f"{tmp_path}/") for word in arguments.split()))
    assert status == 0, errors
    assert_same_files(tmp_path / case, suite / "Test_Controls" / case)


@pytest.mark.parametrize(("prefix", "flags"), [("c22", []), ("c22plain", ["-q", "False", "-i", "5_tss"])])
def test_real_chr22_with_hic(shared, tmp_path, prefix, flags):
    data, expected = shared / "data", shared / "expected/stare/k562-chr22"
    (tmp_path / "hic").mkdir()
    shutil.copy(data / "hic/chr22.hg38.5kb.RAWobserved.gz", tmp_path / "hic")
    inputs = [
        "-b",
        data / "k562-chr22/regions.bed",
        "-a",
        data / "annotation/gencode.v44.chr22.hg38.gtf.gz",
        "-f",
        tmp_path / "hic",
    ]
    assert cli("stare-abc", *inputs, "-n", "4+", "-k", "5000", "-o", tmp_path / "out" / prefix, *flags)[0] == 0
    assert_same_files(
        tmp_path / "out", expected, [name for name in files_under(expected) if name.startswith(f"{prefix}_")]
    )


@pytest.fixture
def chr20(shared):
    data = shared / "data"
    return {
        "regions": data / "k562-chr20/regions.bed",
        "annotation": data / "k562-chr20/genes.gtf",
        "fasta": data / "genome/hg19.chr20.fa.gz",
        "motifs": data / "motifs/human61.transfac",
    }


@pytest.mark.parametrize(("case", "flags"), [("gabc", ["-n", "4+", "-f", "False"]), ("window", ["-n", "4"])])
def test_real_chr20_with_motifs(shared, chr20, tmp_path, case, flags):
    inputs = [word for flag, path in zip(("-b", "-a", "-g", "-s"), chr20.values()) for word in (flag, path)]
    assert cli("stare", *inputs, *flags, "-o", tmp_path / case)[0] == 0
    assert_same_files(tmp_path / case, shared / "expected/stare/k562-chr20" / case)


def test_native_results_and_their_export_hold_stares_numbers(shared, chr20, tmp_path):
    results, expected = run(tmp_path, **chr20, export="stare"), shared / "expected/stare/k562-chr20/gabc"
    links, matrix = (f"{kind}_dnase.txt.gz" for kind in ("ABCpp_scoredInteractions", "TF_Gene_Affinities"))
    their_links, their_matrix = expected / f"ABC_output/gabc_{links}", expected / f"Gene_TF_matrices/gabc_{matrix}"
    compare_links(tmp_path / f"samples/dnase/stare/cislink_{links}", their_links)
    compare_matrices(tmp_path / f"samples/dnase/stare/cislink_{matrix}", their_matrix)

    names = {
        "Ensembl ID": "gene_id",
        "TSS-dist": "distance",
        "signalValue": "activity",
        "Contact": "contact",
        "ABC-Score": "score",
    }
    theirs = table(their_links).select("start", *names).rename(names).sort("start", "gene_id")
    for ours in (table(tmp_path / "samples/dnase/gabc.links.tsv.gz"), results.scan_links(["dnase"], "gabc").collect()):
        assert_close(ours.sort("start", "gene_id"), theirs, 1e-5)
    features = results.gene_table("dnase").select(
        "gene_id", NumPeaks="tf_regions", AvgPeakDistance="tf_region_distance", AvgPeakSize="tf_region_size"
    )
    ours = results.gene_tf("dnase").join(features, on="gene_id").rename({"gene_id": "geneID"})
    assert_close(ours.sort("geneID"), table(their_matrix).sort("geneID"), 1e-3)


def test_an_existing_output_folder_is_left_alone(simulated, write):
    keep = write("out/keep.txt", "mine")
    inputs = ["-a", simulated / "genes.gtf", "-g", simulated / "genome.fa", "-s", simulated / "motifs.transfac"]
    status, errors = cli("stare", *inputs, "-o", keep.parent)
    assert (status, files_under(keep.parent)) == (2, ["keep.txt"])
    assert "exists already" in errors


def test_a_column_name_cannot_leave_the_output_folder(simulated, write, tmp_path):
    regions = write("r.bed", "#chr\tstart\tend\t../../x y\nchr1\t40000\t40400\t1\n")
    assert cli("stare-abc", "-b", regions, "-n", "4", "-a", simulated / "genes.gtf", "-o", tmp_path / "out/p")[0] == 0
    assert all("/" not in name and name.startswith("p_") for name in files_under(tmp_path / "out"))
