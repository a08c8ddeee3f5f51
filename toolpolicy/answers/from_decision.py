"""From a decision to its answers. `unrecorded` says that the policy was changed by hand since `revision`."""

from ..formats.tool import tool_of
from ..policy.decide.calls import CallVerdict
from ..policy.decide.decision import Decision
from ..policy.decide.notices import Notice, notices
from .values import Check, Explanation, Hidden, Mode, ToolSet, Visible

UNRECORDED = Notice(
    "unrecorded_change",
    "The policy was changed directly in the database. The next write records that as a revision.",
)


def tool_set(decision: Decision, revision: int, unrecorded: bool = False) -> ToolSet:
    return ToolSet(
        revision,
        decision.names,
        lambda: tuple(map(tool_of, decision.visible_tools())),
        lambda: decision.missing_required,
        lambda: _warnings(decision, unrecorded),
    )


def explanation(decision: Decision, revision: int, unrecorded: bool = False) -> Explanation:
    verdicts = decision.verdicts()
    return Explanation(
        revision,
        tuple(Mode(*mode) for mode in decision.modes),
        tuple(Visible(v.tool.name, v.action, v.because) for v in verdicts if v.visible),
        tuple(Hidden(v.tool.name, v.reasons) for v in verdicts if not v.visible),
        decision.missing_required,
        _warnings(decision, unrecorded),
    )


def check_of(verdict: CallVerdict, revision: int) -> Check:
    return Check(
        revision, verdict.tool, verdict.action, verdict.reasons, verdict.watched, approvers=verdict.approvers
    )


def _warnings(decision: Decision, unrecorded: bool) -> tuple[Notice, ...]:
    return (*([UNRECORDED] if unrecorded else []), *notices(decision))
