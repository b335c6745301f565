"""Replays the fuzzer's findings, and tries seeded damage. Only a crash or a hang fails."""

import json
import os
import random
import re
import subprocess

import pytest
from conftest import ROOT, TAC_OPT
from graphs import chain, counter, loop
from native_runs import Native

FUZZ = ROOT / "test/fuzz"
KINDS = ["model", "config", "profile", "calibration", "statistics", "recipe", "decomposition"]
TRIALS = 150
EXTREMES = [0, 1, -1, 3, 255, 2**31 - 1, -(2**31), 2**32, 2**63 - 1, -(2**63)]


def replay(kind, paths):
    assert paths
    result = subprocess.run(
        [TAC_OPT.with_name("tac-fuzz"), *paths],
        env=os.environ | {"TAC_FUZZ_KIND": kind},
        capture_output=True,
        errors="replace",
        timeout=300,
        check=False,
    )
    assert result.returncode == 0, result.stderr[-500:]


def with_other_word(data, rng):
    at = rng.randrange(2, len(data) // 4) * 4
    return data[:at] + (rng.choice(EXTREMES) % 2**32).to_bytes(4, "little") + data[at + 4 :]


def with_other_token(data, rng):
    tokens = re.split(rb"(-?[\w%.]+)", data)
    at = rng.randrange(1, len(tokens), 2)
    tokens[at] = rng.choice([b"%d" % rng.choice(EXTREMES), rng.choice(tokens[1::2])])
    return b"".join(tokens)


def with_other_value(data, rng):
    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    document = json.loads(data)
    node, key = rng.choice(list(places(document)))
    node[key] = rng.choice([*EXTREMES, 1e308, 1e-320, None, True, "", [], {}])
    return json.dumps(document).encode()


def with_other_statistics(data, rng):
    text, binary = data.split(b"\0", 1)
    if rng.random() < 0.5:
        return with_other_value(text, rng) + b"\0" + binary
    return text + b"\0" + with_other_word(binary, rng)


def seeds(kind):
    if kind == "statistics":
        return [((FUZZ / kind / "seed").read_bytes(), with_other_statistics)]
    if kind == "model":
        models = [chain("conv_2d", "softmax", "hard_swish", side=2), counter(), loop()]
        text = (FUZZ / "model.mlir").read_bytes()
        return [
            *((model.to_bytes(), with_other_word) for model in models),
            (text, with_other_token),
        ]
    if kind == "decomposition":
        libraries = sorted(ROOT.glob("configs/decompositions/*.mlir"))
        return [(path.read_bytes(), with_other_token) for path in libraries]
    return [((FUZZ / kind / "seed.json").read_bytes(), with_other_value)]


@pytest.mark.parametrize(
    "path",
    [path for kind in KINDS for path in sorted(FUZZ.glob(f"{kind}/*"))],
    ids=lambda path: path.name,
)
def test_kept_input(path):
    replay(path.parent.name, [path])


@pytest.mark.parametrize("kind", KINDS)
def test_seeded_damage(tmp_path, kind):
    rng = random.Random(kind)
    for trial, (data, damage) in enumerate(rng.choices(seeds(kind), k=TRIALS)):
        (tmp_path / str(trial)).write_bytes(damage(data, rng))
    replay(kind, sorted(tmp_path.iterdir()))


@pytest.mark.parametrize("kind", ["schedule", "npy"])
def test_the_readers_of_tac_run(tac_opt, tmp_path, kind):
    tac_opt(chain("abs").save(tmp_path / "m.tflite"), "--config=pixel4", "--emit-devices=out")
    file, flag = tmp_path / "out/schedule.json", "--print-schedule"
    if kind == "npy":
        file, flag = tmp_path / "x.npy", "--input=x=x.npy"
    rng, kept = random.Random(kind), [path.read_bytes() for path in sorted(FUZZ.glob(f"{kind}/*"))]
    for content in kept + [with_other_token(data, rng) for data in rng.choices(kept, k=TRIALS)]:
        file.write_bytes(content)
        result = Native(tmp_path).attempt("out", flag)
        assert result.returncode in (0, 1)
        assert "crashed" not in result.stderr
