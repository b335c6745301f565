"""Fuzzes the profile importers and the schedule reader of tac-runtime. Only TacError may escape.

    pip install atheris
    PYTHONPATH=python PATH=build/bin:$PATH python test/fuzz/fuzz_runtime.py profile|schedule \
        CORPUS -max_total_time=600
"""

import functools
import importlib
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

atheris = importlib.import_module("atheris")

with atheris.instrument_imports(include=["tac_opt"]):
    from tac_opt import TacError, import_profiles, model_builder
    from tac_opt.compiler.executables import compile_model
    from tac_opt.profiling import importing
    from tac_opt.runtimes import model
    from tac_opt.runtimes.program import open_schedule

_LOG = """Operator-wise Profiling Info for Regular Benchmark Runs:
Subgraph (index: 0, name: main) profile:
===== Run Order =====
{}
NEG,0.012,[t1]:0
ABS,1.5,[t2]:1
Abs,0.5,Delegate/Abs:0

"""
_PROFILES = [
    _LOG.format("node type, avg_ms, name"),
    _LOG.format("[node type],[avg ms],[Name]").replace(",", "\t"),
    'name,us\nt1,12\nt2,"1,500.5"\n',
    "Title\nsubgraph;index;op;Time (ms)\n0;0;tfl.neg;0,012\n0;1;ABS;1.000,5\n",
]


def main(folder: Path) -> None:
    target, corpus, flags = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
    chain = model_builder.Model()
    chain.main.returns(chain.main.op("abs", chain.main.op("neg", chain.main.input([4]))))
    source = chain.save(folder / "m.tflite")
    compile_model(source, "--config=pixel4", "--pin-op=neg=GPU", f"--emit-devices={folder}")
    file = folder / "schedule.json"
    runtimes = '{"runtimes": {"GPU": {"kernels": "optimized", "threads": 1}}, /* note */'
    seeds = {"profile": _PROFILES, "schedule": [runtimes + file.read_text()[1:]]}[target]
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed{number}").write_text(seed)

    def read(content: bytes) -> None:
        file.write_bytes(content)
        with suppress(TacError):
            if target == "profile":
                import_profiles([(source, file)], "/dev/null")
            else:
                open_schedule(folder)

    # The models never change, so tac-opt is asked about each only once.
    for module, name in ((model, "compile_model"), (importing, "workloads_of")):
        mock.patch.object(module, name, functools.cache(getattr(module, name))).start()
    atheris.Setup([sys.argv[0], str(corpus), *flags], read)
    atheris.Fuzz()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
