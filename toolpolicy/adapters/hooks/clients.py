"""What differs between coding agents: their hook's event, its answer, and their settings."""

import json
import re
from typing import Any
from urllib.parse import unquote

Json = dict[str, Any]

EVENTS = {"claude-code": "PreToolUse", "codex": "PreToolUse", "gemini-cli": "BeforeTool"}
# Codex runs a call that its hook asks about, and Gemini CLI does not promise not to.
CAN_ASK = ("claude-code",)
SETTINGS_FILES = {
    "claude-code": ".claude/settings.json",
    "codex": "~/.codex/config.toml",
    "gemini-cli": ".gemini/settings.json",
}
_PATCHED_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)", re.DOTALL)


def call_in(event: object, client: str) -> Json:
    """The `source`, `tool`, `arguments`, `cwd` and `run` of an event. Other input is a ValueError."""
    if not isinstance(event, dict) or event.get("hook_event_name", EVENTS[client]) != EVENTS[client]:
        raise ValueError(f"its input is not a {EVENTS[client]} event")
    for key, kind in (("tool_name", str), ("tool_input", dict), ("cwd", str)):
        if not isinstance(event.get(key), kind):
            raise ValueError(f"the event has no valid {key}")
    source, tool = _source_and_tool(event, client)
    arguments, run = event["tool_input"], event.get("session_id")
    arguments = arguments | _implied(source, tool, arguments)
    run = run if isinstance(run, str) and run.isprintable() and 0 < len(run.strip()) <= 200 else None
    return {"source": source, "tool": tool, "arguments": arguments, "cwd": event["cwd"] or None, "run": run}


def _source_and_tool(event: Json, client: str) -> tuple[str, str]:
    name = event["tool_name"]
    if client == "gemini-cli":
        # Its names cannot be split, since both a server's name and a tool's may hold an underscore.
        mcp = event.get("mcp_context")
        if mcp and not (isinstance(mcp, dict) and mcp.keys() >= {"server_name", "tool_name"}):
            raise ValueError("the event's mcp_context lacks a server_name or a tool_name")
        return (mcp["server_name"], mcp["tool_name"]) if mcp else (client, name)
    if server := (event.get("mcp_server") or {}).get("name"):
        prefix = f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server)}__"
        if name.startswith(prefix):
            return server, name.removeprefix(prefix)
    found = re.fullmatch(r"mcp__(.+?)__(.+)", name, re.DOTALL)  # else a line break takes quadratic time
    return (found[1], found[2]) if found else (client, name)


def _implied(source: str, tool: str, arguments: Json) -> Json:
    """The paths that a client's own tool would use, where its arguments do not spell them out."""
    if (source, tool) == ("codex", "apply_patch"):
        return {"paths": _paths_in(arguments)}
    if source == "claude-code" and tool in ("Glob", "Grep"):
        return {"path": arguments.get("path") or "."}
    if source == "gemini-cli":
        given = {key: arguments.get(key) for key in ("file_path", "dir_path")}
        return {key: _gemini_readings(path) for key, path in given.items() if isinstance(path, str)}
    return {}


def _gemini_readings(path: str) -> str | list[str]:
    """Gemini CLI may drop a leading `@` or `@/`, and may decode `%2e` and its like."""
    readings = [path, unquote(path)]
    readings += [unquote(re.sub(r"^@[/\\]*", "", one)) for one in readings]
    readings += [re.sub(r"^@[/\\]*", "", path)]
    return path if len(set(readings)) == 1 else list(dict.fromkeys(readings))


def _paths_in(arguments: Json) -> list[str]:
    lines = (line for text in arguments.values() if isinstance(text, str) for line in text.split("\n"))
    return [found[1].strip() for line in lines if (found := _PATCHED_FILE.fullmatch(line.strip()))]


def answer(client: str, decision: str, reason: str) -> str:
    """`decision` is `deny` or `ask`. An explicit allow would skip the client's own prompts."""
    if client == "gemini-cli":
        return json.dumps({"decision": decision, "reason": reason})
    said = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return json.dumps({"hookSpecificOutput": {"hookEventName": EVENTS[client], **said}})


def settings(client: str, command: str, seconds: int) -> str:
    """What to put in the client's settings file."""
    if client == "codex":
        hook = f'type = "command"\ncommand = {json.dumps(command, ensure_ascii=False)}\ntimeout = {seconds}'
        return f'[[hooks.PreToolUse]]\nmatcher = "*"\n\n[[hooks.PreToolUse.hooks]]\n{hook}'
    own = (
        {"timeout": seconds, "onFailure": "block"} if client == "claude-code" else {"timeout": seconds * 1000}
    )
    hooks = [{"matcher": "*", "hooks": [{"type": "command", "command": command, **own}]}]
    return json.dumps({"hooks": {EVENTS[client]: hooks}}, indent=2)
