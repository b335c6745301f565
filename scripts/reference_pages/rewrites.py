"""The page of rewrites, from the comments on their patterns and decompositions.

A pattern's `///` comment gives its before and after. A `//` comment that starts with a rewrite's
name and a colon, above its file's list, adds a note.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from reference_pages.markdown import ROOT, heading, table

PREFACE = """\
A rewrite states an op in other ops, for a device that refuses it or runs those faster.
[Simplifying and rewriting](simplify.md#rewrites) says when one is used."""


@dataclass(frozen=True)
class Rewrite:
    name: str
    change: str
    notes: str
    is_opt_in: bool


def joined(comment: str) -> str:
    return " ".join(line.lstrip("/ ") for line in comment.splitlines())


def patterns_in(text: str) -> Iterator[Rewrite]:
    """Reads the list of rewrites at the end of one C++ file."""
    listing = re.search(r"^std::vector<Rewrite> \w+Rewrites\(\) \{$", text, re.M)
    if listing is None:
        return
    changes = {
        function: comment
        for comment, function in re.findall(
            r"^/// (.* -> .*)\n(?:template .*\n)?(?:static )?LogicalResult (\w+)\(", text, re.M
        )
    }
    notes = dict(re.findall(r"^// (\w+): (.*\n(?:// (?!\w+: ).*\n)*)", text, re.M))
    entries = re.findall(r'(onQuantized\()?rewriteOf\(\s*"(\w+_\w+)",\s*(\w+)()', text)
    entries += re.findall(r'()\{\.name = "(\w+_\w+)",\s*\.build = (\w+),([^}]*)\}', text)
    are_all_opt_in = "rewrite.changesResults =" in text[listing.end() :]
    for wrapper, name, function, fields in entries:
        if function not in changes:
            sys.exit(f"error: {function}, of the rewrite {name}, needs a before-and-after comment")
        is_opt_in = bool(wrapper) or are_all_opt_in or ".changesResults = true" in fields
        yield Rewrite(name, changes[function], joined(notes.get(name, "")), is_opt_in)


def decompositions_in(text: str) -> Iterator[Rewrite]:
    for comment, name, header in re.findall(
        r"((?:^///.*\n)*)decomp\.func @(\w+)((?s:.*?))\{\n", text, re.M
    ):
        if not re.search(r"\b(builtin|custom|composite) = ", header):
            continue
        if not comment:
            sys.exit(f"error: the decomposition {name} needs a before-and-after comment")
        change, _, notes = comment.partition("\n")
        types = re.match(r"<\w+: \[(.*?)\]", header)
        scope = f"A decomposition, for {types[1]}. " if types else "A decomposition. "
        yield Rewrite(
            name, joined(change), (scope + joined(notes)).strip(), "changes_results" in header
        )


def page() -> Iterator[str]:
    rewrites: list[Rewrite] = []
    for path in sorted(ROOT.glob("transforms/rewrites/*.cpp")):
        rewrites += patterns_in(path.read_text())
    for path in sorted(ROOT.glob("configs/decompositions/*.mlir")):
        rewrites += decompositions_in(path.read_text())

    def listed(are_opt_in: bool) -> str:
        chosen = sorted((r for r in rewrites if r.is_opt_in == are_opt_in), key=lambda r: r.name)
        rows = ([f"`{r.name}`", r.change.replace("*", r"\*"), r.notes] for r in chosen)
        return table(["Name", "Change", "Notes"], rows)

    yield from (heading("Rewrites", "transforms/rewrites/ and configs/decompositions/"), PREFACE)
    yield "## On by default"
    yield "These keep the source's integers to the bit, and its floats within rounding."
    yield listed(are_opt_in=False)
    yield "## Opt-in"
    yield (
        "These change results, quantized ones mostly by one step at most. Turn one on with\n"
        '`--enable-rewrite=NAME`, or with `"rewrites": {"NAME": "on"}` in a target.'
    )
    yield listed(are_opt_in=True)
