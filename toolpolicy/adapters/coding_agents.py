"""What differs between coding agents: their hook's event, its answer, and their settings."""

import json
import re
from typing import Any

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
    if (source, tool) == ("codex", "apply_patch"):
        arguments = arguments | {"paths": _paths_in(arguments)}
    run = run if isinstance(run, str) and run.isprintable() and 0 < len(run.strip()) <= 200 else None
    return {"source": source, "tool": tool, "arguments": arguments, "cwd": event["cwd"] or None, "run": run}


def _source_and_tool(event: Json, client: str) -> tuple[str, str]:
    name = event["tool_name"]
    if client == "gemini-cli":
        # Its names cannot be split, since both a server's name and a tool's may hold an underscore.
        mcp = event.get("mcp_context")
        return (mcp["server_name"], mcp["tool_name"]) if mcp else (client, name)
    if server := (event.get("mcp_server") or {}).get("name"):
        prefix = f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server)}__"
        if name.startswith(prefix):
            return server, name.removeprefix(prefix)
    found = re.fullmatch(r"mcp__(.+?)__(.+)", name)
    return (found[1], found[2]) if found else (client, name)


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
