"""The noise that calibrate measures, against values that follow from the models' arithmetic."""

import numpy as np
import pytest
from hard_models import RNG, WIDTH, normal_samples, perceptron

from tac_opt import calibrate
from tac_opt.calibration.replay import Replayer
from tac_opt.model_builder import Model


def graph_of(tmp_path, model, samples, **options):
    return calibrate(model.save(tmp_path / "m.tflite"), samples, **options)["subgraphs"][0]


def uniform_samples(count=16):
    return list(RNG(0).uniform(-1, 1, (count, 4096)).astype(np.float32))


def test_rounding_uniform_data_adds_the_noise_of_its_step(tmp_path):
    model = Model()
    model.main.returns(model.main.op("neg", model.main.input([4096])))
    noise = graph_of(tmp_path, model, uniform_samples())["inputs"][0]["noise"]
    assert noise["mean_square"] == pytest.approx(1 / 3, rel=0.02)
    assert 1 < noise["int8"] * 255**2 < 1.2


def test_a_small_term_of_a_sum_matters_little(tmp_path):
    model = Model()
    graph = model.main
    x = graph.input([4096])
    small = graph.op("mul", graph.op("abs", x), graph.constant(0.01))
    graph.returns(graph.op("add", graph.op("neg", x), small))
    ops = graph_of(tmp_path, model, uniform_samples())["ops"]
    noises = {op["op"]: op["outputs"][0]["noise"]["int8"] for op in ops}
    assert noises["mul"] / noises["neg"] == pytest.approx(0.005**2, rel=0.1)


def test_the_last_layer_has_a_gain_of_one(tmp_path):
    last = graph_of(tmp_path, perceptron(WIDTH, 96, 96), normal_samples(0))["ops"][-1]
    assert last["weight_gain"] == pytest.approx(1.1, abs=0.2)
    assert last["input_gain"] == pytest.approx(1.1, abs=0.2)


def test_ranges_only_measures_nothing(tmp_path):
    graph = graph_of(tmp_path, perceptron(WIDTH, 8), normal_samples(0), ranges_only=True)
    assert "noise" not in graph["inputs"][0]
    assert not {"weight_gain", "statistics"} & graph["ops"][0].keys()


def test_the_probes_do_not_grow_with_the_samples(tmp_path, monkeypatch):
    runs, run = [], Replayer.reset
    monkeypatch.setattr(Replayer, "reset", lambda self: (runs.append(1), run(self)))
    counts = []
    for samples in (20, 200):
        runs.clear()
        graph_of(tmp_path, perceptron(WIDTH, 8, 8), normal_samples(0, count=samples))
        counts.append(len(runs))
    assert 0 < counts[1] < 1.2 * counts[0]


def test_a_long_model_with_many_inputs_keeps_to_the_budget_of_runs(tmp_path, monkeypatch):
    runs, run = [], Replayer.reset
    monkeypatch.setattr(Replayer, "reset", lambda self: (runs.append(1), run(self)))
    monkeypatch.setattr("tac_opt.calibration.noise._BUDGET_RUNS", 30)
    monkeypatch.setattr("tac_opt.calibration.noise._BUDGET_SECONDS", 0)
    model = Model()
    graph = model.main
    total = graph.input([64])
    for _ in range(400):
        total = graph.op("add", total, graph.input([64]))
    graph.returns(total, signature="sum")
    sample = {f"input{n}": RNG(n).uniform(-1, 1, 64).astype(np.float32) for n in range(401)}
    recorded = graph_of(tmp_path, model, [sample])
    assert all(tensor["noise"]["int8"] > 0 for tensor in recorded["inputs"])
    assert len(runs) < 100
