from toolpolicy.policy.rules.call import Call
from toolpolicy.policy.rules.rule import Rule


def rule(**fields):
    """A rule about the argument `x`, unless the fields say otherwise."""
    return Rule.parse({"tools": ["*"], "arguments": ["x"], **fields})


def passes(tested, value, base=None, cwd=None):
    return tested.failure(Call("tool", {"x": value}, base, cwd)) is None
