"""One thing that lint has found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .notices import Notice
from .reasons import Place

ERRORS = ("broken_contract", "missing_required", "no_tools")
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
class Finding:
    code: str
    place: Place
    message: str
    remedy: str

    @property
    def severity(self) -> str:
        return "error" if self.code in ERRORS else "warning"

    def to_dict(self) -> dict[str, str]:
        fields = {"place": str(self.place), "message": self.message, "remedy": self.remedy}
        return {"code": self.code, "severity": self.severity, **fields}


def from_notices(notices: Iterable[Notice]) -> Iterator[Finding]:
    for notice in notices:
        assert notice.place
        yield Finding(notice.code, notice.place, notice.message, _REMEDIES[notice.code])
