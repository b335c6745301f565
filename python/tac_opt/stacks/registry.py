"""Finds the stack that a name stands for."""

import runpy
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path

from tac_opt.stacks.gpu import Gpu
from tac_opt.stacks.micro import Micro
from tac_opt.stacks.openvino import OpenVino
from tac_opt.stacks.plugin import VendorPlugin
from tac_opt.stacks.stack import Stack
from tac_opt.stacks.vela import Vela
from tac_opt.stacks.xnnpack import Xnnpack
from tac_opt.support.errors import TacError, hint, one_line, quoted

BUILT_IN: dict[str, type[Stack]] = {
    "xnnpack": Xnnpack,
    "gpu": Gpu,
    "openvino": OpenVino,
    "vela": Vela,
    "micro": Micro,
}
_ENTRY_POINTS = "tac_opt.stacks"


def is_file_name(name: str) -> bool:
    return name.endswith((".so", ".py"))


def is_stack_name(name: str) -> bool:
    return name in BUILT_IN or is_file_name(name) or name in entry_points(group=_ENTRY_POINTS).names


def stack_class(name: str) -> type[Stack]:
    """`name` is a built-in stack, an entry point, a vendor's plugin or a Python file."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    if is_file_name(name) and not Path(name).is_file():
        raise TacError(f"{name}: there is no such file; give the path of a stack")
    if name.endswith(".so"):
        return VendorPlugin
    installed = entry_points(group=_ENTRY_POINTS)
    if not is_file_name(name) and name not in installed.names:
        known = [*BUILT_IN, *sorted(installed.names)]
        raise TacError(
            f"there is no stack {quoted(name)}{hint(name, known)}; choose from {', '.join(known)}, "
            "or give the path of a vendor's plugin (.so) or of a Python file"
        )
    try:
        found = runpy.run_path(name).get("STACK") if is_file_name(name) else installed[name].load()
    except Exception as error:
        raise TacError(f"{name}: cannot load it: {one_line(repr(error))}; correct it") from error
    if not (isinstance(found, type) and issubclass(found, Stack)):
        raise TacError(f"{name}: it has no stack; set STACK to a subclass of tac_opt.Stack")
    return found


def settings_for(name: str, stack: type[Stack], given: Mapping[str, str]) -> dict[str, str]:
    """Checks the given options, and adds the defaults."""
    settings = dict(stack.options) | dict(given)
    if stack is VendorPlugin:
        # Its other options are the flags of LiteRT's plugin tool.
        settings["library"] = str(Path(name).absolute())
    elif unknown := [key for key in given if key not in stack.options]:
        remedy = f"choose from {', '.join(stack.options)}" if stack.options else "leave it out"
        raise TacError(f"{name}: it has no option {quoted(unknown[0])}; {remedy}")
    if missing := [key for key, value in settings.items() if value is None]:
        raise TacError(f"{name}: it needs an option; add --option={missing[0]}=VALUE")
    return {key: str(value) for key, value in settings.items()}
