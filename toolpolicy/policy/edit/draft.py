"""A policy being edited. Every way of changing the store is a function of a draft."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from ...base.errors import ConflictError, InvalidInputError, Problem, no_such
from ...base.fields import key_of
from ...base.words import some
from ..model.context import ToolPolicy
from ..model.policy import Policy, Records
from ..model.records import KINDS, Ability, Agent, Profile, Projection, Record

T = TypeVar("T")


class Draft(Records):
    def __init__(self, base: Policy) -> None:
        super().__init__({kind: dict(records) for kind, records in base.by_kind.items()})
        self.base = base
        self._first_keys: dict[tuple[str, str], str] = {}  # a renamed record's (kind, key) to its base key

    def put(self, record: Record) -> None:
        """Add the record, or replace the one that has its name."""
        self.by_kind[record.kind][key_of(record.name)] = record

    def add(self, record: Record) -> None:
        self._claim(type(record), record.name)
        self.put(record)

    def delete(self, model: type[Record], name: str) -> None:
        """No list is edited: an allow list that lost its last entry would open up."""
        del self.by_kind[model.kind][key_of(self.find(model, name).name)]

    def replace(self, name: str, record: Record) -> None:
        """Put `record` in the place of the one called `name`, renaming that if need be."""
        self.put(record.but(name=self.find(type(record), name).name))
        self.rename(type(record), {name: record.name})

    def rename(self, model: type[Record], names: Mapping[str, str]) -> None:
        """Rename records, from old name to new, and rewrite the references to them."""
        renames = {}
        for old, new in names.items():
            record = self.find(model, old)
            if key_of(old) != key_of(new):
                self._claim(model, new)
                self.delete(model, old)
                first = self._first_keys.pop((model.kind, key_of(old)), key_of(old))
                self._first_keys[model.kind, key_of(new)] = first
                if isinstance(record, Ability | Projection):
                    kept = [n for n in record.former_names if key_of(n) not in (key_of(old), key_of(new))]
                    record = record.but(former_names=(*kept, record.name))
            if record.name != new:
                renames[key_of(old)] = new
                self.put(record.but(name=new))
        if renames:
            for record in list(_rewritten(self, model, renames)):
                self.put(record)

    def _claim(self, model: type[Record], name: str) -> None:
        if taken := self.get(model, name):
            raise InvalidInputError(Problem("name", f"the {model.kind} {taken.name!r} already has this name"))

    def finish(self) -> Policy:
        """The edited policy, with each reference checked and spelt as its record is."""
        in_use: dict[str, list[str]] = {}
        problems = []
        renamed = {(kind, first): key for (kind, key), first in self._first_keys.items()}
        for record, place, model, name in list(self._references()):
            target = self.get(model, name)
            if target is None and (new := self.get(model, renamed.get((model.kind, key_of(name)), ""))):
                cause = f"the {record.kind} {record.name!r} uses {name!r}, which this change renames"
                problems.append(Problem(place, cause, new.name))
            elif target is None and self.base.get(model, name):
                in_use.setdefault(f"{model.kind} {name!r}", []).append(f"{record.kind} {record.name!r}")
            elif target is None:
                problems.append(no_such(model.kind, name, (r.name for r in self.of(model).values()), place))
            elif target.name != name:
                self.put(_referring(record, target.name))
        if problems:
            raise InvalidInputError(*problems)
        if in_use:
            lines = (
                f"The {used} cannot be deleted: it is used by {some(by)}." for used, by in in_use.items()
            )
            raise ConflictError("\n".join(lines))
        return Policy(self.by_kind)

    def _references(self) -> Iterator[tuple[Record, str, type[Record], str]]:
        for projection in self.of(Projection).values():
            yield projection, "ability", Ability, projection.ability
        for profile in self.of(Profile).values():
            if profile.context.agent:
                yield profile, "context.agent", Agent, profile.context.agent

    def pairs(self, model: type[Record]) -> Iterator[tuple[Record | None, Record | None]]:
        """Each record of one kind as it was and as it is, following renames."""
        base, now = self.base.of(model), dict(self.of(model))
        moves = ((first, key) for (kind, key), first in self._first_keys.items() if kind == model.kind)
        renamed = {first: now.pop(key) for first, key in moves if first in base and key in now}
        for key, before in base.items():
            yield before, renamed.get(key) or now.pop(key, None)
        yield from ((None, after) for after in now.values())

    def changed(self) -> list[tuple[Record | None, Record | None]]:
        pairs = (pair for model in KINDS.values() for pair in self.pairs(model))
        return [(before, after) for before, after in pairs if before is not after and before != after]


Edit = Callable[[Draft], object]


def _referring(record: Record, name: str) -> Record:
    if isinstance(record, Profile):
        return record.but(context=record.context.but(agent=name))
    return record.but(ability=name)


def _rewritten(draft: Draft, model: type[Record], renames: dict[str, str]) -> Iterator[Record]:
    for record, _, target, name in draft._references():
        if target is model and key_of(name) in renames:
            yield _referring(record, renames[key_of(name)])
    if model in (Ability, Projection):
        lists = _Lists(renames, [*draft.of(Ability).values(), *draft.of(Projection).values()])
        yield from map(lists.in_agent, draft.of(Agent).values())
        yield from map(lists.in_profile, draft.of(Profile).values())


class _Lists:
    """Rewrites exact names in lists and keys. Patterns stay as they were written."""

    def __init__(self, renames: dict[str, str], records: list[Ability | Projection]) -> None:
        self.renames = renames
        # The former names that stand for some other record than the one that is giving them up.
        self.shared = {
            name
            for record in records
            for name in map(str.lower, record.former_names)
            if renames.get(name) != record.name
        }

    def entries(self, entries: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.renames.get(entry.lower(), entry) for entry in entries)

    def removals(self, entries: tuple[str, ...]) -> tuple[str, ...]:
        """Entries that remove tools also match former names, and must go on removing the same tools."""
        rewritten: list[str] = []
        for entry in entries:
            new = self.renames.get(entry.lower())
            if new is None or new.lower() in self.shared:
                rewritten.append(entry)
            else:
                rewritten += [entry, new] if entry.lower() in self.shared else [new]
        return tuple(rewritten)

    def keys(self, mapping: Mapping[str, T]) -> dict[str, T]:
        moved = {self.renames[n.lower()]: item for n, item in mapping.items() if n.lower() in self.renames}
        # A key that already had the new name matched nothing, so it gives way.
        gone = self.renames.keys() | map(str.lower, moved)
        kept = {name: item for name, item in mapping.items() if name.lower() not in gone}
        return dict(sorted((kept | moved).items()))

    def policy(self, policy: ToolPolicy | None) -> ToolPolicy | None:
        rewrite = self.removals if policy and policy.mode == "deny" else self.entries
        return policy and policy.but(tools=rewrite(policy.tools))

    def in_agent(self, agent: Agent) -> Agent:
        actions = agent.action_policy.but(tools=self.keys(agent.action_policy.tools))
        return agent.but(tool_policy=self.policy(agent.tool_policy), action_policy=actions)

    def in_profile(self, profile: Profile) -> Profile:
        context, expect, host = profile.context, profile.expect, profile.context.host_tool_policy
        lists: dict[str, Any] = {
            "allow_only": context.allow_only and self.entries(context.allow_only),
            "tool_policy": self.policy(context.tool_policy),
            "deny": self.removals(context.deny),
            "host_tool_policy": host and host.but(tools=self.keys(host.tools)),
            "required_tools": self.entries(context.required_tools),
        }
        expect = expect.but(
            visible=self.entries(expect.visible),
            hidden=self.removals(expect.hidden),
            actions=self.keys(expect.actions),
        )
        return profile.but(context=context.but(**lists), expect=expect)
