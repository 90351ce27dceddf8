"""One project's history of runs, each resuming the one before."""

import os
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.nextflow import Nextflow, digests, label, simulated, without_nextflow

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory limit reads /proc")

HEADER = "sample,assay,file\n"
FIRST, SECOND = "007,atac,reads/type1.atac.bam\n", "second,atac,reads/type2.atac.bam\n"
# MATRICES may use a fortieth of what it asks for. The first MERGE dies with a result half written.
LIMIT = f"'{sys.executable}' '{Path(__file__).with_name('memory_limit.py')}'"
DIE = "mkdir -p run.merged/results; echo half >run.merged/results/links.parquet; kill -9 $$"
FAULTS = f"""
process {{
    withName: MATRICES {{
        beforeScript = {{ "{LIMIT} ${{task.memory.bytes.intdiv(40)}} &" }}
    }}
    withName: MERGE {{
        beforeScript = {{ task.attempt == 1 ? '{DIE}' : '' }}
    }}
}}
"""


def kill_at(line, started):
    with started:
        assert any(line in said for said in started.stdout)
        os.killpg(started.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    settings = simulated(folder / "data") | {"report": "false", "threshold": "1e-3", "shard_megabases": 800}
    del settings["expression"], settings["contacts"]
    nextflow, sheet, seen = Nextflow(folder), Path(settings["input"]), SimpleNamespace()

    def resume(**changes):
        return nextflow.run("-resume", **settings | changes), digests(nextflow.results)

    sheet.write_text(HEADER + FIRST)
    kill_at("ELEMENT_SETS:ELEMENTS", nextflow.start(**settings))
    seen.killed_run_left_files = bool(digests(nextflow.results))
    seen.resumed, seen.resumed_files = resume(config=FAULTS)
    seen.undisturbed_files = without_nextflow(folder / "local", **settings)

    sheet.write_text(HEADER + FIRST + SECOND)
    foreign = nextflow.results / "samples/second/gene_tf.parquet"
    foreign.parent.mkdir()
    foreign.write_text("mine")
    seen.before_refusal = digests(nextflow.results)
    seen.refused, seen.after_refusal = resume()
    foreign.rename(foreign.with_name("notes.txt"))

    seen.added, seen.added_files = resume()
    sheet.write_text(HEADER + FIRST)
    seen.changed, seen.changed_files = resume(motifs=shutil.copy(settings["motifs"], folder / "other.transfac"))
    seen.submitted_for_second = {label(line) for line in seen.refused.output.splitlines() if "Submitted" in line}
    return seen


def test_a_killed_run_leaves_no_results(history):
    assert not history.killed_run_left_files


def test_a_resumed_run_keeps_finished_tasks(history):
    assert history.resumed.succeeded().attempts("reads-type1.atac.bam")[0]["status"] == "CACHED"


def test_faults_change_no_byte(history):
    assert history.resumed_files == history.undisturbed_files


def test_a_name_like_a_number_stays_text(history):
    assert "samples/007/abc.links.tsv.gz" in history.resumed_files


def test_a_killed_task_is_tried_again(history):
    assert [task["status"] for task in history.resumed.attempts("merge-run")] == ["FAILED", "COMPLETED"]


def test_a_task_killed_for_memory_gets_more(history):
    first, *_, last = history.resumed.attempts("matrices-007")
    assert (first["exit"], last["exit"]) == ("137", "0")
    assert float(last["memory"].split()[0]) > float(first["memory"].split()[0])


def test_a_foreign_file_stops_the_run_and_nothing_changes(history):
    history.refused.refused("gene_tf.parquet: cislink did not write this file")
    assert history.after_refusal == history.before_refusal


def test_a_further_sample_reruns_only_its_own_tasks(history):
    ran = history.submitted_for_second | history.added.succeeded().ran
    others = {name for name in ran if "second" not in name and "type2" not in name}
    assert others == {"request-run", "check-run", "merge-run"}
    assert "samples/second/gene_tf.parquet" in history.added_files


def test_other_motifs_rerun_only_affinities_and_matrices(history):
    stages = {name.partition("-")[0] for name in history.changed.succeeded().ran}
    assert stages == {"request", "check", "affinities", "matrices", "merge"}


def test_results_of_a_dropped_sample_go_and_the_users_file_stays(history):
    assert [name for name in history.changed_files if "second" in name] == ["samples/second/notes.txt"]
