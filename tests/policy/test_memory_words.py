"""Limits, `after` and `only_facts` are said back in sentences."""

import pytest

from ..service.remembering import policy
from .policies import explain, policy_of

HOURLY = {"tools": ["refund"], "max": 20, "per": "1h"}
OWN = {"tools": ["refund"], "arguments": ["customer"], "only_facts": ["customer"]}
SPARED = {"exceptions": [{"tools": ["refund"], "reason": "trial"}]}
LIMIT = (
    "has a limit: It allows at most 20 calls of refund in any hour, for all runs together. Past that a call"
)
RULE = "has a rule: The argument 'customer' must equal the fact 'customer'. Otherwise the call is refused."
ONCE = "Once a run has called web_fetch, the guardrail 'g0'"
LIFTED = "By an exception, the guardrail 'g0' does not apply (trial)."


def after(**fields):
    return {"after": ["web_fetch"], **fields}


@pytest.mark.parametrize(
    ("guardrail", "said"),
    [
        ({"limits": [HOURLY]}, [f"The guardrail 'g0' {LIMIT} is refused."]),
        (
            {"limits": [HOURLY | {"action": "preview"}], "approvers": ["ana"]},
            [
                "A call that the guardrail 'g0' asks about waits for ana.",
                f"The guardrail 'g0' {LIMIT} needs approval.",
            ],
        ),
        ({"rules": [OWN]}, [f"The guardrail 'g0' {RULE}"]),
        (after(deny=["refund"], rules=[OWN]), [f"{ONCE} refuses each call of it."]),
        (
            after(preview=["refund"], approvers=["ana"]),
            [
                f"{ONCE} has a person approve each call of it.",
                "A call that it then asks about waits for ana.",
            ],
        ),
        (after(rules=[OWN], limits=[HOURLY]), [f"{ONCE} {RULE}", f"{ONCE} {LIMIT} is refused."]),
        (
            {"after": ["read", "web_*"], "deny": ["refund"]},
            ["Once a run has called one of read, web_*, the guardrail 'g0' refuses each call of it."],
        ),
        (
            {"after": ["x/refund"], "deny": ["read"]},
            ["Once a run has called it, the guardrail 'g0' applies to that run."],
        ),
        ({"limits": [HOURLY]} | SPARED, [LIFTED]),
        (after(rules=[OWN]) | SPARED, [LIFTED]),
        ({"after": ["refund"], "deny": ["read"]} | SPARED, [LIFTED]),
        (after(limits=[HOURLY], enforce=False), []),
    ],
)
def test_an_explanation_says_what_a_runs_past_does_to_a_tool(guardrail, said):
    visible = {tool.name: tool for tool in explain(policy_of(policy(guardrail)), {}).visible}

    assert list(visible["refund"].because[1:]) == said
    assert len(visible["lookup"].because) == 1
