"""Loads and calls a model on the LiteRT runtime."""

from pathlib import Path
from typing import Any

import numpy as np

from tac_opt import litert
from tac_opt.litert import Array


def load(path: Path) -> Any:
    """An interpreter with no delegate, so that the same ops give the same bits."""
    return litert.load("optimized", model_path=str(path))


def random_inputs(model: Any, rng: np.random.Generator) -> list[Array]:
    return [
        rng.uniform(0, 1 if np.issubdtype(d["dtype"], np.floating) else 3, d["shape"]).astype(
            d["dtype"]
        )
        for d in model.get_input_details()
    ]


def invoke(model: Any, inputs: list[Array]) -> list[Array]:
    model.allocate_tensors()
    for detail, value in zip(model.get_input_details(), inputs, strict=True):
        model.set_tensor(detail["index"], value)
    model.invoke()
    return [model.get_tensor(detail["index"]) for detail in model.get_output_details()]
