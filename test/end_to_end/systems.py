"""Configs for tests."""

import random

EXPANSIONS = ["dequantize", "densify"]

NO_STRIDES = {
    "extends": "pixel4",
    "devices": [
        {"name": "DSP", "target": {"ops": {"conv_2d": {"attributes": {"stride_h": {"max": 1}}}}}}
    ],
}


def device(name, ops, cost_us=1, launch_us=0, **limits):
    """`ops` of None accepts everything."""
    target = "cpu" if ops is None else {"ops": {op: {} for op in ops}}
    costs = {"launch_us": launch_us, "default": {"fixed_us": cost_us}}
    return {"name": name, "target": target, "cost_model": costs, **limits}


def system(*accelerators, host_us=100, latency_us=1, **rest):
    links = [{"between": ["CPU", d["name"]], "latency_us": latency_us} for d in accelerators]
    devices = [device("CPU", None, host_us), *accelerators]
    return {"version": 1, "host": "CPU", "devices": devices, "links": links, **rest}


def cutting(kinds, turn=0):
    """Deals the kinds of op to three devices in turn, with moves too cheap to stop it."""
    kinds = [kind for kind in dict.fromkeys(kinds) if kind not in EXPANSIONS]
    return system(
        device("GPU", kinds[(turn + 1) % 3 :: 3] + EXPANSIONS),
        device("DSP", kinds[(turn + 2) % 3 :: 3] + EXPANSIONS),
        latency_us=0.01,
    )


def random_system(kinds, seed):
    """Three devices, in the subset of the format that an integer program can check."""
    rng = random.Random(seed)
    kinds = sorted(set(kinds) - set(EXPANSIONS))

    def terms(speed):
        return {
            "fixed_us": round(rng.uniform(0.5, 20), 2),
            "us_per_output_element": round(rng.uniform(0.001, 0.008) / speed, 6),
        }

    def draw(name, speed):
        ops = [kind for kind in kinds if name == "CPU" or rng.random() < 0.8]
        result = device(name, None if name == "CPU" else ops + EXPANSIONS)
        result["cost_model"] = {
            "launch_us": round(rng.uniform(0, 3 if name == "CPU" else 60), 1),
            "default": terms(speed),
            "ops": {op: terms(speed) for op in ops if rng.random() < 0.7},
        }
        return result

    pairs = [["CPU", "GPU"], ["CPU", "DSP"], ["GPU", "DSP"]][: rng.choice([2, 3])]
    return {
        "version": 1,
        "host": "CPU",
        "devices": [draw("CPU", 1), draw("GPU", rng.uniform(1, 4)), draw("DSP", rng.uniform(1, 4))],
        "links": [
            {
                "between": pair,
                "latency_us": round(rng.uniform(0, 30), 1),
                "gb_per_s": round(rng.uniform(1, 20), 1),
            }
            for pair in pairs
        ],
    }
