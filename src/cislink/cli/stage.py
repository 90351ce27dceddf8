"""The executables cislink-<stage>, which Nextflow starts. Their options are the parameters of the stage's `run`."""

import inspect
import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer

from cislink.base.errors import InputError
from cislink.base.threads import limit_library_threads
from cislink.cli.errors import run_and_exit
from cislink.cli.setting_options import given_settings, setting_parameter, with_parameters
from cislink.pipeline.settings import parsed_settings
from cislink.pipeline.stage_settings import STAGE_SETTINGS, settings_for
from cislink.version import __version__

_OUT = Annotated[Path, typer.Option(help="The folder to write, which must not exist yet.")]
_VERSIONS = Annotated[Path | None, typer.Option(help="Write the package's version to this YAML file.")]


def main(stage: str | None = None) -> None:
    limit_library_threads(1)
    run_and_exit(stage_app(stage if stage else Path(sys.argv[0]).name.removeprefix("cislink-").replace("-", "_")))


def stage_app(stage: str) -> typer.Typer:
    function = import_module(f"cislink.pipeline.stages.{stage}").run
    own = {
        name: p for name, p in inspect.signature(function).parameters.items() if get_origin(p.annotation) is Annotated
    }

    def command(out: Path, versions: Path | None, **options: Any) -> None:
        if versions:
            versions.write_text(f"cislink-{stage.replace('_', '-')}:\n  cislink: {__version__}\n", encoding="utf-8")
        arguments = {name: _converted(options.pop(name), get_args(p.annotation)[0]) for name, p in own.items()}
        if STAGE_SETTINGS[stage]:
            arguments["settings"] = settings_for(stage, parsed_settings(given_settings(options)))
        _run(function, out, arguments)

    command.__doc__ = function.__doc__
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        *map(_parameter, own.values()),
        inspect.Parameter("out", keyword, annotation=_OUT),
        *map(setting_parameter, STAGE_SETTINGS[stage]),
        inspect.Parameter("versions", keyword, default=None, annotation=_VERSIONS),
    ]
    with_parameters(command, parameters)
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command(no_args_is_help=True)(command)
    return app


def _parameter(parameter: inspect.Parameter) -> inspect.Parameter:
    """Typer knows lists, numbers and text; `_converted` does the rest."""
    kind, description = get_args(parameter.annotation)
    item = _members(kind)[0]
    metavar = {"SampleFile": "[NAME=]PATH", "Path": "PATH"}.get(item.__name__)
    plain: Any = item if item in (int, bool) else str
    spec = typer.Option(
        f"--{parameter.name.replace('_', '-')}", help=str(description), metavar=metavar, show_default=False
    )
    return parameter.replace(
        kind=inspect.Parameter.KEYWORD_ONLY,
        default=None if parameter.default == () else parameter.default,
        annotation=Annotated[(list[plain] if get_origin(kind) is Sequence else plain) | None, spec],
    )


def _members(kind: Any) -> tuple[Any, ...]:
    """Those of a union or a list; a plain type is its own."""
    return get_args(kind) if get_origin(kind) else (kind,)


def _converted(value: Any, kind: Any) -> Any:
    from cislink.pipeline.stage import SampleFile

    kinds = _members(kind)
    if get_origin(kind) is Sequence:
        return [_converted(item, kinds[0]) for item in value] if value else []
    if kind is SampleFile:
        # Both a name and a path may hold '='.
        cuts = (at for at, letter in enumerate(value) if letter == "=" and at and os.path.lexists(value[at + 1 :]))
        at = next(cuts, None)
        return SampleFile(None, _existing(value)) if at is None else SampleFile(value[:at], _existing(value[at + 1 :]))
    if value is None or Path not in kinds or (str in kinds and "://" in value):
        return value
    return _existing(value)


def _existing(text: str) -> Path:
    if not Path(text).exists():
        raise InputError("there is no such file. Check the path.", text)
    return Path(text)


def _run(function: Callable[..., Any], out: Path, arguments: dict[str, Any]) -> None:
    from cislink.pipeline.stage import paths_in, run_stage

    if os.path.lexists(out):
        raise InputError("this exists already. Give --out a new folder.", out)
    try:
        run_stage(function, out, arguments)
    except BaseException as error:
        shutil.rmtree(out, ignore_errors=True)
        if not isinstance(error, InputError):
            raise
        message = _with_link_targets(str(error), paths_in(arguments.values()))
        if not (refusal := os.environ.get("CISLINK_REFUSAL")):
            raise InputError(message) from None
        out.mkdir(parents=True)
        (out / refusal).write_text(message, encoding="utf-8")


def _with_link_targets(message: str, paths: Sequence[Path]) -> str:
    """Nextflow stages links, and users know the files by where those point."""
    targets = {str(path): str(path.readlink()) for path in paths if path.is_symlink()}
    names = "|".join(map(re.escape, sorted(targets, key=len, reverse=True)))
    return re.sub(rf"(?<![\w/.-])({names})\b", lambda found: targets[found[1]], message) if targets else message
