"""What the answer that a call really got tells a replay, where the call's own values or past do not."""

from collections.abc import Callable
from datetime import UTC, datetime

from ...answers.admission import PRESUMED_TO_RUN
from ...policy.decide.counting import LIMIT_REACHED
from ...policy.decide.decision import Decision
from ...policy.model.policy import Policy
from ..question import ABOUT_VALUES
from ..recorded import UNASKED, RecordedDecision
from .history import Step


class Hindsight:
    """Reads a call's row beside the policy that held when the call was made."""

    def __init__(self, policy_at: Callable[[int], Policy | None]) -> None:
        self._policy_at = policy_at
        self._decisions: dict[tuple[int, str, str], Decision | None] = {}

    def bounds(self, step: Step, doubts: set[str]) -> tuple[str, str]:
        """The mildest and the strictest action that some rules and schemas can have given the call.

        They are its `doubts`: they read values that were not kept. But the call may have been held against
        the same ones when it was made, and then its row tells how it did.
        """
        recorded, question, then = step.decision, step.decision.question, self._decision_then(step)
        verdict = question.verdict(then)
        tested_then = question.doubts(then, verdict)
        if then is None or not doubts <= tested_then or recorded.outcome == "declined":
            return "direct", "forbidden"
        if ABOUT_VALUES.isdisjoint(recorded.reasons):
            # None of them refused it. One may still have asked, since other rows can omit such a reason.
            has_every_reason = recorded.outcome in ("allowed", "asked")
            may_ask = not has_every_reason and any(rule.may_ask for _, rule in verdict.untested)
            return "direct", "preview" if may_ask else "direct"
        # Some value was objected to. That says something of these rules only if no other could have objected.
        is_their_doing = doubts == tested_then and not (verdict.failed or then.stored.dormant)
        if is_their_doing and recorded.outcome == "asked":
            return "preview", "preview"
        return recorded.action if is_their_doing and not recorded.rests_on_runtime else "direct", "forbidden"

    def reached_a_limit(self, step: Step, today: Decision | None) -> bool:
        """Whether the call really reached a limit, under the same guardrails that its run has today."""
        if LIMIT_REACHED not in step.decision.reasons:
            return False
        then = self._decision_then(step)
        return bool(then and today and then.stored.guardrails == today.stored.guardrails)

    def _decision_then(self, step: Step) -> Decision | None:
        revision, question = step.decision.revision, step.decision.question
        key = (revision, question.profile, question.run_keys)
        if key not in self._decisions:
            policy, day = self._policy_at(revision), datetime.fromtimestamp(step.at, UTC)
            self._decisions[key] = question.decide(policy.at(day)) if policy else None
        return self._decisions[key]


def would_run(recorded: RecordedDecision, action: str, *, has_approvers: bool) -> bool | None:
    """Whether the call would have run, had it got this action.

    None means that a person would have been asked, and the record does not have their answer.
    """
    if action != "preview":
        return action == "direct"
    if not set(PRESUMED_TO_RUN).isdisjoint(recorded.reasons):
        return None if has_approvers else True
    if recorded.outcome in ("asked", "approved", "declined"):
        return recorded.outcome == "approved"  # an `asked` row is followed by a row with the answer
    return None if set(UNASKED).isdisjoint(recorded.reasons) else False
