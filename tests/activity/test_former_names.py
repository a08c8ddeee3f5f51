"""The activity's filters follow a profile or a tool through its renames, and erasing reaches no further."""

import pytest

from toolpolicy.policy.model.records import Profile, Projection
from toolpolicy.store.activity import reading, summaries
from toolpolicy.store.reader import Reader
from toolpolicy.store.write import WriteOptions, write

from ..policy.policies import tools


@pytest.fixture
def rename(database):
    """All the steps are one revision."""
    return lambda model, *steps: write(
        Reader(database), lambda draft: [draft.rename(model, names) for names in steps], WriteOptions()
    )


@pytest.fixture
def call(store, record):
    """Records a call in a run whose id tells it from the others."""
    store.apply(tools("a", "b") | {"profiles": [{"name": "first"}, {"name": "other"}]})
    return lambda run, profile="first", tool="a": record([(tool, {})], profile=profile, run=run)


@pytest.fixture
def runs(listed):
    return lambda *flags: "".join(sorted(row["run"] for row in listed(*flags)))


def test_any_name_that_a_profile_has_had_finds_all_its_rows(call, rename, runs):
    call("1")
    rename(Profile, {"first": "second"})
    call("2", "second")
    rename(Profile, {"second": "third"})
    call("3", "third")
    call("4", "other")
    assert [runs("--profile", name) for name in ("first", "SECOND", "third")] == ["123"] * 3


def test_either_name_of_a_tool_finds_all_its_rows(call, rename, runs):
    call("1")
    rename(Projection, {"a": "c"})
    call("2", tool="c")
    call("3", tool="b")
    assert runs("--tool", "a") == runs("--tool", "c") == "12"


def test_profiles_that_swap_names_keep_their_own_earlier_rows(call, rename, runs):
    call("1")
    call("2", "other")
    rename(Profile, {"first": "spare"}, {"other": "first"}, {"spare": "other"})
    call("3", "other")
    call("4", "first")
    rename(Profile, {"other": "last"})
    assert runs("--profile", "last") == "13"


def test_a_profile_that_took_over_a_name_is_not_listed_charted_or_erased_with_its_last_holder(
    call, rename, runs, store, cli, database
):
    call("1")
    rename(Profile, {"first": "second"})
    store.apply({"profiles": [{"name": "first"}]})
    call("2", tool="b")
    call("3", "second")
    assert runs("--profile", "second") == "13"
    with database.reading() as connection:
        wanted = reading.Filter(profile="second", since="7d").at(database.now())
        bars = summaries.chart(connection, wanted._replace(end=wanted.end + 7200), database.now()).bars
        assert sum(counts.total() for counts in bars.values()) == 2

    cli("activity", "erase", "--profile", "second")
    assert runs() == "2"
    with database.reading() as connection:
        assert set(reading.last_used(connection)) == {"b"}


@pytest.mark.parametrize(("flag", "old", "new"), [("--profile", "first", "second"), ("--tool", "a", "c")])
def test_erasing_by_a_former_name_stops_at_the_rename_and_says_so(call, rename, runs, cli, flag, old, new):
    call("1")
    rename(Profile, {"first": "second"})
    rename(Projection, {"a": "c"})
    call("2", "second", "c")
    assert f"{old!r} was renamed to {new!r}" in cli("activity", "erase", flag, old).output
    assert runs() == "2"
