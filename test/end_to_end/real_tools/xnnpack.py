"""The ops that the installed runtime hands to XNNPACK.

Run as a module with a model's path, it prints the nodes that are left in each subgraph.
"""

import ctypes
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from real_tools.verdicts import ToolError, Verdicts
from tac_opt.litert import interpreter, schema

HELPERS = Path(__file__).resolve().parents[1]
ALLOW_DYNAMIC_TENSORS = 1
MISSING_KERNELS = ("unresolved custom op", "Select TensorFlow op")
# A TfLiteIntArray: a length, and then that many numbers.
IntArray = ctypes.POINTER(ctypes.c_int)
GetPlan = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(IntArray))


class Context(ctypes.Structure):
    """The start of TfLiteContext, in the runtime's C interface."""

    _fields_ = (("tensors_size", ctypes.c_size_t), ("get_execution_plan", GetPlan))


Prepare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(Context), ctypes.c_void_p)


class Delegate(ctypes.Structure):
    """TfLiteDelegate."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("prepare", Prepare),
        ("buffer_callbacks", ctypes.c_void_p * 3),
        ("flags", ctypes.c_int64),
        ("opaque_builder", ctypes.c_void_p),
    )


def execution_plans(model: Path) -> list[list[int]]:
    """Reads the execution plans through a delegate that takes no ops, for lack of a Python API."""
    plans = []

    def record(context: Any, _: int) -> int:
        plan = IntArray()
        status: int = context.contents.get_execution_plan(context, ctypes.byref(plan))
        plans.append([plan[i + 1] for i in range(plan[0])])
        return status

    observer = Delegate(prepare=Prepare(record), flags=ALLOW_DYNAMIC_TENSORS)
    runtime = interpreter.Interpreter(model_path=str(model))
    try:
        runtime.allocate_tensors()
    except RuntimeError as error:
        # XNNPACK has made its choice by the time that a custom op's kernel is missed.
        if not any(text in str(error) for text in MISSING_KERNELS):
            raise
    runtime._interpreter.ModifyGraphWithDelegate(ctypes.addressof(observer))
    # The runtime holds a pointer to the observer, so it must go first.
    del runtime
    return plans


def verdicts(model: Path) -> Verdicts:
    """Asks XNNPACK in a subprocess, since some models crash the runtime."""
    command = [sys.executable, "-m", "real_tools.xnnpack", str(model.resolve())]
    result = subprocess.run(command, cwd=HELPERS, capture_output=True, text=True, check=False)
    if result.returncode < 0:
        raise ToolError(f"the runtime dies of signal {-result.returncode}")
    if result.returncode != 0:
        raise ToolError(result.stderr.strip().splitlines()[-1])
    return missing_from(json.loads(result.stdout), model)


def missing_from(plans: list[list[int]], model: Path) -> Verdicts:
    root = schema.Model.GetRootAs(model.read_bytes())
    subgraphs = {
        index: root.Subgraphs(index).OperatorsLength()
        for index in range(root.SubgraphsLength())
        # The runtime shows validation subgraphs to no delegate.
        if not (root.Subgraphs(index).Name() or b"").startswith(b"VALIDATION:")
    }
    if len(plans) != len(subgraphs):
        raise ToolError(f"the runtime shows {len(plans)} of {len(subgraphs)} subgraphs")
    return {
        (index, position): position not in plan
        for (index, count), plan in zip(subgraphs.items(), map(set, plans), strict=True)
        for position in range(count)
    }


if __name__ == "__main__":
    try:
        print(json.dumps(execution_plans(Path(sys.argv[1]))))
    except (RuntimeError, ValueError) as error:
        raise SystemExit(str(error).strip().splitlines()[0]) from None
