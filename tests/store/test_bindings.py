"""Changing a profile that tokens are bound to."""

import pytest

from toolpolicy.policy.model.records import Profile
from toolpolicy.store.accounts import tokens
from toolpolicy.store.reader import Reader
from toolpolicy.store.write import WriteOptions, write

from .policies import tools


def about_tokens(change):
    return [caution for caution in change.cautions if "token" in caution]


@pytest.fixture
def bound(store, database):
    store.apply(tools("a") | {"profiles": [{"name": "chat"}, {"name": "other"}]})
    for name, profiles in {"bot": ["CHAT"], "both": ["chat", "other"], "free": []}.items():
        tokens.create(Reader(database), name, profiles)


@pytest.mark.usefixtures("bound")
@pytest.mark.parametrize("dry_run", [True, False])
def test_deleting_a_profile_names_the_tokens_that_are_bound_to_it(store, dry_run):
    assert about_tokens(store.apply({}, prune=True, dry_run=dry_run)) == [
        "The tokens 'bot', 'both' are bound to the profile 'chat', and will get an error when asking for it.",
        "The token 'both' is bound to the profile 'other', and will get an error when asking for it.",
    ]


@pytest.mark.usefixtures("bound")
def test_a_review_is_told_when_a_deleted_profiles_name_hands_its_tokens_to_another(store, database):
    store.apply(tools("a"), prune=True)
    reviewed = []

    write(
        Reader(database),
        lambda draft: draft.rename(Profile, {"chat": "Other"}),
        WriteOptions(),
        reviewed.append,
    )

    assert about_tokens(reviewed[0]) == [
        "The token 'both' is still bound to the name 'Other', and will get this profile's tools."
    ]


@pytest.mark.usefixtures("bound")
def test_editing_or_renaming_a_profile_says_nothing_of_its_tokens(store, database):
    edited = store.apply({"profiles": [{"name": "chat", "description": "Talks."}]})
    renamed = write(Reader(database), lambda draft: draft.rename(Profile, {"chat": "talk"}), WriteOptions())

    assert about_tokens(edited) == about_tokens(renamed) == []
    assert [token.profiles for token in tokens.list_all(database)] == [["talk"], ["other", "talk"], None]
