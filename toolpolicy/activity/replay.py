"""Asking recorded questions again, of the policy before a change and after it."""

from collections.abc import Iterable
from typing import TypeVar

from ..base.fields import ACTIONS
from ..base.jsondata import JsonText
from ..base.times import iso
from ..policy.decide.decision import Decision
from ..policy.edit.replayed import Replay, ReplayedCall, ReplayedContext
from ..policy.model.policy import Policy
from .question import Asked, Question

MOST_JUDGED = 30_000  # distinct calls whose tool the change bears on
MOST_RUNS = 2_000  # distinct profiles and contexts

Sides = tuple[Decision | None, Decision | None]  # one run, before the change and after it
Row = TypeVar("Row", ReplayedCall, ReplayedContext)


def replay(
    asked: Iterable[Asked], before: Policy, after: Policy, since: float, *, dropped: int, complete: bool
) -> Replay:
    """The newest questions should come first, since the bounds cut off the rest."""
    runs: dict[object, Sides] = {}
    bears_on: dict[Question, bool] = {}
    changed: list[ReplayedCall] = []
    contexts: list[ReplayedContext] = []
    calls = unknown = judged = 0
    for one in asked:
        question = one.question
        run = (question.profile, question.run_keys)
        if judged >= MOST_JUDGED or (run not in runs and len(runs) >= MOST_RUNS):
            complete = False
            break
        if run not in runs:
            runs[run] = question.decide(before), question.decide(after)
        old, new = runs[run]
        if not question.profile and (context := _changed_context(one, old, new)):
            contexts.append(context)
        if not question.tool:
            continue
        calls += one.times
        tool = question._replace(arguments=None, base=None, cwd=None)
        if tool not in bears_on:
            bears_on[tool] = _grounds(tool, old) != _grounds(tool, new)
        if not bears_on[tool]:
            continue
        judged += 1
        was, now = question.verdict(old), question.verdict(new)
        doubts = question.doubts(old, was), question.doubts(new, now)
        if was.action == now.action and doubts[0] == doubts[1]:
            continue
        if any(doubts):
            unknown += one.times
        else:
            changed.append(_changed_call(one, was.action, now.action))
    return Replay(
        since=iso(since),
        calls=calls,
        unknown=unknown,
        dropped=dropped,
        complete=complete,
        # What is newly let through comes first, and then the commonest.
        changed=sorted(_merged(changed), key=lambda row: (not is_loosened(row), -row["count"])),
        contexts=sorted(_merged(contexts), key=lambda row: (not row["gained"], -row["count"])),
    )


def _grounds(question: Question, decision: Decision | None) -> list[object]:
    """All that a call's action depends on, besides its arguments."""
    return [
        (found.action, found.enforced_rules, found.tool.is_stored and found.tool.projection.input_schema)
        for found in question.visible_tools(decision)
    ]


def _changed_call(asked: Asked, before: str, after: str) -> ReplayedCall:
    question = asked.question
    return ReplayedCall(
        profile=question.profile or None,
        context=question.context,
        tool=question.tool,
        arguments=question.values,
        before=before,
        after=after,
        count=asked.times,
        last_at=iso(asked.last_at),
    )


def _changed_context(asked: Asked, *sides: Decision | None) -> ReplayedContext | None:
    was, now = (set(side.names if side else ()) for side in sides)
    if was == now:
        return None
    return ReplayedContext(
        context=asked.question.context,
        gained=sorted(now - was),
        lost=sorted(was - now),
        count=asked.times,
        last_at=iso(asked.last_at),
    )


def _merged(rows: list[Row]) -> list[Row]:
    """Rows that differ only in how often and when become one. The first of them is the newest."""
    merged: dict[str, Row] = {}
    for row in rows:
        first = merged.setdefault(JsonText.of({**row, "count": None, "last_at": None}), row)
        if first is not row:
            first["count"] += row["count"]
    return list(merged.values())


def is_loosened(row: ReplayedCall) -> bool:
    return ACTIONS.index(row["after"]) < ACTIONS.index(row["before"])


def sentences(replay: Replay) -> list[tuple[str, bool]]:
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
