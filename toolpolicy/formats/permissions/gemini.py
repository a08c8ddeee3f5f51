"""Gemini CLI's policy files: `[[rule]]` tables, of which the one with the highest priority decides."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ...base.errors import invalid
from ...base.fields import ACTIONS
from ...base.words import quoted, some
from ..clients import catalog_of
from . import commands
from .entries import (
    ALLOW,
    ASK,
    DENY,
    MOST_CHOICES,
    Permissions,
    Scope,
    Translation,
    UnsupportedError,
    mcp_tool,
    require_few_patterns,
    require_short,
)

CLIENT = "gemini-cli"
_DECISIONS = {"allow": ALLOW, "ask_user": ASK, "deny": DENY}
_SHELL = f"{CLIENT}/run_shell_command"
_BUILT_IN = {tool["name"] for tool in catalog_of(CLIENT)}
_TESTS = ("commandPrefix", "commandRegex", "argsPattern")
_MESSAGES = ("denyMessage", "deny_message")
# Any other key, such as `modes`, is a condition that a guardrail cannot see.
_UNDERSTOOD = {"toolName", "mcpName", "decision", "priority", "name", "description", *_TESTS, *_MESSAGES}
_UNDERSTOOD |= {"allowRedirection", "allow_redirection"}
_COMMAND = '"command":"'  # the client matches against the arguments as JSON, and puts this before a command
_WORD_END = re.compile(r'\((?:\?:)?(?:\\s| )\|[$"]\)\Z')
_PLAIN_PIECE = re.compile(r"""(?P<any>\.\*)|(?P<space>\\s\+?| \+)|\\[^\w*"\\]|[^\\.^$*+?()\[\]{}|"]""")


class _Rule:
    """One `[[rule]]` table. `tests` are its keys on commands, and `conditions` those not understood."""

    def __init__(self, place: str, table: dict[str, Any]) -> None:
        self.place, self.table = place, table
        decision, self.priority = table.get("decision"), table.get("priority", 0)
        if not isinstance(decision, str) or decision not in _DECISIONS:
            raise invalid(f"{place}.decision", f"must be allow, ask_user or deny, not {quoted(decision)}")
        if not isinstance(self.priority, int | float):
            raise invalid(f"{place}.priority", f"must be a number, not {quoted(self.priority)}")
        self.action = _DECISIONS[decision]
        self.tests = [key for key in _TESTS if key in table]
        self.conditions = some(map(quoted, sorted(table.keys() - _UNDERSTOOD)))
        self.written = " ".join(text for key in ("mcpName", "toolName", *_TESTS) for text in self.texts(key))
        self.message = " ".join(text for key in _MESSAGES if table.get(key) for text in self.texts(key))

    def texts(self, key: str) -> list[str]:
        given = self.table.get(key, [])
        listed = given if isinstance(given, list) else [given]
        if key in self.table and not (listed and all(isinstance(one, str) and one.strip() for one in listed)):
            raise invalid(f"{self.place}.{key}", "must be some text, or a list of texts")
        require_few_patterns(f"{self.place}.{key}", len(listed))
        return listed

    def tools(self, *, broad: bool) -> tuple[str, ...]:
        """The guardrail's entries for its tools. With `broad`, for every tool that it could mean."""
        names, servers = self.texts("toolName") or ["*"], self.texts("mcpName")
        if len(names) * len(servers) > MOST_CHOICES:
            raise UnsupportedError("it names too many tools; split it")
        if servers:
            return tuple(mcp_tool(CLIENT, server, name, broad=broad) for server in servers for name in names)
        entries: list[str] = []
        for name in names:
            entries += _entries(name, broad)
            require_few_patterns(f"{self.place}.toolName", len(entries))
        return tuple(entries)


def read_gemini(data: dict[str, Any]) -> Permissions:
    found, tables = Permissions(CLIENT), data["rule"]
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise invalid("rule", "must be tables, each headed [[rule]]")
    rules = [_Rule(f"rule[{index}]", table) for index, table in enumerate(tables)]
    decided: list[tuple[_Rule, list[Scope]]] = []  # each rule so far, with the calls that it surely matches
    for rule in sorted(rules, key=lambda rule: -rule.priority):
        above = (scope for one, scopes in decided if _overrides(one, rule) for scope in scopes)
        translate = partial(_allowing, rule) if rule.action == ALLOW else partial(_stopping, rule, above)
        found.add(rule.place, rule.written or "*", rule.action, translate, rule.message)
        with suppress(UnsupportedError):
            decided.append((rule, _allowing(rule).scopes))
    why = "it may stop calls, and only [[rule]] tables are read"
    found.unsupported += [(quoted(key), why) for key in data if key != "rule"]
    return found


def _overrides(rule: _Rule, other: _Rule) -> bool:
    """Whether it takes calls from a stricter rule. A guardrail has no priorities, so it must spare them."""
    return rule.priority > other.priority and ACTIONS.index(rule.action) < ACTIONS.index(other.action)


