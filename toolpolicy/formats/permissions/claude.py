"""Claude Code's `permissions`: lists of `Tool` or `Tool(specifier)`. A deny wins, and then an ask."""

import re
from functools import partial
from typing import Any

from ...base.errors import invalid
from ...base.words import quoted, some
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
    require_short,
)

CLIENT = "claude-code"
LISTS = {"deny": DENY, "ask": ASK, "allow": ALLOW}


def _tools(*names: str) -> tuple[str, ...]:
    return tuple(f"{CLIENT}/{name}" for name in names)


_SHELLS = _tools("Bash", "Monitor")
_READERS = _tools("Read", "Glob", "Grep", "LSP")
_EDITORS = _tools("Edit", "MultiEdit", "NotebookEdit", "Write")
_AGENTS = _tools("Agent", "Task")
_PATH_ARGUMENTS = {"NotebookEdit": "notebook_path", "LSP": "filePath", "Glob": "path", "Grep": "path"}
# A rule on one of these names is about all the tools of its kind.
_FAMILIES = {"Read": _READERS, "Edit": _EDITORS, "Agent": _AGENTS, "Task": _AGENTS}
_ENTRY = re.compile(r"([^\s()]+)(?:\((.*)\))?", re.DOTALL)
_PARAMETER = re.compile(r"(model|isolation|run_in_background|dangerouslyDisableSandbox):\s*(.+)")
_DOMAIN = re.compile(r"\*|(?:\*\.)?[\w-]+(?:\.[\w-]+)*\.?")
# People write these in denies, so a deny takes them as they are meant.
_HOME = re.compile(r"^(?:\$HOME|\$\{HOME\}|%USERPROFILE%)(?=[/\\]|$)")
_ROOT = re.compile(r"[/~]|[A-Za-z]:")
_BRACES = re.compile(r"([^{}]*)\{([^{}]+)\}([^{}]*)")
_OTHER_WILDCARDS = re.compile(r"\?|\[[^/]*\]")


def read_claude(permissions: dict[str, Any]) -> Permissions:
    found = Permissions(CLIENT)
    for key, action in LISTS.items():
        entries = _texts(permissions, key)
        # As in gitignore, `!` takes paths out of the other entries of its list.
        negated = {entry.partition("(")[0] for entry in entries if "(!" in entry}
        for index, entry in enumerate(entries):
            found.add(f"permissions.{key}[{index}]", entry, action, partial(_entry, entry, action, negated))
    for index, folder in enumerate(_texts(permissions, "additionalDirectories")):
        found.add(f"permissions.additionalDirectories[{index}]", folder, ALLOW, partial(_folder, folder))
    for key, value in permissions.items():
        if value and key not in (*LISTS, "additionalDirectories"):
            label = f"permissions, {quoted(key)}"
            if isinstance(value, list | dict):
                found.unsupported.append((label, "it may hold denies, and is none of allow, ask and deny"))
            else:
                found.notes.append(f"{label}: not carried over: it is a setting of the client's own prompts.")
    return found


def _texts(permissions: dict[str, Any], key: str) -> list[str]:
    listed = [] if permissions.get(key) is None else permissions[key]
    if not isinstance(listed, list):
        raise invalid(f"permissions.{key}", f"must be a list, not {quoted(listed)}")
    for index, entry in enumerate(listed):
        if not isinstance(entry, str):
            raise invalid(f"permissions.{key}[{index}]", f"must be text, not {quoted(entry)}")
    return [entry.strip() for entry in listed]


