"""Readers are never stale, whoever made the change and however."""

import json

import pytest

from toolpolicy import ConflictError, DatabaseUnavailableError, InvalidInputError, Store, ToolPolicyResolver

from ..data import DEMO
from .outside import in_child, sql
from .policies import revisions, seen, tools


def warnings(resolver):
    return [warning.code for warning in resolver.resolve(profile="chat").warnings]


def test_a_tool_revoked_in_another_process_is_gone_from_the_next_answer(url, store, resolver):
    store.apply(tools("a", "b"))
    assert resolver.check("b", profile="chat") and seen(resolver) == ("a", "b")

    in_child(lambda: Store(url).apply(tools("a"), prune=True).revision)

    assert not resolver.check("b", profile="chat")
    assert seen(resolver) == ("a",)


def test_max_staleness_keeps_an_answer_that_long_and_no_longer(url, store, monkeypatch):
    now = 1000
    monkeypatch.setattr("toolpolicy.store.reader.monotonic", lambda: now)
    store.apply(tools("a"))
    with ToolPolicyResolver(url, max_staleness=10) as resolver:
        assert seen(resolver) == ("a",)
        store.apply(tools("b"))
        now += 9
        assert seen(resolver) == ("a",)
        now += 1
        assert seen(resolver) == ("a", "b")

        sql(url, "DELETE FROM stamp")
        now += 10
        for _ in range(2):  # a failed check does not start a new period
            with pytest.raises(DatabaseUnavailableError):
                seen(resolver)


@pytest.mark.parametrize("seconds", [-1, float("nan"), "5", None])
def test_max_staleness_must_be_seconds(sqlite_url, seconds):
    with pytest.raises(InvalidInputError, match="max_staleness"):
        ToolPolicyResolver(sqlite_url, max_staleness=seconds)


def test_an_update_by_hand_takes_effect_warns_and_gets_its_own_revision(url, store, resolver, database):
    store.apply(tools("a", "b"))
    assert warnings(resolver) == []

    sql(url, "UPDATE projections SET enabled = false WHERE name = 'b'")
    assert (seen(resolver), warnings(resolver)) == (("a",), ["unrecorded_change"])
    assert resolver.resolve(profile="chat", at=1).names == ("a", "b")

    assert store.apply(tools("c"), author="ci").revision == 3
    assert (seen(resolver), warnings(resolver)) == (("a", "c"), [])
    by_hand = revisions(database, number=2)[0]
    assert by_hand.author == "(direct SQL)"
    assert [(change.name, change.fields) for change in by_hand.changes] == [("b", [("enabled", True, False)])]
    assert by_hand.impact[0].lost == ("b",)


def test_if_revision_refuses_after_a_change_by_hand(url, store):
    store.apply(tools("a"))
    sql(url, "DELETE FROM projections")

    with pytest.raises(ConflictError, match="changed by hand"):
        store.apply(tools("b"), if_revision=1, dry_run=True)
    with pytest.raises(ConflictError, match="is at revision 2"):
        store.apply(tools("b"), if_revision=1)
    assert store.apply(tools("b"), if_revision=2).revision == 3


def test_json_that_is_only_spelt_differently_by_hand_is_never_a_change(url, store, resolver):
    store.apply(tools("a"))
    sql(url, """UPDATE abilities SET input_schema = '{ "type": "object" }'""")

    assert store.apply({}).revision == 1
    assert warnings(resolver) == []
    with Store(url) as fresh:
        assert fresh.apply(tools("a")).changes == ()


