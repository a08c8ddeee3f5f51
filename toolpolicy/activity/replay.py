"""Asking recorded questions again, of the policy before a change and after it."""

from collections.abc import Iterable, Iterator

from ..base.fields import ACTIONS
from ..base.jsondata import JsonText
from ..base.times import iso
from ..base.words import counted
from ..policy.decide.approvers import lists_for
from ..policy.decide.calls import CallVerdict
from ..policy.decide.decision import Decision, ToolVerdict
from ..policy.edit.replayed import Replay, ReplayedCall, ReplayedContext, ReplayedQuestions
from ..policy.model.policy import Policy
from ..policy.model.records import Profile
from .question import Asked, Question

MOST_JUDGED = 30_000  # distinct calls whose tool the change bears on
MOST_RUNS = 2_000  # distinct profiles and contexts
MOST_LISTED = 4 * 2**20  # characters of arguments, in all the changed calls together


def replay(
    asked: Iterable[Asked], before: Policy, after: Policy, since: float, *, dropped: int, complete: bool
) -> Replay:
    """The newest questions should come first, since the bounds cut off the rest."""
    runs: dict[tuple[str, str], _Run] = {}
    changes = _Changes()
    calls = unknown = unknown_contexts = judged = 0
    for one in asked:
        question = one.question
        key = (question.profile, question.run_keys)
        if judged >= MOST_JUDGED or (key not in runs and len(runs) >= MOST_RUNS):
            complete = False
            break
        run = runs.get(key) or runs.setdefault(key, _Run(question, before, after))
        if not question.profile:
            changes.add_context(one, run)
        if not question.tool:
            unknown_contexts += one.times if run.is_unknown and not question.profile else 0
            continue
        calls += one.times
        if run.is_unknown or question.has_masked_name:
            unknown += one.times
            continue
        if not run.bears_on(question):
            continue
        judged += 1
        was, now = question.verdict(run.old), question.verdict(run.new)
        doubts = question.doubts(run.old, was), question.doubts(run.new, now)
        if (was.action, was.approvers) == (now.action, now.approvers) and doubts[0] == doubts[1]:
            continue
        if any(doubts):
            unknown += one.times
        else:
            changes.add_question(one, was, now)
            if was.action != now.action:
                changes.add_call(one, run, was.action, now.action)
    found = Replay(
        since=iso(since),
        calls=calls,
        unknown=unknown,
        dropped=dropped,
        complete=complete,
        # What is newly let through comes first, and then the commonest.
        changed=sorted(changes.calls.values(), key=lambda row: (not is_loosened(row), -row["count"])),
        contexts=sorted(changes.contexts.values(), key=lambda row: (not row["gained"], -row["count"])),
    )
    if unknown_contexts:
        found["unknown_contexts"] = unknown_contexts
    if any(changes.questions.values()):
        found["questions"] = changes.questions
    return found


class _Run:
    """One profile or context, before the change and after it."""

    def __init__(self, question: Question, before: Policy, after: Policy) -> None:
        self.old, self.new = question.decide(before), question.decide(after)
        self.context = question.context
        self.context_text = JsonText.of(self.context)
        # A file renames a profile by deleting it and adding another, so its work may go on under any name.
        is_gone = question.profile and not any(
            side.get(Profile, question.profile) for side in (before, after)
        )
        self.is_unknown = bool(is_gone) or Question("", question.run_keys).has_masked_name
        self.gained: tuple[str, ...] = ()
        self.lost: tuple[str, ...] = ()
        if not (question.profile or self.is_unknown):
            was, now = (set(side.names if side else ()) for side in (self.old, self.new))
            self.gained, self.lost = tuple(sorted(now - was)), tuple(sorted(was - now))
        self._bears_on: dict[tuple[str | None, ...], bool] = {}

    def bears_on(self, question: Question) -> bool:
        """Whether the change could give any call of this tool another action, or other approvers."""
        tool = (question.tool, question.source, question.name_at_source)
        if tool not in self._bears_on:
            self._bears_on[tool] = _grounds(question, self.old) != _grounds(question, self.new)
        return self._bears_on[tool]


