"""One thing that lint has found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import PlainSerializer

from ...base.shapes import Shaped
from .notices import Notice
from .reasons import Place

ERRORS = ("broken_contract", "missing_required", "required_needs_approval", "no_tools")
_REMEDIES = {
    "unmatched_entry": "Correct the entry, or remove it.",
    "not_projected": "Create a projection of the ability, or remove the entry.",
    "unknown_category": "Correct the category, or remove it.",
    "empty_allow_only": "Remove allow_only, or set allow_only_explicit.",
    "blank_mode": "Remove it.",
    "access_level_ignored": "Remove access_level, or make the run interactive.",
    "runtime_tool_dropped": "Give the runtime tool another name.",
}


@dataclass(frozen=True, slots=True)
class Finding(Shaped):
    code: str
    severity: Literal["error", "warning"] = field(default="warning", init=False)
    place: Annotated[Place, PlainSerializer(str, str)]
    message: str
    remedy: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "severity", "error" if self.code in ERRORS else "warning")


def from_notices(notices: Iterable[Notice]) -> Iterator[Finding]:
    for notice in notices:
        assert notice.place
        yield Finding(notice.code, notice.place, notice.message, _REMEDIES[notice.code])
