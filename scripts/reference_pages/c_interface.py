"""The page of the C interface, from the declarations and comments of its header."""

import re
from collections.abc import Iterator

from reference_pages.markdown import ROOT, code, heading, paragraphs

HEADER = "runtime/tac_runtime.h"
# A declaration starts at the margin. It may have a body in braces, and a comment directly above it.
DECLARATION = re.compile(
    r"(?:^/\*\*(?P<comment>(?:(?!\*/).)*)\*/\n)?"
    r"^(?P<code>(?!extern)\w[^;{]*(?:\{.*?\}[^;]*)?;)",
    re.M | re.S,
)


def prose(comment: str) -> list[str]:
    return paragraphs(re.sub(r"^ \* ?", "", comment, flags=re.M).strip())


def name_of(declaration: str) -> str:
    """Returns the name of a type, of a function, or of a lone constant."""
    pattern = r"(\w+);\Z" if declaration.startswith("typedef") else r"(\w+)(?:\(| =)"
    return str(re.findall(pattern, declaration)[0])


def page() -> Iterator[str]:
    text = (ROOT / HEADER).read_text()
    yield heading("The C interface", HEADER)
    yield from prose(text[len("/*") : text.index("*/")])
    yield "[The runtime library](runtime-library.md) says how to build and link it."
    for declaration in DECLARATION.finditer(text):
        yield from (f"## `{name_of(declaration['code'])}`", code("c", declaration["code"]))
        yield from prose(declaration["comment"] or "")
