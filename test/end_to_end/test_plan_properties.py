"""A plan describes the model that is written, on random models and systems with rewrites on.

TAC_PROPERTY_SEED is the first seed, and TAC_PROPERTY_SECONDS makes the test run on for that long.
"""

import json
import os
import random
import re
import shutil
import time
from collections import Counter

import pytest
from contents import buffer_bytes, unpack
from plan_oracle import KINDS, Oracle
from random_plans import DECOMPOSITION, random_model, random_system, without

SEEDS_IN_CI = 100
# Random pins may contradict the rules or the limits.
NO_PLAN = re.compile("no device is left for|no plan meets|no plan was found")


def random_flags(rng, model, devices):
    """Returns the flags, and for each kind of op with a constraint, the devices that it allows."""
    graph = model.main.root
    flags, allowed = [], {}
    if rng.random() < 0.7:
        flags += [f"--input-shape={graph.tensors[i].name}=1x8" for i in graph.inputs]
    flags += ["--emit-devices=devices"] * (rng.random() < 0.3)
    flags += ["--reorder=off"] * (rng.random() < 0.2)
    flags += ["--work-limit=1"] * (rng.random() < 0.1)
    flags += [f"--strategy={rng.choice(['greedy', 'delegate'])}"] * (rng.random() < 0.1)
    kinds = [KINDS[model.root.operatorCodes[op.opcodeIndex].builtinCode] for op in graph.operators]
    ops = [pair for pair in zip(kinds, graph.operators, strict=True) if pair[0] != "dequantize"]
    if rng.random() < 0.2:
        name = graph.tensors[rng.choice(ops)[1].outputs[0]].name
        flags.append(f"--pin=^{name}$={rng.choice(devices)}")
    if rng.random() < 0.2 and len(devices) > 1:
        kind, device = rng.choice(["reshape", "mul", "slice"]), rng.choice(devices[1:])
        flags.append(f"--forbid-op={kind}={device}")
        allowed[kind] = lambda name: name != device
    return flags, allowed


def sum_of_rows(plan):
    return sum(
        subgraph["runs"]
        * (
            sum(op["cost_us"] for op in subgraph["ops"])
            + sum(move["cost_us"] for move in subgraph["transfers"])
            + sum(partition["launch_us"] for partition in subgraph["partitions"])
        )
        for subgraph in plan["subgraphs"]
    )


def checked_plan(tac_opt, system, flags, allowed):
    """None if the pins leave no plan."""
    folder = tac_opt.folder
    shutil.rmtree(folder / "devices", ignore_errors=True)
    outputs = ["-o", "placed.tflite", "--report=plan.json"]
    result = tac_opt.attempt("model.tflite", tac_opt.config(system), *outputs, *flags)
    if any(flag.startswith("--pin") for flag in flags) and NO_PLAN.search(result.stderr):
        return None
    assert result.returncode == 0, result.stderr
    plan = json.loads((folder / "plan.json").read_text())
    assert plan["total_us"] == pytest.approx(sum_of_rows(plan), abs=0.01)
    assert plan["lower_bound_us"] <= plan["total_us"]

    oracle = Oracle(folder / "placed.tflite", plan, system)
    oracle.check_legality()
    oracle.check_weights()
    assert plan["total_us"] == pytest.approx(oracle.total_us(), abs=0.01)
    for op in oracle.ops():
        assert op.kind not in allowed or allowed[op.kind](op.device), op.row
        assert op.device not in op.row["unsupported"]
    for device in system["devices"]:
        path = folder / f"devices/{device['name']}.tflite"
        if path.exists() and "max_weight_bytes" in device:
            model = unpack(path)
            held = {tensor.buffer for graph in model.subgraphs for tensor in graph.tensors}
            stored = sum(len(buffer_bytes(path, model.buffers[index])) for index in held)
            assert stored <= device["max_weight_bytes"]
    return plan


def check_seed(tac_opt, seed):
    """Returns the features that the seed exercised."""
    rng = random.Random(seed)
    model, system = random_model(rng), random_system(rng)
    model.save(tac_opt.folder / "model.tflite")
    (tac_opt.folder / "ignoring.mlir").write_text(DECOMPOSITION)
    fewer = without(system, rng.choice(system["devices"][1:])["name"])
    flags, allowed = random_flags(rng, model, [device["name"] for device in fewer["devices"]])
    (tac_opt.folder / "flags.txt").write_text(" ".join(flags))

    smaller = checked_plan(tac_opt, fewer, flags, allowed)
    plan = checked_plan(tac_opt, system, flags, allowed)
    if plan is None:
        return ["no plan"]
    # A baseline, or a search that is cut short, may be proved in an order that is not the best.
    is_searched = not any(flag.startswith(("--strategy", "--work-limit")) for flag in flags)
    is_compared = smaller and plan["optimal"] and (is_searched or "--reorder=off" in flags)
    if is_compared:
        assert plan["total_us"] <= smaller["total_us"], "one more device costs more"
    assert plan["total_us"] <= plan.get("without_rewrites_us", plan["total_us"])
    is_rewritten = any("rewrite" in op for graph in plan["subgraphs"] for op in graph["ops"])
    return ["compared"] * bool(is_compared) + ["rewritten"] * is_rewritten


def test_plans_describe_the_written_model(tac_opt):
    seed = first = int(os.environ.get("TAC_PROPERTY_SEED", "0"))
    end = time.monotonic() + float(os.environ.get("TAC_PROPERTY_SECONDS", "0"))
    seen = Counter()
    while seed < first + SEEDS_IN_CI or time.monotonic() < end:
        try:
            seen.update(check_seed(tac_opt, seed))
        except Exception as error:
            error.add_note(f"TAC_PROPERTY_SEED={seed} repeats this; files are in {tac_opt.folder}")
            raise
        seed += 1
    print(f"{seed - first} seeds from {first}: {dict(seen)}")
    assert seen["compared"] > 0.5 * (seed - first)
    assert seen["rewritten"] > 0.3 * (seed - first)
