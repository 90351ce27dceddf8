"""Running cislink from tests."""

import contextlib
import io
import subprocess
import sys
from pathlib import Path

import polars as pl

from cislink.cli.errors import exit_status
from cislink.cli.main import app
from cislink.files.atomic import files_under
from cislink.pipeline.runner import run_pipeline
from cislink.pipeline.settings import settings_from
from cislink.results.folder import FinishedRun

CISLINK = str(Path(sys.executable).with_name("cislink"))


def run(outdir, **settings):
    """The pipeline in this process, without the report and the trained models unless they are asked for."""
    run_pipeline(settings_from({"outdir": outdir, "report": False, "threads": 1, "models": "abc,gabc"} | settings))
    return FinishedRun(outdir)


def cli(*arguments):
    """The command line in this process: its exit code and what it wrote to standard error."""
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        status = exit_status(lambda: app(list(map(str, arguments))))
    return status, errors.getvalue()


def process(*arguments, **options):
    return subprocess.run([CISLINK, *map(str, arguments)], capture_output=True, text=True, check=False, **options)


def table(path):
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema_length=None)


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_under(folder)}
