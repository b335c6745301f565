"""tac-opt from Python, and the parts of it that need the LiteRT runtime.

Import every name from `tac_opt`. A failure raises `TacError`. The functions run LiteRT in the
caller's process, so a crash there ends it.

`data` is a path, a `SampleFiles`, or an iterable of samples. A sample maps the inputs' names to
arrays, or is a bare array for a model with one input. An iterable is read once; where several
passes need its samples, they are kept in a scratch file under `TMPDIR`. Notes on how photos and
sound were read are warnings of the logger `tac_opt`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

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
