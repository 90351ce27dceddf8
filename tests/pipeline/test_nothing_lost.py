"""No command replaces a user's file or one of its own inputs, and a failed analysis costs nothing else."""

import errno
import os
import shutil

import matplotlib as mpl
import polars as pl
import pytest

import cislink
from cislink.base.errors import InputError
from cislink.files.publish import Destination, own_files, whole_files
from cislink.files.spreadsheet import without_formulas
from tests.support.runs import cli, contents, run, table
from tests.support.simulated_runs import bare_run, simulated_run


@pytest.fixture
def inputs(simulated):
    return {"regions": simulated / "regions.bed", "annotation": simulated / "genes.gtf"}


@pytest.fixture
def results(simulated, tmp_path):
    return shutil.copytree(bare_run(simulated).folder, tmp_path / "results")


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda figure, path, **_: path.write_text("<svg/>"))


def commands(simulated):
    """Each command that writes into the current folder, and a file that it writes there."""
    screen = f"--labels {simulated}/crispr.tsv --bootstrap 10 --sample type1"
    return {
        "compare": ("compare -o .", "notes.txt"),
        "variants": (f"variants --variants {simulated}/variants.vcf -o .", "links.tsv.gz"),
        "eqtl": (f"benchmark eqtl --eqtls {simulated}/eqtls.tsv -o .", "summary.tsv"),
        "crispr": (f"benchmark crispr {screen} -o .", "pairs.tsv.gz"),
        "train": (f"train {screen} -o .", "model.json"),
        "report": ("report -o .", "report.html"),
        "tracks": ("tracks -o .", "samples/type1/tracks/abc.bedpe.gz"),
        "plot": ("plot GENE7", "GENE7.png"),
        "stare-abc": (
            f"stare-abc -b {simulated}/regions.bed -n 4 -a {simulated}/genes.gtf -o x",
            "x_ABCpp_metadata.txt",
        ),
    }


@pytest.mark.parametrize("name", commands(""))
def test_a_command_replaces_only_what_it_wrote(name, simulated, write, tmp_path, monkeypatch, no_plots):
    line, file = commands(simulated)[name]
    words = line.split() + ([] if name == "stare-abc" else ["--results", bare_run(simulated).folder])
    mine = write(file, "mine")
    monkeypatch.chdir(tmp_path)
    status, errors = cli(*words)
    assert (status, contents(tmp_path)) == (2, {file: b"mine"})
    assert "did not write this file" in errors
    mine.unlink()
    assert cli(*words)[0] == 0
    mine.write_text("an earlier result")
    assert cli(*words)[0] == 0
    assert mine.read_bytes() != b"an earlier result"


def add(destination, inputs=(), **files):
    with destination.receiving(inputs) as scratch:
        for name, text in files.items():
            (scratch / name).write_text(text)


def test_one_command_does_not_replace_anothers_files(tmp_path):
    add(own_files(tmp_path, "compare", ""), summary="of compare")
    with pytest.raises(InputError, match="did not write"):
        add(own_files(tmp_path, "variants", ""), summary="of variants")


def test_a_folder_without_a_list_takes_the_same_files_again(write, tmp_path):
    write("summary", "same")
    add(own_files(tmp_path, "compare", ""), summary="same")
    add(own_files(tmp_path, "compare", ""), summary="other")
    assert (tmp_path / "summary").read_text() == "other"


def test_a_file_or_a_broken_link_in_the_way_is_kept(write, tmp_path):
    write("samples", "mine")
    (tmp_path / "link").symlink_to("nowhere")
    with pytest.raises(InputError, match="samples: "), whole_files(tmp_path) as scratch:
        (scratch / "samples").mkdir()
        (scratch / "samples/genes").touch()
    with pytest.raises(InputError, match="link: "):
        add(Destination(tmp_path), link="new")


@pytest.mark.parametrize("given", ["out/model", "out", "alias/model", "links/to_model", "links", "out/../out/model"])
def test_an_input_is_found_by_any_path(tmp_path, given):
    destination = own_files(tmp_path / "out", "train", "")
    add(destination, model="first")
    (tmp_path / "alias").symlink_to("out")
    (tmp_path / "links").mkdir()
    (tmp_path / "links/to_model").symlink_to("../out/model")
    with pytest.raises(InputError, match="this is an input"):
        add(destination, [tmp_path / given], other="second")
    add(destination, [tmp_path], model="an input folder may hold the output folder")


def test_a_run_keeps_inputs_that_lie_in_its_results(inputs, results, simulated, no_plots):
    screen = ("--labels", simulated / "crispr.tsv", "--bootstrap", 10, "--sample", "type1", "--results", results)
    cli("train", *screen, "-o", results / "analysis/train")
    cli("benchmark", "crispr", *screen, "-o", results / "analysis/crispr")
    before = contents(results)
    matrices = {"fasta": simulated / "genome.fa", "motifs": simulated / "motifs.transfac", "models": "none"}
    for settings in (
        matrices | {"links": results},
        {"learned_model": results / "analysis/train/model.json"},
        {"params_file": results / "analysis/crispr/thresholds.type1.yaml"},
    ):
        with pytest.raises(InputError, match="this is an input"):
            cislink.run(outdir=results, **inputs, **settings)
    assert contents(results) == before


