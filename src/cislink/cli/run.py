"""`cislink run`, whose options are the settings."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic.fields import FieldInfo

from cislink.base.progress import say
from cislink.base.threads import limit_library_threads
from cislink.pipeline.settings import Settings, as_typed, choices_of, note_of, option, plain_type, settings_from


def run(params_file: Path | None = None, **options: Any) -> None:
    """Run the whole pipeline on this machine.

    \b
    Examples:
      cislink run --input samples.csv --genome hg38 --outdir results
      cislink run --regions regions.bed --annotation genes.gtf \\
          --fasta genome.fa --motifs motifs.transfac --outdir results
    """
    values = {name: value for name, value in options.items() if value not in (None, [])}
    values = {name: ",".join(value) if isinstance(value, list) else value for name, value in values.items()}
    if params_file:
        from cislink.pipeline.parameter_file import read_parameter_file

        values = read_parameter_file(params_file) | values
    settings = settings_from(values)
    limit_library_threads(settings.threads)
    from cislink.pipeline.runner import run_pipeline

    say(
        run_pipeline(settings, params_file)
        + f"The results are in {settings.outdir}"
        + ("; start with report.html." if settings.report else ".")
    )


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    """Values stay text here, so that the command line and parameter files are checked by the same code."""
    kind: Any = str | None
    flag, default = option(name), as_typed(field.default)
    if plain_type(field) is bool:
        kind, flag = bool | None, f"{flag}/--no-{flag[2:]}"
    elif isinstance(field.default, tuple):
        kind = list[str] | None
    description = f"{field.description} Default: {default}." if default else field.description
    spec = typer.Option(flag, help=description, metavar=_metavar(field), show_default=False)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, spec])


def _metavar(field: FieldInfo) -> str | None:
    if choices := choices_of(field):
        return "|".join(choices)
    if note_of(field, "kind"):
        return "PATH"
    return {bool: None, str: "TEXT"}.get(plain_type(field), "N")


_PARAMS_FILE = Annotated[
    Path | None, typer.Option("--params-file", help="YAML or JSON of settings. Options given here win.")
]
_PARAMETERS = [
    inspect.Parameter("params_file", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_PARAMS_FILE),
    *(_parameter(name, field) for name, field in Settings.model_fields.items()),
]
run.__signature__ = inspect.Signature(_PARAMETERS)  # type: ignore[attr-defined]
run.__annotations__ = {parameter.name: parameter.annotation for parameter in _PARAMETERS}
