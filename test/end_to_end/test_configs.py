"""The built-in configs, `extends`, and the schemas for editors."""

import json
import re

import jsonschema
import pytest
import referencing
from conftest import ROOT
from graphs import chain

CONFIGS = ROOT / "configs"
FOLDERS = {"systems": "system", "targets": "target", "cost_models": "cost-model"}
BUILT_INS = sorted(path for folder in FOLDERS for path in (CONFIGS / folder).iterdir())
SCHEMAS = {path.stem: json.loads(path.read_text()) for path in (CONFIGS / "schemas").iterdir()}
CLASSIFIER = ROOT / "examples/classifier_int8.tflite"


def validate(kind, config):
    resources = [(f"{n}.json", referencing.Resource.from_contents(s)) for n, s in SCHEMAS.items()]
    registry = referencing.Registry().with_resources(resources)
    jsonschema.Draft202012Validator(SCHEMAS[kind], registry=registry).validate(config)


def printed(tac_opt, config):
    return json.loads(tac_opt(tac_opt.config(config), "--print-config").stdout)


def complaint(tac_opt, config):
    return tac_opt.fails(CLASSIFIER, tac_opt.config(config))


@pytest.mark.parametrize("path", BUILT_INS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_built_in_is_listed_valid_and_prints_as_itself(tac_opt, tmp_path, path):
    validate(FOLDERS[path.parent.name], json.loads(path.read_text()))
    assert f"  {path.stem} " in tac_opt("--list-configs").stdout
    text = tac_opt(f"--print-config={path}").stdout
    validate(FOLDERS[path.parent.name], json.loads(text))
    (tmp_path / "copy.json").write_text(text)
    assert tac_opt("--print-config=copy.json").stdout == text


@pytest.mark.parametrize("name", [path.stem for path in (CONFIGS / "systems").iterdir()])
def test_printed_system_gives_the_same_plan(tac_opt, name):
    copy = json.loads(tac_opt(f"--print-config={name}").stdout)
    assert (
        tac_opt.plan(CLASSIFIER, copy)["subgraphs"] == tac_opt.plan(CLASSIFIER, name)["subgraphs"]
    )


@pytest.mark.parametrize("path", [p for p in (CONFIGS / "targets").iterdir() if p.stem != "cpu"])
def test_target_names_its_source_and_doubts(path):
    target = json.loads(path.read_text())
    assert target["source"]
    assert target["unverified"]


def in_system(**keys):
    return {"extends": "pixel4", **keys}


def in_device(**keys):
    return in_system(devices=[{"name": "DSP", **keys}])


PLACES = {
    "system": in_system,
    "system/$defs/device": in_device,
    "system/$defs/link": lambda **keys: in_system(links=[keys]),
    "system/$defs/constraint": lambda **keys: in_system(constraints=[keys]),
    "system/$defs/residence": lambda **keys: in_system(inputs=[keys]),
    "system/$defs/runtime": lambda **keys: in_device(runtime=dict(keys)),
    "cost-model/$defs/fit": lambda **keys: in_device(cost_model={"fits": {"add": [keys]}}),
    "target": lambda **keys: in_device(target=dict(keys)),
    "target/$defs/rule": lambda **keys: in_device(target={"defaults": keys}),
    "target/$defs/limits": lambda **k: in_device(target={"defaults": {"attributes": {"axis": k}}}),
    "cost-model": lambda **keys: in_device(cost_model=dict(keys)),
    "cost-model/$defs/entry": lambda **keys: in_device(cost_model={"default": keys}),
    "cost-model/$defs/terms": lambda **k: in_device(
        cost_model={"default": {"precisions": {"i8": k}}}
    ),
}


def valid_names(message):
    return set(re.search("[vV]alid: (.*)", message)[1].split(", "))


@pytest.mark.parametrize("place", PLACES)
def test_schema_has_the_keys_that_the_reader_has(tac_opt, place):
    schema = SCHEMAS
    for step in place.split("/"):
        schema = schema[step]
    config = PLACES[place](zzzzzz=1)
    assert valid_names(complaint(tac_opt, config)) == set(schema["properties"])
    with pytest.raises(jsonschema.ValidationError):
        validate("system", config)


def test_schema_has_the_names_that_the_reader_has(tac_opt):
    names = SCHEMAS["common"]["$defs"]
    message = complaint(tac_opt, in_device(target={"defaults": {"types": ["zzzzzz"]}}))
    assert valid_names(message) == set(names["type"]["enum"])
    message = complaint(tac_opt, in_device(target={"rewrites": {"zzzzzz": "on"}}))
    rewrites = SCHEMAS["target"]["properties"]["rewrites"]["propertyNames"]["examples"]
    assert valid_names(message) == set(rewrites) - {"*"}
    page = (ROOT / "docs/reference/rewrites.md").read_text()
    assert set(re.findall(r"^\| `(\w+)` \|", page, re.M)) == set(rewrites) - {"*"}

    printed(tac_opt, {"ops": {op: {} for op in names["op"]["enum"]}})
    builtins = re.findall(
        r"\b[A-Z][A-Z0-9_]+(?= = \d)", (ROOT / "flatbuffer/schema/builtins.fbs").read_text()
    )
    assert {op.lower() for op in builtins if "PLACEHOLDER" not in op} == set(names["op"]["enum"])


def test_extends_merges_devices_and_links_by_identity(tac_opt):
    npu = {
        "name": "NPU",
        "target": "nnapi",
        "cost_model": {"extends": "pixel4-dsp", "launch_us": 1},
    }
    rules = {"ops": {"prelu, tile": {}, "softmax": None, "conv_2d": {"max_version": 5}}}
    config = in_device(max_partitions=16, min_partition_ops=None, target=rules)
    config["devices"].append(npu)
    config["links"] = [{"between": ["DSP", "CPU"], "latency_us": 7}, {"between": ["CPU", "NPU"]}]
    validate("system", config)
    whole, base = printed(tac_opt, config), printed(tac_opt, in_system())

    assert whole["devices"][:2] == base["devices"][:2]
    dsp, old = whole["devices"][2], base["devices"][2]
    assert (dsp["max_partitions"], "min_partition_ops" in dsp) == (16, False)
    ops = dsp["target"]["ops"]
    assert set(ops) == set(old["target"]["ops"]) - {"softmax"} | {"prelu", "tile"}
    assert ops["conv_2d"] == old["target"]["ops"]["conv_2d"] | {"max_version": 5}
    assert whole["devices"][3]["cost_model"] == old["cost_model"] | {"launch_us": 1}
    assert [link.get("latency_us") for link in whole["links"]] == [400, 7, None]
    assert whole["links"][1]["gb_per_s"] == base["links"][1]["gb_per_s"]


def test_paths_are_relative_to_the_file_that_holds_them(tac_opt, tmp_path):
    (tmp_path / "vendor").mkdir()
    (tmp_path / "vendor/npu.json").write_text('{"ops": {"neg": {}}}')
    (tmp_path / "vendor/base.json").write_text(json.dumps(in_device(target="npu.json")))
    config = {"extends": "vendor/base.json", "devices": [{"name": "DSP", "min_partition_ops": 1}]}
    plan = tac_opt.plan(chain("neg").save(tmp_path / "m.tflite"), config, "--pin-op=neg=DSP")
    assert plan["subgraphs"][0]["ops"][0]["device"] == "DSP"


def test_errors_name_the_file_at_fault(tac_opt, tmp_path):
    (tmp_path / "base.json").write_text('{"ops": {"add": {"max_rank": "four"}}}')
    assert "base.json: ops.add.max_rank: must be" in complaint(
        tac_opt, in_device(target={"extends": "base.json", "ops": {"add": None}})
    )
    assert "in a circle" in complaint(tac_opt, {"extends": "config.json"})
    assert "did you mean 'pixel4'" in complaint(tac_opt, {"extends": "pixel5"})
    assert "needs a name or a file" in tac_opt.fails("--print-config")


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("input.shape[0] ==", "at character 18: expected a value"),
        ("input.shap", "unknown field 'shap'; did you mean 'shape'?"),
        ("filtre.rank", "no operand or attribute 'filtre'; did you mean 'filter'?"),
        ("size(input)", "unknown function 'size'"),
        ("stride_w = 1", "at character 10: expected an operator or the end"),
        ("(" * 500, "nested too deeply"),
    ],
)
def test_bad_expression(tac_opt, condition, message):
    error = complaint(
        tac_opt, in_device(target={"ops": {"conv_2d": {"require": {"x": condition}}}})
    )
    assert "target.ops.conv_2d.require.x: " in error
    assert message in error


def test_formula(tac_opt, tmp_path):
    model = chain("conv_2d").save(tmp_path / "m.tflite")

    def system(formula):
        costs = {"default": {"fixed_us": 1, "formula_us": formula}}
        return {"host": "A", "devices": [{"name": "A", "target": "cpu", "cost_model": costs}]}

    assert tac_opt.plan(model, system("op.macs / filter.elements"))["total_us"] == 1 + 8 * 8
    assert "gives null, not a time (axis is null)" in tac_opt.fails(
        model, tac_opt.config(system("axis * 2"))
    )
