import subprocess

import pytest

from tests.support.nextflow import Nextflow, digests, without_nextflow
from tests.support.runs import process

pytestmark = pytest.mark.deploy


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], check=True)
    yield folder
    subprocess.run(["umount", folder], check=True)


def fill(disk, leaving):
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(65 << 20))
    with (disk / "filler").open("r+b") as filler:
        filler.truncate(filler.seek(0, 2) - leaving)


def earlier_results(disk, settings):
    return without_nextflow(disk / "results", **settings | {"all_pairs": "false", "threshold": 0.1})


@pytest.mark.parametrize("leaving", [8 << 10, 400 << 10])
def test_cislink_run_keeps_earlier_results_and_picks_up(disk, small_job, leaving):
    settings, wanted = small_job
    earlier = earlier_results(disk, settings)
    fill(disk, leaving)
    options = "--regions", settings["regions"], "--annotation", settings["annotation"], "--no-report", "--all-pairs"
    options += "--activity-columns", "4", "--models", "abc"
    done = process("run", *options, "--outdir", disk / "results")
    assert (done.returncode, "the disk is full" in done.stderr) == (1, True), done.stderr
    assert {name: file for name, file in digests(disk / "results").items() if name[0] != "."} == earlier
    (disk / "filler").unlink()
    assert process("run", *options, "--outdir", disk / "results").returncode == 0
    assert digests(disk / "results") == wanted


@pytest.mark.parametrize("full", ["results", "work"])
def test_nextflow_keeps_earlier_results_and_resumes(disk, small_job, tmp_path, full):
    settings, wanted = small_job
    nextflow = Nextflow(tmp_path, outdir="disk/results" if full == "results" else "results")
    earlier = earlier_results(nextflow.results.parent, settings)
    work = "-work-dir", (disk if full == "work" else tmp_path) / "work"
    fill(disk, 600 << 10 if full == "work" else 100 << 10)
    done = nextflow.run(*work, **settings)
    assert done.status == 1
    assert "disk is full" in done.output or "No space left" in done.output, done.output
    assert digests(nextflow.results) == earlier
    (disk / "filler").unlink()
    resumed = nextflow.run("-resume", *work, **settings).succeeded()
    assert "CACHED" in {task["status"] for task in resumed.tasks}
    assert digests(nextflow.results) == wanted
