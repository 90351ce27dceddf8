"""Commands that refuse an option given twice. The parser by itself would silently keep the last value."""

from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand

from cislink.base.progress import warn

# These must run the command lines that STARE runs, and its own tests repeat flags.
_LIKE_STARE = ("stare", "stare-abc")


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


def make_strict(app: typer.Typer) -> None:
    """Use `StrictCommand` for every command that the app and its groups have."""
    for command in app.registered_commands:
        command.cls = StrictCommand
    for group in app.registered_groups:
        if group.typer_instance:
            make_strict(group.typer_instance)
