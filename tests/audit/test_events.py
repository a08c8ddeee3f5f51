"""A change and its event are stored together, or neither is."""

import json
from contextlib import closing, contextmanager, suppress

import pytest
from sqlalchemy.exc import DBAPIError

from toolpolicy import ToolPolicyResolver
from toolpolicy.base.errors import ToolPolicyError
from toolpolicy.service import approvals, runs
from toolpolicy.service.caller import Caller
from toolpolicy.service.service import Service
from toolpolicy.store.accounts import tokens, users
from toolpolicy.store.activity import approvals as requests
from toolpolicy.store.activity import trimming
from toolpolicy.store.activity.reading import ErasingFilter

from ..service.approving import SHOP, add_people
from ..store.outside import sql

OWNER, SUPPORT = Caller("ana", "owner"), ErasingFilter(profile="support")
VALUE = "a private remark"


def decline(service, id):
    approvals.answer(service, Caller("ben", "viewer"), approvals.Answer(id=id, state="declined", note=VALUE))


# For each kind of event: the table that it is about, and how to cause it.
CHANGES = {
    "approval.answered": ("approval_requests", lambda s: decline(s, approvals.listed(s)[0].id)),
    "activity.erased": ("activity", lambda s: trimming.erase(s.database, SUPPORT, "ana")),
    "activity.requests_erased": ("approval_requests", lambda s: requests.erase(s.database, SUPPORT, "ana")),
    "run.stopped": ("stamp", lambda s: runs.stop(s, OWNER, runs.RunRequest(run="r1"))),
    "user.role_changed": ("users", lambda s: users.set_role(s.database, "cy", "editor", by="ana")),
    "token.created": ("tokens", lambda s: tokens.create(s.reader, "laptop", by="ana")),
}


@pytest.fixture
def service(url, store):
    """Two calls have asked for approval, and the first was declined."""
    store.apply(SHOP)
    store.apply({"profiles": [{"name": "support", "record_arguments": True}]})
    add_people(url)
    with closing(Service(url)) as service:
        with ToolPolicyResolver(url, record=True) as resolver:
            for amount in (450, 451):
                check = resolver.admit(
                    "refund", profile="support", arguments={"amount": amount, "why": VALUE}
                )
                if amount == 450:
                    decline(service, check.approval.id)
        yield service


@contextmanager
def refusing_writes(url, table):
    if url.startswith("sqlite"):
        for verb in ("INSERT", "UPDATE", "DELETE"):
            sql(
                url, f"CREATE TRIGGER no_{verb} BEFORE {verb} ON {table} BEGIN SELECT RAISE(ABORT, 'no'); END"
            )
    else:
        sql(url, "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END'")
        sql(url, f"CREATE TRIGGER no BEFORE INSERT OR UPDATE OR DELETE ON {table} EXECUTE FUNCTION refuse()")
    with suppress(ToolPolicyError, DBAPIError):
        yield
        pytest.fail("the change was not refused")


def log(cli):
    return json.loads(cli("audit", "--json").stdout)


@pytest.mark.parametrize("failing", ["the event", "the change", None])
@pytest.mark.parametrize("kind", CHANGES)
def test_both_are_stored_or_neither(service, url, cli, kind, failing):
    table, change = CHANGES[kind]
    rows, events = sql(url, f"SELECT * FROM {table}"), log(cli)

    if failing:
        with refusing_writes(url, "audit_events" if failing == "the event" else table):
            change(service)
    else:
        change(service)

    assert (sql(url, f"SELECT * FROM {table}") == rows) == bool(failing)
    assert [one["kind"] for one in log(cli)[: -len(events)]] == ([] if failing else [kind])


def test_answering_and_erasing_say_who_and_what_but_keep_no_value(service, cli, monkeypatch):
    monkeypatch.setenv("LOGNAME", "dora")
    id = approvals.listed(service)[-1].id

    assert cli("activity", "erase", "--tool", "refund").exit_code == 0
    assert cli("activity", "erase", "--tool", "refund").exit_code == 0

    assert [(one["actor"], one["summary"]) for one in log(cli)[:3]] == [
        ("dora", "Erased the values in 1 request for approval (tool 'refund')."),
        ("dora", "Erased 2 decisions from the activity (tool 'refund')."),
        ("ben", f"Declined a call of 'refund' by 'library' (request {id})."),
    ]
    assert VALUE not in str(log(cli))


def test_each_batch_of_an_erase_has_its_event(service, cli, monkeypatch):
    monkeypatch.setattr(trimming, "BATCH", 1)

    cli("activity", "erase", "--all")

    erased = [one["details"] for one in log(cli) if one["kind"] == "activity.erased"]
    assert erased == [{"filter": {}, "decisions": 1}] * 2


def test_a_credential_in_the_filter_is_not_kept():
    assert ErasingFilter(run="ghp_" + "a1B2" * 9, since="7d").given == {"run": "[masked]", "since": "7d"}
