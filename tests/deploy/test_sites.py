import os
import re
import shutil
import subprocess

import pytest

from tests.support.nextflow import Nextflow, digests, without_nextflow

pytestmark = pytest.mark.deploy


def in_image(sif, environment, script):
    command = ["apptainer", "exec", "--no-privs", sif, "bash", "-c", script]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout


def test_the_image_gives_the_same_files_and_compiles_nothing(sif, checkout, with_apptainer, data, tmp_path):
    assert not shutil.which("cislink", path=with_apptainer["PATH"])
    nextflow = Nextflow(tmp_path, checkout=checkout, environment=with_apptainer)
    config = "apptainer.runOptions = '--no-privs'\nenv.NUMBA_DEBUG_CACHE = '1'"
    nextflow.run("-profile", "test,apptainer", image=sif, config=config).succeeded()
    said = "".join(path.read_text() for path in tmp_path.glob("work/*/*/.command.out"))
    assert "data loaded" in said
    assert re.findall("data saved.*", said) == []
    assert digests(nextflow.results) == without_nextflow(tmp_path / "local", **data[1])


def test_the_image_has_a_build_of_every_kernel(sif, checkout, with_apptainer):
    listed = in_image(sif, with_apptainer, "find /opt/cislink -path '*/prebuilt/*.nbi'")
    kernels = {
        f"{module.stem}.{name}"
        for module in (checkout / "src").rglob("*.py")
        for name in re.findall(r"@kernel\((?!inline).*\ndef (\w+)", module.read_text())
    }
    assert kernels
    assert kernels - set(re.findall(r"([\w.]+)-\d+\.py\d+\.nbi", listed)) == set()


def test_the_image_has_ps_and_macs3_and_no_compiler_and_suits_any_user(sif, with_apptainer):
    script = "command -v ps gcc cc g++; find /opt/cislink ! -type l ! -perm -o=r; macs3 --version"
    assert in_image(sif, with_apptainer, script).split()[:2] == ["/usr/bin/ps", "macs3"]


def test_slurm_gives_the_same_files(slurm, small_job, tmp_path):
    settings, wanted = small_job
    nextflow = Nextflow(tmp_path, environment=os.environ | {"SLURM_CONF": str(slurm / "slurm.conf")})
    done = nextflow.run("-profile", "slurm", max_cpus=2, config="executor.pollInterval = '200ms'", **settings)
    done.succeeded()
    assert digests(nextflow.results) == wanted
    assert (slurm / "jobs.txt").read_text().count("JobState=COMPLETED") == len(done.tasks)


def test_conda_runs_from_a_git_url_and_a_read_only_checkout(checkout, bare_environment, cache, small_job, tmp_path):
    settings, wanted = small_job
    assets, url = tmp_path / "assets", f"file:{tmp_path}/cislink.git"
    subprocess.run(["git", "clone", "--quiet", "--bare", checkout, tmp_path / "cislink.git"], check=True)
    environment = bare_environment | {"NXF_ASSETS": str(assets), "NXF_CONDA_CACHEDIR": str(cache / "conda")}
    environment |= {"NXF_VER": "24.10.0", "NXF_OFFLINE": "false", "CC": "false", "CXX": "false"}

    def nextflow(*arguments):
        command = [checkout / "scripts/nextflow", *map(str, arguments)]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    nextflow("pull", url)
    subprocess.run(["mount", "--bind", "-o", "ro", assets, assets], check=True)
    try:
        options = [f"--{name}={value}" for name, value in settings.items()]
        nextflow("run", url, "-ansi-log", "false", "-profile", "conda", "--outdir", "results", *options)
    finally:
        subprocess.run(["umount", assets], check=True)
    assert digests(tmp_path / "results") == wanted


def test_without_the_package_the_run_says_what_to_do(checkout, bare_environment, tmp_path):
    done = Nextflow(tmp_path, checkout=checkout, environment=bare_environment).run("-profile", "test")
    assert done.status == 1
    assert "Choose a -profile" in done.output