class _Changes:
    """The rows of a replay. Those that differ only in how often and when are one, with the newest's time."""

    def __init__(self) -> None:
        self.calls: dict[object, ReplayedCall] = {}
        self.contexts: dict[object, ReplayedContext] = {}
        self.questions = ReplayedQuestions(more=0, fewer=0, reassigned=0)
        self._room = MOST_LISTED

    def add_question(self, asked: Asked, was: CallVerdict, now: CallVerdict) -> None:
        """The two verdicts differ."""
        if was.action == now.action:
            self.questions["reassigned"] += asked.times
        elif now.action == "preview":
            self.questions["more"] += asked.times
        elif was.action == "preview":
            self.questions["fewer"] += asked.times

    def add_call(self, asked: Asked, run: _Run, before: str, after: str) -> None:
        question = asked.question
        self._room -= len(question.arguments or "")
        if self._room < 0 or not question.arguments:
            question = question._replace(arguments=None)
        key = (question.profile, run.context_text, question.tool, question.arguments, before, after)
        if key not in self.calls:
            self.calls[key] = ReplayedCall(
                profile=question.profile or None,
                context=run.context,
                tool=question.tool,
                arguments=question.values,
                before=before,
                after=after,
                count=0,
                last_at=iso(asked.last_at),
            )
        self.calls[key]["count"] += asked.times

    def add_context(self, asked: Asked, run: _Run) -> None:
        if not (run.gained or run.lost):
            return
        key = (run.context_text, run.gained, run.lost)
        if key not in self.contexts:
            self.contexts[key] = ReplayedContext(
                context=run.context,
                gained=list(run.gained),
                lost=list(run.lost),
                count=0,
                last_at=iso(asked.last_at),
            )
        self.contexts[key]["count"] += asked.times


def _grounds(question: Question, decision: Decision | None) -> list[object]:
    """All that a call's action and approvers depend on, besides its arguments."""
    return [
        (
            found.action,
            found.enforced_rules,
            found.tool.is_stored and found.tool.projection.input_schema,
            _approvers(found),
        )
        for found in question.visible_tools(decision)
    ]


def _approvers(found: ToolVerdict) -> object:
    with_rules = found.evaluation.rules(found.tool)
    of_rules = [(one.approvers, rules) for one, rules in with_rules if one.enforce and one.approvers]
    return lists_for(found.evaluation, found.tool), of_rules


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
    calls, said = f"{'' if replay['complete'] else 'the newest '}{replay['calls']:,}", []
    for verb, risky, test in moves:
        if count := sum(row["count"] for row in replay["changed"] if test(row)):
            said.append((f"In the last 7 days, {count:,} of {calls} calls would now {verb}.", risky))
    if questions := replay.get("questions"):
        said += [(sentence, False) for sentence in _about_questions(questions)]
    if unknown := replay["unknown"]:
        cause = "because their arguments were not kept, a name was masked, or their profile is gone"
        said.append((f"For {unknown:,} of {calls} recent calls the answer is unknown, {cause}.", True))
    if masked := replay.get("unknown_contexts"):
        cause = "because a name in the context was masked"
        said.append(
            (f"For {counted(masked, 'request')} for a run's tools the answer is unknown, {cause}.", True)
        )
    if not replay["calls"]:
        said.append(("There is no call of the last 7 days to replay.", False))
    elif not said:
        calls = calls.removeprefix("the ")
        said.append((f"None of the {calls} calls of the last 7 days would get another answer.", False))
    if replay["dropped"]:
        said.append(
            (f"{replay['dropped']:,} decisions were dropped from the record, and not replayed.", True)
        )
    if not replay["complete"]:
        said.append(("There is more activity than one replay reads. Only the newest was replayed.", True))
    return said


def _about_questions(questions: ReplayedQuestions) -> Iterator[str]:
    more, fewer = questions["more"], questions["fewer"]
    if more or fewer:
        net = counted(abs(more - fewer), f"{'more' if more > fewer else 'fewer'} question")
        parts = f": {more:,} would be new, and {fewer:,} would go" if more and fewer else ""
        yield f"People would be asked {'as many questions' if more == fewer else net}{parts}."
    if reassigned := questions["reassigned"]:
        yield f"For {counted(reassigned, 'question')}, who may answer would change."
