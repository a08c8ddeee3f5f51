"""Which limit, `after` or `only_facts` would have stopped a call that today's policy lets through."""

import re
from collections.abc import Iterator

from ...answers.admission import ADMIT_REQUIRED
from ...base.words import some
from ...policy.decide.calls import CallVerdict
from ...policy.decide.reasons import Reason
from ...policy.model.policy import Policy
from ...policy.model.records import Guardrail
from ...policy.rules.kind import listed


def causes_of(verdict: CallVerdict, policy: Policy) -> Iterator[tuple[str, str, str]]:
    """Each is a guardrail's name, a place in it, and words that follow "refused 14 calls"."""
    for reason in verdict.reasons:
        place = reason.place
        decides = reason.only_asks == (verdict.action == "preview")  # one that asks is no cause of a refusal
        guardrail = policy.get(Guardrail, place.name) if place and place.kind == Guardrail.kind else None
        if place and guardrail and decides and (found := _cause(guardrail, place.field, reason)):
            yield guardrail.name, *found


def _cause(guardrail: Guardrail, field: str, reason: Reason) -> tuple[str, str] | None:
    if reason.code == ADMIT_REQUIRED.code:
        return field, "whose runtime used check, and not admit"
    if reason.code == "run_required":
        return field, "whose runtime named no run"
    if index := re.fullmatch(r"limits\[(\d+)\]", field):
        limit = guardrail.limits[int(index[1])]
        tools = "any tool" if "*" in limit.tools else some(limit.tools)
        return field, f"by its limit ({limit.allowance(tools)})"
    if index := re.fullmatch(r"rules\[(\d+)\]\.only_facts", field):
        return field, f"that did not match the run's {listed(guardrail.rules[int(index[1])].only_facts)}"
    return ("after", f"in runs that had called {some(guardrail.after)}") if guardrail.after else None
