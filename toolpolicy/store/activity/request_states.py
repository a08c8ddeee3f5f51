"""What has become of the requests for approval that the activity names, from their own table."""

from datetime import datetime

from sqlalchemy import Connection, select

from ...activity.recorded import RequestRow
from ...base.times import iso
from ..runs.approval_requests import c, state_at
from ..runs.tables import approval_requests as table
from ..sql.versions import may_read


def of(connection: Connection, ids: set[str], now: datetime) -> dict[str, RequestRow]:
    """By id. Viewers see these, so it reads neither the call nor the approver's note."""
    if not ids or not may_read(connection, table):
        return {}
    times = (c.created_at, c.answered_at, c.closed_at, c.expires_at)
    found = {}
    for one in connection.execute(select(c.id, c.state, c.answered_by, *times).where(c.id.in_(ids))):
        state = state_at(one.state, one.expires_at, now)
        steps = [("asked", one.created_at)]
        if one.answered_at:
            steps.append(("declined" if state == "declined" else "approved", one.answered_at))
        if state in ("used", "cancelled", "expired"):
            steps.append((state, one.closed_at or one.expires_at))
        life = {step: iso(at.timestamp()) for step, at in steps}
        found[one.id] = RequestRow(id=one.id, state=state, by=one.answered_by, times=life)
    return found
