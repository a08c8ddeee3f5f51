"""A recorded question, and asking it again when some of its values were not kept."""

import json
from typing import Any, NamedTuple

from ..base.errors import ToolPolicyError
from ..base.fields import ACTIONS
from ..base.lazy import lazy
from ..policy.decide.calls import CallVerdict, judge, verdicts_on
from ..policy.decide.decision import Decision, ToolVerdict
from ..policy.decide.reasons import Place, Reason, Why
from ..policy.decide.request import Request
from ..policy.model.policy import Policy
from ..policy.rules.rule import Rule
from ..policy.rules.wildcard import fold
from .masking import MASKED
from .recorded import NOT_KEPT, request_of

_ABOUT_VALUES = ("rule_failed", "schema_mismatch", "arguments_required")
_ABOUT_THE_CALL = ("source", "tool", "base", "cwd")


class Outlook(NamedTuple):
    """A call's action as far as it is known, and the tests that could make it stricter."""

    action: str
    doubts: frozenset[tuple[object, str]] = frozenset()  # each with the action for a call that fails it


class Question:
    """What was asked, how often, and when last. `tool` is empty for a resolve."""

    def __init__(
        self, profile: str, request: str, tool: str, arguments: str | None, count: int = 1, last_at: float = 0
    ) -> None:
        self.profile, self.request, self.tool, self.arguments = profile, request, tool, arguments
        self.count, self.last_at = count, last_at

    @lazy
    def asked(self) -> dict[str, Any]:
        return request_of(self.profile, self.request)

    @lazy
    def values(self) -> dict[str, Any] | None:
        return json.loads(self.arguments) if self.arguments else None

    @property
    def folders(self) -> tuple[str | None, str | None]:
        return self.asked.get("base"), self.asked.get("cwd")

    def decide(self, policy: Policy) -> Decision | None:
        """None where the runtime would get an error, as for a profile that is gone."""
        try:
            return Request.parse({k: v for k, v in self.asked.items() if k not in _ABOUT_THE_CALL}).decide(
                policy
            )
        except ToolPolicyError:
            return None

    def verdicts(self, decision: Decision | None) -> list[ToolVerdict]:
        """The tools that the call may mean, of those that the run sees."""
        found = (
            verdicts_on(decision, self.asked.get("tool", self.tool), self.asked.get("source"))
            if decision
            else []
        )
        return [verdict for verdict in found if verdict.visible]

    def judged(self, decision: Decision) -> CallVerdict:
        """With the values as they were kept."""
        tool, source = self.asked.get("tool", self.tool), self.asked.get("source")
        return judge(decision, tool, self.values, *self.folders, source)

    def outlook(self, decision: Decision | None) -> Outlook:
        if decision is None or not (verdicts := self.verdicts(decision)):
            return Outlook("forbidden")
        if self.arguments is None or (self.arguments and MASKED not in self.arguments + self.request):
            return Outlook(self.judged(decision).action)
        actions, doubts = [verdict.action for verdict in verdicts], set[tuple[object, str]]()
        for verdict in verdicts:
            if verdict.tool.is_stored and (schema := verdict.tool.projection.input_schema):
                doubts.add((schema, "forbidden"))
            for rule in verdict.enforced_rules:
                if self.hides(rule):
                    doubts.add((rule.but(tools=(), message="").model_dump_json(), rule.action))
                elif rule.failure(self.values or {}, *self.folders):
                    actions.append(rule.action)
        action = max(actions, key=ACTIONS.index)
        return Outlook(action, frozenset(d for d in doubts if ACTIONS.index(d[1]) > ACTIONS.index(action)))

    def reasons(self, decision: Decision | None, *, values: bool) -> list[Reason]:
        """Why the call would not simply run, or what a watching guardrail has against it.

        Where a value may not be shown, or was not kept, the rule is said in its place.
        """
        if decision is None or not self.tool:
            return []
        call = self.judged(decision)
        found = [*call.reasons, *call.watched]
        if self.arguments is None or (
            values and self.arguments and MASKED not in self.arguments + self.request
        ):
            return found
        found = [reason for reason in found if reason.code not in _ABOUT_VALUES]
        for verdict in self.verdicts(decision):
            for guardrail, rules in verdict.evaluation.rules(verdict.tool):
                for rule in rules:
                    if (hidden := self.hides(rule)) or rule.failure(self.values or {}, *self.folders):
                        verb = "reads a value that was not kept" if hidden else "is not met"
                        message = f"A rule of the guardrail {guardrail.name!r} {verb}: {rule.sentence}"
                        place = Place.of(guardrail, f"rules[{guardrail.rules.index(rule)}]")
                        found.append(Reason.of("rule_failed", Why(message, "Change", place)))
        return found

    def hides(self, rule: Rule) -> bool:
        """Whether the rule reads anything that was not kept."""
        if self.arguments == NOT_KEPT or (rule.kind == "path" and MASKED in self.folders):
            return True
        return any(_masked_at(self.values, fold(name)) for name in rule.arguments)


def _masked_at(value: object, name: str) -> bool:
    if isinstance(value, list):
        return any(_masked_at(item, name) for item in value)
    if not isinstance(value, dict):
        return value == MASKED
    return MASKED in value or any(
        _masked_at(item, name[len(fold(key)) + 1 :])
        for key, item in value.items()
        if f"{name}.".startswith(f"{fold(key)}.")
    )
