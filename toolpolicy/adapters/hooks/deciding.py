"""From a client's event to what the hook prints. Answers stay JSON, as `Check` is slow to import."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...base.words import without_repeats
from ...client.waiting import where_to_answer
from .clients import Json, answer, call_in, can_ask, project_of, would_guess_path
from .connecting import Admit
from .disk import real_paths

Wait = Callable[[Json, Callable[[], Json]], Json]  # from a pending answer and a way to ask again, to the last

_LONGEST_EVENT = 64 * 1024 * 1024
_NO_SUCH_FILE = "That file is not there, and Gemini CLI would pick another. Give the file's absolute path."


def decide(
    client: str,
    profile: str,
    admit: Admit,
    preview: str = "ask",
    wait: Wait | None = None,
    facts: Json | None = None,
) -> str:
    """Read the event on standard input, and return what to print. Nothing leaves the call to the client."""
    event = _read_event()
    call = call_in(event, client)
    call |= {"profile": profile, "base": project_of(event, client), "can_ask": can_ask(event, client)}
    call |= _on_this_machine(event, call)
    call["reports_answer"] = False  # no client tells the hook what its user says
    if facts:
        call["facts"] = facts
    if preview == "client":
        call["left_to_client"] = True
    # Codex writes the hyphens in a server's name as underscores.
    is_in_doubt = client == "codex" and "_" in call["source"]
    if is_in_doubt and _codes(admit(call | {"dry_run": True})) == ["unknown_tool"]:
        call["source"] = call["source"].replace("_", "-")

    def ask_again() -> Any:
        if is_pending(now := admit(call | {"dry_run": True})):
            return now
        call.update(_on_this_machine(event, call))  # a link may lead elsewhere by now, which is another call
        return admit(call)

    check = admit(call)
    if wait and is_pending(check):
        check = wait(check, ask_again)
    if call.get("withheld") and _codes(check) != ["run_stopped"]:
        return answer(event, client, "deny", _NO_SUCH_FILE)
    is_for_user = check["action"] == "preview" and "approval" not in check
    if (check["action"] == "direct" and check["allowed"] is True) or (is_for_user and preview == "client"):
        return ""
    return answer(event, client, "ask" if is_for_user and call["can_ask"] else "deny", _why(check))


def is_pending(check: Json) -> bool:
    return "approval" in check and check["approval"]["state"] == "pending"


def _codes(check: Json) -> list[str]:
    return [reason["code"] for reason in check["reasons"]]


def _why(check: Json) -> str:
    reasons = [reason for reason in check["reasons"] if reason["code"] != "answer_unreported"]
    messages = without_repeats(reason["message"] for reason in reasons)
    why = " ".join(messages) or "The tool policy does not allow it."
    if is_pending(check):
        return f"{why} {where_to_answer(check['approval']['id'], check['approval']['url'])}"
    return why


def _read_event() -> Any:
    if sys.stdin is None:
        raise ValueError("standard input is closed")
    try:
        return json.loads(sys.stdin.buffer.read(_LONGEST_EVENT), object_pairs_hook=_with_distinct_keys)
    except json.JSONDecodeError:
        raise ValueError("its input is not JSON") from None


def _with_distinct_keys(pairs: list[tuple[str, Any]]) -> Json:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("its input gives one key twice")
    return found


def _on_this_machine(event: Json, call: Json) -> Json:
    """What the disk says of the call: its `home` and `real_paths`, and whether it is `withheld`."""
    withheld: Json = {"withheld": True} if would_guess_path(event, call) else {}
    if event.get("tool_target_is_remote") is True:
        return withheld
    home = None
    with suppress(RuntimeError):  # a container's user may have none
        home = str(Path.home().absolute())
    # A patch comes as `command`, but is not a shell command.
    is_patch = (call["source"], call["tool"]) == ("codex", "apply_patch")
    named = {"paths": call["arguments"]["paths"]} if is_patch else call["arguments"]
    found = real_paths(named, call["base"], call["cwd"], home)
    paths = {path: list(map(_as_text, real)) for path, real in found.items()}
    return {"home": home, "real_paths": paths} | withheld


def _as_text(path: str) -> str:
    """A file's name may hold bytes that are not text, which no request can carry and no pattern can spell."""
    return path.encode(errors="surrogatepass").decode(errors="replace")
