"""The rows of a replay: the calls and contexts that get another answer, and why."""

from ...base.fields import ACTIONS
from ...base.times import iso
from ...policy.decide.calls import CallVerdict
from ...policy.edit.replayed import ReplayedCall, ReplayedCause, ReplayedContext, ReplayedQuestions
from ...policy.model.policy import Policy
from ..question import Asked
from .causes import causes_of
from .compared import Compared

MOST_LISTED = 4 * 2**20  # characters of arguments, in all the changed calls together


class Changes:
    """Calls that differ only in how often and when they were made share a row, with the newest time."""

    def __init__(self, after: Policy) -> None:
        self._after = after
        self.causes: dict[object, ReplayedCause] = {}
        self.calls: dict[object, ReplayedCall] = {}
        self.contexts: dict[object, ReplayedContext] = {}
        self.questions = ReplayedQuestions(more=0, fewer=0, reassigned=0)
        self._room = MOST_LISTED

    def add_call(self, asked: Asked, run: Compared, was: CallVerdict, now: CallVerdict) -> None:
        if (was.action, was.approvers) != (now.action, now.approvers):
            self._add_question(asked, was, now)
        if was.action != now.action:
            self._add_row(asked, run, was.action, now.action)
        if ACTIONS.index(now.action) > ACTIONS.index(was.action):
            self._add_causes(asked, now)

    def _add_causes(self, asked: Asked, now: CallVerdict) -> None:
        for guardrail, rule, why in dict.fromkeys(causes_of(now, self._after)):
            first_at = iso(asked.first_at)
            new = ReplayedCause(
                guardrail=guardrail, rule=rule, why=why, action=now.action, count=0, first_at=first_at
            )
            cause = self.causes.setdefault((guardrail, rule, why, now.action), new)
            cause["count"] += asked.times
            cause["first_at"] = min(cause["first_at"], first_at)

    def _add_question(self, asked: Asked, was: CallVerdict, now: CallVerdict) -> None:
        if was.action == now.action:
            self.questions["reassigned"] += asked.times
        elif now.action == "preview":
            self.questions["more"] += asked.times
        elif was.action == "preview":
            self.questions["fewer"] += asked.times

    def _add_row(self, asked: Asked, run: Compared, before: str, after: str) -> None:
        question = asked.question
        move = (question.profile, run.context_text, question.tool, before, after)
        if (move, question.arguments) not in self.calls:
            self._room -= len(question.arguments or "")
            if self._room < 0 or not question.arguments:  # it is still counted, in a row with no arguments
                question = question._replace(arguments=None)
        key = (move, question.arguments)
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
        row = self.calls[key]
        row["count"] += asked.times
        row["last_at"] = max(row["last_at"], iso(asked.last_at))

    def add_context(self, asked: Asked, run: Compared) -> None:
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


def is_loosened(row: ReplayedCall) -> bool:
    return ACTIONS.index(row["after"]) < ACTIONS.index(row["before"])