def test_output_replaces_a_named_file_unless_it_is_the_runs(results, simulated, write):
    explain = ("explain", "GENE7", "--results", results, "--output")
    assert cli(*explain, old := write("old.tsv", "old"))[0] == 0
    assert "reason" in table(old).columns
    for path in (
        results / "samples/type1/genes.tsv.gz",
        write("regions.bed", (simulated / "regions.bed").read_bytes()),
    ):
        before = path.read_bytes()
        assert (cli(*explain, path)[0], path.read_bytes()) == (2, before)


def test_the_report_shows_only_analyses_of_its_own_run(inputs, results, simulated, no_plots):
    def page():
        cli("report", "--results", results)
        return (results / "report.html").read_text()

    cli("compare", "--results", results, "-o", results / "analysis/compare")
    variants = ("variants", "--variants", simulated / "variants.vcf", "-o", results / "analysis/variants")
    assert cli(*variants, "--results", simulated_run(simulated).folder)[0] == 0
    assert ("<h2>Comparison of" in page(), "<h2>Variants" in page()) == (True, False)
    run(results, **inputs, threshold=0.1)
    assert not (results / "analysis/compare").exists()
    assert 'id="analyses"' not in page()


@pytest.mark.parametrize("error", [InputError("too few genes."), ZeroDivisionError("too few genes.")])
def test_a_failed_analysis_is_reported_and_the_rest_is_written(
    error, inputs, simulated, tmp_path, monkeypatch, no_plots
):
    def fail(*_):
        raise error

    settings = inputs | {"compare": True, "variants": simulated / "variants.vcf", "workdir": tmp_path / "work"}
    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"'compare' failed: .*too few genes"):
        patch.setattr("cislink.commands.compare.compare_samples", fail)
        run(tmp_path / "out", **settings, report=True)
    page = (tmp_path / "out/report.html").read_text()
    assert ("too few genes." in page, "<h2>Variants" in page, "were compared between" in page) == (True, True, False)
    run(tmp_path / "out", **settings, report=True)
    assert "too few genes." not in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("limit", "switch"),
    [("commands.compare.MOST_SAMPLES", "compare"), ("analysis.expression.invoke.MOST_FEATURES", "expression_model")],
)
def test_the_limits_of_analyses_hold_before_scoring(limit, switch, inputs, simulated, tmp_path, monkeypatch, capsys):
    files = {"fasta": "genome.fa", "motifs": "motifs.transfac", "expression": "expression.tsv"}
    monkeypatch.setattr(f"cislink.{limit}", 2)
    with pytest.raises(InputError, match=r"(to|most) 2\b"):
        run(tmp_path, **inputs, **{name: simulated / file for name, file in files.items()}, **{switch: True})
    assert "[1/" not in capsys.readouterr().err


def test_a_read_only_disk_is_named(inputs, tmp_path, monkeypatch):
    def read_only(*_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(os, "mkdir", read_only)
    with pytest.raises(InputError, match="cannot write to this folder"):
        run(tmp_path / "out", **inputs)


def test_names_stay_text_in_spreadsheets_and_numbers_stay_numbers():
    names = ["=1+1", "+DOX", "-x", "@a", ' "=1"', "-", "-1.5", "a=b", None]
    safe = without_formulas(pl.DataFrame({"=A1": names, "t": -1.5, "kind": pl.Series(names, dtype=pl.Categorical)}))
    expected = [f"'{name}" for name in names[:5]] + names[5:]
    assert safe.to_dict(as_series=False) == {"'=A1": expected, "t": [-1.5] * 9, "kind": expected}


@pytest.mark.filterwarnings("error")
def test_odd_names_are_plotted_quietly_and_the_callers_style_stays(inputs, write, tmp_path):
    rows = inputs["regions"].read_text().partition("\n")[2]
    regions = write("named.tsv", "chrom\tstart\tend\t=1+1\t細胞\t$\\x$\n" + rows)
    results = cislink.open_results(run(tmp_path / "out", **inputs | {"regions": regions}).folder)
    with mpl.rc_context({"font.size": 17}):
        before = dict(mpl.rcParams)
        results.compare(outdir=tmp_path / "compared")
        results.plot("GENE7", samples="$\\x$").draw_without_rendering()
        assert dict(mpl.rcParams) == before
    assert table(tmp_path / "compared/summary.tsv")["sample"][0] == "'=1+1"
    assert ">細胞<" in (tmp_path / "compared/upset.svg").read_text()
