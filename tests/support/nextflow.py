"""Running the real Nextflow from tests."""

import csv
import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

import pytest

from tests.support.runs import contents, process

ROOT = Path(__file__).resolve().parents[2]
OLDEST = {"NXF_VER": "24.10.0"}
STRICT = {"NXF_VER": os.environ.get("CISLINK_NEWEST_NEXTFLOW", "25.04.4"), "NXF_SYNTAX_PARSER": "v2"}
# Tasks get copies of their inputs in a folder of their own, as where no file system is shared.
ISOLATED = "process.scratch = true\nprocess.stageInMode = 'copy'\n"


def label(name):
    """`SCORE:LINKS (type1)` as `links-type1`."""
    process, tag = re.search(r"(\w+) \((.*)\)$", name).groups()
    return f"{process.lower()}-{tag}"


@dataclass
class Finished:
    status: int
    output: str
    # The rows of this run's trace.
    tasks: list[dict[str, str]]

    def refused(self, message):
        """The run ended with this message, once, and not with the page about a failed task."""
        assert (self.status, self.output.count(message)) == (1, 1), self.output[-6000:]
        assert "Error executing process" not in self.output

    def succeeded(self):
        assert self.status == 0, self.output[-6000:]
        return self

    @property
    def ran(self):
        """The tasks that did not come from the cache."""
        return {label(task["name"]) for task in self.tasks if task["status"] != "CACHED"}

    def attempts(self, name):
        return [task for task in self.tasks if label(task["name"]) == name]


class Nextflow:
    """Starts runs from `folder`. Their results go to `outdir`, which is relative to it."""

    def __init__(self, folder, release=OLDEST, outdir="results", checkout=ROOT, environment=None):
        self.folder, self.outdir, self.checkout = folder, outdir, checkout
        self.environment = (environment or dict(os.environ)) | release
        self.results = folder / outdir
        folder.mkdir(parents=True, exist_ok=True)
        if problem := _why_it_cannot_start(release["NXF_VER"]):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(problem)

    def start(self, *arguments, config="", script=None, **settings):
        (self.folder / "site.config").write_text(config)
        options = [word for name, value in settings.items() for word in (f"--{name}", value)]
        common = ["-ansi-log", "false", *(["-c", "site.config"] if config else []), "--outdir", self.outdir]
        return self._open("run", script or self.checkout, *arguments, *common, *options)

    def run(self, *arguments, **settings):
        earlier = self._traces()
        with self.start(*arguments, **settings) as started:
            output = started.communicate()[0]
        lines = [line for trace in self._traces() - earlier for line in trace.read_text().splitlines()]
        return Finished(started.returncode, output, list(csv.DictReader(lines, delimiter="\t")))

    def config(self, profiles):
        with self._open("config", "-flat", "-profile", profiles, self.checkout) as started:
            return started.communicate()[0].splitlines()

    def _open(self, *arguments):
        return subprocess.Popen(
            [self.checkout / "scripts/nextflow", *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def _traces(self):
        return set(self.results.glob("pipeline_info/execution_*_trace.txt"))


@cache
def _why_it_cannot_start(version):
    command = [ROOT / "scripts/nextflow", "-v"]
    done = subprocess.run(command, env=os.environ | {"NXF_VER": version}, capture_output=True, text=True, check=False)
    return f"Nextflow {version} does not start: {done.stderr.strip()}" if done.returncode else None


def digests(results):
    """Of every result file, which is all but Nextflow's reports about the run."""
    files = contents(results).items()
    return {name: sha256(data).hexdigest() for name, data in files if not name.startswith("pipeline_info/execution_")}


def without_nextflow(outdir, **settings):
    """The digests of what `cislink run` writes."""
    outdir.parent.mkdir(parents=True, exist_ok=True)
    parameters = outdir.with_suffix(".yaml")
    parameters.write_text("".join(f"{name}: '{value}'\n" for name, value in settings.items()))
    done = process("run", "--params-file", parameters, "--outdir", outdir)
    assert done.returncode == 0, done.stderr
    return digests(outdir)


def simulated(folder, parameters="params.yaml", cell_types=2):
    """Write the data of the test profiles, and return the settings of one kind of run."""
    from cislink.pipeline.parameter_file import read_parameter_file
    from cislink.simulate.dataset import write_dataset

    write_dataset(folder, cell_types=cell_types)
    return read_parameter_file(folder / parameters)
