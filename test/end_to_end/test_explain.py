"""`--explain`, and the ranking of fallbacks. Every figure can be worked out by hand."""

import pytest
from graphs import chain, loop
from systems import device, system


@pytest.fixture
def explain(tac_opt, tmp_path):
    def run(model, config, *flags):
        return tac_opt(model.save(tmp_path / "m.tflite"), tac_opt.config(config), *flags).stdout

    return run


# An op takes 100 on the host and 1 on the NPU. A partition there costs 120, and two moves.
NPU = system(device("NPU", ["neg"], launch_us=120))


def test_root_cause_and_its_followers(explain):
    text = explain(chain("neg", "abs", "neg"), NPU, "--explain=abs1", "--explain=neg0")
    assert text.splitlines() == [
        "abs 'abs1' runs on CPU in 100.0 us.",
        "  NPU: refused: abs is not supported. This is a root cause: lifting that rule for abs "
        "would save 175.0 us, and 2 other ops would follow.",
        "neg 'neg0' runs on CPU in 100.0 us.",
        "  NPU: supported, but forcing it there costs 23.0 us more. It only follows abs 'abs1', "
        "where abs is not supported.",
    ]


def test_op_that_is_off_a_device_on_its_own_merits(explain):
    assert explain(chain("neg"), NPU, "--explain=NEG").endswith("costs 23.0 us more.\n")
    assert "rule alone would not move it" in explain(chain("abs"), NPU, "--explain=^a")


def test_op_on_the_accelerator(explain):
    text = explain(chain("neg", "neg"), NPU, "--explain=neg1")
    assert (
        "runs on NPU in 1.0 us.\n  CPU: supported, but forcing it there costs 76.0 us more." in text
    )


def test_refusals_that_matter_only_together(explain):
    config = system(device("NPU", ["neg"], launch_us=250))
    text = explain(chain("abs", "neg", "exp"), config, "--explain=neg1")
    assert "It only follows the refusals of abs, exp taken together." in text


def test_pins_limits_and_bodies(explain):
    assert "ruled out by --pin=neg=CPU" in explain(
        chain("neg"), NPU, "--explain=neg", "--pin=neg=CPU"
    )
    limited = system(device("NPU", ["neg"], min_partition_ops=2))
    assert "meets NPU's min_partition_ops of 2" in explain(chain("neg"), limited, "--explain=neg")
    looping = system(device("NPU", ["while", "less", "add", "mul", "neg", "abs"], launch_us=90))
    text = explain(loop(), looping, "--explain=while")
    assert "refused: its body holds a square" in text
    assert "It only follows square" in text


def test_explaining_changes_no_output(tac_opt, tmp_path):
    model = chain("neg", "abs", "neg").save(tmp_path / "m.tflite")
    plan, placed = tac_opt.plan(model, NPU), (tmp_path / "placed.tflite").read_bytes()
    again = tac_opt.plan(model, NPU, "--explain=.", "--report=page.html")
    [fallback] = again.pop("fallbacks")
    assert (fallback["op"], fallback["ops_us"], fallback["gain_us"]) == ("abs", 100, 175)
    assert (again, (tmp_path / "placed.tflite").read_bytes()) == (plan, placed)


def test_no_report_replaces_an_input(tac_opt, tmp_path):
    model = chain("neg").save(tmp_path / "m.tflite")
    for flag in ("--overlay=m.tflite", "--report=./config.json"):
        assert "also an input" in tac_opt.fails(model, tac_opt.config(NPU), flag)


def test_bad_selectors(tac_opt, tmp_path):
    model = chain("neg").save(tmp_path / "m.tflite")
    assert "did you mean 'neg0'" in tac_opt.fails(model, "--config=pixel4", "--explain=neg00")
    assert "add --config" in tac_opt.fails(model, "--explain=neg")
