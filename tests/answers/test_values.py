"""Answers are values: comparable, small when pickled, and rebuilt from their JSON."""

import json
import pickle

import pytest

from toolpolicy import Check, Explanation, InvalidInputError, ToolSet
from toolpolicy.answers.values import resolution_of
from toolpolicy.base.targets import FORMATS
from toolpolicy.policy.decide.request import CheckRequest, Request

from ..data import DEMO
from ..policy.policies import InMemory, policy_of, tools

GUARDED = {"profile": "guarded sandbox", "without": ["typo"], "required_tools": ["web_search"]}


def answerer(document=DEMO, revision=1):
    return InMemory(policy_of(document), revision)


def answers(revision=1):
    asked, call = answerer(revision=revision), {"tool": "shell", "arguments": {"command": "rm a"}}
    request = Request.parse(GUARDED)
    return asked.resolve(request), asked.explain(request), asked.check(CheckRequest.parse(GUARDED | call))


def through_json(data):
    return json.loads(json.dumps(data))


def test_equal_answers_are_equal_and_hash_alike():
    assert answers() == answers()
    assert len({*answers(), *answers()}) == 3
    assert not any(mine == other for mine, other in zip(answers(), answers(revision=2), strict=True))


def test_tool_sets_with_the_same_names_differ_by_what_is_behind_them():
    request = Request.parse({"context": {}})

    direct, preview = (answerer(tools(a={"action_policy": action})) for action in ("direct", "preview"))

    assert direct.resolve(request).names == preview.resolve(request).names
    assert direct.resolve(request) != preview.resolve(request)


def test_an_answer_is_rebuilt_from_its_json_and_from_its_pickle():
    for answer in answers():
        for copy in (
            type(answer).from_dict(through_json(answer.to_dict())),
            pickle.loads(pickle.dumps(answer)),
        ):
            assert copy == answer
            assert copy.to_dict() == answer.to_dict()


def test_a_pickle_holds_no_hidden_tool():
    request = Request.parse({"context": {"allow_only": ["tool_0"]}})
    few, many = (answerer(tools(*(f"tool_{n}" for n in range(count)))).resolve(request) for count in (2, 500))

    assert pickle.dumps(few) == pickle.dumps(many)
    assert b"tool_1" not in pickle.dumps(many)


@pytest.mark.parametrize("format", FORMATS)
def test_a_pickle_and_detailed_json_give_every_format(format):
    answer = answerer().resolve(Request.parse({"profile": "admin chat"}))

    for copy in (
        ToolSet.from_dict(through_json(resolution_of(answer).to_dict())),
        pickle.loads(pickle.dumps(answer)),
    ):
        assert copy.to_dict(format) == answer.to_dict(format)


@pytest.mark.parametrize("kind", [ToolSet, Explanation, Check])
@pytest.mark.parametrize("data", [None, [], {}, {"revision": "1"}, {"error": "Bad gateway"}])
def test_what_is_no_answer_is_refused(kind, data):
    with pytest.raises(InvalidInputError, match=r"^answer"):
        kind.from_dict(data)


@pytest.mark.parametrize("change", [{"allowed": True}, {"action": "direct"}, {"action": "maybe"}])
def test_a_check_that_contradicts_itself_or_has_an_unknown_action_is_refused(change):
    with pytest.raises(InvalidInputError):
        Check.from_dict(answers()[2].to_dict() | change)


def test_a_key_from_a_later_release_is_passed_over():
    check = answers()[2]

    assert Check.from_dict(check.to_dict() | {"later": 1}) == check
