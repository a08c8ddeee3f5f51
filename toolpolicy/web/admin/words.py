"""Codes and names, as the pages show them."""

import re

from markupsafe import Markup

from ...activity.recorded import BESIDES_POLICY
from ...answers import admission
from ...base.errors import InvalidInputError
from ...policy.model.limits import Limit

# Each gate in a few words, for a heading or a cell. A reason's own message has the details.
GATE_WORDS = {
    "denied": "On the deny list",
    "guardrail": "Denied by a guardrail",
    "disabled": "Switched off",
    "unavailable": "Not available",
    "mode_mismatch": "For other modes",
    "host_policy": "Off on this host",
    "access_level": "Needs more access",
    "not_opted_in": "Not opted in",
    "agent_policy": "Agent's policy leaves it out",
    "run_policy": "Run's policy leaves it out",
    "category": "In another category",
    "allow_only": "Not on the allow list",
    "autonomous_write": "Writes unattended",
    "pipeline_opt_in": "Not opted in for pipelines",
    "narrowed": "Left out by the request",
}
_REASON_WORDS = GATE_WORDS | {
    "unknown_tool": "No such tool",
    "needs_approval": "Needs approval",
    "action_forbidden": "Forbidden",
    "rule_failed": "Fails a rule",
    "arguments_required": "Gave no arguments",
    "schema_mismatch": "Does not fit its schema",
    "declined": "A person declined it",
    "nobody_to_ask": "Nobody to ask",
    "left_to_client": "Left to the client",
    "withheld": "Withheld by the runtime",
    "already_admitted": "Approval already used",
    "needs_approver": "Waits for an approver",
    "admit_required": "Runtime must use admit",
    "limit_reached": "Past a limit",
    "run_required": "Names no run",
    "run_stopped": "The run is stopped",
    "too_many_pending": "Too many calls waiting",
    "too_large_to_approve": "Too large to approve",
}
_LONGEST_UNBROKEN = 12  # what the matrix's first column holds on a phone


def reasons(codes: tuple[str, ...]) -> str:
    """The first of a recorded decision's reasons, and how many others it has. The policy's own come last."""
    no_causes = admission.NEEDS_APPROVER.code, admission.ANSWER_UNREPORTED.code
    kept = dict.fromkeys(code for code in codes if code not in no_causes)
    first, *others = sorted(kept or [""], key=lambda code: code not in BESIDES_POLICY)
    return _REASON_WORDS.get(first, first) + (f" +{len(others)}" if others else "")


def limit(document: object) -> str:
    """Empty for a limit from the history that today's checks would refuse."""
    try:
        return Limit.parse(document).sentence
    except InvalidInputError:
        return ""


def breakable(name: str) -> str:
    """A long name may wrap after a `_`, a `/` or a dot, and never in mid-word."""
    if len(name) <= _LONGEST_UNBROKEN:
        return name
    return Markup("<wbr>").join(re.split(r"(?<=[_/.])", name))
