"""Who may approve a call."""

from collections.abc import Iterable

from ...base.fields import key_of
from ..model.catalog import CatalogTool
from ..model.records import Guardrail
from .gates import Evaluation

OWNER = "owner"  # in a list, the owner of the caller's token

Lists = tuple[tuple[str, ...], ...]  # whoever answers must be in every one


def lists_for(evaluation: Evaluation, tool: CatalogTool, failed: Iterable[Guardrail] = ()) -> Lists:
    """For a call that needs approval: the lists of the guardrails that ask about it, or else the run's own.

    `failed` are the guardrails whose rules the call fails.
    """
    lists = [guardrail.approvers for guardrail in failed if guardrail.enforce]
    for guardrail in evaluation.enforced:
        is_spared = not guardrail.approvers or evaluation.spared(guardrail) >> tool.index & 1
        if not is_spared and evaluation.first_match(guardrail.preview, tool, removing=True):
            lists.append(guardrail.approvers)
    return joined(lists) or joined([evaluation.context.approvers])


def joined(lists: Iterable[Iterable[str]]) -> Lists:
    """In one order and spelling, so that the same people make the same value."""
    return tuple(sorted({tuple(sorted(set(map(key_of, names)))) for names in lists} - {()}))


def may_answer(lists: Lists, user: str, groups: Iterable[str], owner: str | None) -> bool:
    """A token's owner counts only as `owner`, so that nobody approves their own agent by way of a group."""
    is_owner = owner is not None and key_of(owner) == key_of(user)
    names = {OWNER} if is_owner else set(map(key_of, (user, *groups))) - {OWNER}
    return bool(lists) and all(names.intersection(map(key_of, one)) for one in lists)
