"""Checks the type and range of JSON values as they are read, and names their paths in errors."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from tac_opt.support.errors import TacError, hint, quoted

T = TypeVar("T")


@dataclass(frozen=True)
class Field:
    value: Any
    file: str
    remedy: str
    #: The keys that lead to it, as in `entries[0].steps`.
    path: str = ""

    def error(self, problem: str) -> TacError:
        return TacError(f"{self.file}: {self.path or 'top level'}: {problem}; {self.remedy}")

    def __getitem__(self, key: str) -> "Field":
        if (member := self.get(key)) is None:
            raise self.error(f"it lacks the key '{key}'")
        return member

    def get(self, key: str) -> "Field | None":
        members = self._as(dict, "an object")
        path = f"{self.path}.{key}" if self.path else key
        return replace(self, value=members[key], path=path) if key in members else None

    def allow(self, *keys: str) -> None:
        for key in self._as(dict, "an object"):
            if key not in keys:
                raise self.error(f"there is no key {quoted(key)}{hint(key, keys)}")

    def members(self, maximum: int) -> dict[str, "Field"]:
        return {key: self[key] for key in self._limited(self._as(dict, "an object"), maximum)}

    def items(self, maximum: int) -> list["Field"]:
        values = self._limited(self._as(list, "a list"), maximum)
        return [replace(self, value=v, path=f"{self.path}[{i}]") for i, v in enumerate(values)]

    def text(self) -> str:
        return self._as(str, "a string")

    def choice(self, what: str, choices: Collection[str]) -> str:
        if (text := self.text()) not in choices:
            raise self.error(f"there is no {what} {quoted(text)}{hint(text, choices)}")
        return text

    def number(self, minimum: float, maximum: float) -> float:
        if type(self.value) not in (int, float) or not minimum <= self.value <= maximum:
            raise self.error(f"it must be a number from {minimum:g} to {maximum:g}")
        return float(self.value)

    def integer(self, minimum: int, maximum: int) -> int:
        if not (number := self.number(minimum, maximum)).is_integer():
            raise self.error("it must be a whole number")
        return int(number)

    def _as(self, kind: type[T], description: str) -> T:
        if not isinstance(self.value, kind):
            raise self.error(f"it must be {description}")
        return self.value

    def _limited(self, values: Collection[T], maximum: int) -> Collection[T]:
        if len(values) > maximum:
            raise self.error(f"it has {len(values)} items, over the limit of {maximum}")
        return values
