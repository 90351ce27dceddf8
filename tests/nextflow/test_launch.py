"""Runs that end without results."""

import gzip

import pytest

from cislink.version import __version__
from tests.support.nextflow import ROOT, STRICT, Nextflow, digests, simulated


def test_help_lists_the_parameters(tmp_path):
    nextflow = Nextflow(tmp_path, STRICT)
    output = nextflow.run("--help").succeeded().output
    assert all(option in output for option in ("--input", "--top_peaks", "--image"))
    assert not nextflow.results.exists()


def test_version(tmp_path):
    assert f"cislink {__version__}" in Nextflow(tmp_path).run("--version").succeeded().output


def test_parameters_that_nextflow_itself_reads_are_checked(tmp_path, write):
    """In a script of their own, since compiling the whole pipeline for each would take far longer."""
    cases = {
        "[:], ''": "give the results folder, with --outdir.",
        "[outdir: 'o', max_memory: 'lots'], ''": "--max_memory is 'lots', but it should be an amount such as 16.GB.",
        "[outdir: 'o'], 'run --top-peaks 1 --top_peaks=2'": "--top_peaks is given 2 times.",
        "[outdir: 'o', image: 'lost.sif'], ''": "lost.sif: there is no such image.",
        "[outdir: 1.1], 'run --outdir 1.10'": "Nextflow reads --outdir 1.10 as a number. Write ./1.10 instead.",
        "[outdir: 2027, max_time: '1.h'], 'run --outdir 2027'": "null",
    }
    calls = "".join(f"println '> ' + new Parameters({case}, file('{ROOT}')).problem([])\n" for case in cases)
    script = write("cases.nf", f"workflow {{\n{calls}}}")
    output = Nextflow(tmp_path).run("-lib", ROOT / "lib", script=script).succeeded().output
    said = [line.removeprefix("> ") for line in output.splitlines() if line.startswith("> ")]
    assert [line[: len(start)] for line, start in zip(said, cases.values(), strict=True)] == list(cases.values())


@pytest.mark.parametrize(
    ("arguments", "config", "message"),
    [
        (["--treshold", "0.1"], "", "there is no setting 'treshold'. Did you mean 'threshold'?"),
        (["--export", "abc", "stare"], "", "'stare' belongs to no option"),
        ([], "manifest.version = '0.0.1'", f"version 0.0.1, but its tasks have the package cislink {__version__}"),
    ],
)
def test_a_refused_run_says_why_and_leaves_no_result(tmp_path, arguments, config, message):
    nextflow = Nextflow(tmp_path)
    done = nextflow.run(*arguments, regions="lost.bed", genome="hg38", config=config)
    done.refused(message)
    assert digests(nextflow.results) == {}


def test_bad_input_found_by_a_later_stage_gets_one_message(tmp_path):
    settings = simulated(tmp_path / "data", cell_types=1)
    reads = tmp_path / "data/reads/type1.h3k27ac.tagAlign.gz"
    reads.write_bytes(gzip.compress(gzip.decompress(reads.read_bytes()) + b"chr1\tten\t20\tN\t1000\t+\n", 1))
    nextflow = Nextflow(tmp_path)
    done = nextflow.run(**{name: settings[name] for name in ("input", "annotation", "qnorm_reference")})
    done.refused(f"{reads}, line ")
    assert digests(nextflow.results) == {}
