"""One profile or context, before a change and after it, and which of its calls the change bears on."""

from collections.abc import Iterator

from ...base.jsondata import JsonText
from ...policy.decide.approvers import lists_for
from ...policy.decide.decision import Decision
from ...policy.decide.verdict import ToolVerdict
from ...policy.model.policy import Policy
from ...policy.model.records import Profile
from ..question import Question


class Compared:
    """`old` and `new` are None where the runtime would get an error. If `is_unknown`, neither tells anything.

    `gained` and `lost` name tools, and are worked out only for a run that has no profile.
    """

    def __init__(self, question: Question, before: Policy, after: Policy) -> None:
        self.old, self.new = question.decide(before), question.decide(after)
        self.context = question.context
        self.context_text = JsonText.of(self.context)
        # A file renames a profile by deleting it and adding another, so its work may go on under any name.
        is_gone = question.profile and not any(
            side.get(Profile, question.profile) for side in (before, after)
        )
        self.is_unknown = bool(is_gone) or Question("", question.run_keys).has_masked_name
        self.gained: tuple[str, ...] = ()
        self.lost: tuple[str, ...] = ()
        if not (question.profile or self.is_unknown):
            was, now = (set(side.names if side else ()) for side in (self.old, self.new))
            self.gained, self.lost = tuple(sorted(now - was)), tuple(sorted(was - now))
        self._bears_on: dict[tuple[str | None, ...], bool] = {}
        self._remembers: dict[tuple[str | None, ...], bool] = {}

    def bears_on(self, question: Question) -> bool:
        """Whether the change could give a call of this tool another action or other approvers.

        This leaves aside that the change may also alter what earlier calls have spent and marked.
        """
        tool = (question.tool, question.source, question.name_at_source)
        if tool not in self._bears_on:
            self._bears_on[tool] = _grounds(question, self.old) != _grounds(question, self.new)
        return self._bears_on[tool]

    def remembers(self, question: Question) -> bool:
        """Whether, in either policy, a limit counts the call or a guardrail with `after` names its tool."""
        tool = (question.tool, question.source, question.name_at_source)
        if tool not in self._remembers:
            self._remembers[tool] = any(
                found.evaluation.remembered_by(found.tool)
                for side in (self.old, self.new)
                for found in question.visible_tools(side)
            )
        return self._remembers[tool]


def awake(decision: Decision) -> Decision:
    """The same run, once every guardrail with `after` applies."""
    dormant = decision.stored.dormant
    return decision.waking({one.name: one.after[0] for one in dormant}) if dormant else decision


def _grounds(question: Question, decision: Decision | None) -> list[object]:
    """All that a call's action and approvers depend on, besides its arguments and the past."""
    grounds: list[object] = [
        (
            found.action,
            found.enforced_rules,
            found.tool.is_stored and found.tool.projection.input_schema,
            _approvers(found),
        )
        for found in question.visible_tools(decision)
    ]
    if decision and any(one.after or one.limits for one in decision.stored.guardrails):
        grounds += [one for found in question.visible_tools(awake(decision)) for one in _memory(found)]
    return grounds


def _approvers(found: ToolVerdict) -> object:
    with_rules = found.evaluation.rules(found.tool)
    of_rules = [(one.approvers, rules) for one, rules in with_rules if one.enforce and one.approvers]
    return lists_for(found.evaluation, found.tool), of_rules


def _memory(found: ToolVerdict) -> Iterator[object]:
    """All that the enforced guardrails with limits or `after` say about the tool, to compare as a whole."""
    run, tool = found.evaluation, found.tool
    for one in run.remembered_by(tool):
        if one.enforce:
            yield one.name, one.after, one.approvers, run.exceptions.get(one.name)
            for field in ("after", "deny", "preview"):
                yield run.listed_by([one], field) >> tool.index & 1
            yield [part for owner, part in (*run.limits(tool), *run.rules(tool)) if owner is one]
