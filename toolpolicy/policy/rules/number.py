"""The kind `number`: a JSON number between inclusive bounds."""

import math
from dataclasses import dataclass
from typing import TypeGuard

from .kind import Folders, RefusedError, UnreadableError, shown

_LARGEST = 10**308  # most tools read anything larger as infinity


def is_number(value: object) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= _LARGEST


@dataclass(frozen=True)
class Bounds:
    least: float = -math.inf
    most: float = math.inf

    def check(self, value: object, folders: Folders) -> None:
        if not is_number(value):
            raise UnreadableError(f"must be a JSON number, not {shown(value)}")
        if value < self.least:
            raise RefusedError("min", f"must be at least {self.least}, not {shown(value)}")
        if value > self.most:
            raise RefusedError("max", f"must be at most {self.most}, not {shown(value)}")

    def at_least_as_strict_as(self, other: "Bounds") -> bool:
        return self.least >= other.least and self.most <= other.most
