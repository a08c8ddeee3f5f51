"""What one call can cost is bounded, whatever it holds and however many rules read it."""

import json
import subprocess
import sys

import pytest

from toolpolicy.base.jsondata import JsonText
from toolpolicy.policy.decide.calls import judge
from toolpolicy.policy.decide.decision import Decision
from toolpolicy.policy.model.records import Profile
from toolpolicy.policy.model.schemas import validator
from toolpolicy.policy.rules.call import Call
from toolpolicy.policy.rules.shell_words import MOST_READ, Budget

from ..policy.policies import policy_of, profile, tools
from .making import passes, rule

SHELL = {"tools": ["shell"], "arguments": ["x"], "kind": "command"}


def verdict(rules, value):
    guardrails = [{"name": "g", "always": True, "rules": [SHELL | fields for fields in rules]}]
    policy = policy_of(tools("shell") | profile() | {"guardrails": guardrails})
    return judge(Decision.of_profile(policy, policy.find(Profile, "run")), Call("shell", {"x": value}))


@pytest.fixture
def read(monkeypatch):
    """The length of each text that was read."""
    amounts, spend = [], Budget.spend
    monkeypatch.setattr(Budget, "spend", lambda self, amount: (spend(self, amount), amounts.append(amount)))
    return amounts


def test_a_command_is_parsed_once_however_many_rules_read_it(read):
    rules = [{"never": [f"rm{n}"]} for n in range(20)] + [{"only": ["eval *"]}]

    assert verdict(rules, "eval ls").action == "direct"
    assert read == [len("eval ls"), len("ls")]


@pytest.mark.parametrize(
    "value",
    [
        "eval " * 15 + "a" * 98_000,
        ["eval " * 15 + "a" * 6_000] * 16,
        ["a" * 90_000] * 10,
        "nice " * 15 + "a " * 20_000,
    ],
    ids=["evals", "many evals", "many commands", "wrappers"],
)
def test_all_that_an_argument_holds_is_read_under_one_budget(read, value):
    found = verdict([{"never": [f"rm{n}"]} for n in range(5)], value)

    assert ["limit of 200,000" in reason.message for reason in found.reasons] == [True] * 5
    assert sum(read) <= MOST_READ


@pytest.mark.parametrize(
    "value",
    [
        "git " + "-C a " * 10_000,
        "cat " + " ".join(map(str, range(10_000))),
        "cd a; cd b; cd c; cat $(" * 8 + ")" * 8,
        "cat " + "{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}" * 2_000,
    ],
    ids=["folders", "files", "substitutions", "braces"],
)
def test_what_a_command_touches_is_followed_only_so_far(value):
    failure = rule(kind="command", files={"only": ["/"]}).failure(Call("tool", {"x": value}, "/repo"))

    assert "limit of" in failure.message or "spell it out" in failure.message


@pytest.mark.parametrize(
    ("value", "real_paths", "limit"),
    [
        (["cd a; cd b; echo " + "a" * 20_000] * 3, {}, "200,000 characters"),
        ("cat ./" + "a/" * 40_000 + "*", {}, "1,000,000 steps"),
        ("ls", {"/repo": [f"/repo/{n}" for n in range(12)]}, "16 names"),
    ],
    ids=["commands", "a deep glob", "links"],
)
def test_what_multiplies_the_work_on_files_has_a_limit(value, real_paths, limit):
    tested = rule(kind="command", files={"never": [f"*.key{n}" for n in range(30)]})

    failure = tested.failure(Call("tool", {"x": value}, "/repo", real_paths=real_paths))

    assert f"limit of {limit}" in failure.message


def test_the_longest_command_can_still_be_handed_to_a_shell():
    assert passes(rule(kind="command", never=["rm"]), f"sudo bash -c 'echo {'a' * 99_000}'")


@pytest.mark.parametrize("value", ["eval 'ls > f'", ["eval " * 15 + "a" * 20_000, "eval ls"]], ids=range(2))
def test_what_one_rule_reads_changes_nothing_for_the_next(value):
    failed = verdict([{"never": ["ls"]}, {"only": ["eval *"]}], value).failed

    assert [found.never for _, found in failed] == [("ls",)]


def node(**more):
    return {"type": "object", "properties": {"a": {"$ref": "#/$defs/n"}}, **more}


def nested(depth, value):
    return {"a": nested(depth - 1, value)} if depth else value


UNDER_A_CAP = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
from toolpolicy.base.jsondata import JsonText
from toolpolicy.policy.model.schemas import validator
for schema, arguments in json.load(sys.stdin):
    print(validator(JsonText.of(schema))(arguments))
"""


def test_arguments_that_miss_a_recursive_schema_are_refused_with_their_place():
    cases = [
        ({word: [node(), node(title="b"), node(title="c")]}, nested(60, 1)) for word in ("anyOf", "oneOf")
    ]
    cases += [({"allOf": [node(), node(title="b")]}, nested(60, {}) | {"z": 1})]
    top = {"properties": {"a": {"$ref": "#/$defs/n"}, "z": {"type": "string"}}}
    given = json.dumps([(top | {"$defs": {"n": part}}, arguments) for part, arguments in cases])

    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP], input=given, text=True, capture_output=True, timeout=30
    )

    starts = [f"The arguments do not fit the tool's schema at {place}" for place in "aaz"]
    assert [line.partition(":")[0] for line in done.stdout.splitlines()] == starts


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, ': "n" is a required property.'),
        ({"n": 1, "inner": {"anyOf": 6}}, " at inner.anyOf: 6 is greater than the maximum of 5."),
        ({"n": "a"}, " at n: 'a' does not have one of the forms that are allowed there."),
    ],
)
def test_a_schema_with_choices_still_says_what_is_wrong(arguments, cause):
    properties = {"n": {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "inner": {"$ref": "#/$defs/inner"}}
    inner = {"properties": {"anyOf": {"maximum": 5}}}
    schema = {"properties": properties, "required": ["n"], "$defs": {"inner": inner}}

    assert validator(JsonText.of(schema))(arguments) == f"The arguments do not fit the tool's schema{cause}"


def test_a_message_never_quotes_the_rewritten_schema():
    schema = {"properties": {"n": {"not": {"$ref": "#/$defs/zero"}}}, "$defs": {"zero": {"const": 0}}}

    said = validator(JsonText.of(schema))({"n": 0})

    assert said.endswith("at n: 0 does not have one of the forms that are allowed there.")
