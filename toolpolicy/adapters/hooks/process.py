"""The hook that a coding agent runs before each tool call.

A client lets the call run when its hook crashes or is too slow. So here every failure ends in exit status 2,
which blocks it. Against a server, this imports little beyond the standard library.
"""

import faulthandler
import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import Any, NoReturn

from .clients import CAN_ASK, EVENTS, Json, answer, call_in

TIMEOUT = 10.0  # seconds
_LONGEST_EVENT = 64 * 1024 * 1024
_TIME_TO_RECORD = 2  # seconds

Admit = Callable[[Json], Any]


def run_if_plain(words: list[str]) -> None:
    """Run `hook CLIENT PROFILE` with the options that its settings give it. Return for any other words."""
    rest = [word for word in words[2:] if word != "--no-record"]
    options = dict(zip(rest[::2], rest[1::2], strict=False))
    seconds = options.pop("--timeout", str(int(TIMEOUT)))
    target = options.pop("--db", None)
    is_plain = len(words) > 1 and words[0] in EVENTS and not words[1].startswith("-") and len(rest) % 2 == 0
    if is_plain and not options and seconds.isdecimal() and 0 < int(seconds) <= 3600:
        run(words[0], words[1], target, int(seconds), record="--no-record" not in words)


def run(client: str, profile: str, target: str | None, seconds: float, *, record: bool) -> NoReturn:
    """`target` is what `--db` gave, if anything."""
    outcomes: SimpleQueue[str | BaseException] = SimpleQueue()

    def work() -> None:
        with ExitStack() as stack:
            try:
                outcomes.put(_decide(client, profile, _connect(_database(target), seconds, record, stack)))
            except BaseException as error:
                outcomes.put(error)

    status = 2
    try:
        _set_last_deadline(seconds + _TIME_TO_RECORD + 1)
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        outcome = outcomes.get(timeout=seconds)
        if isinstance(outcome, BaseException):
            raise outcome
        if outcome and sys.stdout is None:  # `print` would say nothing, and silence lets the call run
            raise OSError(f"standard output is closed, so it cannot answer {outcome}")
        print(outcome, end="", flush=True)
        worker.join(_TIME_TO_RECORD)
        status = 0
    except BaseException as error:
        cause = f"it got no answer within {seconds:g} seconds" if isinstance(error, Empty) else error
        with suppress(Exception):
            print(
                f"toolpolicy could not check this call, so it is refused: {cause}",
                file=sys.stderr,
                flush=True,
            )
    finally:
        os._exit(status)  # an ordinary exit would wait for a thread that is stuck


def _set_last_deadline(seconds: float) -> None:
    """Native code that holds the interpreter's lock stops every Python timer, but not this one.

    It exits with status 1, which the printed settings turn into a refusal.
    """
    faulthandler.dump_traceback_later(seconds, exit=True, file=os.open(os.devnull, os.O_WRONLY))


def _database(target: str | None) -> str:
    """Other commands fall back on a file in the current folder. Here that folder is the agent's own."""
    if named := os.environ.get("TOOLPOLICY_DB") if target is None else target:
        return named
    raise ValueError("it has no database; set TOOLPOLICY_DB in the client's environment, or give it --db")


def _connect(target: str, seconds: float, record: bool, stack: ExitStack) -> Admit:
    from ...client.server import NoSuchRouteError, PolicyServer, is_server

    if not is_server(target):
        from ...client.resolver import ToolPolicyResolver

        resolver = ToolPolicyResolver(target, timeout=seconds, record=record, caller="hook")
        stack.enter_context(resolver)
        return lambda call: resolver.admit(**call).to_dict()

    from ...client.once import ask_once

    server = PolicyServer(target, None)

    def admit(call: Json) -> Any:
        try:
            return ask_once(server, "admit", {"record": record} | call, seconds)
        except NoSuchRouteError:  # an earlier release's, whose `check` takes fewer keys
            asked = {key: value for key, value in call.items() if key not in ("can_ask", "dry_run")}
            return ask_once(server, "check", asked | {"record": record and not call.get("dry_run")}, seconds)

    return admit


def _decide(client: str, profile: str, admit: Admit) -> str:
    """What to print, which is nothing for a call that may run."""
    if sys.stdin is None:
        raise ValueError("standard input is closed")
    try:
        event = json.loads(sys.stdin.buffer.read(_LONGEST_EVENT), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError:
        raise ValueError("its input is not JSON") from None
    call = call_in(event, client)
    call |= {"profile": profile, "base": os.environ.get("CLAUDE_PROJECT_DIR") or call["cwd"]}
    call["can_ask"] = client in CAN_ASK
    # Codex writes the hyphens in a server's name as underscores.
    if client == "codex" and "_" in call["source"] and _is_unknown(admit(call | {"dry_run": True})):
        call["source"] = call["source"].replace("_", "-")
    check = admit(call)
    if check["action"] == "direct" and check["allowed"] is True:
        return ""
    why = " ".join(reason["message"] for reason in check["reasons"]) or "The tool policy does not allow it."
    return answer(client, "ask" if check["action"] == "preview" and call["can_ask"] else "deny", why)


def _is_unknown(check: Json) -> bool:
    return [reason["code"] for reason in check["reasons"]] == ["unknown_tool"]


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("its input gives one key twice")
    return found
