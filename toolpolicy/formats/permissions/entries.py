"""What every client's permission file is read into: entries, each with the calls that it is about."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...base.errors import InvalidInputError, invalid
from ...base.fields import LONGEST_NAME
from ...base.words import quoted, slug
from ...policy.model.records import Guardrail
from ...policy.rules.field_types import LONGEST_PATTERN

ALLOW, ASK, DENY = "direct", "preview", "forbidden"
MOST_ENTRIES = 3_000
MOST_PATTERNS = 10_000
MOST_CHOICES = 256  # the patterns that one entry may expand to


class UnsupportedError(Exception):
    """An entry has no translation, or none that would let no more run than the client does."""


@dataclass(frozen=True)
class Scope:
    """The calls of `tools` whose `arguments` match one of `patterns`. With no patterns, all their calls."""

    tools: tuple[str, ...]
    kind: str = "text"
    arguments: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    # The part of a rule that takes the patterns: `never`, `only`, or one of `files`, as in `files.never`.
    part: str = "never"
    spared: tuple[str, ...] = ()  # among `tools`, those that it is not about

    def rule(self, action: str, message: str) -> dict[str, Any]:
        """The rule that gives these calls the action."""
        _, in_files, part = self.part.rpartition(".")
        test = {"files": {part: self.patterns}} if in_files else {part: self.patterns}
        # A value that cannot be read may have nothing to do with the deny, so a person decides.
        unsure = {"if_unsure": ASK} if action == DENY and part != "only" else {}
        subject = {"tools": self.tools, "arguments": self.arguments, "kind": self.kind, "optional": True}
        return subject | test | unsure | {"action": action, "message": message}


class Translation(NamedTuple):
    """The calls that one entry is about. For an allow they may be fewer than the client's, and else more."""

    scopes: list[Scope]
    difference: str = ""  # how it is stricter than the entry, unless it is exact


class Entry(NamedTuple):
    label: str  # its place in the file, and what it says
    action: str
    scopes: list[Scope]
    message: str


@dataclass
class Permissions:
    """One file. `notes` and `unsupported` name each entry that is not carried over as it stands."""

    client: str
    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unsupported: list[tuple[str, str]] = field(default_factory=list)  # denies and asks: the label, and why
    _seen: int = 0
    _patterns: int = 0

    def add(
        self, place: str, written: str, action: str, translate: Callable[[], Translation], message: str = ""
    ) -> None:
        """Add an entry, or say why it cannot be carried over. Raises for a file that is past a limit."""
        self._seen += 1
        require_few_entries(place, self._seen)
        label = f"{place}, {quoted(written)}"
        try:
            scopes, difference = translate()
            self._patterns += sum(len(scope.patterns or scope.tools + scope.spared) for scope in scopes)
            require_few_patterns(place, self._patterns)
            for scope in scopes:
                _require_storable(scope, action, message)
        except UnsupportedError as error:
            if action == ALLOW:
                self.notes.append(f"{label}: not carried over: {error}.")
            else:
                self.unsupported.append((label, str(error)))
            return
        self.entries.append(Entry(label, action, scopes, message))
        if difference:
            how = "narrowed" if action == ALLOW else "said more strictly"
            self.notes.append(f"{label}: {how}: {difference}.")


def require_few_entries(place: str, number: int) -> None:
    if number > MOST_ENTRIES:
        raise invalid(place, f"the file has more than the limit of {MOST_ENTRIES:,} entries; split it")


def require_few_patterns(place: str, number: int) -> None:
    if number > MOST_PATTERNS:
        raise invalid(place, f"the file makes more than the limit of {MOST_PATTERNS:,} patterns; split it")


def require_short(text: str) -> None:
    """No rule could hold a longer text, and taking one apart can take quadratic time."""
    if len(text) > LONGEST_PATTERN:
        raise UnsupportedError(f"it is longer than the limit of {LONGEST_PATTERN:,} characters")


def _require_storable(scope: Scope, action: str, message: str) -> None:
    """Try the scope in a guardrail now, while a fault can still be laid to its entry."""
    if action == ALLOW and scope.part == "never":
        scope = replace(scope, part="only")
    rules = [scope.rule(ASK, message)] if scope.patterns else []
    try:
        Guardrail.parse({"name": "any", "deny": scope.tools + scope.spared, "rules": rules})
    except InvalidInputError as error:
        raise UnsupportedError(error.problems[0].cause) from None


def mcp_tool(client: str, server: str, tool: str, *, broad: bool) -> str:
    """The guardrail's entry for an MCP server's tool.

    A client writes `_` for each odd character in a server's name, so in a `broad` entry it matches any.
    """
    if slug(server) == client and not broad:
        raise UnsupportedError(
            "its server has the client's own name, so it would allow the built-in tools too"
        )
    source = "*".join(map(slug, server.replace("_", "*").split("*") if broad else server.split("*")))
    return f"{source}/{re.sub(r'[^A-Za-z0-9_.*-]', '_', tool)}"


def short(name: str) -> str:
    """A name that fits a record."""
    if len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - 9]} {hashlib.sha256(name.encode()).hexdigest()[:8]}"
