"""`cislink run`, whose options are the settings."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from cislink.base.progress import say
from cislink.base.threads import limit_library_threads
from cislink.cli.setting_options import given_settings, setting_parameter, with_parameters
from cislink.pipeline.settings import FIELDS, settings_from


def run(params_file: Path | None = None, **options: Any) -> None:
    """Run the whole pipeline on this machine.

    \b
    Examples:
      cislink run --input samples.csv --genome hg38 --outdir results
      cislink run --regions regions.bed --annotation genes.gtf \\
          --fasta genome.fa --motifs motifs.transfac --outdir results
    """
    values = given_settings(options)
    if params_file:
        from cislink.pipeline.parameter_file import read_parameter_file

        values = read_parameter_file(params_file) | values
    settings = settings_from(values)
    limit_library_threads(settings.threads)
    from cislink.pipeline.runner import run_pipeline

    summary, ending = run_pipeline(settings, params_file), "; start with report.html." if settings.report else "."
    say(f"{summary}The results are in {settings.outdir}{ending}")


_PARAMS_FILE = Annotated[
    Path | None,
    typer.Option("--params-file", help="A YAML or JSON file of settings. Options on the command line override it."),
]
_FIRST = inspect.Parameter("params_file", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_PARAMS_FILE)
with_parameters(run, [_FIRST, *map(setting_parameter, FIELDS)])
