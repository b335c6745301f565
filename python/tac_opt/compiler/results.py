"""The base class and the JSON reader for the results of `compile` and `study`."""

import html
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class HtmlResult:
    #: The report as an HTML page.
    html: str = field(repr=False)
    #: The whole report, with any keys that have no field.
    json: dict[str, Any] = field(repr=False)

    def _repr_html_(self) -> str:
        """Shows the report in a notebook, in a frame that isolates its style and script."""
        return (
            '<iframe sandbox="allow-scripts" style="width:100%;height:720px;border:0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )


def from_json(kind: type[T], content: Mapping[str, Any]) -> T:
    names = {member.name for member in fields(kind)}  # type: ignore[arg-type]
    return kind(**{key: value for key, value in content.items() if key in names})
