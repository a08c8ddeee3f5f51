"""Cancelling the requests for approval that a change of the policy has made void.

`admit` would refuse to use them in any case. Cancelling them at once spares approvers a dead question.
"""

import json
from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from ...base.fields import key_of
from ...policy.decide.approvers import joined
from ...policy.model.records import Guardrail, Profile
from ..sql.versions import may, may_read
from . import approval_requests as requests
from .approval_requests import c
from .tables import approval_requests as table

if TYPE_CHECKING:
    from ...policy.edit.change import Plan


def cancel_voided(connection: Connection, plan: "Plan", now: datetime) -> None:
    """Those whose tool the profile has lost or sees redefined, or whose approvers are no longer named."""
    impacts = {key_of(impact.profile): impact for impact in plan.impact}
    # A Postgres role may be allowed to change the policy, and not the requests.
    if not impacts or not may_read(connection, table) or not may(connection, "UPDATE", table):
        return
    of_guardrails = [guardrail.approvers for guardrail in plan.after.of(Guardrail).values()]
    query = select(c.id, c.profile, c.tool, c.approvers).where(requests.is_open(now), c.profile.is_not(None))
    for id, name, tool, approvers in connection.execute(query).all():
        if impact := impacts.get(key_of(name)):
            profile = plan.after.get(Profile, name)
            named = joined([*of_guardrails, profile.context.approvers if profile else ()])
            are_still_named = all(tuple(one) in named for one in json.loads(approvers))
            if tool in impact.lost or tool in impact.redefined or not are_still_named:
                requests.cancel_open(connection, c.id == id, now)
