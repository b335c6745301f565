"""The pages of ops and passes, from the .td files."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reference_pages.markdown import ROOT, heading, paragraphs, table

LLVM = Path("/usr/lib/llvm-22")

Record = dict[str, Any]

OPS_PREFACE = """\
The ops of the [`tfl` dialect](dialect.md), by the names that configs and
[expressions](expressions.md) use.

- An operand's [role](configs.md#rule) is *data* unless another is given.
- `?` marks what may be absent, and `...` a list.
- **Quantized** lists the types of data to which tac-opt quantizes the op.
- **Version** is the newest that tac-opt knows.
- An op marked *ordered* has effects, so it is never merged, deleted or moved past another."""

PASSES_PREFACE = """\
Name passes on the [command line](commands.md#tac-opt), as in
`tac-opt in.mlir -tac-fold-constants=fold-all-constants`. MLIR's own `-canonicalize`, `-cse` and
`-symbol-dce` are there too. `-tac-place` is the pipeline from `-tac-enumerate` to
`-tac-check-plan`. `--pass-pipeline` and the `-mlir-print-*` flags work as in `mlir-opt`."""

PASS_FILES = {
    "transforms/simplify/Passes.td": "Normalization",
    "transforms/rewrites/Passes.td": "Rewrites",
    "transforms/quantize/Passes.td": "Quantization",
    "transforms/placement/Passes.td": "Placement",
    "transforms/memory/Passes.td": "Memory",
    "transforms/partition/Passes.td": "Partitions",
    "compat/Passes.td": "TAC's passes",
}


class Definitions:
    """The records of one .td file and of those that it includes."""

    def __init__(self, path: Path) -> None:
        tblgen = LLVM / "bin/llvm-tblgen"
        command = [str(tblgen), "--dump-json", f"-I{ROOT}", f"-I{LLVM}/include", str(path)]
        self.records = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        self.path = path

    def __getitem__(self, reference: Record) -> Record:
        record: Record = self.records[reference["def"]]
        return record

    def all(self, kind: str) -> list[Record]:
        """In the order of the file."""
        found = [self.records[name] for name in self.records["!instanceof"][kind]]
        return sorted(found, key=lambda record: int(record["!locs"][-1].rpartition(":")[2]))

    def heading_comment(self) -> str:
        return self.path.read_text().partition("\n")[0].removeprefix("// ")

    def named(self, dag: Record) -> list[tuple[str, Record]]:
        return [(name, self[reference]) for reference, name in dag["args"]]


def spell(name: str, record: Record) -> str:
    kinds = record["!superclasses"]
    may_be_absent = record.get("isOptional") or record["summary"].endswith("or none")
    mark = "..." if "Variadic" in kinds else "?" if may_be_absent else ""
    role = record.get("role", "").rpartition("::")[2].lower()
    return f"`{name}{mark}`" + (f" ({role})" if role not in ("", "data", name) else "")


def op_row(definitions: Definitions, op: Record) -> list[str]:
    arguments = definitions.named(op["arguments"])
    operands = [a for a in arguments if "TypeConstraint" in a[1]["!superclasses"]]
    options = [a for a in arguments if a not in operands]
    is_operator = "versions" in op
    is_ordered = is_operator and all(trait["def"] != "TFL_Stateless" for trait in op["traits"])
    releases = definitions[op["versions"]]["releases"].split() if is_operator else []
    return [
        f"`{op['opName']}`" + (" *ordered*" if is_ordered else ""),
        *(
            ", ".join(spell(*item) for item in items)
            for items in (operands, options, definitions.named(op["results"]))
        ),
        ", ".join(definitions[op["spec"]]["types"].split()) if is_operator else "",
        str(max(len(releases), op["firstVersion"])) if is_operator else "",
    ]


def ops_page() -> Iterator[str]:
    yield from (heading("Ops", "dialect/ops/*.td"), OPS_PREFACE)
    for path in sorted(ROOT.glob("dialect/ops/*.td")):
        definitions = Definitions(path)
        ops = sorted(definitions.all("Op"), key=lambda op: op["opName"].lower())
        yield "## " + re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path.stem).capitalize()
        yield definitions.heading_comment()
        header = ["Op", "Operands", "Options", "Results", "Quantized", "Version"]
        yield table(header, (op_row(definitions, op) for op in ops))
        for op in ops:
            summary = [op["summary"] + "."] if op["summary"] else []
            if text := summary + paragraphs(op["description"]):
                yield f"`{op['opName']}`: " + " ".join(text[:2])
                yield from text[2:]


def passes_page() -> Iterator[str]:
    yield from (heading("Passes", "the Passes.td files"), PASSES_PREFACE)
    for name, title in PASS_FILES.items():
        definitions = Definitions(ROOT / name)
        yield f"## {title}"
        for record in definitions.all("PassBase"):
            yield from (f"### `-{record['argument']}`", record["summary"] + ".")
            yield from paragraphs(record["description"])
            rows = [
                [
                    f"`{option['argument']}`",
                    option.get("defaultValue", "").strip('"'),
                    option["description"],
                ]
                for option in map(definitions.__getitem__, record["options"])
            ]
            if rows:
                yield table(["Option", "Default", "Meaning"], rows)
