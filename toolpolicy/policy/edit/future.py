"""Which of the tools that are added later a run would get. It is found out by trying stand-ins for them."""

from collections.abc import Iterable

from ...base.references import references
from ..decide.decision import Decision
from ..model.bits import select
from ..model.context import Context
from ..model.policy import Policy
from ..model.records import Ability, Projection


def opened(policy: Policy, before: Context, after: Context) -> list[str]:
    """The categories and patterns whose future tools `after` would get, and `before` would not."""
    # For each, a stand-in tool: its name, its ability's name and its category.
    kinds = {
        f"the category {name!r}": ("later_tool", "later/tool", name) for name in policy.catalog.by_category
    }
    for pattern in _removing_patterns(before) - _removing_patterns(after):
        like = select(policy.catalog.tools, policy.catalog.matching([pattern]))
        name = pattern.replace("*", "later")
        names = ("later_tool", name) if "/" in name else (name, "later/tool")
        kinds[f"the pattern {pattern!r}"] = (*names, like[0].ability.category if like else "general")
    return [
        kind
        for kind, stand_in in sorted(kinds.items())
        if any(new and not old for old, new in _tried(policy, stand_in, (before, after)))
    ]


def _removing_patterns(context: Context) -> set[str]:
    return {name for found in references(context) if found.removing for name in found.names if "*" in name}


def _tried(
    policy: Policy, stand_in: tuple[str, str, str], contexts: tuple[Context, Context]
) -> Iterable[list[bool]]:
    """For a tool that only reads, and then for one that writes: whether each context sees it."""
    name, ability, category = stand_in
    modes = contexts[0].run_modes + contexts[1].run_modes
    for writes in (False, True):
        tool = Policy.from_records(
            [
                Ability.model_construct(name=ability, category=category, writes=writes),
                Projection.model_construct(name=name, ability=ability, modes=modes),
            ]
        )
        alone = Policy(
            policy.by_kind | {model.kind: tool.by_kind[model.kind] for model in (Ability, Projection)},
            policy.now,
        )
        yield [bool(Decision(alone, context).stored.visible) for context in contexts]
