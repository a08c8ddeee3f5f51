"""The guardrails' list, page and form."""

from typing import Any, ClassVar

from ...base.words import counted, some
from ...policy.model.records import Agent, Guardrail, Profile
from ...service import usage
from ...service.replay import if_enforced, undelivered_if_enforced
from ..forms.records import GuardrailForm
from ..state import service, snapshot, user
from .links import Page
from .records import Caveat, Cell, Filter, RecordView


def _profiles_under(guardrail: Guardrail) -> list[Profile]:
    now = snapshot()
    return [
        profile
        for profile in now.policy.sorted(Profile)
        if any(one.name == guardrail.name for one in now.decision(profile).stored.guardrails)
    ]


def _summary(guardrail: Guardrail) -> str:
    parts = (
        guardrail.after and f"starts after {some(guardrail.after, 3)}",
        guardrail.rules and counted(len(guardrail.rules), "rule"),
        guardrail.limits and counted(len(guardrail.limits), "limit"),
        guardrail.deny and f"{'refuses' if guardrail.after else 'hides'} {some(guardrail.deny, 3)}",
        guardrail.preview and f"asks before {some(guardrail.preview, 3)}",
        guardrail.exceptions and counted(len(guardrail.exceptions), "exception"),
    )
    return "; ".join(str(part) for part in parts if part) or "Nothing"


class GuardrailView(RecordView):
    record_type = Guardrail
    form_type = GuardrailForm
    about = "A guardrail holds restrictions that many runs share, on whole tools and on a call's arguments."
    columns: ClassVar[dict[str, Cell]] = {
        "Name": lambda g: g.name,
        "Holds": _summary,
        "Enforced": lambda g: g.enforce,
        "Always": lambda g: g.always,
        "Profiles": lambda g: len(_profiles_under(g)),
    }
    caveats: ClassVar[dict[str, Caveat]] = {
        "Enforced": lambda g: None if g.enforce else "No: it only watches"
    }
    column_filters = (Filter("Enforced", columns["Enforced"]), Filter("Always", columns["Always"]))
    bulk_edits: ClassVar[dict[str, dict[str, bool]]] = {
        "Enforce": {"enforce": True},
        "Only watch": {"enforce": False},
    }
    switches = tuple(bulk_edits)

    def search_text(self, record: Guardrail) -> str:
        ruled = (name for rule in record.rules for name in (*rule.tools, *rule.arguments))
        excepted = (text for one in record.exceptions for text in (*one.tools, *one.also, one.reason))
        limited = (name for limit in record.limits for name in (*limit.tools, limit.sum or ""))
        listed = (*record.deny, *record.preview, *record.after)
        return " ".join((record.name, record.description, *listed, *ruled, *limited, *excepted))

    def reach(self, record: Guardrail) -> dict[str, Any]:
        policy = snapshot().policy
        agents = [agent for agent in policy.sorted(Agent) if record.name in agent.guardrails]
        shown: dict[str, Any] = {"users": Page(_profiles_under(record), 50), "agents": agents}
        if record.limits:
            shown["usage"] = usage.of_guardrail(service(), policy, record)
        if not record.enforce:
            shown["replay"] = if_enforced(service(), user(), policy, [record])
            shown["cautions"] = undelivered_if_enforced(policy, [record])
        return shown
