"""Asking recorded questions again, of the policy before a change and after it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..base.fields import ACTIONS
from ..base.jsondata import JsonText
from ..base.times import iso
from ..policy.decide.decision import Decision
from ..policy.model.policy import Policy
from .question import Question

MOST_JUDGED = 30_000  # distinct calls whose tool the change bears on
MOST_RUNS = 2_000  # distinct profiles and contexts

Json = dict[str, Any]
Sides = tuple[Decision | None, Decision | None]


@dataclass
class Replay:
    """`calls` counts the checks that were asked again, and `unknown` those that hang on a value not kept."""

    since: float
    dropped: int = 0
    complete: bool = True
    calls: int = 0
    unknown: int = 0
    _changed: dict[object, Json] = field(default_factory=dict)
    _contexts: dict[object, Json] = field(default_factory=dict)

    def ask(self, questions: Iterable[Question], before: Policy, after: Policy) -> None:
        """The newest should come first, since the bounds cut off the rest."""
        runs: dict[object, Sides] = {}
        bears_on: dict[object, bool] = {}
        judged = 0
        for question in questions:
            run = (question.profile, question.request)
            if judged >= MOST_JUDGED or (run not in runs and len(runs) >= MOST_RUNS):
                self.complete = False
                return
            if run not in runs:
                runs[run] = question.decide(before), question.decide(after)
            sides = runs[run]
            if not question.profile:
                self._note_context(question, sides)
            if question.tool:
                self.calls += question.count
                if (run, question.tool) not in bears_on:
                    bears_on[run, question.tool] = _terms(question, sides[0]) != _terms(question, sides[1])
                if bears_on[run, question.tool]:
                    judged += 1
                    self._judge(question, sides)

    def _judge(self, question: Question, sides: Sides) -> None:
        was, now = map(question.outlook, sides)
        if was == now:
            return
        if was.doubts or now.doubts:
            self.unknown += question.count
            return
        context = question.asked.get("context")
        head = {"profile": question.profile or None, "context": context, "tool": question.tool}
        moved = {"arguments": question.values, "before": was.action, "after": now.action}
        _add(self._changed, head | moved, question)

    def _note_context(self, question: Question, sides: Sides) -> None:
        was, now = (set(side.names if side else ()) for side in sides)
        if was != now:
            moved = {"gained": sorted(now - was), "lost": sorted(was - now)}
            _add(self._contexts, {"context": question.asked.get("context"), **moved}, question)

    def to_dict(self) -> Json:
        """The calls that are newly let through come first, and then the commonest."""
        changed = sorted(self._changed.values(), key=lambda row: (not is_loosened(row), -row["count"]))
        contexts = sorted(self._contexts.values(), key=lambda row: (not row["gained"], -row["count"]))
        counts = {"calls": self.calls, "unknown": self.unknown, "dropped": self.dropped}
        rows = {
            key: [row | {"last_at": iso(row["last_at"])} for row in found]
            for key, found in (("changed", changed), ("contexts", contexts))
        }
        return {"since": iso(self.since), **counts, "complete": self.complete, **rows}


def _terms(question: Question, decision: Decision | None) -> list[object]:
    """All that a call's action depends on, besides its arguments."""
    verdicts = question.verdicts(decision)
    return [
        (v.action, v.enforced_rules, v.tool.is_stored and v.tool.projection.input_schema) for v in verdicts
    ]


def _add(rows: dict[object, Json], row: Json, question: Question) -> None:
    kept = rows.setdefault(JsonText.of(row), row | {"count": 0, "last_at": 0})
    kept["count"] += question.count
    kept["last_at"] = max(kept["last_at"], question.last_at)


def is_loosened(row: Json) -> bool:
    return ACTIONS.index(row["after"]) < ACTIONS.index(row["before"])


def without_values(replay: Json) -> Json:
    return replay | {"changed": [row | {"arguments": None} for row in replay["changed"]]}


def sentences(replay: Json) -> list[tuple[str, bool]]:
    """A replay in words. Each sentence comes with whether it tells of more power, or of something unknown."""
    moves = (
        ("be ALLOWED", True, lambda row: row["after"] == "direct"),
        (
            "need only an approval",
            True,
            lambda row: (row["before"], row["after"]) == ("forbidden", "preview"),
        ),
        ("be refused", False, lambda row: row["after"] == "forbidden"),
        ("need approval", False, lambda row: (row["before"], row["after"]) == ("direct", "preview")),
    )
    calls, said = replay["calls"], []
    for verb, risky, test in moves:
        if count := sum(row["count"] for row in replay["changed"] if test(row)):
            said.append((f"In the last 7 days, {count:,} of {calls:,} calls would now {verb}.", risky))
    if unknown := replay["unknown"]:
        cause = "because their arguments were not kept"
        said.append((f"For {unknown:,} of {calls:,} recent calls the answer is unknown, {cause}.", True))
    elif not said:
        said.append((f"None of the {calls:,} calls of the last 7 days would get another answer.", False))
    if replay["dropped"]:
        said.append(
            (f"{replay['dropped']:,} decisions were dropped from the record, and not replayed.", True)
        )
    if not replay["complete"]:
        said.append(("There is more activity than one replay reads. Only the newest was replayed.", True))
    return said
