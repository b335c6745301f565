"""A model with one noisy layer, and a system on which 8 bits are much faster."""

import json

import numpy as np

from tac_opt.model_builder import Model, table

WIDTH = 16
LAYERS = 5
NOISY = 2
COSTS = {
    "default": {"fixed_us": 1},
    "ops": {"fully_connected": {"fixed_us": 100, "precisions": {"i8": {"fixed_us": 10}}}},
}
SYSTEM = {"host": "CPU", "devices": [{"name": "CPU", "target": "cpu", "cost_model": COSTS}]}


def write_rotations(folder):
    """Five rotations. One adds a large common term to its results, which the next drops.

    Returns the paths of the model, its samples and the system.
    """
    rng, model = np.random.default_rng(0), Model()
    graph = model.main
    x = graph.input([1, WIDTH], name="x")
    for layer in range(LAYERS):
        weights, bias = np.linalg.qr(rng.normal(size=(WIDTH, WIDTH)))[0], np.zeros(WIDTH)
        if layer == NOISY:
            weights += 3
        if layer == NOISY + 1:
            weights -= weights.mean(axis=1, keepdims=True)
        operands = x, graph.constant(weights), graph.constant(bias)
        options = table("FullyConnectedOptions")
        x = graph.op("fully_connected", *operands, options=options, name=f"layer{layer}")
    graph.returns(x)
    model.save(folder / "m.tflite")
    samples = rng.uniform(-1, 1, (128, WIDTH)).astype(np.float32)
    # The held-out half stays inside the calibrated ranges, so that only rounding adds noise.
    samples[64:] *= 0.75
    np.savez(folder / "d.npz", x=samples, y=rng.integers(0, WIDTH, 128))
    np.save(folder / "held_out.npy", samples[64:])
    (folder / "system.json").write_text(json.dumps(SYSTEM))
    return folder / "m.tflite", folder / "d.npz", folder / "system.json"
