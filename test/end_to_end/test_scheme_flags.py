"""The flags that give ops their own schemes."""

import json

import pytest
from graphs import chain
from hard_models import WIDTH, Bench, normal_samples, perceptron

RECIPE = [
    {
        "regex": ".*",
        "operation": "*",
        "algorithm_key": "min_max_uniform_quantize",
        "op_config": {"weight_tensor_config": {"num_bits": 8}, "compute_precision": "INTEGER"},
    }
]


@pytest.fixture(autouse=True)
def files(tmp_path):
    chain("conv_2d").save(tmp_path / "in.tflite")
    (tmp_path / "recipes").mkdir()
    (tmp_path / "recipes/list.json").write_text(json.dumps(RECIPE))
    (tmp_path / "recipes/bundle.json").write_text('{"default": "list.json"}')
    (tmp_path / "recipes/broken.json").write_text('{"default": "gone.json"}')


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--scheme=int8", "--scheme=int8: give a regular expression and a scheme"),
        ("--scheme=a=b=int9", "unknown scheme 'int9'"),
        ("--scheme=(=int8", "'(' is not a valid regular expression"),
        ("--recipe=", "--recipe"),
        ("--recipe=gone.json", "gone.json"),
        ("--recipe=recipes/broken.json", "recipes/broken.json: default: recipes/gone.json"),
    ],
)
def test_bad_flag(tac_opt, flag, message):
    assert message in tac_opt.fails("in.tflite", flag, "-o", "out.tflite")


def test_recipe_over_the_limit(tac_opt, tmp_path):
    (tmp_path / "long.json").write_text(json.dumps(RECIPE) + " " * 2**24)
    assert "long.json: it is over 16 MB" in tac_opt.fails("in.tflite", "--recipe=long.json")


@pytest.mark.parametrize("name", ["bundle.json", "list.json"])
def test_recipe_is_not_overwritten(tac_opt, name):
    flags = ["--recipe=recipes/bundle.json", "--config=pixel4", f"--report=recipes/{name}"]
    assert name in tac_opt.fails("in.tflite", *flags)


def test_a_recipe_sets_each_ops_format_and_the_last_entry_wins(tac_opt, tmp_path):
    def entry(regex, **config):
        return RECIPE[0] | {"regex": regex, "op_config": RECIPE[0]["op_config"] | config}

    recipe = [
        *RECIPE,
        entry("layer1", activation_tensor_config={"num_bits": 8, "symmetric": False}),
        entry("layer2", weight_tensor_config={"num_bits": 4, "granularity": "CHANNELWISE"}),
        {"regex": "layer3", "operation": "*", "algorithm_key": "no_quantize"},
    ]
    (tmp_path / "mixed.json").write_text(json.dumps(recipe))
    bench = Bench(tac_opt, perceptron(*[WIDTH] * 5), normal_samples).compile("--recipe=mixed.json")
    assert list(bench.layer_types().values()) == [
        ("float32", "int8"),
        ("int8", "int8"),
        ("float32", "int4"),
        ("float32", "float32"),
    ]
    assert bench.snr() > 15
