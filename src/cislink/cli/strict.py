"""Commands that refuse an option given twice. The parser by itself would silently keep the last value."""

from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                ctx.fail(f"{' / '.join(option.opts)} is given {count} times, but takes one value. Give it once.")
        return super().parse_args(ctx, args)


def make_strict(app: typer.Typer) -> None:
    """Use `StrictCommand` for every command that the app and its groups have."""
    for command in app.registered_commands:
        command.cls = StrictCommand
    for group in app.registered_groups:
        if group.typer_instance:
            make_strict(group.typer_instance)
