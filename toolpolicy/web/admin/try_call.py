"""Try a call: what a dry `admit` would answer in a run that has spent nothing. Nothing is recorded."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, Self

from flask import request

from ...base.errors import InvalidInputError
from ...base.text import load
from ...policy.decide.approvers import in_words
from ...policy.decide.calls import CallVerdict, judge
from ...policy.decide.decision import Decision
from ...policy.decide.past import Past
from ...policy.decide.verdict import ToolVerdict
from ...policy.model.records import ExpectedCall, Profile
from ...policy.rules.rule import Parsed, Rule


def posted_call() -> ExpectedCall:
    """The call in the request's form. It has an `action` only once it has been tried and is to be kept."""
    form = request.form
    folders = {name: form.get(name) or None for name in ("base", "cwd", "home")}
    objects = {name: _posted_object(name) for name in ("arguments", "facts", "real_paths")}
    after = form.get("after", "").replace(",", " ").split()
    call = {"tool": form.get("tool", "").strip(), "after": after, **objects, **folders}
    return ExpectedCall.parse(call | {"action": form.get("action", "direct")})


def _posted_object(name: str) -> object:
    text = request.form.get(name, "")
    try:
        return load(text) if text.strip() else {}
    except InvalidInputError as error:
        raise InvalidInputError(*(replace(p, place=name) for p in error.problems)) from None


def keeping(profile: Profile, call: ExpectedCall) -> Profile:
    """The profile with this term in its contract, in place of any other about the same call."""
    calls = [call if term.key == call.key else term for term in profile.expect.calls]
    return profile.but(expect=profile.expect.but(calls=tuple(calls if call in calls else [*calls, call])))


@dataclass
class Trial:
    """The state of the form: its tool and arguments, and then its mistakes or its result."""

    tool: ToolVerdict | None
    name: str
    arguments: str
    problems: list[str] = field(default_factory=list)
    call: ExpectedCall | None = None
    result: CallVerdict | None = None
    unknown: list[str] = field(default_factory=list)  # of the tools that the run is said to have called
    parsed: Parsed = field(default_factory=dict)

    @classmethod
    def requested(cls, decision: Decision) -> Self:
        if "arguments" not in request.form:
            guarded = (verdict.tool.name for verdict in decision.usable_tools() if verdict.guarded)
            name = request.args.get("tool") or next(guarded, "")
            tool = decision.verdict(name)
            return cls(tool, name, _blank_arguments(tool) if tool else "")
        name = request.form.get("tool", "").strip()
        trial = cls(decision.verdict(name), name, request.form["arguments"])
        try:
            call = posted_call()
        except InvalidInputError as error:
            trial.problems = [str(problem) for problem in error.problems[:10]]
        else:
            past = Past.after(call.after)
            trial.tool = decision.after(past.marks).verdict(name)
            trial.result = judge(decision, call.call, past=past)
            trial.unknown = [tool for tool in call.after if decision.verdict(tool) is None]
            trial.call = call.but(action=trial.result.action)
        return trial

    @property
    def who_is_asked(self) -> str:
        if self.result and self.result.approvers:
            return f"It would wait for {in_words(self.result.approvers)}."
        return "No approvers are named for it, so the runtime would ask its own user."

    def passes(self, rule: Rule) -> bool:
        assert self.call
        return rule.failure(self.call.call, self.parsed) is None


def _blank_arguments(verdict: ToolVerdict) -> str:
    """A start for the person to fill in: the arguments that the tool's rules demand, or else its schema."""
    rules = [rule for _, rules in verdict.evaluation.rules(verdict.tool) for rule in rules]
    schema = verdict.tool.input_schema.value
    known = schema.get("properties", {})
    tested = [name for rule in rules for name in rule.arguments if name in known]
    blanks: dict[str, Any] = dict.fromkeys((tested or schema.get("required", []))[:20], "")
    return json.dumps(blanks, ensure_ascii=False)
