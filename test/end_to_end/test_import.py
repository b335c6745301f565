"""`tac-runtime profile --import`."""

import json

import pytest
from graphs import chain, loop
from runtime_command import Runtime

from tac_opt import TacError, import_profiles

ROWS = [("NEG", 0.012, "[neg0]:0"), ("ABS", 1.5, "[abs1]:1")]
TITLE = "============================== {} ==============================\n"


def table(rows, is_csv):
    if is_csv:
        lines = ["node type, first, avg_ms, %, cdf%, mem KB, times called, name"]
        lines += [f"{kind}, 9.9, {ms}, 50%, 50%, 0, 1, {name}" for kind, ms, name in rows]
    else:
        lines = [
            "\t [node type]\t [first]\t [avg ms]\t [%]\t [cdf%]\t [mem KB]\t[times called]\t[Name]"
        ]
        lines += [
            f"\t {k}\t 9.900\t {ms:.3f}\t 5.000%\t 5.000%\t 0.000\t 1\t{n}" for k, ms, n in rows
        ]
    body = "\n".join(lines) + "\n\n"
    return TITLE.format("Run Order") + body + TITLE.format("Top by Computation Time") + body


def benchmark(runs, is_csv=False):
    return (
        "INFO: Profiling Info for Benchmark Initialization:\n"
        + table([("AllocateTensors", 7, "AllocateTensors/0")], is_csv)
        + "INFO: Operator-wise Profiling Info for Regular Benchmark Runs:\n"
        + runs
    )


def imported(tmp_path, content, model=None, **options):
    path = (model or chain("neg", "abs")).save(tmp_path / "m.tflite")
    (tmp_path / "p.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    config = import_profiles([(path, tmp_path / "p.txt")], tmp_path / "phone.json", **options)
    tables = config["devices"][0]["cost_model"]["measurements"]
    return {kind: next(iter(times.values())) for kind, times in tables.items()}


@pytest.mark.parametrize(
    "content",
    [
        benchmark(table(ROWS, False)),
        benchmark(table(ROWS, True), True).replace("\n", "\r\n"),
        "name,us\nneg0,12\nabs1,1500\n",
        "Index,Op,Time (ms)\n1,ABS,1.5\n0,tfl.neg,0.012",
        "Run 3\n\nname;avg_ms;note\nneg0;0,012;x\n;;\nabs1;1,500;y\n",
        'name,us\nneg0,12.0\nabs1,"1,500.0"\n',
        "name\tus\r\nneg0\t10\r\nneg0\t14\r\nabs1\t1500\r\n".encode("utf-16"),
    ],
)
def test_formats(tmp_path, tac_opt, content):
    assert imported(tmp_path, content) == {"neg": 12, "abs": 1500}
    assert tac_opt.plan("m.tflite", "phone.json")["total_us"] == 1512


def test_a_loop_does_not_count_its_body_twice(tmp_path):
    runs = "Primary graph (name: main) profile:\n"
    runs += table([("NEG", 0.001, "[t2]:0"), ("WHILE", 9, "[t3, t4]:1")], False)
    runs += "Subgraph (index: 2, name: body) profile:\n" + table([("SQUARE", 3, "[t4]:1")], False)
    assert imported(tmp_path, benchmark(runs), loop()) == {"neg": 1, "square": 3000}


def test_nodes_of_a_delegate_are_left_out_with_a_warning(tmp_path):
    rows = [ROWS[0], ("TfLiteXNNPackDelegate", 0.024, "[abs1]:2"), ("Abs", 0.012, "Delegate/Abs:0")]
    warnings = []
    assert imported(tmp_path, benchmark(table(rows, False)), warn=warnings.append) == {"neg": 12}
    assert "2 rows, with 75% of the time, are left out" in warnings[0]


def test_times_join_a_device_of_another_system(tmp_path, tac_opt):
    chain("neg", "abs").save(tmp_path / "m.tflite")
    (tmp_path / "p.csv").write_text("name,us\nneg0,12\n")
    flags = ["m.tflite", "--import=p.csv", "--extends=pixel4", "-o", "phone.json"]
    assert "one of CPU, GPU, DSP" in Runtime(tmp_path).fails("profile", *flags, "--device=NPU")
    Runtime(tmp_path)("profile", *flags, "--device=CPU")
    assert json.loads((tmp_path / "phone.json").read_text())["extends"] == "pixel4"
    first, second = tac_opt.plan("m.tflite", "phone.json")["subgraphs"][0]["ops"]
    assert (first["cost_us"], second["cost_source"]) == (12, "formula")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "neither benchmark_model's profile"),
        (b"\x0a\x12\x00\xff" * 9, "neither benchmark_model's profile"),
        ("name,us\n", "no time for any op"),
        ("name,us,ms\nneg0,1,1\n", "are both times"),
        ("name,us\nneg0,fast\n", "line 2: 'fast' is not a time"),
        ("name,us\nneg0,-1\n", "line 2: '-1' is not a time"),
        ("name,us\nneg0,nan\n", "line 2: 'nan' is not a time"),
        ("name,us\nneg0,1,5\n", "line 2: it has more cells"),
        ("name;us\nneg0;1,500\n", "line 2: the comma in 1,500 may or may not be decimal"),
        ("name,us\nneg0,1\nrelu,1\n", "line 3: no op is called 'relu'"),
        ("index,us\n2,1\n", "subgraph 0 has no op 2"),
        ("index,us\n-1,1\n", "'-1' is not a position"),
        (benchmark(table([("RELU", 1, "[neg0]:0")], False)), "op 0 is neg, not RELU"),
        (benchmark(table([("NEG", 1, "[other]:0")], True), True), "op 0 is 'neg0', not 'other'"),
        (benchmark(table([("Neg", 1, "Delegate/Neg:0")], False)), "--use_xnnpack=false"),
        (benchmark("").partition("INFO: Operator")[0], "ends before the regular runs"),
        (benchmark(table(ROWS, False)).partition("1.500")[0], "this row is cut short"),
        (benchmark(table(ROWS, False)).partition("\t ABS")[0], "ends inside a table"),
    ],
)
def test_malformed(tmp_path, content, message):
    with pytest.raises(TacError, match=r"p\.txt") as error:
        imported(tmp_path, content)
    assert message in str(error.value)
    assert {path.name for path in tmp_path.iterdir()} == {"m.tflite", "p.txt"}


