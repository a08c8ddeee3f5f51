"""Lists of 10,000 entries that match nothing. The costly steps are counted, not timed."""

from unittest.mock import Mock

import pytest

from toolpolicy import InvalidInputError
from toolpolicy.policy import catalog, notices
from toolpolicy.policy.lint import lint

from .policies import explain, policy_of, profile, tools

TOOLS = tools(*(f"tool_{n}" for n in range(500)))
MISSES = [f"tool_{n}x" for n in range(10_000)]


def counting(monkeypatch, module, name):
    monkeypatch.setattr(module, name, spy := Mock(wraps=getattr(module, name)))
    return spy


def test_every_miss_is_reported_but_only_the_first_get_a_suggestion(monkeypatch):
    searches = counting(monkeypatch, notices, "nearest")
    warnings = explain(policy_of(TOOLS), {"deny": MISSES, "categories": MISSES}, only=MISSES).warnings

    assert len(warnings) == 30_000
    assert warnings[0].message.endswith("did you mean 'tool_0'?")
    assert searches.call_count == notices.MOST_SUGGESTIONS


def test_lint_bounds_its_search_for_required_tools_and_contracts(monkeypatch):
    searches = counting(monkeypatch, notices, "nearest")
    findings = lint(policy_of(TOOLS | profile({"required_tools": MISSES}, visible=MISSES)))

    assert len(findings) == 30_000
    assert searches.call_count <= 2 * notices.MOST_SUGGESTIONS


def test_patterns_that_match_nothing_are_not_tried_on_each_name(monkeypatch):
    tries = counting(monkeypatch, catalog, "matches")
    patterns = [f"{miss}*" if n % 2 else f"*{miss}*" for n, miss in enumerate(MISSES)]

    assert len(explain(policy_of(TOOLS), {"deny": patterns}).warnings) == 10_000
    assert tries.call_count == 0


def test_one_entry_more_is_refused_by_name():
    with pytest.raises(InvalidInputError, match=r"context\.deny: has 10,001 entries"):
        explain(policy_of(TOOLS), {"deny": [*MISSES, "more"]})
