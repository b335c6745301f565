"""The host takes a rewrite that exists to save time, if that is enabled and its costs say so."""

from test_winograd import network


def test_host_takes_winograd_only_where_it_is_faster(tac_opt, tmp_path):
    source = network().save(tmp_path / "m.tflite")

    def convolutions(gmac_per_s, *flags):
        costs = {"default": {"fixed_us": 1}, "ops": {"conv_2d": {"gmac_per_s": gmac_per_s}}}
        config = {"host": "CPU", "devices": [{"name": "CPU", "target": "cpu", "cost_model": costs}]}
        rows = tac_opt.plan(source, config, *flags)["subgraphs"][0]["ops"]
        return sum(row["op"] == "conv_2d" for row in rows)

    assert convolutions(1) == 2
    assert convolutions(1, "--enable-rewrite=winograd_2x2") == 17
    assert convolutions(100, "--enable-rewrite=winograd_2x2") == 2
