"""The starter policy for coding agents, as an edit."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from ...base.errors import invalid
from ...base.text import load
from ...policy.edit.draft import Draft
from ...policy.model.context import Context
from ...policy.model.records import ExpectedCall, Guardrail, Profile, Projection
from ..clients import CLIENTS, catalog_of
from ..importing import Import
from ..incoming import read_catalog

GUARDRAIL = "coding agent"


@cache
def _read(name: str) -> Any:
    return load(files(__package__).joinpath(name).read_bytes())


def guardrail_for(clients: Collection[str]) -> Guardrail:
    """With only these clients' tools and their arguments, so that every entry stands for something."""
    arguments = {
        f"{client}/{tool['name']}": tool["inputSchema"]["properties"]
        for client in clients
        for tool in catalog_of(client)
    }
    whole = {key: value for key, value in _read("guardrail.yaml").items() if not key.startswith("x-")}
    rules = []
    for rule in whole["rules"]:
        # Clients share a rule only if their tools have the same arguments. So adding one changes no other's.
        sharing: dict[tuple[str, ...], list[str]] = {}
        for client in sorted(clients):
            if tools := [tool for tool in rule["tools"] if tool.startswith(f"{client}/")]:
                names = (name for name in rule["arguments"] if any(name in arguments[tool] for tool in tools))
                sharing.setdefault(tuple(names), []).extend(tools)
        rules += [rule | {"tools": tools, "arguments": names} for names, tools in sharing.items()]
    preview = [tool for tool in whole["preview"] if tool in arguments]
    return Guardrail.parse(whole | {"name": GUARDRAIL, "preview": preview, "rules": rules})


def _sources(abilities: Iterable[str]) -> set[str]:
    return {ability.partition("/")[0] for ability in abilities} & set(CLIENTS)


@dataclass
class Starter:
    """Call it on a draft. `replaces` then says whether it alters something that was in use."""

    client: str
    approvers: tuple[str, ...] = ()  # if any, they take the place of the profile's
    replaces: bool = field(default=False, init=False)

    def __call__(self, draft: Draft) -> None:
        listing = read_catalog(catalog_of(self.client), self.client)
        listing.partial = True  # a team may have imported a later client's tools
        tools = Import([listing], accept_changes=True)
        tools(draft)
        self.replaces = bool(tools.drift)
        self._set_apart(draft, tools.added)
        self._put_guardrail(draft)
        self._put_profile(draft, {tool.ability for tool in tools.added})

    def _set_apart(self, draft: Draft, added: list[Projection]) -> None:
        """A name that two clients have, such as Bash, gets the client's before it, whichever comes first."""
        uses = Counter(tool["name"].lower() for client in CLIENTS for tool in catalog_of(client))
        for tool in added:
            if uses[tool.name.lower()] > 1:
                draft.delete(Projection, tool.name)
                draft.add(tool.but(name=f"{self.client}_{tool.name}"))

    def _put_guardrail(self, draft: Draft) -> None:
        stored = draft.get(Guardrail, GUARDRAIL)
        guardrail = guardrail_for(_sources(tool.ability for tool in draft.of(Projection).values()))
        if stored:
            served = _sources(entry for rule in stored.rules for entry in rule.tools)
            kept = {name: getattr(stored, name) for name in ("exceptions", "enforce", "always", "approvers")}
            self.replaces |= stored != guardrail_for(served).but(**kept)
            guardrail = guardrail.but(**kept)
        draft.put(guardrail)

    def _put_profile(self, draft: Draft, new_abilities: set[str]) -> None:
        """Make the client's profile, or add to a stored one and keep what the team has made of it."""
        client, starter = self.client, _read("profiles.yaml")[self.client]
        stored = draft.get(Profile, client)
        fresh = {"modes": ["chat"], "allow_only": [f"{client}/*"]}
        profile = stored or Profile.parse({"name": client, "record_arguments": True, "context": fresh})
        context, calls = profile.context, profile.expect.calls
        names = context.allow_only or () if context.has_allow_list else ("*",)
        opt_in = starter["opt_in"]
        if GUARDRAIL in context.guardrails:  # it has had the starter, so the team may have removed tools
            opt_in = [own for own in opt_in if f"{client}/{own}" in new_abilities]
        else:
            earlier = f"{client} basics"  # the guardrail of the files in examples/
            if earlier in context.guardrails:
                names, calls = tuple(name for name in names if name != "Bash"), ()
                self._take_over(draft, draft.find(Guardrail, earlier))
            guardrails = (*(name for name in context.guardrails if name != earlier), GUARDRAIL)
            context = context.but(guardrails=guardrails)
            placed = {"base": "/project", "home": "/home/me"}
            calls += tuple(
                ExpectedCall.parse(call | placed | {"tool": self._name(draft, call["tool"])})
                for call in starter["calls"]
            )
        names = tuple(dict.fromkeys((*names, *(self._name(draft, own) for own in opt_in))))
        expect = profile.expect.but(calls=tuple({call.key: call for call in calls}.values()))
        profile = profile.but(context=context.but(allow_only=names), expect=expect)
        self.replaces |= stored not in (None, profile)
        approvers = Context.parse({"approvers": self.approvers}).approvers or context.approvers
        draft.put(profile.but(context=profile.context.but(approvers=approvers)))

    def _take_over(self, draft: Draft, earlier: Guardrail) -> None:
        shared = draft.find(Guardrail, GUARDRAIL)
        # In the shared guardrail, an exception that names no profile would reach the other clients.
        exceptions = (one.but(profiles=one.profiles or (self.client,)) for one in earlier.exceptions)
        approvers = shared.approvers or earlier.approvers
        draft.put(shared.but(exceptions=(*shared.exceptions, *exceptions), approvers=approvers))
        draft.cautions.append(
            f"{GUARDRAIL!r} takes the place of {earlier.name!r}, and gets its exceptions but not its rules. "
            "Move any rules of your own to another guardrail, and then delete it."
        )

    def _name(self, draft: Draft, own: str) -> str:
        """What the client's tool is called in this store, where another source may have had its name."""
        ability = f"{self.client}/{own}"
        names = [tool.name for tool in draft.sorted(Projection) if tool.ability == ability]
        if not names:
            raise invalid("", f"the starter needs a projection of the ability {ability!r}, and there is none")
        return f"{self.client}_{own}" if f"{self.client}_{own}" in names else names[0]
