"""Telling which of a file's allows the rest of the policy still stands in the way of."""

import re
from collections.abc import Iterator
from itertools import product

from ...base.words import quoted, some
from ...policy.decide.calls import judge
from ...policy.decide.decision import Decision
from ...policy.model.bits import select
from ...policy.model.policy import Policy
from ...policy.model.records import Profile
from ...policy.rules.call import Call
from .entries import ALLOW, DENY, Entry, Scope


def shortfalls(policy: Policy, profile: str, entries: list[Entry]) -> Iterator[str]:
    """The allows that are not in force, found by trying a call that each is about."""
    decision = Decision.of_profile(policy, policy.find(Profile, profile))
    for entry in (entry for entry in entries if entry.action == ALLOW):
        if why := next((why for scope in entry.scopes for why in _obstacles(decision, scope)), None):
            yield f"{entry.label}: not in force: {why}."


def _obstacles(decision: Decision, scope: Scope) -> Iterator[str]:
    catalog = decision.policy.catalog
    named = catalog.matching(scope.tools)
    tools = list(select(catalog.tools, named & decision.stored.visible))
    if not tools:
        yield (
            "the profile does not have this tool, and an allow grants none"
            if named
            else "no such tool is stored"
        )
    elif not scope.patterns:
        verdicts = filter(None, (decision.verdict(tool.name) for tool in tools))
        if stopped := [verdict.tool.name for verdict in verdicts if verdict.action != ALLOW]:
            yield f"the policy still refuses or asks about {some(stopped)}"
    elif scope.part != "files.only":
        for tool, pattern in product(tools, scope.patterns):
            found = [_obstacle(decision, tool.name, scope, value) for value in _examples(scope.kind, pattern)]
            if all(found):
                yield found[0]


def _obstacle(decision: Decision, tool: str, scope: Scope, value: str) -> str:
    call = Call(tool, dict.fromkeys(scope.arguments, value), base="/work/project", home="/home/me")
    verdict = judge(decision, call)
    # The call has none of the tool's other arguments, so the rules on those do not count.
    stops: dict[str, str] = {
        rule.action: f"the guardrail {one.name!r}"
        for one, rule in verdict.failed
        if set(rule.arguments) & set(scope.arguments)
    }
    if (own := decision.verdict(tool)) and own.action != ALLOW:
        stops.setdefault(own.action, "the policy")
    if DENY in stops and verdict.action == DENY:
        return f"{stops[DENY]} still refuses {quoted(value)}"
    return f"{next(iter(stops.values()))} still asks about {quoted(value)}" if stops else ""


def _examples(kind: str, pattern: str) -> list[str]:
    if kind == "path":
        pattern = "/x" if pattern == "/" else re.sub(r"^~", "/home/me", pattern)
    return [re.sub(r"\*+", "x", text) for text in dict.fromkeys((pattern.removesuffix(" *"), pattern))]
