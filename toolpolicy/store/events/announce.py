"""What each webhook says. Call one in the transaction that makes its event happen.

They give names and counts only. A call's reasons quote its arguments, and so may a revision's message.
"""

from datetime import datetime
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from sqlalchemy import Connection

from ...base.times import iso
from ...base.words import counted, some
from ...policy.decide.counting import Count
from ...policy.decide.past import Past
from ..runs.approval_requests import ApprovalRequest
from . import outbox
from .outbox import Message

if TYPE_CHECKING:  # a hook imports this module on every call, and edits nothing
    from ...policy.edit.change import Plan


def approval_requested(connection: Connection, request: ApprovalRequest) -> None:
    profile = f", as {request.profile}" if request.profile else ""
    who = ", who must also be ".join(" or ".join(names) for names in request.approvers)
    text = f"{request.caller} asks to call {request.tool}{profile}. It waits for {who}."
    data = {name: getattr(request, name) for name in ("id", "caller", "run", "profile", "tool", "approvers")}
    data["expires_at"] = iso(request.expires_at.timestamp())
    path = f"/admin/approvals/{request.id}"
    outbox.add(connection, Message.new(request.created_at, "approval.requested", text, path, data))


def policy_changed(connection: Connection, revision: int, plan: "Plan", at: datetime, author: str) -> None:
    records = some((f"{change.kind} {change.name}" for change in plan.changes), 5)
    affected = counted(len(plan.impact), "profile")
    text = f"{author} changed {records}. That is revision {revision}, and affects {affected}."
    data = {
        "revision": revision,
        "author": author,
        "changes": len(plan.changes),
        "profiles": len(plan.impact),
    }
    outbox.add(connection, Message.new(at, "policy.changed", text, f"/admin/history/{revision}", data))


def limit_reached(
    connection: Connection, count: Count, past: Past, profile: str | None, at: datetime
) -> None:
    name, limit = count.guardrail.name, count.limit
    text = f"{past.caller} has reached a limit of the guardrail {name}. {limit.sentence}"
    data = {"guardrail": name, "limit": limit.to_document(), "caller": past.caller, "run": past.run}
    path = f"/admin/guardrail/details/?{urlencode({'id': name})}"
    outbox.add(connection, Message.new(at, "limit.reached", text, path, data | {"profile": profile}))


def run_stopped(connection: Connection, run: str, by: str, at: datetime) -> None:
    path, data = f"/admin/run/?{urlencode({'id': run})}", {"run": run, "by": by}
    outbox.add(connection, Message.new(at, "run.stopped", f"{by} stopped the run {run}.", path, data))
