"""Emulates resource variables and hash tables in Python, so that submodels can share them."""

from typing import Any

import numpy as np

from tac_opt.litert import Array
from tac_opt.runtimes.model import Op

RESOURCE_OPS = frozenset(
    {
        "var_handle",
        "read_variable",
        "assign_variable",
        "hashtable",
        "hashtable_import",
        "hashtable_find",
        "hashtable_size",
    }
)


def _handle(*identity: object) -> Array:
    return np.array([repr(identity)], object)


def apply_resource_op(op: Op, inputs: list[Array], resources: dict[str, Any]) -> list[Array]:
    """Raises KeyError for a resource that nothing has filled.

    No value is ever changed in place, so a read keeps its value through a later write.
    """
    if op.kind == "var_handle":
        return [_handle(op.options.container or b"", op.options.sharedName or b"")]
    if op.kind == "hashtable":
        return [_handle(op.options.tableId)]
    key = inputs[0].item()
    match op.kind:
        case "read_variable":
            return [resources[key]]
        case "assign_variable":
            resources[key] = inputs[1]
        case "hashtable_import":
            resources.setdefault(key, dict(zip(inputs[1].flat, inputs[2].flat, strict=False)))
        case "hashtable_size":
            return [np.array([len(resources.get(key, ()))], np.int64)]
        case "hashtable_find":
            _, keys, default = inputs
            found = [resources[key].get(item, default.flat[0]) for item in keys.flat]
            dtype = object if default.dtype.kind in "OS" else default.dtype
            return [np.array(found, dtype).reshape(keys.shape)]
    return []