def _entry(entry: str, action: str, negated: set[str]) -> Translation:
    if entry.startswith(("//", "#")) or not entry:  # JSON has no comments, so people write them as entries
        return Translation([])
    if not (parts := _ENTRY.fullmatch(entry)):
        raise UnsupportedError("it is not of the form Tool or Tool(specifier)")
    name, specifier = parts[1], re.sub(r"\\([()\\])", r"\1", parts[2] or "").strip()
    require_short(specifier)
    if specifier in ("", "*"):
        return Translation(_whole_tool(name, action))
    if (parameter := _PARAMETER.fullmatch(specifier)) and action != ALLOW:
        return Translation([Scope(_named(name, action), "text", (parameter[1],), (parameter[2],))])
    if name == "Bash":
        return _bash(specifier, action)
    if f"{CLIENT}/{name}" in _READERS + _EDITORS:
        if action != ALLOW:
            return _stopped_path(name, specifier, action)
        if name in negated:
            raise UnsupportedError("an entry with ! takes paths out of the allows for this tool")
        return _allowed_path(name, specifier)
    if name == "WebFetch":
        return _domain(specifier, action)
    if action == ALLOW:
        raise UnsupportedError(f"an exception cannot allow only part of {name}")
    return _stopped_part(name, specifier, action)


def _named(name: str, action: str) -> tuple[str, ...]:
    """The guardrail's entries for the tools that the client means by this name."""
    if name.startswith("mcp__"):
        server, _, tool = name.removeprefix("mcp__").partition("__")
        if "*" in server and action == ALLOW:
            raise UnsupportedError("the client takes no * in the server's name of an allow")
        return (mcp_tool(CLIENT, server, tool or "*", broad=action != ALLOW),)
    if "*" in name and action == ALLOW:
        raise UnsupportedError("the client takes no * in the tool's name of an allow")
    if name == "Bash" and action != ALLOW:
        return _SHELLS
    return ("*",) if name == "*" else _FAMILIES.get(name, _tools(name))


def _whole_tool(name: str, action: str) -> list[Scope]:
    tools = _named(name, action)
    if action != ALLOW:
        if name == "Read" and action == DENY:  # the client then refuses to edit files too
            tools += _EDITORS
        is_every_server = tools[0].startswith("*/")  # which would match the client's own tools as well
        return [Scope(tools, spared=_tools("*") if is_every_server else ())]
    # Lifting a whole guardrail from these tools would also lift its rules that refuse. So they get a pattern
    # for everything, which only a rule that asks will take.
    if name == "Bash":
        return [commands.on_commands(tools, ["*"])]
    if tools[0] in _READERS + _EDITORS:
        return [_on_paths(tools, ("/",))]
    if name == "WebFetch":
        return [Scope(tools), Scope(tools, "url", ("url",), ("*",))]
    return [Scope(tools)]


def _bash(specifier: str, action: str) -> Translation:
    is_prefix = specifier.endswith(":*")
    text = f"{specifier[:-2].rstrip()} *".lstrip() if is_prefix else specifier
    if action != ALLOW:
        return commands.stopping(_SHELLS, text.replace("\\*", "*"))
    if is_prefix and ("*" in specifier[:-2] or text == "*"):
        raise UnsupportedError("before :* the client takes plain words, and no *")
    return commands.allowing(_tools("Bash"), text)


def _on_paths(tools: tuple[str, ...], patterns: tuple[str, ...]) -> Scope:
    arguments = (_PATH_ARGUMENTS.get(tool.partition("/")[2], "file_path") for tool in tools)
    return Scope(tools, "path", tuple(dict.fromkeys(arguments)), patterns)


def _placed(path: str) -> str:
    """`//x` starts at the root, and `/x` at the project."""
    if path.startswith("//"):
        return path[1:]
    in_project = re.sub(r"^(?:\.?/)+", "", path) or "."
    # `./~` is a file in the project, and must not become the home folder.
    return f"./{in_project}" if in_project != path and _ROOT.match(in_project) else in_project


def _allowed_path(name: str, path: str) -> Translation:
    if _OTHER_WILDCARDS.search(path) or "\\" in path:
        raise UnsupportedError("a path pattern has no ?, [...] or backslash")
    pattern = _placed(path).removesuffix("/**") or "/"
    return Translation([_on_paths(_named(name, ALLOW), (pattern,))])


