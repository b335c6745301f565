"""tac-opt from Python, and the parts of it that need the LiteRT runtime."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from tac_opt.api import *  # noqa: F403
else:
    # NumPy and LiteRT load on first use, so that the command can handle Ctrl-C before they do.
    def __getattr__(name):
        api = import_module("tac_opt.api")
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module 'tac_opt' has no attribute '{name}'")
        return getattr(api, name)

    def __dir__():
        return [*globals(), *__getattr__("__all__")]
