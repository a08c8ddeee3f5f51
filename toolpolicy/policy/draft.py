"""A policy being edited. Every way of changing the store is a function of a draft."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from .context import ToolPolicy
from .errors import ConflictError, InvalidInputError, Problem, no_such, some
from .fields import key_of
from .policy import Policy, Records
from .records import KINDS, Ability, Agent, Profile, Projection, Record

T = TypeVar("T")


class Draft(Records):
    def __init__(self, base: Policy) -> None:
        super().__init__({kind: dict(records) for kind, records in base.by_kind.items()})
        self.base = base
        self._renamed: dict[tuple[str, str], str] = {}  # (kind, old key) to new key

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
                self._renamed[model.kind, key_of(old)] = key_of(new)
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
        for record, place, model, name in list(self._references()):
            target = self.get(model, name)
            if target is None and self.base.get(model, name):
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
        now = dict(self.of(model))
        for key, before in self.base.of(model).items():
            yield before, now.pop(self._renamed.get((model.kind, key), key), None)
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
        lists = _Lists(renames)
        yield from map(lists.in_agent, draft.of(Agent).values())
        yield from map(lists.in_profile, draft.of(Profile).values())


class _Lists:
    """Rewrites exact names in lists and keys. Patterns stay as they were written."""

    def __init__(self, renames: dict[str, str]) -> None:
        self.renames = renames

    def entries(self, entries: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.renames.get(entry.lower(), entry) for entry in entries)

    def keys(self, mapping: Mapping[str, T]) -> dict[str, T]:
        moved = {self.renames[n.lower()]: item for n, item in mapping.items() if n.lower() in self.renames}
        # A key that already had the new name matched nothing, so it gives way.
        gone = self.renames.keys() | map(str.lower, moved)
        kept = {name: item for name, item in mapping.items() if name.lower() not in gone}
        return dict(sorted((kept | moved).items()))

    def policy(self, policy: ToolPolicy | None) -> ToolPolicy | None:
        return policy and policy.but(tools=self.entries(policy.tools))

    def in_agent(self, agent: Agent) -> Agent:
        actions = agent.action_policy.but(tools=self.keys(agent.action_policy.tools))
        return agent.but(tool_policy=self.policy(agent.tool_policy), action_policy=actions)

    def in_profile(self, profile: Profile) -> Profile:
        context, expect, host = profile.context, profile.expect, profile.context.host_tool_policy
        lists: dict[str, Any] = {
            "allow_only": context.allow_only and self.entries(context.allow_only),
            "tool_policy": self.policy(context.tool_policy),
            "deny": self.entries(context.deny),
            "host_tool_policy": host and host.but(tools=self.keys(host.tools)),
            "required_tools": self.entries(context.required_tools),
        }
        expect = expect.but(
            visible=self.entries(expect.visible),
            hidden=self.entries(expect.hidden),
            actions=self.keys(expect.actions),
        )
        return profile.but(context=context.but(**lists), expect=expect)
