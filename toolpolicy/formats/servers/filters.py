"""The ways in which clients keep tools from their model. Each is enforced, noted or refused."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...base.errors import invalid
from ...base.shapes import Json
from ...base.words import quoted, some
from .exclusions import ALLOWED_SERVERS, EXCLUDED_SERVERS
from .values import at, matches, names

# Keys of one server's entry, in lower case and without `_` or `-`.
_ONLY = ("includetools", "includedtools", "enabledtools", "allowedtools", "availabletools", "toolallowlist")
_NEVER = ("excludetools", "excludedtools", "disabledtools", "disallowedtools", "blockedtools", "deniedtools")
_LIKE_A_FILTER = re.compile("allow|deny|denied|block|disable|enable|clude|filter|hid|only|(white|black)list")

# Paths in the whole file. Clients put the server's name before the tool's, each in its own way.
_DENY_LISTS = (
    "tools.exclude",
    "excludeTools",
    "disabledTools",
    "disallowedTools",
    "permissions.deny",
    "amp.tools.disable",
    "options.disabled_tools",
    "disabled_tools",
    "blockedTools",
)
_SPELLINGS = (
    *("{tool}", "{server}_{tool}", "{server}__{tool}", "mcp_{server}_{tool}", "mcp__{server}__{tool}"),
    *("mcp__{server}", "@{server}", "@{server}/{tool}", "mcp:{server}:{tool}", "Mcp({server}:{tool})"),
)
_REFUSED = ("amp.mcpPermissions", "amp.tools.enable")
_FOR_A_PROFILE = "import this file as permissions (in a terminal, with --profile)"
_NOTED = {
    "permissions.ask": f"set the action `preview` on those tools, or {_FOR_A_PROFILE}",
    "permissions.allow": _FOR_A_PROFILE,
    "permissions.additionalDirectories": _FOR_A_PROFILE,
    "amp.permissions": "only its `reject` rules are kept, and they apply whatever the arguments",
    "agent.tool_permissions": "only a tool's default `deny` is kept",
    "enabledMcpjsonServers": "disable the servers that you do not want",
    "toolsSettings": "write a guardrail in its place",
    "mcp.serverCommand": "add that server to `mcpServers`",
}
# `allowedTools` spares the client's own prompts, and hides nothing.
_KNOWN_LISTS = {*_DENY_LISTS, *ALLOWED_SERVERS, *EXCLUDED_SERVERS, *_NOTED, "allowedTools"}
CANNOT_ENFORCE = (
    "may restrict tools in a way that toolpolicy cannot enforce; say it in a profile, and remove it"
)


@dataclass(frozen=True)
class ToolFilter:
    """Patterns, each with whether it lets a tool through. The last one that matches decides."""

    patterns: tuple[tuple[str, bool], ...]
    server: str = ""
    spellings: tuple[str, ...] = ("{tool}",)

    def allows(self, tool: str) -> bool:
        spelt = [spelling.format(server=self.server, tool=tool) for spelling in self.spellings]
        # Clients also replace what a provider would refuse in a name.
        spelt += [re.sub(r"[^\w-]", "_", name) for name in spelt] if self.server else []
        for pattern, allowed in reversed(self.patterns):
            if any(matches(name, pattern, any_case=not allowed) for name in spelt):
                return allowed
        return True


def _only(patterns: Iterable[str]) -> tuple[tuple[str, bool], ...]:
    return (("*", False), *((pattern, True) for pattern in patterns))


def _never(patterns: Iterable[str]) -> tuple[tuple[str, bool], ...]:
    return tuple((pattern, False) for pattern in patterns)


def entry_filters(key: str, value: object, place: str) -> list[ToolFilter] | None:
    """What one key of a server's entry says of its tools, or None if it is about something else."""
    word = re.sub("[-_]", "", key.lower())
    if word == "tools" and isinstance(value, dict):
        return list(_tool_table(value, place))
    if word == "availabletools" and value == []:  # Goose writes this for "all of them"
        return []
    if word in _ONLY or word == "tools":
        return [ToolFilter(_only(names(value, place)))]
    if word in _NEVER:
        return [ToolFilter(_never(names(value, place)))]
    keys = " ".join([word, *map(str, value)]).lower() if isinstance(value, dict) else word
    if value and "tool" in keys and _LIKE_A_FILTER.search(keys):
        raise invalid(place, CANNOT_ENFORCE)
    return None


