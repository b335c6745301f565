"""Gives memory back to the system, so that tac-opt has room beside this process."""

import ctypes
import gc


def release_memory() -> None:
    # Interpreters are in reference cycles, which the collector seldom visits as they are few.
    gc.collect()
    # The GNU allocator keeps freed blocks that lie below any that is still in use.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
