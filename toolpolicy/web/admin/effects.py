"""A change, arranged for the person who reviews it: what is risky first, and what is alike together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from ...base.errors import InvalidInputError
from ...base.fields import ACTIONS
from ...policy.decide.decision import Decision
from ...policy.edit.change import Plan
from ...policy.edit.diff import RecordChange
from ...policy.edit.impact import Impact
from ...policy.model.catalog import Catalog
from ...policy.model.exceptions import GuardrailException
from ...policy.model.records import KINDS, Profile
from ...policy.rules.rule import Rule

MOST_LISTED_APART = 8  # with more profiles than this, those that change alike share their lines


class Effect(NamedTuple):
    """The impact on one profile or on several alike, with write, forbidden and renamed tools set apart."""

    profiles: tuple[str, ...]
    impact: Impact
    gained_writes: tuple[str, ...]
    gained: tuple[str, ...]
    gained_forbidden: tuple[str, ...]
    lost: tuple[str, ...]
    renamed: tuple[str, ...]

    @classmethod
    def of(
        cls, impact: Impact, catalog: Catalog, renames: Mapping[str, str], forbidden: Iterable[str] = ()
    ) -> "Effect":
        """`forbidden` names the tools that the profile will see but may not call."""
        gained = set(impact.gained)
        moved = {old: new for old in impact.lost if (new := renames.get(old)) in gained}
        gained.difference_update(moved.values())
        useless = gained.intersection(forbidden)
        writes = {name for name in gained - useless if (tool := catalog.get(name)) and tool.ability.writes}
        return cls(
            profiles=(impact.profile,),
            impact=impact,
            gained_writes=tuple(sorted(writes)),
            gained=tuple(sorted(gained - useless - writes)),
            gained_forbidden=tuple(sorted(useless)),
            lost=tuple(name for name in impact.lost if name not in moved),
            renamed=tuple(f"{old} → {new}" for old, new in moved.items()),
        )

    @property
    def is_risky(self) -> bool:
        loosened = any(loosens(action.before, action.after) for action in self.impact.actions)
        return bool(self.gained_writes or self.impact.may_be_wider or loosened or self.impact.locations)


def loosens(before: str, after: str) -> bool:
    return ACTIONS.index(after) < ACTIONS.index(before)


def effects_of(plan: Plan) -> list[Effect]:
    effects = [_effect(plan, impact) for impact in plan.impact]
    if len(effects) > MOST_LISTED_APART:
        alike: dict[Effect, list[str]] = defaultdict(list)
        for effect in effects:
            alike[effect._replace(profiles=(), impact=replace(effect.impact, profile=""))] += effect.profiles
        effects = [effect._replace(profiles=tuple(names)) for effect, names in alike.items()]
    return sorted(effects, key=lambda effect: not effect.is_risky)


def _effect(plan: Plan, impact: Impact) -> Effect:
    profile = plan.after.get(Profile, impact.profile) if impact.gained else None
    forbidden = Decision.of_profile(plan.after, profile).delivered.with_action("forbidden") if profile else ()
    return Effect.of(impact, plan.after.catalog, plan.renamed_tools, forbidden)


def grouped(changes: Iterable[RecordChange]) -> list[tuple[str, str, list[RecordChange]]]:
    """The changes by what they do: a verb, what it is done to, and the changes. Small groups come first."""
    groups: dict[tuple[str, str, str], list[RecordChange]] = defaultdict(list)
    for change in changes:
        fields = ", ".join(field.field for field in change.fields) if change.verb == "update" else ""
        groups[change.verb, change.kind, fields].append(change)
    return [
        (verb, KINDS[kind].section + (f" ({fields})" if fields else ""), members)
        for (verb, kind, fields), members in sorted(groups.items(), key=lambda group: len(group[1]))
    ]


def as_exception(document: object) -> GuardrailException | None:
    try:
        return GuardrailException.parse(document)
    except InvalidInputError:
        return None


def as_rule(document: object) -> Rule | None:
    """None for a rule from the history that today's checks would refuse."""
    try:
        return Rule.parse(document)
    except InvalidInputError:
        return None
