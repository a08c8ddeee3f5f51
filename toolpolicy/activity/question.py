"""A question as the activity keeps it, and asking it again though some of its values were not kept."""

import json
from typing import Any, NamedTuple

from ..base.errors import ToolPolicyError
from ..base.fields import ACTIONS
from ..policy.decide.calls import CallVerdict, judge, tools_meant
from ..policy.decide.decision import Decision
from ..policy.decide.past import Past
from ..policy.decide.reasons import Place, Reason, Why
from ..policy.decide.request import Request
from ..policy.decide.verdict import ToolVerdict
from ..policy.model.catalog import CatalogTool
from ..policy.model.policy import Policy
from ..policy.rules.call import Call
from ..policy.rules.rule import Rule
from ..policy.rules.wildcard import fold
from .masking.arguments import MASKED
from .masking.echoed_text import WORD_NOT_KEPT, reads_echoed_text
from .masking.here_documents import TEXT_NOT_KEPT
from .masking.schema_gaps import tests_what_is_missing

NOT_KEPT = ""  # in place of arguments that were given, where neither the profile nor the agent keeps them
_MASKED_IN_CONTEXT = '"masked"'  # as JSON; it has no brackets, so that the context still parses
ABOUT_VALUES = {"rule_failed", "schema_mismatch"}  # the codes of the reasons that test, and quote, a value


