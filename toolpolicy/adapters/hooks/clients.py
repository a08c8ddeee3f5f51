"""What differs between coding agents: their hook's event, its answer, and their settings."""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

Json = dict[str, Any]

EVENTS = {"claude-code": "PreToolUse", "codex": "PreToolUse", "gemini-cli": "BeforeTool"}
SKILL_EVENT = "PreSkillShellCommand"  # Claude Code's, for a command in the text of a skill
# In these, Claude Code was seen to put a hook's question to the person, or to refuse where there is none.
ASKING_MODES = ("default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions")
SETTINGS_FILES = {
    "claude-code": ".claude/settings.json",
    "codex": "~/.codex/config.toml",
    "gemini-cli": ".gemini/settings.json",
}
_PATCHED_FILE = re.compile(r"\*\*\* ((?:Add|Update|Delete) File|Move to):(.*)", re.DOTALL)


def events_of(client: str) -> list[str]:
    return [EVENTS[client], SKILL_EVENT] if client == "claude-code" else [EVENTS[client]]


def call_in(event: object, client: str) -> Json:
    """The `source`, `tool`, `arguments`, `cwd` and `run` of an event. Other input is a ValueError."""
    if not isinstance(event, dict) or event.get("hook_event_name", EVENTS[client]) not in events_of(client):
        raise ValueError(f"its input is not a {EVENTS[client]} event")
    for key, kind in (("tool_name", str), ("tool_input", dict), ("cwd", str)):
        if not isinstance(event.get(key), kind):
            raise ValueError(f"the event has no valid {key}")
    source, tool = _source_and_tool(event, client)
    arguments, run = event["tool_input"], event.get("session_id")
    arguments, cwd = arguments | _implied(source, tool, arguments), event["cwd"] or None
    if (source, tool) == ("gemini-cli", "run_shell_command") and cwd and arguments.get("dir_path"):
        # The command runs there, so that is where its own paths start.
        if not isinstance(folder := event["tool_input"]["dir_path"], str):
            raise ValueError("the event has no valid dir_path")
        cwd = os.path.normpath(Path(cwd, folder))
        arguments["dir_path"] = cwd
    run = run if isinstance(run, str) and run.isprintable() and 0 < len(run.strip()) <= 200 else None
    return {"source": source, "tool": tool, "arguments": arguments, "cwd": cwd, "run": run}


def project_of(event: Json, client: str) -> str | None:
    """The project's folder, which the model must have no way to choose."""
    cwd: str = event["cwd"]
    if client == "claude-code":  # another client has this variable only if Claude Code started it
        return os.environ.get("CLAUDE_PROJECT_DIR") or cwd or None
    if client == "codex" and (workspace := event.get("workspace_cwd")):
        return str(workspace)
    if client == "codex" and "turn_id" in event:  # it is from Codex itself, and not piped in by hand
        # A command's `cwd` is the model's `workdir`, but Codex starts its hooks in the project.
        project, folder = Path.cwd(), Path(os.path.normpath(Path.cwd() / cwd))
        # If it was opened through a link, it keeps the name that the event has for it.
        names = (name for name in (*reversed(folder.parents), folder) if name.resolve() == project)
        return str(next(names, project))
    return cwd or None


def can_ask(event: Json, client: str) -> bool:
    """Codex runs a call that its hook asks about. Gemini CLI asks, but sets its user's own denial aside."""
    if client != "claude-code" or event.get("hook_event_name") == SKILL_EVENT:
        return False
    return event.get("permission_mode", "default") in ASKING_MODES


def would_guess_path(event: Json, call: Json) -> bool:
    """If a relative path is not there, Gemini CLI edits some other file whose path ends in it."""
    path, cwd = event["tool_input"].get("file_path"), event["cwd"]
    if (call["source"], call["tool"]) != ("gemini-cli", "replace") or not isinstance(path, str):
        return False
    if Path(path).is_absolute() or event["tool_input"].get("old_string") == "":  # that makes a new file
        return False
    return Path(cwd).is_dir() and not Path(os.path.normpath(Path(cwd, path))).exists()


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
        changes = _changes_in(arguments)
        last_changes = dict(changes)  # a file that is deleted may be added back
        deleted = [path for path, verb in last_changes.items() if verb == "Delete File"]
        return {"paths": [path for path, _ in changes]} | ({"deleted": deleted} if deleted else {})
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


def _changes_in(arguments: Json) -> list[tuple[str, str]]:
    lines = (line for text in arguments.values() if isinstance(text, str) for line in text.split("\n"))
    return [
        (found[2].strip(), found[1]) for line in lines if (found := _PATCHED_FILE.fullmatch(line.strip()))
    ]


def answer(event: Json, client: str, decision: str, reason: str) -> str:
    """`decision` is `deny` or `ask`. An explicit allow would skip the client's own prompts."""
    if client == "gemini-cli":
        return json.dumps({"decision": decision, "reason": reason})
    said = {"permissionDecision": decision, "permissionDecisionReason": reason}
    name = event.get("hook_event_name", EVENTS[client])
    return json.dumps({"hookSpecificOutput": {"hookEventName": name, **said}})


def settings(client: str, command: str, seconds: int) -> str:
    """What to put in the client's settings file."""
    if client == "codex":
        hook = f'type = "command"\ncommand = {json.dumps(command, ensure_ascii=False)}\ntimeout = {seconds}'
        return (
            f'[[hooks.PreToolUse]]\nmatcher = "*"\n\n[[hooks.PreToolUse.hooks]]\n{hook}\nonFailure = "block"'
        )
    own: Json = {"timeout": seconds, "onFailure": "block"}
    if client == "gemini-cli":
        # It may strip these from a hook's environment. It fills them in here as it reads its settings.
        kept = {name: f"${{{name}:-}}" for name in ("TOOLPOLICY_TOKEN", "TOOLPOLICY_DB")}
        own = {"timeout": seconds * 1000, "env": kept}
    hooks = [{"matcher": "*", "hooks": [{"type": "command", "command": command, **own}]}]
    return json.dumps({"hooks": dict.fromkeys(events_of(client), hooks)}, indent=2)
