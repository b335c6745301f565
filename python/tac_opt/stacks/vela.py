"""The ops that Arm's Vela compiler puts on an Ethos-U, and the cycles that it estimates."""

import csv
import ctypes
import faulthandler
import multiprocessing
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar
from xml.etree import ElementTree

import flatbuffers
import numpy as np

from tac_opt.litert import schema
from tac_opt.model_builder import Model, affine
from tac_opt.stacks.stack import RefusalError, Runner, Stack, Verdicts
from tac_opt.support.errors import TacError

TIMEOUT_S = 120
#: Vela's flags for each built-in target. It chooses the clock and the memories to suit the NPU.
NPUS = {
    "ethos-u55": {"accelerator-config": "ethos-u55-128"},
    "ethos-u85": {"accelerator-config": "ethos-u85-256"},
}
MISSING = "vela: it is not installed; run: pip install ethos-u-vela"


@dataclass(frozen=True)
class Compilation:
    verdicts: Verdicts
    # By the op's position. Empty for a model of several subgraphs, which Vela does not tell apart.
    op_cycles: dict[int, int]
    total_cycles: int
    cycles_per_us: float
    #: What Vela plans for activations and for staging weights.
    sram_bytes: int

    @property
    def total_us(self) -> float:
        return self.total_cycles / self.cycles_per_us


def is_installed() -> bool:
    return find_spec("ethosu") is not None


def read_labelled(path: Path) -> Any:
    """Vela knows ops by their results' names, which a file may repeat or leave out."""
    data = path.read_bytes()
    model = schema.ModelT.InitFromPackedBuf(data)
    for buffer in model.buffers or []:
        # Packing the model again would lose what is stored after the flatbuffer.
        if buffer.offset > 1:
            buffer.data = np.frombuffer(data, np.uint8, buffer.size, buffer.offset)
            buffer.offset = buffer.size = 0
    for index, subgraph in enumerate(model.subgraphs):
        subgraph.operators = subgraph.operators or []
        for position, tensor in enumerate(subgraph.tensors or []):
            tensor.name = f"s{index}t{position}".encode()
    return model


def listed(indices: Any) -> list[int]:
    return [] if indices is None else [int(index) for index in indices if index >= 0]


def identity(model: Any, subgraph: Any, op: Any) -> tuple[int, str]:
    """An op's builtin, and the name of its first result, or else of its last operand."""
    code = model.operatorCodes[op.opcodeIndex]
    tensors = listed(op.outputs)[:1] or listed(op.inputs)[-1:]
    name = subgraph.tensors[tensors[0]].name.decode() if tensors else ""
    # Vela adds a suffix to a tensor that it converts, such as a model's bool output.
    return max(code.builtinCode, code.deprecatedBuiltinCode), name.partition("_")[0]


def live_positions(subgraph: Any, kept: set[int]) -> set[int]:
    """The ops that an output, a variable or a kept op depends on."""
    needed, live = set(listed(subgraph.outputs)), set()
    for position, op in reversed(list(enumerate(subgraph.operators))):
        results = listed(op.outputs)
        if position in kept or not results or needed.intersection(results):
            needed.update(listed(op.inputs))
            live.add(position)
    return live


def placement(source: Any, compiled: Any, warnings: str) -> Verdicts:
    """An op is refused if it is still in the compiled model, and taken if Vela absorbed it."""
    if len(compiled.subgraphs) != len(source.subgraphs):
        raise RefusalError("Vela changes the number of subgraphs")
    left = {identity(compiled, s, op) for s in compiled.subgraphs for op in s.operators or []}
    warned_of = set(re.findall(r"Warning \(supported operators\).*ofm: '(\w+)'", warnings))
    verdicts = {}
    for index, subgraph in enumerate(source.subgraphs):
        identities = [identity(source, subgraph, op) for op in subgraph.operators]
        kept = {position for position, key in enumerate(identities) if key in left}
        live = live_positions(subgraph, kept)
        for position, (_, name) in enumerate(identities):
            if position in kept:
                verdicts[index, position] = False
            # An op that is dead, or was refused and then folded away, runs nowhere.
            elif position in live and name not in warned_of:
                verdicts[index, position] = True
    return verdicts


