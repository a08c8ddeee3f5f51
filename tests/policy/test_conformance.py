"""Answers that were worked out elsewhere: by Data Machine's resolver, and from the rules for patterns."""

import json

import pytest

from toolpolicy import Store, ToolPolicyResolver

from ..data import shared
from .policies import outcome


@pytest.mark.parametrize(("file", "total"), [("data-machine.jsonl", 1200), ("patterns.jsonl", 300)])
def test_every_case_has_the_expected_tools_actions_and_reasons(url, file, total):
    groups = [json.loads(line) for line in shared(f"conformance/{file}").read_text().splitlines()]
    assert sum(len(group["cases"]) for group in groups) == total

    with Store(url) as store, ToolPolicyResolver(url) as resolver:
        for group in groups:
            store.apply(group["policy"], prune=True)
            for case in group["cases"]:
                context = case["context"]
                assert {tool.name: tool.action for tool in resolver.resolve(context)} == case["visible"], (
                    context
                )
                assert outcome(resolver.explain(context)) == (case["visible"], case["hidden"]), context
