"""What an edit would do: the records that change, the impact, and the contracts that break."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...base.errors import MOST_PROBLEMS_SHOWN, ToolPolicyError
from ...base.fields import key_of
from ...base.jsondata import JsonText
from ...base.words import some
from ..decide.contracts import Breach, breaches, broken_terms, dropped_terms
from ..decide.decision import Decision
from ..model.policy import Policy
from ..model.records import KINDS, Ability, Agent, Profile, Projection, Record
from .diff import RecordChange
from .draft import Draft, Edit
from .impact import Impact, impact, redefined_between

# No gate reads these, so they alter no run's list of tools.
_DESCRIPTIVE = {"label", "description", "input_schema", "output_schema", "annotations", "origin", "expect"}


@dataclass(frozen=True)
class Change:
    """The result of a write. A dry run, or a change that changes nothing, has the current revision."""

    revision: int
    changes: tuple[RecordChange, ...]
    impact: tuple[Impact, ...]
    broken_contracts: tuple[Breach, ...]
    cautions: tuple[str, ...] = ()  # sentences for a person, so not in `to_dict`

    def to_dict(self) -> dict[str, Any]:
        return {
            "revision": self.revision,
            "changes": [change.to_dict() for change in self.changes],
            "impact": [effect.to_dict() for effect in self.impact],
            "broken_contracts": [found.to_dict() for found in self.broken_contracts],
        }


class BrokenContractError(ToolPolicyError):
    """The change would break a contract, and was not stored. `change` is what it would have done."""

    @property
    def change(self) -> Change:
        change: Change = self.args[0]
        return change

    def __str__(self) -> str:
        lines = [str(found) for found in self.change.broken_contracts[:MOST_PROBLEMS_SHOWN]]
        advice = "Update the contract in the same change, or force the change with a reason."
        return "\n".join(["This change would break a contract, so nothing was stored.", *lines, advice])


class Plan:
    """An edit, worked out in memory."""

    def __init__(self, before: Policy, edit: Edit) -> None:
        draft = Draft(before)
        edit(draft)
        self.before = before
        self.after = draft.finish()
        self.pairs = sorted(draft.changed(), key=_order)
        self.changes = tuple(RecordChange.between(*pair) for pair in self.pairs)
        self.renamed_tools = {
            old.name: new.name
            for old, new in self.pairs
            if isinstance(old, Projection) and new and old.name != new.name
        }
        self.cautions = tuple(_cautions(self.pairs))
        self.impact: list[Impact] = []
        self.breaches: list[Breach] = []
        if self.pairs:
            redefined = redefined_between(before.catalog, self.after.catalog)
            for old, new in sorted(draft.pairs(Profile), key=_order):
                self._compare(old, new, redefined)  # type: ignore[arg-type]

    def _compare(self, old: Profile | None, new: Profile | None, redefined: set[str]) -> None:
        was = Decision.of_profile(self.before, old) if old else None
        now = Decision.of_profile(self.after, new) if new else None
        if effect := impact(_order((old, new))[1], was, now, redefined):
            self.impact.append(effect)
        if new and now and new.has_contract:
            # A term that was broken already does not hold up other changes, even under a new name.
            broken = broken_terms(old.expect, was) if old and was else {}
            known = {(self.renamed_tools.get(name, name).lower(), term[1]) for term, name in broken.items()}
            self.breaches += breaches(new, now, known)

    def result(self, revision: int) -> Change:
        return Change(revision, self.changes, tuple(self.impact), tuple(self.breaches), self.cautions)

    @property
    def digest(self) -> str:
        """Changes whenever anything that a review shows does."""
        return hashlib.sha256(JsonText.of(self.result(0).to_dict()).encode()).hexdigest()

    @property
    def needs_review(self) -> bool:
        """Whether any run's answer may change, counting contexts that no profile holds."""
        return bool(self.impact or self.breaches or self.cautions) or any(
            _reaches_runs(*pair) for pair in self.pairs
        )


def _order(pair: tuple[Record | None, Record | None]) -> tuple[int, str]:
    record = pair[1] or pair[0]
    assert record
    return list(KINDS).index(record.kind), record.name


def _cautions(pairs: Sequence[tuple[Record | None, Record | None]]) -> Iterator[str]:
    """What no impact shows: a name that runtimes will miss, and a contract that guards less than it did."""
    renames = {
        old.name.lower(): new.name for old, new in pairs if isinstance(old, Ability | Projection) and new
    }
    for old, new in pairs:
        if isinstance(old, Agent | Profile) and (new is None or key_of(new.name) != key_of(old.name)):
            yield f"A runtime that asks for the {old.kind} {old.name!r} will get an error."
        if isinstance(old, Profile) and isinstance(new, Profile):
            dropped = dropped_terms(old.expect, new.expect, renames)
            if dropped:
                yield f"The contract of {new.name!r} will no longer say that it {some(dropped)}."


def _reaches_runs(before: Record | None, after: Record | None) -> bool:
    if after is None:
        return True
    if before is None:
        has_rules = isinstance(after, Agent) and bool(after.to_document().keys() - {"name", "description"})
        return has_rules or isinstance(after, Projection)
    return any(value != getattr(before, field) for field, value in after if field not in _DESCRIPTIVE)
