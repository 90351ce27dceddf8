"""The real parts that a site has. These tests need root on Debian, and micromamba; they install the rest."""

import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import pytest

from cislink.base.kernel_folders import classes_of_this_cpu
from tests.support.nextflow import ROOT, simulated, without_nextflow

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cislink/deploy"
BASE, IMAGE = "localhost/cislink-test-base:bookworm", "localhost/cislink-test:latest"
SLURM = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/jobs.txt
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=main Nodes={host} Default=YES State=UP
"""


def call(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, **options)


def install(**package_of_program):
    if missing := [package for program, package in package_of_program.items() if not shutil.which(program)]:
        call("apt-get", "update", "-qq")
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        call("apt-get", "install", "-qq", "--yes", "--no-install-recommends", *missing, env=quiet)


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """The working tree as a repository of its own, without .venv."""
    copy = tmp_path_factory.mktemp("site") / "cislink"
    ignored = (line.strip("/") for line in (ROOT / ".gitignore").read_text().split() if not line.startswith("/"))
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", "work", "demo", *ignored))
    author = "-c", "user.name=test", "-c", "user.email=test@example.org"
    for command in (
        ["init", "--quiet", "--initial-branch", "main"],
        ["add", "."],
        [*author, "commit", "--quiet", "--message", "Copy"],
    ):
        call("git", *command, cwd=copy)
    return copy


@pytest.fixture(scope="session")
def bare_environment():
    """Nothing that leads to this checkout's Python."""
    path = os.pathsep.join(folder for folder in os.get_exec_path() if ".venv" not in folder)
    return {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")} | {
        "PATH": path
    }


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """The folder and the settings of the test profile's input."""
    folder = tmp_path_factory.mktemp("simulated") / "data"
    return folder, simulated(folder)


@pytest.fixture(scope="session")
def small_job(data, tmp_path_factory):
    """The settings of a run with few tasks, and the files that they give."""
    folder, _ = data
    settings = {"regions": folder / "regions.bed", "activity_columns": 4, "annotation": folder / "genes.gtf"}
    settings |= {"models": "abc", "report": "false", "all_pairs": "true"}
    return settings, without_nextflow(tmp_path_factory.mktemp("small") / "results", **settings)


@pytest.fixture(scope="session")
def cache():
    """What takes minutes to build is kept between runs."""
    CACHE.mkdir(parents=True, exist_ok=True)
    return CACHE


@pytest.fixture(scope="session")
def wheels(cache):
    """By package, those that take minutes to compile."""
    folder = cache / "wheels"
    patterns = {name: f"{name}-{version(name)}-*.whl" for name in ("macs3", "cykhash")}
    for name, pattern in patterns.items():
        if not any(folder.glob(pattern)):
            pip = Path(sys.executable).with_name("uv"), "tool", "run", "--python", sys.executable, "pip"
            call(*pip, "wheel", "--no-deps", "--wheel-dir", folder, f"{name}=={version(name)}")
    return {name: next(folder.glob(pattern)) for name, pattern in patterns.items()}


@pytest.fixture(scope="session")
def with_apptainer(bare_environment):
    if not (CACHE / "apptainer/bin/apptainer").exists():
        call("micromamba", "create", "--yes", "--quiet", "-p", CACHE / "apptainer", "-c", "conda-forge", "apptainer")
    return bare_environment | {"PATH": f"{bare_environment['PATH']}{os.pathsep}{CACHE}/apptainer/bin"}


@pytest.fixture(scope="session")
def sif(checkout, wheels, with_apptainer, tmp_path_factory):
    """Built by `make sif` on a base from debootstrap, so that no registry is needed. Podman keeps the layers."""
    install(podman="podman", debootstrap="debootstrap")
    folder = tmp_path_factory.mktemp("image")
    if subprocess.run(["podman", "image", "exists", BASE], check=False).returncode:
        call("debootstrap", "--variant=minbase", "bookworm", folder / "base")
        call("tar", "-C", folder / "base", "-cf", folder / "base.tar", ".")
        call("podman", "import", folder / "base.tar", BASE)
    build = f"--isolation chroot --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 --build-arg BASE={BASE}"
    build += f" --build-arg CPU_CLASSES={classes_of_this_cpu()[0]}"
    build += f" --volume {CACHE}/wheels:/wheels:ro --build-arg UV_FIND_LINKS=/wheels"
    lock = checkout / "containers/requirements.txt"
    for name, wheel in wheels.items():
        digest = sha256(wheel.read_bytes()).hexdigest()
        entry = rf"(?m)^({name}==\S+).*(\n +--hash.*)*"
        lock.write_text(re.sub(entry, rf"\1 --hash=sha256:{digest}", lock.read_text()))
    if certificates := ssl.get_default_verify_paths().cafile:
        build += f" --secret id=certificates,src={certificates}"
    variables = {"ENGINE": "podman", "IMAGE": IMAGE, "SIF": folder / "cislink.sif", "BUILD_OPTIONS": build}
    variables["SIF_OPTIONS"] = "--mksquashfs-args '-noI -noD -noF'"  # Compression takes minutes.
    call("make", "sif", *(f"{name}={value}" for name, value in variables.items()), cwd=checkout, env=with_apptainer)
    yield variables["SIF"]
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def slurm(tmp_path_factory):
    """A cluster of one node on 127.0.0.1. Yields the folder with its `slurm.conf` and its list of finished jobs."""
    install(sbatch="slurm-wlm", munged="munge")
    folder = tmp_path_factory.mktemp("slurm")
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(SLURM.format(host=host, folder=folder, ports=_free_ports(2)))
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    munge = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    environment = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}

    def is_idle():
        state = subprocess.run(["sinfo", "-h", "-o", "%T"], env=environment, capture_output=True, check=False)
        return state.stdout.strip() == b"idle"

    with ExitStack() as running:
        running.enter_context(
            _daemon(["munged", "-F", "--force", f"--socket={folder}/munge.socket", *munge], folder, None)
        )
        _wait_until((folder / "munge.socket").exists)
        for name in ("slurmctld", "slurmd"):
            running.enter_context(_daemon([name, "-D"], folder, environment))
        _wait_until(is_idle)
        yield folder


@contextmanager
def _daemon(command, folder, environment):
    log = folder / f"{command[0]}.log"
    with log.open("w") as said, subprocess.Popen(command, env=environment, stdout=said, stderr=said) as daemon:
        try:
            yield
        finally:
            daemon.terminate()


def _free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _wait_until(ready):
    deadline = time.monotonic() + 60
    while not ready():
        assert time.monotonic() < deadline, "it did not start; its log is in the test's folder"
        time.sleep(0.2)
