"""Lists of 10,000 entries that match nothing. The costly steps are counted, not timed."""

from fnmatch import fnmatchcase
from unittest.mock import Mock

import pytest

from toolpolicy import InvalidInputError
from toolpolicy.policy.decide import notices
from toolpolicy.policy.decide.lint import lint
from toolpolicy.policy.model import catalog

from .policies import explain, policy_of, profile, tools, visible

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


@pytest.mark.parametrize("shape", ["tool_{}x*", "*tool_{}x*", "tool_*x{}", "*x{}*tool_*"])
def test_patterns_are_not_tried_on_each_name(monkeypatch, shape):
    indexed = counting(monkeypatch, catalog, "NameIndex")
    patterns = [shape.format(n) for n in range(10_000)]

    assert len(explain(policy_of(TOOLS), {"deny": patterns}).warnings) == 10_000
    assert indexed.call_count == 1


@pytest.mark.parametrize("pattern", ["*", "tool_*", "tool_1*", "*7", "t*1*2", "*_4*4*", "*9*tool", "x/*_3*"])
def test_a_pattern_finds_all_its_tools_in_a_large_catalog(pattern):
    names = sorted(
        tool["name"] for tool in TOOLS["projections"] if fnmatchcase(tool["name"], pattern.removeprefix("x/"))
    )

    assert list(visible(policy_of(TOOLS), {}, only=[pattern])) == names


def test_one_entry_more_is_refused_by_name():
    with pytest.raises(InvalidInputError, match=r"context\.deny: has 10,001 entries"):
        explain(policy_of(TOOLS), {"deny": [*MISSES, "more"]})
