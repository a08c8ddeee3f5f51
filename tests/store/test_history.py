"""Revisions: what they hold, how they are found, and the policy as of each."""

from dataclasses import astuple
from datetime import UTC, datetime

import pytest

from toolpolicy import BrokenContractError, DatabaseUnavailableError, InvalidInputError, UnknownRecordError
from toolpolicy.policy.model.records import Profile, Projection
from toolpolicy.store.reader import Reader
from toolpolicy.store.revisions import history
from toolpolicy.store.write import WriteOptions, reverting, write

from .outside import sql
from .policies import CHAT, numbered, revisions, seen, tools


def numbers(database, **search):
    return [revision.number for revision in revisions(database, **search)]


def rename(database, model, old, new):
    write(Reader(database), lambda draft: draft.rename(model, {old: new}), WriteOptions())


def pass_on_a_name(draft):
    draft.rename(Projection, {"b": "c"})
    draft.rename(Projection, {"a": "b"})


def projection(name, **fields):
    return {"projections": [{"name": name, "ability": f"test/{name}", **fields}]}


def test_a_revision_says_who_when_why_and_what(store, database):
    store.apply(tools("a"))
    start = datetime.now(UTC)
    change = store.apply(projection("a", enabled=False), author="ci", message=" It misbehaves. ")

    found = revisions(database)[0]
    assert (found.number, found.author, found.message) == (2, "ci", "It misbehaves.")
    assert start <= found.created_at <= datetime.now(UTC)
    assert list(map(astuple, found.changes)) == list(map(astuple, change.changes))
    assert tuple(found.impact) == change.impact
    assert found.to_dict()["changes"][0]["fields"] == ["enabled"]


def test_a_dry_run_a_refusal_and_a_change_of_nothing_make_no_revision(store, database):
    store.apply(tools("a") | {"profiles": [{"name": "chat", "context": CHAT, "expect": {"visible": ["a"]}}]})
    stamp, breaking = database.stamp(), projection("a", enabled=False)

    assert store.apply(projection("a")).revision == store.apply(breaking, dry_run=True).revision == 1
    with pytest.raises(BrokenContractError):
        store.apply(breaking)
    with pytest.raises(InvalidInputError, match="needs a reason"):
        store.apply(breaking, force=True)
    with pytest.raises(InvalidInputError, match="prune"):
        store.apply({}, prune="false")
    assert (numbers(database), database.stamp()) == ([1], stamp)

    store.apply(breaking, force=True, message="An emergency.")
    assert [found["tool"] for found in revisions(database)[0].broken_contracts] == ["a"]


def test_a_records_history_follows_its_renames_but_not_the_next_owner_of_a_name(store, database):
    store.apply(tools("a", "other"))
    rename(database, Projection, "a", "b")
    store.apply(projection("other", enabled=False))
    rename(database, Projection, "b", "c")
    store.apply(projection("a"))

    assert numbers(database, kind="projection", name="C") == [4, 2, 1]
    assert [change.name for change in revisions(database, kind="projection", name="c")[-1].changes] == ["a"]
    assert numbers(database, kind="ability", name="c") == []
    assert numbers(database, kind="ability") == [1]


def test_history_tells_when_a_profile_lost_a_tool(store, database):
    nightly = {"name": "nightly", "context": {"modes": ["pipeline"]}}
    store.apply(tools("a_b", "axb", "direct"))
    store.apply({"profiles": [nightly]})
    store.apply(projection("a_b", modes=["pipeline"]), author="ci")
    store.apply(projection("axb", action_policy="preview"))
    rename(database, Profile, "chat", "Talk")

    assert numbers(database, tool="A_B") == [3, 1]
    assert numbers(database, tool="axb") == [4, 1]
    assert numbers(database, tool="direct") == [1]
    assert numbers(database, kind="profile", name="talk") == [5, 4, 3, 1]
    assert numbers(database, kind="profile", name="nightly") == [3, 2]
    lost, gained = revisions(database, kind="profile", name="talk", tool="a_b")
    assert (lost.author, [(effect.profile, effect.lost) for effect in lost.impact]) == (
        "ci",
        [("chat", ("a_b",))],
    )
    assert gained.impact[0].gained == ("a_b",)


def test_a_tools_history_follows_its_renames(store, database):
    store.apply(tools("old"))
    rename(database, Projection, "old", "new")
    store.apply(tools("old"))

    renamed, created = revisions(database, kind="profile", name="chat", tool="new")
    assert (renamed.impact[0].lost, renamed.impact[0].gained) == (("old",), ("new",))
    assert (created.number, created.impact[0].gained) == (1, ("old",))


def test_revisions_and_their_rows_come_in_pages(store, database):
    for prefix in "abc":
        store.apply(numbered(3, prefix))

    assert numbers(database, skip=1, limit=1) == [2]
    assert numbers(database, limit=10**30) == [3, 2, 1]
    assert numbers(database, skip=10**30) == []
    page = revisions(database, limit=2, rows=range(2, 4))
    assert [[change.name for change in found.changes] for found in page] == [
        ["test/c_2", "c_0"],
        ["test/b_2", "b_0"],
    ]
    assert [(found.change_count, found.impact_count, found.impact) for found in page] == [(6, 1, [])] * 2
    assert revisions(database, number=1, kind="projection", rows=range(1))[0].changes[0].name == "a_0"
    assert revisions(database, rows=range(10**30, 10**31))[0].changes == []


