"""XNNPACK, as the default delegate of the installed runtime."""

import ctypes
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tac_opt.litert import load, schema
from tac_opt.stacks.interpreter import interpreter_runner
from tac_opt.stacks.stack import RefusalError, Runner, Stack, Verdicts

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
    runtime = load("xnnpack", model_path=str(model))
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
    """Returns whether XNNPACK takes each op. Some models crash the runtime."""
    plans = execution_plans(model)
    root = schema.Model.GetRootAs(model.read_bytes())
    subgraphs = {
        index: root.Subgraphs(index).OperatorsLength()
        for index in range(root.SubgraphsLength())
        # The runtime shows validation subgraphs to no delegate.
        if not (root.Subgraphs(index).Name() or b"").startswith(b"VALIDATION:")
    }
    if len(plans) != len(subgraphs):
        raise RefusalError(f"the runtime shows {len(plans)} of {len(subgraphs)} subgraphs")
    return {
        (index, position): position not in plan
        for (index, count), plan in zip(subgraphs.items(), map(set, plans), strict=True)
        for position in range(count)
    }


class Xnnpack(Stack):
    device = "CPU"

    def version(self) -> str:
        return f"the XNNPACK delegate of ai-edge-litert {version('ai-edge-litert')}"

    def compile(self, model: Path) -> Runner:
        if not all(verdicts(model).values()):
            raise RefusalError("XNNPACK leaves it to the built-in kernels")
        return interpreter_runner(model, "xnnpack")
