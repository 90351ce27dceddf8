"""Commands with a readable --help that refuse an option given twice, of which typer would keep the last value."""

import re
from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

from cislink.base.progress import warn

# These must run the command lines that STARE runs, and its own tests repeat flags.
_LIKE_STARE = ("stare", "stare-abc")
_PLACEHOLDERS = {"path": "PATH", "str": "TEXT", "int": "N", "float": "N"}


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                problem = f"{' / '.join(option.opts)} is given {count} times, but takes one value."
                if self.name not in _LIKE_STARE:
                    ctx.fail(f"{problem} Give it once.")
                warn(f"{problem} The last one counts, as in STARE.")
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        """Write PATH, TEXT or N where typer would write a Python type such as <list[Path]>."""
        for option in self.params:
            if isinstance(option, TyperOption) and option.metavar is None:
                words = re.findall(r"\w+", str(option.display_type(ctx)).lower())
                option.metavar = next((_PLACEHOLDERS[word] for word in words if word in _PLACEHOLDERS), None)
        super().format_help(ctx, formatter)

    def get_short_help_str(self, limit: int = 45) -> str:
        """The list of commands has each one's whole summary, which typer would cut off."""
        return " ".join(self.help.partition("\n\n")[0].split()) if self.help else ""


def make_strict(app: typer.Typer) -> None:
    """Use `StrictCommand` for every command that the app and its groups have."""
    for command in app.registered_commands:
        command.cls = StrictCommand
    for group in app.registered_groups:
        if group.typer_instance:
            make_strict(group.typer_instance)