def _stopped_path(name: str, path: str, action: str) -> Translation:
    if path.startswith("!"):
        return Translation([], "the paths that it takes out of the other entries stay in them")
    if braces := _BRACES.fullmatch(path):
        choices = [f"{braces[1]}{one}{braces[3]}" for one in braces[2].split(",")]
        if len(choices) > MOST_CHOICES:
            raise UnsupportedError(f"its choices make more than {MOST_CHOICES} paths; split it")
        scopes = [scope for one in choices for scope in _stopped_path(name, one, action).scopes]
        return Translation(scopes, f"it stops {some(map(quoted, choices))}")
    pattern, difference = _wider_pattern(path)
    if f"{CLIENT}/{name}" in _EDITORS:
        tools, part = _EDITORS, "files.read_only"
    else:
        tools, part = _READERS + _EDITORS if action == DENY else _READERS, "files.never"
    on_files = Scope(_SHELLS, "command", ("command",), (pattern,), part)
    return Translation([_on_paths(tools, (pattern,)), on_files], difference)


def _wider_pattern(path: str) -> tuple[str, str]:
    """A path pattern that matches all that this gitignore pattern does, and in words what else it matches."""
    unescaped = re.sub(r"\\([ #!*?\[\]])", r"\1", _HOME.sub("~", path))
    pattern = re.sub(r"\*{3,}", "*", _placed(_OTHER_WILDCARDS.sub("*", unescaped)))
    if re.fullmatch(r"(?:\.\./?)+[*/]*", pattern):
        raise UnsupportedError("it names a folder above the project; write it from // or ~")
    pattern = re.sub(r"^(?:\.\./)+", "", pattern).removesuffix("/**") or "/"
    differences = []
    if _OTHER_WILDCARDS.search(unescaped):
        differences.append("? and [...] match any characters")
    # In gitignore a slash ties a pattern to the project, but a relative `never` matches at any depth.
    if "/" in path.rstrip("/") and not (_ROOT.match(pattern) or pattern.startswith("**")):
        differences.append(f"it stops {quoted(pattern)} in any folder")
    return "**" if pattern == "." else pattern, ", and ".join(differences)


def _folder(folder: str) -> Translation:
    if "*" in folder:
        raise UnsupportedError("it is one folder to the client, and its * would match many")
    patterns = (re.sub(r"^//", "/", folder),)
    on_files = Scope(_tools("Bash"), "command", ("command",), patterns, "files.only")
    return Translation([_on_paths(_READERS + _EDITORS, patterns), on_files])


def _domain(specifier: str, action: str) -> Translation:
    host, tools = re.sub(r"^(?:domain|url):\s*", "", specifier), _tools("WebFetch")
    if _DOMAIN.fullmatch(host) and (action != ALLOW or specifier.startswith("domain:")):
        return Translation([Scope(tools, "url", ("url",), (host,))])
    if action == ALLOW:
        raise UnsupportedError("it is not of the form WebFetch(domain:HOST)")
    pattern = f"*{host.strip('*')}*"
    difference = f"it stops every address whose text matches {quoted(pattern)}"
    return Translation([Scope(tools, "text", ("url",), (pattern,))], difference)


def _stopped_part(name: str, specifier: str, action: str) -> Translation:
    """A specifier of any other tool. Where its meaning is not known, the whole tool is stopped."""
    tools = _named(name, action)
    if name == "Skill":
        skill, _, rest = re.sub(r":\*$", "*", specifier).lstrip("/").partition(" ")
        difference = "" if rest in ("", "*") else "it stops the skill whatever its arguments"
        return Translation([Scope(tools, "text", ("skill",), (skill, f"/{skill}"))], difference)
    if tools == _AGENTS and specifier != "general-purpose":  # which is also what a call without a type gets
        return Translation([Scope(tools, "text", ("subagent_type",), (specifier,))])
    return Translation(_whole_tool(name, action), "it stops the tool whatever its arguments")