def _entries(name: str, broad: bool) -> list[str]:
    name = "grep_search" if name == "search_file_content" else name  # its former name
    if name in ("*", "mcp_*"):
        return ["*" if name == "*" else "*/*"]
    if name in _BUILT_IN:
        return [f"{CLIENT}/{name}"]
    # `mcp_SERVER_TOOL`, or `SERVER__TOOL` as it was once written. Either name may have a `_` of its own.
    joined, joint = (name[4:], "_") if name.startswith("mcp_") else (name, "__")
    cuts = re.finditer(joint, joined[:200])
    entries = [mcp_tool(CLIENT, joined[: cut.start()], joined[cut.end() :], broad=broad) for cut in cuts]
    return entries or [f"{'*' if broad else CLIENT}/{name}"]


def _allowing(rule: _Rule) -> Translation:
    if rule.conditions:
        raise UnsupportedError(f"it holds only with its {rule.conditions}")
    tools = rule.tools(broad=False)
    if len(rule.tests) > 1:
        raise UnsupportedError("it tests a command in several ways")
    if any("*" in prefix for prefix in rule.texts("commandPrefix")):
        raise UnsupportedError(commands.PLAIN_STAR)
    if rule.tests:
        texts = _commands(rule, tools)
        if any(text.startswith(" ") for text in texts):
            raise UnsupportedError("it matches only a command that starts with a space")
        return commands.combined([commands.allowing((_SHELL,), text) for text in texts])
    if any("*" in entry.removesuffix("/*") for entry in tools if entry != "*"):
        raise UnsupportedError("it has a * in the name of a server or a tool")
    on_shell = [commands.on_commands((_SHELL,), ["*"])] if {_SHELL, "*"} & set(tools) else []
    return Translation([Scope(tools), *on_shell])


def _stopping(rule: _Rule, above: Iterable[Scope]) -> Translation:
    tools = rule.tools(broad=True)
    if not rule.tests:
        if rule.conditions:
            raise UnsupportedError(
                f"it holds only with its {rule.conditions}, and would always stop the tool"
            )
        return _stopped_tools(tools, list(above))
    if rule.tests == ["argsPattern"] and "*" in tools:
        raise UnsupportedError("it tests the arguments of every tool")
    parts = [commands.stopping((_SHELL,), text) for text in _commands(rule, tools)]
    if rule.conditions:
        parts.append(Translation([], f"it holds whatever its {rule.conditions}"))
    return commands.combined(parts)


def _commands(rule: _Rule, tools: tuple[str, ...]) -> list[str]:
    """What the rule's first test matches, as patterns on a command's text."""
    test = rule.tests[0]
    texts = rule.texts(test)
    if test == "argsPattern" and not (tools == (_SHELL,) and all(t.startswith(_COMMAND) for t in texts)):
        raise UnsupportedError("it is a regular expression on all the arguments, as JSON")
    if not {_SHELL, "*"} & set(tools):
        raise UnsupportedError("it tests a command, and its tool is not run_shell_command")
    require_short(max(texts, key=len))
    if test == "commandPrefix":
        return [f"{prefix.strip()} *" for prefix in texts]
    return [_as_pattern(text.removeprefix(_COMMAND)) for text in texts]


def _as_pattern(expression: str) -> str:
    """A regular expression that is only text, spaces and `.*`. It is never compiled or run."""
    expression, ends_a_word = _WORD_END.subn("", expression)
    if _PLAIN_PIECE.sub("", expression):
        raise UnsupportedError("its regular expression is more than text and .*; write it as commandPrefix")
    pattern = _PLAIN_PIECE.sub(lambda at: "*" if at["any"] else " " if at["space"] else at[0][-1], expression)
    return f"{pattern} *" if ends_a_word else f"{pattern.rstrip('*')}*"


def _stopped_tools(tools: tuple[str, ...], above: list[Scope]) -> Translation:
    """All the calls of some tools, but for those that a milder rule with a higher priority decides."""
    spared = [entry for scope in above if not scope.patterns for entry in scope.tools]
    patterns = [pattern for scope in above for pattern in scope.patterns]
    scopes, difference = [], ""
    if patterns and {_SHELL, "*"} & set(tools) and not {_SHELL, "*"} & set(spared):
        scopes.append(replace(commands.on_commands((_SHELL,), patterns), part="only"))
        spared.append(_SHELL)
        difference = "it spares only plain commands, with no redirect or variable"
    for entry in (entry for entry in tools if entry not in spared and "*" not in spared):
        # An entry for any server's tool must not reach the client's own tool of that name.
        own = [f"{CLIENT}/*"] if entry.startswith("*/") and entry[2:] in ("*", *_BUILT_IN) else []
        scopes.append(Scope((entry,), spared=tuple(dict.fromkeys(own + spared)) if "*" in entry else ()))
    return Translation(scopes, difference)
