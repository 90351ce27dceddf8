"""`cislink run` when things go wrong, and when it is run again."""

import errno
import os
import signal
import subprocess

import pytest

from cislink.base.errors import InputError
from cislink.files.publish import Destination
from cislink.pipeline import runner
from cislink.pipeline.stages import links
from tests.support.runs import CISLINK, cli, contents, process, run


@pytest.fixture
def inputs(simulated):
    files = {"regions": "regions.bed", "annotation": "genes.gtf", "fasta": "genome.fa", "motifs": "motifs.transfac"}
    return {name: simulated / file for name, file in files.items()}


def options(settings):
    return [
        "--no-report",
        "--threads",
        "1",
        *(word for name, value in settings.items() for word in (f"--{name}", str(value))),
    ]


def rerun(log):
    return {line.split()[1] for line in log.splitlines() if line.startswith("[") and "kept" not in line}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_run_leaves_no_results_and_the_next_picks_up(inputs, tmp_path, how):
    arguments = ["run", *options(inputs | {"outdir": tmp_path / "out"})]
    with subprocess.Popen([CISLINK, *arguments], stderr=subprocess.PIPE, text=True) as running:
        next(line for line in running.stderr if "sequences" in line)
        running.send_signal(how)
    assert running.returncode
    assert os.listdir(tmp_path / "out") == [".cislink-work"]  # noqa: PTH208
    again = process(*arguments)
    assert "merge" in rerun(again.stderr)
    assert not {"genes", "regions"} & rerun(again.stderr)
    assert contents(tmp_path / "out") == contents(run(tmp_path / "whole", **inputs, models="auto").folder)


def test_work_of_an_interrupted_run_is_not_mixed_with_new_settings(inputs, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Destination, "publish", lambda *_: 1 / 0)
        run(tmp_path / "out", **inputs)
    changed = inputs | {"gabc_window": 100_000}
    assert contents(run(tmp_path / "out", **changed).folder) == contents(run(tmp_path / "fresh", **changed).folder)


def test_a_full_disk_keeps_the_earlier_results_whole(inputs, tmp_path, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = contents(run(tmp_path, **inputs).folder)
    monkeypatch.setattr(runner, "link_or_copy", no_space)
    status, errors = cli("run", *options(inputs | {"outdir": tmp_path, "threshold": 0.5}))
    assert (status, errors.splitlines()[-1][:23]) == (1, "Error: the disk is full")
    assert {name: data for name, data in contents(tmp_path).items() if not name.startswith(".")} == before


def test_running_out_of_memory_ends_with_the_code_that_nextflow_retries(inputs, tmp_path, monkeypatch):
    monkeypatch.setattr(links, "SampleBatch", lambda *_: bytearray(1 << 60))
    assert cli("run", *options(inputs | {"outdir": tmp_path}))[0] == 137


def test_the_results_are_written_before_the_report_can_fail(inputs, tmp_path, monkeypatch):
    monkeypatch.setattr("cislink.report.page.write_report", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(tmp_path, **inputs, report=True)
    assert (tmp_path / "pipeline_info/run.json").is_file()
    assert (tmp_path / "samples/type1/gene_tf.parquet").is_file()


def test_a_new_run_removes_stale_results_and_keeps_the_users_files(inputs, write, tmp_path):
    run(tmp_path / "out", **inputs)
    write("out/samples/type2/notes.txt", "mine")
    fewer = {name: inputs[name] for name in ("regions", "annotation")} | {"activity_columns": "type1"}
    expected = contents(run(tmp_path / "fresh", **fewer).folder) | {"samples/type2/notes.txt": b"mine"}
    assert contents(run(tmp_path / "out", **fewer).folder) == expected
    assert not (tmp_path / "out/samples/type3").exists()


@pytest.mark.parametrize("name", ["report.html", "samples/type1/genes.tsv.gz"])
def test_a_foreign_file_is_never_replaced(inputs, write, tmp_path, name):
    write(f"out/{name}", "mine")
    with pytest.raises(InputError, match="did not write this file"):
        run(tmp_path / "out", **inputs)
    assert contents(tmp_path / "out") == {name: b"mine"}


def test_two_runs_do_not_write_to_one_folder(inputs, tmp_path):
    with runner._work_folder(tmp_path, None), pytest.raises(InputError, match="another cislink run"):
        run(tmp_path, **inputs)


def test_a_kept_work_folder_reruns_only_what_changed(simulated, write, tmp_path):
    header, *rows = (
        (simulated / "samples.csv").read_text().replace(",reads/", f",{simulated}/reads/").splitlines(keepends=True)
    )
    settings = {
        "input": write("s.csv", "".join([header, *rows[:2]])),
        "annotation": simulated / "genes.gtf",
        "normalisation": "none",
    }
    settings |= {
        "fasta": simulated / "genome.fa",
        "motifs": simulated / "motifs.transfac",
        "workdir": tmp_path / "work",
        "outdir": tmp_path / "out",
    }
    assert cli("run", *options(settings))[0] == 0
    assert rerun(cli("run", *options(settings))[1]) == set()

    settings["motifs"] = write("few.transfac", settings["motifs"].read_text().partition("//\n")[2])
    assert {task.partition("-")[0] for task in rerun(cli("run", *options(settings))[1])} == {
        "affinities",
        "matrices",
        "merge",
    }

    write("s.csv", "".join([header, *rows[2:4], *rows[:2]]))
    assert {task for task in rerun(cli("run", *options(settings))[1]) if "type2" not in task} == {
        "merge",
    }
