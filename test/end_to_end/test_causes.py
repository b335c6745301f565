"""The summary leads with the refusals that cost the most time."""

import pytest
from graphs import chain
from systems import device, system

from tac_opt.model_builder import Model
from tac_opt.probing.families import add_op


@pytest.fixture
def planned(tac_opt, tmp_path):
    """An op takes 100 us on the host and 1 us elsewhere, and a move takes 1 us."""

    def run(model, *devices, flags=()):
        path, config = model.save(tmp_path / "m.tflite"), system(*devices)
        plan = tac_opt.plan(path, config, "--simplify=off", *flags)
        return plan["causes"], tac_opt(
            path, tac_opt.config(config), "--simplify=off", *flags
        ).stderr

    return run


def test_the_one_op_that_splits_a_partition_comes_before_many_that_only_follow(planned):
    model = chain(*["tanh"] * 6, "sin", *["tanh"] * 5, "cos", "cos")
    causes, summary = planned(model, device("GPU", ["tanh"], max_partitions=1))
    assert [(cause["kinds"], cause["gain_us"]) for cause in causes] == [
        (["sin"], 6 * 99),
        (["cos"], 99),
    ]
    assert "594.0 us  GPU refuses 1 sin: sin is not supported." in summary
    assert "5 other ops on CPU only follow them." in summary
    assert "tanh" not in summary
    assert summary.index("refuses 1 sin") < summary.index("refuses 2 cos")


def test_the_gain_lifts_every_rule_that_the_op_fails(planned):
    gpu = device("GPU", ["tanh"])
    gpu["target"]["ops"]["conv_2d"] = {"max_rank": 3, "attributes": {"stride_h": {"min": 2}}}
    [cause], _ = planned(chain("tanh", "conv_2d"), gpu)
    assert cause["gain_us"] == 99


def test_refusals_that_matter_only_together_are_given_together(planned):
    model = chain("tanh", "sin", "cos", "tanh", "exp", "tanh")
    [cause], summary = planned(model, device("GPU", ["tanh"], launch_us=350))
    assert cause["together"]
    assert sorted(cause["kinds"]) == ["cos", "exp", "sin"]
    assert "taken together" in summary


def one(kind, **choices):
    model = Model()
    add_op(model.main, kind, **choices)
    return model


@pytest.mark.parametrize(
    ("model", "ops", "flags", "remedy"),
    [
        (chain("conv_2d", "tanh"), {"conv_2d, tanh": {"types": ["i8"]}}, [], "--precision=auto"),
        (one("conv_2d"), {"conv_2d": {"per_axis_weights": False}}, [], "--per-tensor"),
        (
            one("fully_connected"),
            {"conv_2d, reshape": {}},
            [],
            "=quantized_fully_connected_to_conv",
        ),
        (one("sub", dtype="float32"), {"add, mul": {}}, ["--rewrites=off"], "turn rewrites on"),
        (one("broadcast_to"), {"tile": {}}, [], "--input-shape"),
    ],
    ids=["format", "scales", "rewrite", "flag", "shape"],
)
def test_remedy(planned, model, ops, flags, remedy):
    causes, summary = planned(model, device("NPU", None) | {"target": {"ops": ops}}, flags=flags)
    assert remedy in causes[0]["remedy"]
    assert f"Remedy: {causes[0]['remedy']}." in summary


def test_a_refusal_that_costs_nothing_is_no_cause(planned):
    causes, summary = planned(chain("tanh", "sin"), device("GPU", ["tanh"], launch_us=1000))
    assert causes == []
    assert "Why ops stay on CPU" in summary


def test_a_joint_cause_gives_the_reason_and_the_remedy_of_the_op_that_it_names(planned):
    npu = device("NPU", None, launch_us=350)
    npu["target"] = {"defaults": {"types": ["i8"]}, "ops": {"tanh": {}}}
    [cause], summary = planned(chain("tanh", "tanh", "sin", "tanh", "tanh"), npu)
    assert "For sin: sin is not supported" in summary
    assert "for the float ops, quantize" in cause["remedy"]


def test_a_refused_expansion_of_weights_is_a_cause(planned):
    model = one("conv_2d", dtype="float32", stored="sparse")
    [cause], _ = planned(model, device("GPU", ["conv_2d"]), flags=["--rewrites=off"])
    assert (cause["kinds"], cause["reason"]) == (["conv_2d"], "densify is not supported")
    assert "expand_sparse_weights" in cause["remedy"]


def test_the_gain_counts_the_rewrites_that_the_refusal_holds_back(planned):
    model = one("conv_2d", dtype="float32")
    add_op(model.main, "fully_connected", dtype="float32")
    causes, _ = planned(model, device("GPU", ["reshape"]))
    gains = {tuple(cause["kinds"]): cause["gain_us"] for cause in causes}
    assert gains["conv_2d",] > 150 > gains["fully_connected",]
