"""The group of commands, in which no option drops a value."""

from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import typer
from typer.core import TyperCommand

Function = TypeVar("Function", bound=Callable[..., Any])


class _Command(TyperCommand):
    """An option that takes a list accumulates. Any other would keep only its last value, so it may not repeat."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, uses in Counter(given).items():
            is_plain_flag = getattr(option, "is_flag", False) and not option.secondary_opts
            if uses > 1 and not option.multiple and not is_plain_flag:
                ctx.fail(f"{option.opts[0]} takes one value, but was given {uses} times.")
        return super().parse_args(ctx, args)


class Group(typer.Typer):
    def command(self, name: str | None = None, **options: Any) -> Callable[[Function], Function]:
        return super().command(name, cls=_Command, **options)
