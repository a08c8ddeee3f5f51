"""What an edit would do: the records that change, the impact, and the contracts that break."""

import hashlib
from dataclasses import dataclass, field
from typing import Annotated

from ...base.errors import MOST_PROBLEMS_SHOWN, ToolPolicyError
from ...base.fields import key_of
from ...base.jsondata import JsonText
from ...base.shapes import IfAny, Internal, Shaped
from ..decide.contracts import Breach, Term, breaches, broken_terms, later_breaches
from ..decide.decision import Decision
from ..model.policy import Policy
from ..model.records import KINDS, Ability, Agent, Guardrail, Profile, Projection, Record
from . import cautions
from .counters import Counters
from .delivery_cautions import missing_required, undelivered, unpinned
from .diff import Pair, RecordChange
from .draft import Draft, Edit
from .impact import Impact, impact, redefined_between, with_later_impact
from .past import Past
from .renames import Renamer, renames_in
from .replayed import Replay

# No gate or rule reads these, so they alter no run's tools or calls. Some are in a profile's impact.
_DESCRIPTIVE = {"label", "description", "output_schema", "annotations", "expect"}


@dataclass(frozen=True)
class Change(Shaped):
    """The result of a write. A dry run, or a change that changes nothing, has the current revision."""

    revision: int
    changes: tuple[RecordChange, ...]
    impact: tuple[Impact, ...]
    broken_contracts: tuple[Breach, ...]
    cautions: Annotated[tuple[str, ...], Internal] = ()  # sentences for a person
    # For a dry run, where there is activity.
    replay: Annotated[Replay | None, IfAny] = field(default=None, hash=False)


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
    """An edit, worked out in memory: the policy after it, and all that a person should know of it first."""

    def __init__(self, before: Policy, edit: Edit, past: Past | None = None) -> None:
        draft = Draft(before, past)
        edit(draft)
        self.before = before
        self.after = draft.finish()
        self.pairs = sorted(draft.changed(), key=_order)
        self.changes = tuple(RecordChange.between(*pair) for pair in self.pairs)
        self.renames = renames_in(self.pairs)
        self.renamed_tools = {
            old.name: new.name
            for old, new in self.pairs
            if isinstance(old, Projection) and new and old.name != new.name
        }
        self.follow = Renamer(self.renames, self.after)  # rewrites a record or a context from before
        self.cautions = (*draft.cautions, *cautions.of_records(self.after, self.pairs, self.follow))
        self.counters = Counters.of(self.pairs, self.follow, self.after)
        self.cautions += tuple(self.counters.cautions())
        self.impact: list[Impact] = []
        self.breaches: list[Breach] = []
        if self.pairs:
            self.cautions += tuple(cautions.of_guarded_tools(before, self.after))
            redefined = redefined_between(before.catalog, self.after.catalog)
            for old, new in sorted(draft.pairs(Profile), key=_order):
                self._compare(old, new, redefined)  # type: ignore[arg-type]

    def _compare(self, old: Profile | None, new: Profile | None, redefined: set[str]) -> None:
        was = Decision.of_profile(self.before, old) if old else None
        now = Decision.of_profile(self.after, new) if new else None
        _, name = _order((old, new))
        effect = impact(name, was, now, redefined, self.renamed_tools, self.counters)
        if whole := with_later_impact(effect, was, now, self.renamed_tools, self.counters):
            self.impact.append(whole)
        if whole != effect:
            self.cautions += (
                f"Some of what changes for {whole.profile!r} shows only once an exception ends.",
            )
        if now:
            self.cautions += tuple(missing_required(was, now, self.renamed_tools))
            self.cautions += tuple(undelivered(was, now, self.renamed_tools))
        if new and now and new.has_contract:
            self._check_contract(old, was, new, now, effect)

    def _check_contract(
        self, old: Profile | None, was: Decision | None, new: Profile, now: Decision, effect: Impact
    ) -> None:
        # A term that was broken already does not hold up other changes, even under a new name.
        broken, expiring = set(), set()
        if old and was:
            broken = {self._renamed(term).key for term in broken_terms(old.expect, was)}
            expiring = {(self._renamed(one.term).key, one.at) for one in later_breaches(old, was)}
        found = breaches(new, now, broken)
        self.breaches += found
        later = later_breaches(new, now)
        self.cautions += tuple(str(one) for one in later if (one.term.key, one.at) not in expiring)
        if new.expect.exact:
            stopped = {breach.tool for breach in found}
            self.cautions += tuple(unpinned(new, effect, self.renamed_tools, stopped))

    def _renamed(self, term: Term) -> Term:
        ability = self.renames[Ability.kind].get(key_of(term.expected), term.expected)
        return term._replace(tool=self.renamed_tools.get(term.tool, term.tool), expected=ability)

    def result(self, revision: int) -> Change:
        return Change(revision, self.changes, tuple(self.impact), tuple(self.breaches), self.cautions)

    @property
    def digest(self) -> str:
        """A hash of all that a review shows, to tell whether the plan is still the one that was reviewed."""
        return hashlib.sha256(JsonText.of(self.result(0).to_dict()).encode()).hexdigest()

    @property
    def needs_review(self) -> bool:
        """Whether any run's answer may change, counting contexts that no profile holds."""
        return bool(self.impact or self.breaches or self.cautions) or any(
            _reaches_runs(*pair) for pair in self.pairs
        )


def _order(pair: Pair) -> tuple[int, str]:
    record = pair[1] or pair[0]
    assert record
    return list(KINDS).index(record.kind), record.name


def _reaches_runs(before: Record | None, after: Record | None) -> bool:
    if after is None:
        return True
    if before is None:
        has_rules = bool(after.to_document().keys() - {"name", "description"})
        return isinstance(after, Projection) or (isinstance(after, Agent | Guardrail) and has_rules)
    # `check` holds a call against a projection's own schema, but not against an ability's.
    harmless = _DESCRIPTIVE | ({"input_schema"} if isinstance(after, Ability) else set())
    return any(value != getattr(before, name) for name, value in after if name not in harmless)
