"""A call that a rule cannot be sure of gets the rule's `if_unsure`, and a contract can settle the doubt."""

import pytest

from toolpolicy.policy.decide.calls import judge
from toolpolicy.policy.decide.contracts import all_breaches
from toolpolicy.policy.decide.decision import Decision
from toolpolicy.policy.model.records import Profile
from toolpolicy.policy.rules.call import Call

from .policies import policy_of, tools

RULE = {
    "tools": ["copy"],
    "arguments": ["from", "to"],
    "kind": "path",
    "only": ["/repo", "~/notes"],
    "if_unsure": "preview",
    "message": "Stay in the project.",
}


def policy(exceptions=(), **expect):
    guardrail = {"name": "g", "always": True, "rules": [RULE], "exceptions": list(exceptions)}
    return policy_of(
        tools("copy") | {"guardrails": [guardrail], "profiles": [{"name": "p", "expect": expect}]}
    )


def verdict(found, arguments):
    return judge(Decision.of_profile(found, found.get(Profile, "p")), Call("copy", arguments))


def test_a_doubt_asks_and_says_what_is_in_doubt():
    found = verdict(policy(), {"from": "~/notes/a"})

    assert found.action == "preview"
    assert found.reasons[0].message.startswith(
        "The guardrail 'g' asks a person to approve this call. The arg"
    )


@pytest.mark.parametrize("widened", [None, "from", "to"])
@pytest.mark.parametrize("values", [("~/notes/a", "/etc/a"), ("/etc/a", "~/notes/a")])
def test_a_certain_breach_beside_a_doubt_is_refused(widened, values):
    exception = {"tools": ["copy"], "arguments": [widened], "also": ["/data"], "reason": "Why"}
    found = verdict(policy([exception] if widened else []), dict(zip(("from", "to"), values, strict=True)))

    assert (found.action, [one.message for one in found.reasons]) == ("forbidden", ["Stay in the project."])


def test_a_contract_gives_its_call_a_home():
    call = {"tool": "copy", "arguments": {"from": "/home/me/notes/a"}}
    calls = [
        call | {"home": "/home/you", "action": "forbidden"},
        call | {"home": "/home/me", "action": "direct"},
    ]

    assert all_breaches(policy(calls=calls)) == []
