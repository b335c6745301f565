"""Files and names as people save and type them give the same result as clean ones."""

import json
import re

import pytest
from conftest import EXAMPLE, ROOT
from systems import device, system

FUZZ = ROOT / "test/fuzz"
TEXTS = {
    "config.json": json.dumps(json.loads((FUZZ / "config/seed.json").read_text()), indent=1),
    "ranges.json": json.dumps(json.loads((FUZZ / "calibration/seed.json").read_text()), indent=1),
    "model.mlir": (FUZZ / "model.mlir").read_text(),
}
JOB = ["model.mlir", "--config=config.json", "--quantize=int8", "--calibration=ranges.json"]
ENCODINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
}
JSON_HABITS = {
    "comments": lambda text: "/* a, b */ " + text.replace("\n", ' // "it\'s",\n'),
    "trailing commas": lambda text: re.sub(r"(?<![\[{])(\n *[]}])", r",\1", text),
    "capitals": lambda text: re.sub(r'"(conv_2d|sub|add, mul)\b', lambda m: m[0].upper(), text),
    "dialect": lambda text: re.sub(r'"(conv_2d|sub)"', r'"tfl.\1"', text),
}


@pytest.fixture
def result(tac_opt, tmp_path):
    def run(changed=None, *flags):
        for name, text in TEXTS.items():
            (tmp_path / name).write_bytes((changed or {}).get(name, text.encode()))
        tac_opt(*JOB, *flags, "-o", "out.tflite", "--report=plan.json")
        return (tmp_path / "out.tflite").read_bytes(), (tmp_path / "plan.json").read_text()

    return run


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encoding(result, name, encoding):
    assert result({name: ENCODINGS[encoding](TEXTS[name])}) == result()


@pytest.mark.parametrize("name", ["config.json", "ranges.json"])
@pytest.mark.parametrize("habit", JSON_HABITS)
def test_json_habit(result, name, habit):
    text = JSON_HABITS[habit](TEXTS[name])
    assert text != TEXTS[name]
    assert result({name: text.encode()}) == result()


@pytest.mark.parametrize("flag", ["--pin-op={}=CPU", "--forbid-op={}=npu", "--keep-float-op={}"])
@pytest.mark.parametrize("op", ["SQUARED_DIFFERENCE", "tfl.Squared_Difference"])
def test_op_name_in_a_flag(result, flag, op):
    # The plan quotes the flag as it was typed.
    model, _ = result({}, flag.format(op))
    assert model == result({}, flag.format("squared_difference"))[0] != result()[0]


def test_unknown_op_has_its_position_and_the_nearest_name(tac_opt, tmp_path):
    (tmp_path / "target.json").write_text('{"ops": {\n  "add": {},\n  "CONV2D": {}}}')
    message = tac_opt.fails("--check-config=target.json")
    assert "line 3, column 3" in message
    assert "did you mean 'conv_2d'?" in message


@pytest.mark.parametrize(
    ("patch", "place", "meant"),
    [
        ('\n"max_partition": 3', "devices[0]", "max_partitions"),
        ('\n"max_partition": null', "devices[0]", "max_partitions"),
        ('"target": {"ops": {\n"sofmax": {}}}', "devices[0].target.ops", "softmax"),
        ('"target": {"ops": {\n"sofmax": null}}', "devices[0].target.ops", "softmax"),
    ],
)
def test_unknown_name_in_an_inherited_device(tac_opt, tmp_path, patch, place, meant):
    text = '{"extends": "pixel4", "devices": [{"name": "DSP", ' + patch + "}]}"
    (tmp_path / "c.json").write_text(text)
    message = tac_opt.fails("--check-config=c.json")
    assert f"c.json: {place}: unknown " in message
    assert f"at line 2, column 1; did you mean '{meant}'?" in message


def test_a_valid_name_may_be_removed_though_the_base_lacks_it(tac_opt):
    patch = {"name": "DSP", "composite": None, "target": {"ops": {"gelu": None}}}
    assert (
        tac_opt.plan(EXAMPLE, {"extends": "pixel4", "devices": [patch]})["total_us"]
        == (tac_opt.plan(EXAMPLE, "pixel4")["total_us"])
    )


def test_an_inherited_device_in_another_case(tac_opt):
    config = tac_opt.config(
        {"extends": "pixel4", "devices": [{"name": "dsp", "max_partitions": 7}]}
    )
    devices = json.loads(tac_opt("--print-config", config).stdout)["devices"]
    assert [own["name"] for own in devices] == ["CPU", "GPU", "DSP"]
    assert devices[2]["max_partitions"] == 7


def test_an_exact_name_comes_before_one_in_another_case(tac_opt, tmp_path):
    (tmp_path / "base.json").write_text(json.dumps(system(device("NPU", []), device("npu", []))))
    patch = {"name": "npu", "max_partitions": 7}
    config = tac_opt.config({"extends": "base.json", "devices": [patch]})
    devices = json.loads(tac_opt("--print-config", config).stdout)["devices"]
    assert [own["name"] for own in devices if "max_partitions" in own] == ["npu"]


@pytest.mark.parametrize("text", ['{"ops": {,}}', '{"ops": {"add": {},,}}'])
def test_comma_that_stands_for_something_missing(tac_opt, tmp_path, text):
    (tmp_path / "target.json").write_text(text)
    assert "not valid JSON: line 1" in tac_opt.fails("--check-config=target.json")
