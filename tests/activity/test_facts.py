"""A run's facts are kept, masked, shown and erased as arguments are."""

import csv
from pathlib import Path

import pytest

from toolpolicy.activity.masking.arguments import MASKED
from toolpolicy.service.activity import ActivityRequest, activity
from toolpolicy.service.caller import Caller
from toolpolicy.service.service import Service

from .test_replay import policy, replay

OWN = {"tools": ["a"], "arguments": ["x"], "only_facts": ["customer"]}
KEY = "ghp_" + "a1B2" * 9


def test_facts_are_kept_and_masked_with_the_arguments(url, store, record, listed, cli):
    store.apply(policy())
    record([("a", {"x": 1})], facts={"customer": "c42", "password": "hunter2", "seen": ["c1", KEY]})
    record([("a", {"x": 1})])
    without, given = listed()
    assert given["facts"] == {"customer": "c42", "password": MASKED, "seen": ["c1", MASKED]}
    assert "facts" not in without and given["context"] is None and given["reasons"] == []
    assert '(facts: {"customer":"c42"' in cli("activity").stdout
    assert "c42" in list(csv.DictReader(cli("activity", "--format", "csv").stdout.splitlines()))[1]["facts"]
    service = Service(url)
    assert "c42" not in str(activity(service, Caller("vi", "viewer"), ActivityRequest()))
    service.close()


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("keeps", [True, False])
def test_no_fact_is_in_the_files_if_it_is_not_kept_or_is_erased(url, store, record, cli, keeps):
    def is_on_disk():
        path = Path(url.removeprefix("sqlite:///"))
        return any(b"customer-4242" in file.read_bytes() for file in path.parent.glob(f"{path.name}*"))

    store.apply(policy(keeps=keeps))
    record([("a", {"x": 1})], facts={"customer": "customer-4242"})
    assert is_on_disk() == keeps
    cli("activity", "erase", "--tool", "a")
    assert not is_on_disk()


@pytest.mark.parametrize(
    ("facts", "keeps", "refused", "unknown"),
    [
        ({"customer": "c1"}, True, 1, 0),
        ({"customer": ["c1", "c2"], "password": "x"}, True, 0, 0),
        ({}, True, 2, 0),
        ({"customer": KEY}, True, 0, 2),
        ({"customer": ["c1", KEY]}, True, 0, 2),
        ({"customer": "c1"}, False, 0, 2),
    ],
)
def test_a_replay_goes_by_the_facts_that_were_kept(store, record, facts, keeps, refused, unknown):
    store.apply(policy(keeps=keeps))
    record([("a", {"x": "c1"}), ("a", {"x": "c2"})], facts=facts)
    said = replay(store, policy(OWN, keeps=keeps))
    assert (len(said["changed"]), said["unknown"]) == (refused, unknown)
