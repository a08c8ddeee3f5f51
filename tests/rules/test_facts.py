"""`only_facts`, for each kind of rule."""

import pytest

from toolpolicy import InvalidInputError
from toolpolicy.policy.decide.request import CheckRequest
from toolpolicy.policy.rules.call import Call
from toolpolicy.policy.rules.rule import Rule


def rule(kind="text", **more):
    return Rule.parse({"tools": "t", "arguments": "a", "kind": kind, "only_facts": ["f"]} | more)


def failure(rule, value, fact, **more):
    return rule.failure(Call("t", {"a": value}, facts={"f": fact}, **more))


@pytest.mark.parametrize(
    ("kind", "fact", "passing", "failing"),
    [
        ("text", "c42", ["c42", ["c42", "c42"]], ["C42", "c42 ", "c4", ["c42", "c7"], {"id": "c42"}, None]),
        ("text", "c*", ["c*"], ["c42"]),
        ("text", ["a", 42], ["a", 42, "42"], ["b", 42.5]),
        ("text", "", [], ["", "a"]),
        ("text", [], [], ["", "a"]),
        ("text", None, [], ["None", "null"]),
        ("number", 42, [42, 42.0], [43, "42"]),
        ("number", True, [], [1, True]),
        ("email", "Ana <Ana@Example.com>", ["ana@example.com", "A <ANA@example.com>"], ["ana+x@example.com"]),
        ("email", ["a@x.com", "b@x.com"], ["a@x.com, b@x.com"], ["a@x.com, c@x.com", "a@x.com <c@x.com>"]),
        ("email", "*@x.com", [], ["a@x.com"]),
        ("url", "https://x.com/a?b=1", ["HTTPS://X.com:443/a?b=1#c"], ["https://x.com/a?b=2", "x.com/a"]),
        ("url", "https://x.com/a", ["x.com/a"], ["https://x.com/a/b", "http://x.com/a", "https://y.x.com/a"]),
        ("url", "*.x.com", [], ["https://y.x.com"]),
        ("path", "/w/a.txt", ["/w/a.txt", "a.txt", "b/../a.txt"], ["/w/a.txt/b", "/w/A.txt", "../a.txt"]),
        ("path", "src", ["/w/src", "./src/"], ["src/a.py"]),
        ("path", "/w/*", [], ["/w/a", "/w/*"]),
    ],
)
def test_a_value_must_equal_a_fact_as_its_kind_reads_both(kind, fact, passing, failing):
    passes = [value for value in passing + failing if not failure(rule(kind), value, fact, base="/w")]
    assert passes == passing


def test_a_value_may_match_only_instead_and_never_still_holds():
    mail = rule("email", only="*@shop.example", never="boss@*")
    assert not failure(mail, "c@x.com, help@shop.example", "c@x.com")
    assert failure(mail, "boss@x.com", "boss@x.com").field == "never"
    assert failure(mail, "c@x.com, d@x.com", "c@x.com").message == (
        "The argument 'a' must equal the fact 'f' or match '*@shop.example', and 'd@x.com' does not."
    )
    assert failure(rule("number", max=5), 6, 6).field == "max"


@pytest.mark.parametrize("facts", [{}, {"f": None}, {"f": []}])
def test_a_missing_fact_is_named(facts):
    call = CheckRequest.parse({"tool": "t", "arguments": {"a": "x"}, "facts": facts}).tool_call
    assert rule().failure(call).message.endswith("the runtime gave no fact 'f'.")


def test_a_link_must_lead_to_a_fact_too():
    assert failure(rule("path"), "/w/a", "/w/a", base="/w", real_paths={"/w/a": ["/etc/passwd"]})
    assert not failure(rule("path"), "/w/a", "/w/a", base="/w", real_paths={"/w": ["/r"], "/w/a": ["/r/a"]})


def test_an_empty_list_of_facts_is_named_as_the_mistake():
    with pytest.raises(
        InvalidInputError, match="tests nothing: give it an entry in only, only_facts or never"
    ):
        rule(only_facts=[])


def test_a_command_takes_no_facts():
    with pytest.raises(InvalidInputError, match="only_facts: is not for the kind command"):
        rule("command")


@pytest.mark.parametrize("fact", [{"id": 1}, [[1]], float("inf"), object(), "a\0", [None]])
def test_a_fact_is_a_plain_value_or_a_list_of_them(fact):
    with pytest.raises(InvalidInputError, match=r"facts\.customer: "):
        CheckRequest.parse({"tool": "t", "profile": "p", "facts": {"customer": fact}})


def test_one_more_way_to_pass_is_wider():
    from_strictest = [
        rule(never="x"),
        rule(),
        rule(only="a"),
        rule(only="a*"),
        rule(only="a*", only_facts=["f", "g"]),
    ]
    for index, one in enumerate(from_strictest):
        assert [one.at_least_as_strict_as(other) for other in from_strictest] == [
            i >= index for i in range(5)
        ]
    plain = rule(only="a", only_facts=[])
    assert plain.at_least_as_strict_as(rule(only="a")) and not rule().at_least_as_strict_as(plain)
    assert not rule(never="x", only_facts=[]).at_least_as_strict_as(rule(never="x"))
