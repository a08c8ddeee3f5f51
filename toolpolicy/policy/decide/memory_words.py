"""Limits and `after`, said back as sentences about one tool."""

from collections.abc import Iterator

from ...base.words import some
from ..model.catalog import CatalogTool
from ..model.records import Guardrail
from .approvers import in_words, lists_for
from .gates import Evaluation
from .loosening import applied


def memory_said(run: Evaluation, tool: CatalogTool) -> Iterator[tuple[Guardrail, tuple[str, ...]]]:
    """Sentences for each guardrail whose limits or `after` concern the tool, watching ones too."""
    for guardrail in run.remembered_by(tool):
        yield guardrail, tuple(_sentences(run, tool, guardrail))


def once_called(guardrail: Guardrail) -> str:
    """The start of a sentence about a guardrail that has `after`."""
    tools = "any tool" if "*" in guardrail.after else some(guardrail.after, 20)
    return f"Once a run has called {'one of ' * (',' in tools)}{tools}"


def _sentences(run: Evaluation, tool: CatalogTool, guardrail: Guardrail) -> Iterator[str]:
    def has(tools: int) -> bool:
        return bool(tools >> tool.index & 1)

    limits = [limit for limit in guardrail.limits if has(run.counted_by(guardrail, limit))]
    does = [f"has a limit: {limit.sentence}" for limit in limits]
    if not guardrail.after:
        yield from (f"The guardrail {guardrail.name!r} {what}" for what in does)
        return
    if has(run.listed_by([guardrail], "after")):
        yield f"Once a run has called it, the guardrail {guardrail.name!r} applies to that run."
    start = f"{once_called(guardrail)}, the guardrail {guardrail.name!r}"
    if has(run.listed_by([guardrail], "deny")):
        yield f"{start} refuses each call of it."
        return
    if asks_always := has(run.listed_by([guardrail], "preview")):
        yield f"{start} has a person approve each call of it."
    stored = [rule for rule in guardrail.rules if has(run.removed_by([rule.tools]))]
    rules = [test for rule in applied(stored, run.exceptions_on(guardrail, tool)) for test in rule.tests]
    yield from (f"{start} has a rule: {rule.sentence}" for rule in rules)
    yield from (f"{start} {what}" for what in does)
    asks = asks_always or any(rule.may_ask for rule in rules) or any(x.action == "preview" for x in limits)
    if asks and guardrail.enforce and (lists := lists_for(run, tool, [guardrail])):
        yield f"A call that it then asks about waits for {in_words(lists)}."
