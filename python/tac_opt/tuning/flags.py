"""Combines the flags that the user passes on to tac-opt with those of a trial plan."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from tac_opt.support.errors import TacError

_RESERVED = {"config", "calibration", "precision", "quantize", "noise-price", "min-snr"}
_RESERVED |= {"objective", "frontier", "o", "emit-devices", "report"}
_RESERVED |= {"help", "h", "version", "list-ops", "check-config", "print-config"}
# tac-opt refuses these for a plan that quantizes nothing.
_NEED_QUANTIZING = {"keep-float", "keep-float-op", "quantize-custom"}


def check_flags(flags: Sequence[str]) -> None:
    if reserved := [flag for flag in flags if _name(flag) in _RESERVED]:
        raise TacError(f"--flag={reserved[0]}: tune sets that itself; leave it out")


def merged_flags(given: Sequence[str], own: Sequence[str]) -> list[str]:
    """tac-opt refuses a flag with two values, so the trial's own flags replace the user's."""
    replaced = {_name(flag) for flag in own}
    if replaced.isdisjoint({"precision", "quantize"}):
        replaced |= _NEED_QUANTIZING
    return [*without(given, replaced), *own]


def without(flags: Sequence[str], names: Collection[str]) -> list[str]:
    """Leaves out some flags that take a value, whether that follows `=` or is the next word."""
    return [
        flag
        for before, flag in pairwise(["", *flags])
        if _name(flag) not in names and (_name(before) not in names or "=" in before)
    ]


def overlays_in(flags: Sequence[str]) -> list[str]:
    """Lists the files of --overlay, which is the only output of tac-opt that `flags` may name."""
    return [
        flag.partition("=")[2] or following
        for flag, following in pairwise([*flags, ""])
        if _name(flag) == "overlay"
    ]


def _name(flag: str) -> str:
    return flag.lstrip("-").partition("=")[0] if flag.startswith("-") else ""