def _tool_table(table: Json, place: str) -> Iterator[ToolFilter]:
    """`{include: [...], exclude: [...]}`, or settings for each tool by name."""
    switches = []
    for key, value in table.items():
        if key in ("include", "exclude") and isinstance(value, list | str):
            if listed := names(value, f"{place}.{key}"):
                yield ToolFilter((_only if key == "include" else _never)(listed))
        elif isinstance(value, bool):
            switches.append((key, value))
        elif isinstance(value, dict):
            switches.append((key, value.get("enabled", True) is True and not value.get("disabled")))
        elif value is not None:
            raise invalid(f"{place}.{key}", CANNOT_ENFORCE)
    yield ToolFilter(tuple(switches))


def file_filters(data: Json, server: str) -> Iterator[ToolFilter]:
    """What the rest of the file says of one server's tools."""
    denied = [name for path in _DENY_LISTS for name in names(at(data, path), path)]
    denied += [
        str(at(rule, "tool")) for rule in _each(data, "amp.permissions") if at(rule, "action") == "reject"
    ]
    permissions = _mapping(data, "agent.tool_permissions.tools")
    denied += [name for name, rule in permissions.items() if at(rule, "default") == "deny"]
    # A deny of some calls, as in `mcp__a__b(x)`, hides the tool whatever its arguments.
    denied += [name.partition("(")[0] for name in denied if name.startswith("mcp__")]
    if denied:
        yield ToolFilter(_never(denied), server, _SPELLINGS)
    # opencode has `tools: {PATTERN: false}` and `permission: {PATTERN: deny}`.
    switches = [(name, on) for name, on in _mapping(data, "tools").items() if isinstance(on, bool)]
    rules = {"*": rule} if isinstance(rule := data.get("permission"), str) else _mapping(data, "permission")
    actions = [(name, "deny" not in (rule, at(rule, "*"))) for name, rule in rules.items()]
    yield from (ToolFilter(tuple(one), server, ("{server}_{tool}",)) for one in (switches, actions) if one)
    if isinstance(data.get("tools"), list):  # an agent of Amazon Q or Kiro lists all that it may use
        yield ToolFilter(_only(names(data["tools"], "tools")), server, ("@{server}", "@{server}/{tool}"))
    if profile := _zed_profile(data):
        tools = _mapping(_mapping(profile, "context_servers").get(server), "tools")
        usual = ("*", profile.get("enable_all_context_servers") is True)
        yield ToolFilter((usual, *((name, on is True) for name, on in tools.items())))


def _zed_profile(data: Json) -> Json:
    agent = _mapping(data, "agent") or _mapping(data, "assistant")
    name = str(agent.get("default_profile", "write"))
    built_in = {"enable_all_context_servers": False} if name in ("ask", "minimal") else {}
    return _mapping(agent.get("profiles"), name) or built_in


def _mapping(data: object, path: str) -> Json:
    return value if isinstance(value := at(data, path), dict) else {}


def _each(data: object, path: str) -> list[Any]:
    return value if isinstance(value := at(data, path), list) else []


def file_notes(data: Json) -> Iterator[str]:
    """The restrictions that have no counterpart in a list of servers. Some of them refuse the file."""
    for path in _REFUSED:
        if at(data, path):
            raise invalid(path, CANNOT_ENFORCE)
    for key, value in data.items():
        word = str(key).lower()
        is_a_list = value and isinstance(value, list) and key not in _KNOWN_LISTS
        if is_a_list and re.search("tools|mcp_?servers", word) and _LIKE_A_FILTER.search(word):
            raise invalid(key, CANNOT_ENFORCE)
    for path, advice in _NOTED.items():
        if at(data, path):
            yield f"`{path}` is not carried over: {advice}."
    denied = names(at(data, "permissions.deny"), "permissions.deny")
    if others := some(quoted(entry) for entry in denied if not entry.startswith(("mcp__", "Mcp("))):
        yield f"In `permissions.deny`, these are not carried over: {others}. For them, {_FOR_A_PROFILE}."
    if "ask" in (data.get("permission"), *_mapping(data, "permission").values()):
        yield "`ask` under `permission` is not carried over: set the action `preview` on those tools."
    agents = _mapping(data, "agent")
    own = [
        f"{key}.{name}"
        for key in ("agent", "mode")
        for name, one in _mapping(data, key).items()
        if at(one, "tools") or at(one, "permission")
    ]
    own += [
        f"agent.profiles.{n}" for n, one in _mapping(agents, "profiles").items() if one != _zed_profile(data)
    ]
    for path in own:
        if path != "agent.tool_permissions":
            yield f"The choice of tools in `{path}` is not carried over: write a profile for it."