INVALID_ROWS = {
    "UPDATE projections SET modes = 'chat'": "projection 'a'.*modes: is not JSON",
    "UPDATE projections SET modes = '[]'": "projection 'a'.*at least one mode",
    "UPDATE projections SET name = 'a '": "projection 'a '.*spaces",
    """UPDATE abilities SET input_schema = '{"type": 5}'""": "ability 'test/a'.*JSON Schema",
    """UPDATE agents SET tool_policy = '{"mode": "alow"}'""": "agent 'é'.*alow",
    "INSERT INTO agents (name, description, action_policy) VALUES ('É', '', '{}')": "is the same name",
    """UPDATE profiles SET context = '{"denny": ["a"]}'""": "profile 'chat'.*denny",
    """UPDATE profiles SET context = '{"deny": ["a"], "deny": []}'""": "profile 'chat'.*deny.*given twice",
    """UPDATE abilities SET input_schema = '{"a": {"b": 1, "b": 2}}'""": "ability 'test/a'.*given twice",
    "UPDATE profiles SET agent = 'é', context = 'null'": "profile 'chat'.*context",
    """UPDATE profiles SET context = '{"agent": "nobody"}'""": "no agent 'nobody'",
}


@pytest.mark.parametrize("statement", INVALID_ROWS)
def test_an_invalid_row_is_an_error_that_names_it_and_never_enters_the_history(
    url, store, resolver, statement
):
    store.apply(tools("a") | {"agents": [{"name": "é"}]})
    assert seen(resolver) == ("a",)

    sql(url, statement)

    for call in (lambda: seen(resolver), store.export, lambda: store.apply(tools("b"))):
        with pytest.raises(DatabaseUnavailableError, match=INVALID_ROWS[statement]):
            call()
    assert sql(url, "SELECT count(*) FROM revisions") == [(1,)]


def test_correcting_an_invalid_row_brings_the_answers_back(url, store, resolver):
    store.apply(tools("a"))
    sql(url, "UPDATE projections SET modes = 'chat'")
    with pytest.raises(DatabaseUnavailableError):
        seen(resolver)

    sql(url, """UPDATE projections SET modes = '["chat"]'""")

    assert seen(resolver) == ("a",)


@pytest.mark.parametrize("statement", ["DELETE FROM abilities", "UPDATE profiles SET agent = ''"])
def test_a_reference_broken_with_foreign_keys_off_is_an_error(sqlite_url, statement):
    with Store(sqlite_url) as store:
        store.apply(tools("a"))
        sql(sqlite_url, statement)

        with pytest.raises(DatabaseUnavailableError, match="is not valid"):
            store.export()


def test_one_policy_gives_the_same_bytes_on_both_databases(sqlite_url, postgres):
    awkward = tools("Zed", "_z", "a-b", "a_b", "aB", description="naïve 🙂\r\n\t\\ % '")
    awkward["abilities"][0]["input_schema"] = {
        "properties": {"zz": {"default": 1.0}, "a": {"const": 10**30}, "m": {"enum": [1, True, 1e-7]}},
        "type": "object",
    }

    def answers(url):
        with Store(url) as store:
            changes = [store.apply(document, force=True).to_dict() for document in (DEMO, awkward)]
            written = store.export()
        with Store(url) as store, ToolPolicyResolver(url) as resolver:
            assert json.dumps(store.export()) == json.dumps(written)
            asked = [
                ask(profile=profile["name"]).to_dict()
                for profile in written["profiles"]
                for ask in (resolver.resolve, resolver.explain)
            ]
            assert json.dumps(resolver.resolve(profile="chat")["Zed"].input_schema) == json.dumps(
                awkward["abilities"][0]["input_schema"]
            )
        return json.dumps([changes, written, asked])

    assert answers(sqlite_url) == answers(postgres.new_database())


def test_one_caller_cannot_change_what_the_next_receives(store, resolver):
    store.apply(tools("a"))
    first = resolver.resolve(profile="chat")
    before = json.dumps([first.to_dict(), store.export()])

    first["a"].input_schema["type"] = "changed"
    first.to_dict()["tools"][0]["input_schema"].clear()
    store.export()["profiles"][0]["context"]["modes"].clear()
    with pytest.raises(AttributeError):
        first.revision = 9

    assert json.dumps([resolver.resolve(profile="chat").to_dict(), store.export()]) == before
