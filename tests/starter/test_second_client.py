"""The clients share one guardrail, and setting up one of them leaves the others as they were."""

import pytest

from toolpolicy.formats.starter import Starter
from toolpolicy.policy.edit.change import Plan
from toolpolicy.policy.model.policy import Policy


@pytest.mark.parametrize(("first", "second"), [("claude-code", "codex"), ("gemini-cli", "claude-code")])
def test_a_second_client_has_no_impact_on_the_first(first, second):
    plan = Plan(Plan(Policy(), Starter(first)).after, Starter(second))

    assert [impact.profile for impact in plan.impact] == [second]
