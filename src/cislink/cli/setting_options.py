"""Settings as the options of a command."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

import typer

from cislink.pipeline.setting_names import option
from cislink.pipeline.settings import FIELDS, as_typed, choices_of, plain_type


def setting_parameter(name: str) -> inspect.Parameter:
    """Values stay text here, so that command lines and parameter files are checked by the same code."""
    field, flag = FIELDS[name], option(name)
    kind: Any = list[str] | None if isinstance(field.default, tuple) else str | None
    metavar: str | None = "TEXT" if plain_type(field) is str else "N"
    if field.metadata["kind"]:
        metavar = "PATH"
    if choices := choices_of(field):
        metavar = "|".join(choices)
    if plain_type(field) is bool:
        kind, flag, metavar = bool | None, f"{flag}/--no-{flag[2:]}", None
    description, default = field.metadata["description"], as_typed(field.default)
    text = f"{description} Default: {default}." if default else description
    spec = typer.Option(flag, help=text, metavar=metavar, show_default=False)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, spec])


def given_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value not in (None, [])}
    return {name: ",".join(value) if isinstance(value, list) else value for name, value in given.items()}


def with_parameters(command: Callable[..., None], parameters: Sequence[inspect.Parameter]) -> None:
    """Make typer see these in place of the command's `**options`."""
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
