"""The flag that passes options to a stack."""

import argparse
from collections.abc import Callable

from tac_opt.support.errors import TacError, quoted


def add_stack_flags(add: Callable[..., object]) -> None:
    """`add` is the `add_argument` of a group of flags."""
    add(
        "--option",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="an option of the stack, such as soc_model=SM8750; repeatable",
    )


def options_of(flags: argparse.Namespace) -> dict[str, str]:
    options: dict[str, str] = {}
    for key, separator, value in (text.partition("=") for text in flags.option):
        if not key or not separator:
            raise TacError(f"--option={quoted(key + separator + value)}: write it as KEY=VALUE")
        if options.setdefault(key, value) != value:
            raise TacError(
                f"--option={key} is given twice, as {options[key]} and {value}; keep one"
            )
    return options