def test_history_grows_with_the_change_and_not_with_the_catalog(url, store):
    def size_of_one_edit(description):
        revision = store.apply(projection("tool_0", description=description)).revision
        tables = ("revision_changes", "revision_impacts")
        return [len(str(sql(url, f"SELECT * FROM {table} WHERE revision = {revision}"))) for table in tables]

    store.apply(numbered(2))
    small = size_of_one_edit("One.")
    store.apply(numbered(600))  # more names than one statement takes

    assert size_of_one_edit("Two.") == small
    assert len(store.apply({}, prune=True).changes) == 1201
    assert sql(url, "SELECT count(*) FROM projections") == [(0,)]


def test_at_gives_back_every_earlier_policy(store, database, resolver):
    exports = [store.export()]
    for step in (
        lambda: store.apply(tools("a", "b")),
        lambda: write(Reader(database), pass_on_a_name, WriteOptions()),
        lambda: store.apply(tools("d"), prune=True),
        lambda: write(Reader(database), reverting(Reader(database), 3), WriteOptions()),
    ):
        step()
        exports.append(store.export())

    assert [store.export(at=number) for number in range(5)] == exports
    assert resolver.resolve(profile="chat", at=3).names == ("d",)
    assert seen(resolver) == ("b", "c")


def test_an_unknown_or_damaged_revision_is_a_clear_error(url, store, database):
    store.apply(tools("a"))
    store.apply(tools("b"))

    with pytest.raises(UnknownRecordError, match="no revision 3; the latest is 2"):
        store.export(at=3)
    with pytest.raises(InvalidInputError, match="at"):
        store.export(at=-1)
    with pytest.raises(UnknownRecordError), database.reading() as connection:
        history.get(connection, 10**30)
    sql(url, "UPDATE revision_changes SET after = '{' WHERE revision = 1")
    with pytest.raises(DatabaseUnavailableError, match="Revision 1 is damaged"):
        store.export(at=1)


@pytest.mark.parametrize("kind", ["profile", None])
def test_a_renamed_profile_keeps_what_it_lost_under_its_old_name(store, database, kind):
    store.apply(tools("a", "b"))
    store.apply(projection("b", enabled=False))
    rename(database, Profile, "chat", "talk")

    assert numbers(database, kind=kind, name="talk") == [3, 2, 1]
    lost, gained = revisions(database, kind=kind, name="talk", tool="b")
    assert (lost.impact[0].lost, gained.impact[0].gained) == (("b",), ("b",))


def test_two_records_that_pass_on_a_name_in_one_revision_keep_their_own_histories(store, database):
    store.apply(tools("a"))
    store.apply(tools("b"))
    write(Reader(database), pass_on_a_name, WriteOptions())

    assert numbers(database, kind="projection", name="c") == [3, 2]


def test_a_page_of_a_filtered_revision_says_how_many_match(store, database):
    chats = [{"name": f"chat {number}", "context": CHAT} for number in range(6)]
    store.apply(tools("a", "b") | {"profiles": [*chats, {"name": "c", "context": CHAT | {"deny": "a"}}]})

    (found,) = revisions(database, tool="a", rows=range(4))

    assert (len(found.impact), found.matching_impact, found.impact_count) == (4, 6, 7)
    (found,) = revisions(database, kind="ability", rows=range(1))
    assert (len(found.changes), found.matching_changes, found.change_count) == (1, 2, 11)


def test_a_name_that_no_record_ever_had_gets_suggestions(store, database):
    store.apply(tools("web_search", "web_fetch", "publish"))
    store.apply(tools("web_search"), prune=True)

    def suggested(**search):
        with database.reading() as connection:
            return history.suggestions(connection, history.Search.parse(search))

    assert suggested(tool="WEB") == {"tool": ["web_fetch", "web_search"]}
    assert suggested(kind="profile", name="caht", tool="pubilsh") == {"name": ["chat"], "tool": ["publish"]}
    assert suggested(name="publ") == {"name": ["publish", "test/publish"]}
    assert suggested(name="Chat", tool="publish") == suggested(tool="zzz") == {}


def test_a_revert_says_that_it_is_one_whatever_its_message(store, database):
    store.apply(tools("a"))
    store.apply(tools("b"))

    write(Reader(database), reverting(Reader(database), 2), WriteOptions(message="It was a mistake."))

    undoing, undone, _ = revisions(database)
    assert (undoing.reverts, undoing.to_dict()["reverts"], undoing.message) == (2, 2, "It was a mistake.")
    assert undone.reverts is None and "reverts" not in undone.to_dict()


@pytest.mark.parametrize("name", ["a", "B", "c"])
def test_any_name_that_a_record_has_had_finds_its_whole_history(store, database, name):
    store.apply(tools("a", "other"))
    rename(database, Projection, "a", "b")
    store.apply(projection("other", enabled=False))
    rename(database, Projection, "b", "c")
    store.apply({"projections": [{"name": "c", "ability": "test/a", "enabled": False}]})

    assert numbers(database, kind="projection", name=name) == numbers(database, name=name) == [5, 4, 2, 1]
    assert numbers(database, tool=name) == [5, 4, 2, 1]
    assert revisions(database, tool=name)[0].impact[0].lost == ("c",)


def test_a_profiles_former_name_finds_what_it_lost_later_and_no_other_kind_of_record(store, database):
    store.apply(tools("a"))
    rename(database, Profile, "chat", "talk")
    store.apply({"agents": [{"name": "talk"}]})
    store.apply(projection("a", enabled=False))

    assert numbers(database, name="chat") == [4, 2, 1]
    assert numbers(database, name="chat", tool="a")[0] == 4


def test_a_name_that_has_a_new_owner_does_not_follow_the_old_one(store, database):
    store.apply(tools("a"))
    rename(database, Projection, "a", "b")
    store.apply(projection("a"))
    rename(database, Projection, "b", "c")

    assert numbers(database, kind="projection", name="a") == [3, 2, 1]