def aligned(rows):
    """The table of the profiler of LiteRT's CompiledModel, which names no tensor or subgraph."""
    headings = "[start] [first] [avg ms] [%] [cdf%] [mem KB] [times called]"
    lines = [f"{'[node type]':>60} {headings}   [Name]"]
    lines += [f"{k:>60} 0.000 9.900 {ms:10.3f} 5.000% 5.000% 0.000 5   {n}" for k, ms, n in rows]
    return TITLE.format("Run Order") + "\n".join(lines) + "\n\nNumber of nodes executed: 2\n"


def test_the_profiler_of_compiled_models(tmp_path):
    rows = [("NEG", 0.012, "[Builtin]:0"), ("ABS", 1.5, "[Builtin]:1")]
    rows += [("TfLiteXNNPackDelegate", 1, "[Builtin]:2")]
    rows += [("Delegate/Fully Connected (NC, F32) GEMM", 0.488, "[Delegate]:0")]
    warnings = []
    assert imported(tmp_path, aligned(rows), warn=warnings.append) == {"neg": 12, "abs": 1500}
    assert "2 rows, with 50% of the time, are left out" in warnings[0]
    with pytest.raises(TacError, match="line 3: op 0 is neg, not RELU"):
        imported(tmp_path, aligned([("RELU", 1, "[Builtin]:0")]))


def test_rows_that_name_no_subgraph_are_found_by_kind_and_position(tmp_path):
    rows = [("NEG", 1, 0), ("WHILE", 9, 1), ("LESS", 2, 0), ("SQUARE", 3, 1), ("ABS", 4, 2)]
    content = aligned([(kind, ms, f"[Builtin]:{index}") for kind, ms, index in rows])
    times = imported(tmp_path, content, loop())
    assert times == {"neg": 1000, "less": 2000, "square": 3000, "abs": 4000}


def test_a_row_that_fits_two_different_ops_is_left_out(tmp_path):
    model, warnings = chain("neg", "abs"), []
    other = model.subgraph("other")
    other.returns(other.op("neg", other.input([3])), signature="other")
    content = aligned([("NEG", 1, "[Builtin]:0"), ("ABS", 3, "[Builtin]:1")])
    assert imported(tmp_path, content, model, warn=warnings.append) == {"abs": 3000}
    assert "25% of the time, are left out; a row that names no subgraph" in warnings[0]


def test_rows_of_other_subgraphs_bear_the_names_of_subgraph_0(tmp_path):
    def body(kind):
        title = "Subgraph (index: 2, name: body) profile:\n"
        return benchmark(title + table([(kind, 3, "[Unknown]:1")], False))

    assert imported(tmp_path, body("SQUARE"), loop()) == {"square": 3000}
    with pytest.raises(TacError, match="op 1 is square, not ABS"):
        imported(tmp_path, body("ABS"), loop())


def test_a_log_whose_tabs_became_spaces(tmp_path):
    content = benchmark(table(ROWS, False)).expandtabs()
    assert imported(tmp_path, content) == {"neg": 12, "abs": 1500}
