"""A permission file as an edit: allows become exceptions, and the rest a guardrail of the profile's own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from ...base.errors import InvalidInputError, Problem, invalid
from ...base.fields import key_of
from ...base.words import quoted, some
from ...policy.decide.decision import Decision
from ...policy.edit.draft import Draft
from ...policy.model.policy import needs
from ...policy.model.records import Ability, Agent, Guardrail, Profile
from .allowing import IMPORTED, store_allows
from .entries import ALLOW, ASK, DENY, Permissions, Scope, short
from .shortfalls import shortfalls


@dataclass
class PermissionImport:
    """Call it on a draft. It replaces what the same `source` stored for the profile, and nothing else."""

    permissions: Permissions
    profile: str
    source: str
    skip_unsupported: bool = False
    source_is_guessed: bool = False  # it is only the file's name, which another file may have too

    def __post_init__(self) -> None:
        self.source = " ".join(self.source.split())
        if not self.source or not self.source.isprintable():
            raise invalid("source", "must be a name for the file, such as settings.json")
        if self.permissions.unsupported and not self.skip_unsupported:
            problems = [
                Problem(label, f"cannot be carried over: {why}")
                for label, why in self.permissions.unsupported
            ]
            advice = (
                "nothing was imported. Rewrite the entries below, or choose to leave them out"
                " (in a terminal, with --skip-unsupported)"
            )
            raise InvalidInputError(Problem("", advice), *problems)

    @property
    def message(self) -> str:
        return f"Import {self.source} for {self.profile}"

    def __call__(self, draft: Draft) -> None:
        profile = draft.find(Profile, self.profile, "profile")
        self._require_client(draft, profile)
        self._store_guardrails(draft, profile)
        found = self.permissions
        allowed = [scope for entry in found.entries if entry.action == ALLOW for scope in entry.scopes]
        store_allows(draft, profile.name, allowed, f"Allowed in {self.source}")
        draft.cautions += [f"{label}: skipped, so it may run: {why}." for label, why in found.unsupported]
        if not found.entries:
            draft.cautions.append("The file has no entry to import.")
        draft.cautions += [*found.notes, *shortfalls(draft.finish(), profile.name, found.entries)]

    def _require_client(self, draft: Draft, profile: Profile) -> None:
        """Rules on another client's tools would guard nothing."""
        client = self.permissions.client
        # Without its guardrails, since one that was imported may deny every tool.
        run = Decision(draft.base, profile.context.but(guardrails=()), profile.name)
        if not run.stored.visible & draft.base.catalog.matching([f"{client}/*"]):
            advice = (
                f"Give a profile for that client, or make one in a terminal with `toolpolicy init {client}`"
            )
            raise invalid(
                "profile", f"{profile.name!r} has no tool of {client}, whose file this is. {advice}"
            )

    def _store_guardrails(self, draft: Draft, profile: Profile) -> None:
        description = f"Imported from {self.source}. {IMPORTED}"
        had = [draft.find(Guardrail, name) for name in profile.context.guardrails]
        earlier = [guardrail.name for guardrail in had if guardrail.description == description]
        made = []
        for number, fields in enumerate(self._guardrails(draft), 1):
            name = short(f"{profile.name}: {self.source}" + (f" ({number})" if number > 1 else ""))
            if (taken := draft.get(Guardrail, name)) and taken.description != description:
                advice = "Rename that guardrail, or give this file another source"
                raise invalid("source", f"the guardrail {taken.name!r} was not imported from it. {advice}")
            approvers = taken.approvers if taken else ()  # the team's, of which a client's file says nothing
            draft.put(
                Guardrail.parse({"name": name, "description": description, "approvers": approvers, **fields})
            )
            made.append(name)
        gone = [name for name in earlier if key_of(name) not in map(key_of, made)]
        if self.source_is_guessed:
            self._require_all_kept(
                [one for one in had if one.name in earlier], [draft.find(Guardrail, name) for name in made]
            )
        names = dict.fromkeys(name for name in (*profile.context.guardrails, *made) if name not in gone)
        draft.put(profile.but(context=profile.context.but(guardrails=tuple(names))))
        users = (*draft.of(Agent).values(), *draft.of(Profile).values())
        used = {name for user in users for _, model, name in needs(user) if model is Guardrail}
        for name in set(gone) - used:
            draft.delete(Guardrail, name)

    def _require_all_kept(self, before: list[Guardrail], after: list[Guardrail]) -> None:
        """A user's settings.json must not take the place of a project's."""
        if lost := sorted({str(stop[-1]) for stop in _stops(before) - _stops(after)}):
            cause = f"an earlier {self.source} stopped {some(map(quoted, lost), 4)}, and this one does not"
            advice = f"To replace it, give the source {self.source!r}. To keep both, give another source"
            raise invalid("source", f"{cause}. {advice}")

    def _guardrails(self, draft: Draft) -> Iterator[dict[str, object]]:
        """One for the file, and one more for each entry that spares some tools, which takes an exception."""
        whole: dict[str, list[str]] = {DENY: [], ASK: []}
        patterns: dict[tuple[Scope, str, str], list[str]] = {}
        sparing: dict[tuple[Scope, str], None] = {}
        for entry in (entry for entry in self.permissions.entries if entry.action != ALLOW):
            for scope in entry.scopes:
                if scope.spared:
                    sparing[scope, entry.action] = None
                elif not scope.patterns:
                    whole[entry.action] += scope.tools
                else:
                    # Two lists of what alone may run are two rules: joined, each would admit the other's.
                    alike = scope if scope.part == "only" else replace(scope, patterns=())
                    patterns.setdefault((alike, entry.action, entry.message), []).extend(scope.patterns)
        rules = [
            replace(scope, patterns=_distinct(listed)).rule(action, message)
            for (scope, action, message), listed in patterns.items()
        ]
        for listed in whole.values():
            listed += _spelt_with_dots(draft, listed)
        if rules or whole[DENY] or whole[ASK]:
            yield {"deny": _distinct(whole[DENY]), "preview": _distinct(whole[ASK]), "rules": rules}
        for scope, action in sparing:
            exception = {"tools": scope.spared, "reason": "The file's rule is not about these tools."}
            yield {"deny" if action == DENY else "preview": scope.tools, "exceptions": [exception]}


def _spelt_with_dots(draft: Draft, entries: list[str]) -> list[str]:
    """The abilities with a dot in their name that the entries mean, since a client writes `_` for a dot."""
    dotted = (one.name for one in draft.sorted(Ability) if "." in one.name)
    return [n for n in dotted if any(fnmatchcase(key_of(n).replace(".", "_"), key_of(e)) for e in entries)]


def _stops(guardrails: list[Guardrail]) -> set[tuple[object, ...]]:
    """Each thing that they refuse or ask about. The last of a tuple is its pattern."""
    found: set[tuple[object, ...]] = set()
    for one in guardrails:
        found |= {(DENY, entry) for entry in one.deny} | {(ASK, entry) for entry in one.preview}
        for rule in one.rules:
            patterns = rule.never or (rule.tools if rule.only else ())
            found |= {(rule.action, rule.tools, pattern) for pattern in patterns}
    return found


def _distinct(items: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))