def cycles_by_op(database: Path) -> dict[int, int]:
    tables = {
        table.get("name"): list(csv.DictReader((table.text or "").strip().splitlines()))
        for table in ElementTree.parse(database).getroot()
    }
    positions = {row["id"]: int(row["ext_key"]) for row in tables.get("source", [])}
    cycles: Counter[int] = Counter()
    for row in tables.get("perf", []):
        cycles[positions.get(row["source_id"], -1)] += int(row["op_cycles"])
    return dict(cycles)


def complaint(log: str) -> str:
    if found := re.search(
        r"Error: (\w*) '\w*' Does not have valid TFLite Semantics\.\s+- (.*)", log
    ):
        return f"invalid {found[1].lower() or 'tensor'}: {found[2].strip()}"
    return (log.strip().splitlines() or ["Vela fails silently"])[-1]


def run_vela(arguments: list[str], log: Path, warnings: Path) -> int:
    """Returns its exit status. It keeps state between runs, so each gets a fork of this process."""
    if not is_installed():
        raise TacError(MISSING)
    main = import_module("ethosu.vela.vela").main

    def run() -> None:
        # The caller reports a crash, so an inherited handler need not print a trace.
        faulthandler.disable()
        with log.open("w") as sys.stdout, warnings.open("w") as native:
            sys.stderr = sys.stdout
            # Its C++ part prints its warnings to the process's standard output.
            os.dup2(native.fileno(), 1)
            try:
                sys.exit(main(arguments))
            except Exception as error:
                print(f"{type(error).__name__}: {error}")
                sys.exit(1)
            finally:
                ctypes.CDLL(None).fflush(None)

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join(TIMEOUT_S)
    if (status := child.exitcode) is None:
        child.kill()
        child.join()
        raise RefusalError(f"Vela does not finish in {TIMEOUT_S} s")
    return status


def compile_model(model: Path, settings: Mapping[str, str] = NPUS["ethos-u55"]) -> Compilation:
    """`settings` are Vela's flags. One that is empty is left to Vela."""
    source = read_labelled(model)
    builder = flatbuffers.Builder()
    builder.Finish(source.Pack(builder), b"TFL3")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.tflite").write_bytes(builder.Output())
        flags = [f"--{key}={value}" for key, value in settings.items() if value]
        flags += ["--enable-debug-db", "--verbose-performance", f"--output-dir={folder}"]
        status = run_vela(
            [*flags, str(folder / "model.tflite")], folder / "log", folder / "warnings"
        )
        log = (folder / "log").read_text(errors="replace")
        if status < 0:
            raise RefusalError(f"Vela dies of signal {-status}")
        if status != 0 or not (folder / "model_vela.tflite").exists():
            raise RefusalError(complaint(log))
        compiled = schema.ModelT.InitFromPackedBuf((folder / "model_vela.tflite").read_bytes())
        lines = next(folder.glob("model_summary_*.csv")).read_text().splitlines()
        summary = next(csv.DictReader(lines))
        return Compilation(
            placement(source, compiled, (folder / "warnings").read_text(errors="replace")),
            cycles_by_op(folder / "model_debug.xml") if len(source.subgraphs) == 1 else {},
            round(float(summary["cycles_total"])),
            float(summary["core_clock"]) / 1e6,
            round(float(summary["sram_memory_used"]) * 1024),
        )


class Vela(Stack):
    """It only compiles, since running takes the chip."""

    options: ClassVar[Mapping[str, str | None]] = NPUS["ethos-u55"] | {
        "config": "",
        "system-config": "",
        "memory-mode": "",
    }

    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__(settings)
        model = Model()
        fields: dict[str, Any] = {"dtype": "int8", "quantization": affine(0.1)}
        model.main.returns(model.main.op("tanh", model.main.input([1, 4], **fields), **fields))
        try:
            self.compile(model.save(Path(tempfile.mkdtemp(), "tanh.tflite")))
        except RefusalError as error:
            raise TacError(f"vela: it compiles nothing: {error}; check its options") from error

    def version(self) -> str:
        return f"Vela {version('ethos-u-vela')}, for an {self.settings['accelerator-config']}"

    def compile(self, model: Path) -> Runner | None:
        verdicts = compile_model(model, self.settings).verdicts
        if not verdicts or not all(verdicts.values()):
            raise RefusalError("Vela leaves it to the CPU")
        return None