class Question(NamedTuple):
    """What a runtime asked, without its secrets. Equal questions are the same question."""

    profile: str  # empty for a run that sent its own context
    run_keys: str = ""  # as JSON, the request's other keys that bear on the run's tools, such as `context`
    tool: str = ""  # its stored name; empty for a resolve
    arguments: str | None = None  # as JSON, or NOT_KEPT; None when the request gave none
    base: str | None = None
    cwd: str | None = None
    source: str | None = None
    name_at_source: str | None = None
    home: str | None = None
    real_paths: str | None = None  # as JSON, or MASKED
    facts: str | None = None  # as JSON, or NOT_KEPT

    @property
    def context(self) -> dict[str, Any] | None:
        return json.loads(self.run_keys).get("context") if self.run_keys else None

    @property
    def values(self) -> dict[str, Any] | None:
        """The arguments, where they were kept."""
        return json.loads(self.arguments) if self.arguments else None

    @property
    def fact_values(self) -> dict[str, Any] | None:
        """The facts, where they were kept."""
        return json.loads(self.facts) if self.facts else None

    @property
    def call(self) -> Call:
        arguments = {} if self.arguments == NOT_KEPT else self.values
        real_paths = json.loads(self.real_paths) if self.real_paths and self.real_paths != MASKED else {}
        tool = self.name_at_source or self.tool
        return Call(
            tool, arguments, self.base, self.cwd, self.source, self.home, real_paths, self.fact_values
        )

    @property
    def is_whole(self) -> bool:
        """Whether all that the call gave was kept."""
        if self.arguments is None:
            return True
        if self.facts == NOT_KEPT or MASKED in (self.facts or ""):
            return False
        is_cut = self.arguments == NOT_KEPT or MASKED in self.arguments or TEXT_NOT_KEPT in self.arguments
        return not (is_cut or self._has_masked_folder)

    @property
    def _has_masked_folder(self) -> bool:
        return MASKED in (self.base, self.cwd, self.home, self.real_paths)

    @property
    def has_masked_name(self) -> bool:
        """Whether its tool or a name in its context was taken for a secret, so that no answer is known."""
        if MASKED in (self.tool, self.source, self.name_at_source):
            return True
        return _MASKED_IN_CONTEXT in self.run_keys or MASKED in self.run_keys

    def decide(self, policy: Policy) -> Decision | None:
        """None where the runtime would get an error, as for a profile that is gone."""
        try:
            keys = json.loads(self.run_keys or "{}")
            return Request.parse({"profile": self.profile or None, **keys}).decide(policy)
        except ToolPolicyError:
            return None

    def visible_tools(self, decision: Decision | None) -> list[ToolVerdict]:
        """The tools that the call may mean, of those that the run sees."""
        return [tool for tool in tools_meant(decision, self.call) if tool.visible] if decision else []

    def verdict(self, decision: Decision | None, past: Past | None = None) -> CallVerdict:
        """The call's verdict by what was kept. A rule that reads anything else is listed as untested."""
        if decision is None:
            return CallVerdict(self.tool, False, "forbidden", ())
        return judge(decision, self.call, None if self.is_whole else self, past)

    def doubts(self, decision: Decision | None, verdict: CallVerdict) -> set[str]:
        """The untested rules and schemas that could make the action stricter, each as its JSON."""
        if self.has_masked_name:
            return {MASKED}
        if self.is_whole or verdict.action == "forbidden":
            return set()
        rules = {
            rule.but(tools=(), message="").model_dump_json()
            for guardrail, rule in verdict.untested
            if guardrail.enforce and ACTIONS.index(rule.action) > ACTIONS.index(verdict.action)
        }
        tools = (found.tool for found in self.visible_tools(decision))
        return rules | {tool.input_schema for tool in tools if self.hides_from_schema(tool)}

    def reasons(self, verdict: CallVerdict, *, values: bool) -> list[Reason]:
        """Why the call would not simply run, or what a watching guardrail has against it.

        Where a value may not be shown, or was not kept, the rule is said in its place.
        """
        found = [*verdict.reasons, *verdict.watched]
        if not values:
            found = [reason for reason in found if reason.code not in ABOUT_VALUES]
        for rules, verb in (
            (() if values else verdict.failed, "is not met"),
            (verdict.untested, "reads a value that was not kept"),
        ):
            for guardrail, rule in rules:
                message = f"A rule of the guardrail {guardrail.name!r} {verb}: {rule.sentence}"
                place = Place.of(guardrail, f"rules[{guardrail.rules.index(rule)}]")
                found.append(Reason.of("rule_failed", Why(message, "Change", place)))
        return found

    def reads_unknown(self, rule: Rule) -> bool:
        """Whether the rule reads anything that was not kept."""
        if self.arguments == NOT_KEPT or ((rule.kind == "path" or rule.files) and self._has_masked_folder):
            return True
        if any(map(self._lacks_fact, rule.only_facts)):
            return True
        cuts = [f"\n{MASKED}"]  # a here-document's body that any rule could have read
        if rule.kind != "command":
            cuts.append(TEXT_NOT_KEPT)
        elif WORD_NOT_KEPT in (self.arguments or "") and reads_echoed_text(rule):
            cuts.append(WORD_NOT_KEPT)
        return any(_masked_at(self.values, fold(name), cuts) for name in rule.arguments)

    def _lacks_fact(self, name: str) -> bool:
        """Whether the runtime may have given this fact, or a part of it, that was not kept."""
        kept = self.fact_values or {}
        return self.facts == NOT_KEPT or _masked_at(kept.get(name, kept.get(MASKED)), "", [])

    def hides_from_schema(self, tool: CatalogTool) -> bool:
        """Whether the schema that the tool's calls must fit tests anything that was not kept."""
        if not (schema := tool.is_stored and tool.projection.input_schema):
            return False
        return self.arguments == NOT_KEPT or tests_what_is_missing(schema.value, self.values or {})


class Asked(NamedTuple):
    """A question, with how often it was asked, and when."""

    question: Question
    times: int
    last_at: float
    first_at: float = 0


def _masked_at(value: object, name: str, cuts: list[str]) -> bool:
    """Whether anything under this dotted name is masked, or is a text with one of `cuts` in it."""
    if isinstance(value, list):
        return any(_masked_at(item, name, cuts) for item in value)
    if not isinstance(value, dict):
        return value == MASKED or (isinstance(value, str) and any(cut in value for cut in cuts))
    return MASKED in value or any(
        _masked_at(item, name[len(fold(key)) + 1 :], cuts)
        for key, item in value.items()
        if f"{name}.".startswith(f"{fold(key)}.")
    )
