"""Who may approve a call."""

from collections.abc import Iterable, Iterator

from ...base.fields import key_of
from ..model.catalog import CatalogTool
from ..model.records import Guardrail
from .gates import Evaluation

OWNER = "owner"  # in a list, the owner of the caller's token

Lists = tuple[tuple[str, ...], ...]  # lists of approvers; whoever answers must be in every one


def lists_for(evaluation: Evaluation, tool: CatalogTool, failed: Iterable[Guardrail] = ()) -> Lists:
    """Who may approve a call: the approvers of the guardrails that ask about it, or else the run's own.

    `failed` are the guardrails whose rules or limits the call fails.
    """
    lists = [guardrail.approvers for guardrail in failed if guardrail.enforce]
    for guardrail in evaluation.enforced:
        is_spared = not guardrail.approvers or evaluation.spared(guardrail) >> tool.index & 1
        if not is_spared and evaluation.first_match(guardrail.preview, tool, removing=True):
            lists.append(guardrail.approvers)
    return joined(lists) or joined([evaluation.context.approvers])


def asked_about(evaluation: Evaluation, guardrail: Guardrail) -> int:
    """The tools in the guardrail's `preview` list, and those for which its rules or limits may ask."""
    asking = evaluation.removed_by(rule.tools for rule in guardrail.rules if rule.may_ask)
    tools = evaluation.listed_by([guardrail], "preview") | (asking & evaluation.guarded_by(guardrail))
    for limit in guardrail.limits:
        if limit.action == "preview":
            tools |= evaluation.counted_by(guardrail, limit)
    return tools


def in_words(lists: Lists) -> str:
    """Who may answer, as in "ana or finance"."""
    each = [" or ".join("the token's owner" if name == OWNER else name for name in one) for one in lists]
    return each[0] if len(each) == 1 else "someone who counts as " + ", and also as ".join(each)


def approvers_said(evaluation: Evaluation, tool: CatalogTool) -> Iterator[str]:
    """Who is asked about a visible tool's calls, where that is not the runtime's own user."""
    action, always = evaluation.action(tool), lists_for(evaluation, tool)
    if action == "preview" and always:
        yield f"A call of it waits for {in_words(always)}."
    asking = {one.name for one, rules in evaluation.rules(tool) if any(rule.may_ask for rule in rules)}
    asking |= {one.name for one, limit in evaluation.limits(tool) if limit.action == "preview"}
    for guardrail in evaluation.enforced if action != "forbidden" else ():
        if guardrail.name in asking:
            lists = lists_for(evaluation, tool, [guardrail])
            if lists and (action == "direct" or lists != always):
                yield f"A call that the guardrail {guardrail.name!r} asks about waits for {in_words(lists)}."


def joined(lists: Iterable[Iterable[str]]) -> Lists:
    """In one order and spelling, so that the same people make the same value."""
    return tuple(sorted({tuple(sorted(set(map(key_of, names)))) for names in lists} - {()}))


def may_answer(lists: Lists, user: str, groups: Iterable[str], owner: str | None) -> bool:
    """A token's owner counts only as `owner`, so that nobody approves their own agent by way of a group."""
    is_owner = owner is not None and key_of(owner) == key_of(user)
    names = {OWNER} if is_owner else set(map(key_of, (user, *groups))) - {OWNER}
    return bool(lists) and all(names.intersection(map(key_of, one)) for one in lists)
