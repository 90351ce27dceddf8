"""Installing beside the single-cell packages that users already have."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.deploy

UV = Path(sys.executable).with_name("uv")
NEIGHBOURS = ("scanpy", "snapatac2")
TEST_TOOLS = ("pip", "pytest", "hypothesis", "hictkpy", "xlsxwriter")
# Each kind of run, and each library that reads a format.
SELECTION = (
    "pipeline/test_reads_run.py::test_planted_links_are_found_from_reads",
    "pipeline/test_cells_run.py::test_groups_become_samples_on_shared_elements",
    "pipeline/test_analysis_outputs.py",
    "interop/test_peer_answers.py",
    "files",
    "genome",
    "results/test_formats.py",
    "elements/test_reads.py",
    "cells/test_matrices.py",
    "contacts/test_binary.py",
)


@pytest.mark.parametrize("python", ["3.11", "3.13"])
def test_the_newest_scanpy_and_snapatac2_can_stay(python, checkout):
    def resolved(*more):
        command = [UV, "pip", "compile", "--quiet", "--python", sys.executable, "--python-version", python, "-", *more]
        pins = subprocess.check_output(command, input="\n".join(NEIGHBOURS), text=True)
        return [re.findall(rf"^{name}==\S+", pins, re.MULTILINE)[0] for name in NEIGHBOURS]

    assert resolved(checkout / "pyproject.toml") == resolved()


def test_pip_installs_from_git_beside_them_and_the_lowest_versions_work(checkout, bare_environment, cache, wheels):
    environment = bare_environment | {"NUMBA_CACHE_DIR": str(cache / "kernels"), "CI": ""}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def call(*command):
        subprocess.run(command, cwd=checkout, env=environment, check=True)

    declared = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["dependencies"]
    lowest, python = [entry.replace(">=", "==") for entry in declared], cache / "lowest/bin/python"
    call(UV, "venv", "--quiet", "--allow-existing", "--python", sys.executable, cache / "lowest")
    packages = *lowest, *NEIGHBOURS, *TEST_TOOLS
    call(UV, "pip", "install", "--quiet", "--exact", "--python", python, "--find-links", cache / "wheels", *packages)
    call(python, "-m", "pip", "install", "--quiet", f"git+{checkout.as_uri()}")
    call(python, "-m", "pip", "check")
    call(python, "-m", "pytest", "--quiet", *(f"tests/{name}" for name in SELECTION))


def test_the_demo_runs_through_nextflow_without_a_compiler(checkout, bare_environment, tmp_path):
    subprocess.run(["git", "clone", "--quiet", checkout, tmp_path], check=True)
    subprocess.run(["make", "demo"], cwd=tmp_path, env=bare_environment | {"CC": "false", "CXX": "false"}, check=True)
    assert (tmp_path / "demo/results/report.html").is_file()
    assert any((tmp_path / "demo/results/pipeline_info").glob("execution_*"))
