"""Write docs/ops.md and docs/passes.md from the ODS. With --check, fail if they have drifted."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LLVM = Path("/usr/lib/llvm-22")
NOTICE = "<!-- Generated from the .td files by scripts/reference.py. -->"

Record = dict[str, Any]

OPS_PREFACE = """\
The ops of the [`tfl` dialect](dialect.md), by the names that configs and
[expressions](expressions.md) use.

- An operand's [role](configs.md#target) is *data* unless another is given.
- `?` marks what may be absent, and `...` a list.
- **Quantized** lists the types of data to which tac-opt quantizes the op.
- **Version** is the newest that tac-opt knows.
- An op marked *ordered* has effects, so it is never merged, deleted or moved past another."""

PASSES_PREFACE = """\
Name passes on the [command line](command-line.md#passes), as in
`tac-opt in.mlir -tac-fold-constants=fold-all-constants`. MLIR's own `-canonicalize`, `-cse` and
`-symbol-dce` are there too. `-tac-place` is the pipeline from `-tac-enumerate` to
`-tac-check-plan`."""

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


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(
        "| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]
    )


def paragraphs(text: str) -> list[str]:
    """Lines indented beyond the first stay code."""
    lines = text.strip("\n").rstrip().splitlines()
    indent = len(lines[0]) - len(lines[0].lstrip()) if lines else 0
    return [part for part in "\n".join(line[indent:] for line in lines).split("\n\n") if part]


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
    yield from ("# Op reference", NOTICE, OPS_PREFACE)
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
    yield from ("# Pass reference", NOTICE, PASSES_PREFACE)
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


def main(only_checks: bool) -> None:
    for name, page in (("docs/ops.md", ops_page), ("docs/passes.md", passes_page)):
        path, text = ROOT / name, "\n\n".join(page()) + "\n"
        if not only_checks:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            sys.exit(f"error: {name} does not match the ODS; run scripts/lint --fix")


if __name__ == "__main__":
    main("--check" in sys.argv)
