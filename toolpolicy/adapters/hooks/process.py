"""The hook that a coding agent runs before each tool call.

A client lets the call run when its hook crashes or is too slow. So here every failure ends in exit status 2,
which blocks it. Against a server, this imports little beyond the standard library.
"""

import faulthandler
import json
import os
import select
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NoReturn

from ...client.waiting import LONGEST_WAIT, pauses, where_to_answer
from .clients import EVENTS, Json, answer, call_in, can_ask, project_of, would_guess_path

TIMEOUT = 10.0  # seconds
PREVIEWS = ("ask", "client")  # who sees to a `preview` call: the hook, or the client's own prompts
_LONGEST_EVENT = 64 * 1024 * 1024
_TIME_TO_RECORD = 2  # seconds
# All that a server without `admit` takes. It judges a path by its name alone.
_EARLIER_KEYS = ("profile", "source", "tool", "arguments", "base", "cwd", "run")
_NO_SUCH_FILE = "That file is not there, and Gemini CLI would pick another. Give the file's absolute path."

Admit = Callable[[Json], Any]


def run_if_plain(words: list[str]) -> None:
    """Run `hook CLIENT PROFILE` with the options that its settings give it. Return for any other words."""
    rest = [word for word in words[2:] if word != "--no-record"]
    pairs = list(zip(rest[::2], rest[1::2], strict=False))
    options = {flag: value for flag, value in pairs if flag != "--fact"}
    given = [value.partition("=") for flag, value in pairs if flag == "--fact"]
    facts = {name: text for name, equals, text in given if name and equals and is_plain_fact(text)}
    seconds = options.pop("--timeout", str(int(TIMEOUT)))
    target, preview = options.pop("--db", None), options.pop("--preview", "ask")
    wait = options.pop("--wait", "0")
    is_plain = len(words) > 1 and words[0] in EVENTS and not words[1].startswith("-") and len(rest) % 2 == 0
    is_plain &= not options and preview in PREVIEWS and seconds.isdecimal() and wait.isdecimal()
    is_plain &= len(facts) == len(given)
    if is_plain and 0 < int(seconds) <= 3600 and int(wait) <= LONGEST_WAIT:
        record = "--no-record" not in words
        run(
            words[0],
            words[1],
            target,
            int(seconds),
            record=record,
            preview=preview,
            wait=int(wait),
            facts=facts,
        )


def is_plain_fact(value: object) -> bool:
    """Whether it is text that `--fact` could not take for JSON."""
    return (
        isinstance(value, str)
        and value not in ("true", "false")
        and not value.startswith(tuple('["-0123456789'))
    )


def run(
    client: str,
    profile: str,
    target: str | None,
    seconds: float,
    *,
    record: bool,
    preview: str = "ask",
    wait: float = 0,
    facts: Json | None = None,
) -> NoReturn:
    """`target` is what `--db` gave, if anything. `wait` is only for a call that needs an approver."""
    outcomes: SimpleQueue[str | BaseException | None] = SimpleQueue()
    began, parent = time.monotonic(), os.getppid()

    def tries() -> Iterator[None]:
        outcomes.put(None)
        for pause in pauses(began + wait - time.monotonic()):
            time.sleep(pause)
            if os.getppid() != parent or _is_unheard():  # an approval would be spent on nothing
                raise OSError("the client has stopped waiting")
            yield

    def work() -> None:
        with ExitStack() as stack:
            try:
                admit = _connect(_database(target), seconds, record, stack)
                outcomes.put(_decide(client, profile, admit, preview, tries(), facts))
            except BaseException as error:
                outcomes.put(error)

    status = 2
    try:
        _set_last_deadline(seconds + _TIME_TO_RECORD + 1)
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        while (outcome := outcomes.get(timeout=max(0, began + seconds - time.monotonic()))) is None:
            seconds += wait
            _set_last_deadline(began + seconds - time.monotonic() + _TIME_TO_RECORD + 1)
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


def _is_unheard() -> bool:
    """Whether the reader of standard output has closed it. Windows cannot tell."""
    if not hasattr(select, "poll"):
        return False
    output = select.poll()
    output.register(1, select.POLLERR | select.POLLHUP)
    return bool(output.poll(0))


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
        except NoSuchRouteError:
            is_recorded = record and not (call.get("dry_run") or call.get("withheld"))
            asked = {key: call[key] for key in _EARLIER_KEYS}
            return ask_once(server, "check", asked | {"record": is_recorded}, seconds)

    return admit


def _decide(
    client: str,
    profile: str,
    admit: Admit,
    preview: str = "ask",
    tries: Iterable[None] = (),
    facts: Json | None = None,
) -> str:
    """What to print, which is nothing for a call that is left to the client.

    For a call that waits for an approver, `tries` yields each time that it should look again.
    """
    event = _read_event()
    call = call_in(event, client)
    call |= {"profile": profile, "base": project_of(event, client), "can_ask": can_ask(event, client)}
    call |= _on_this_machine(event, call)
    call["reports_answer"] = False  # no client tells what its user says
    if facts:
        call["facts"] = facts
    if preview == "client":
        call["left_to_client"] = True
    # Codex writes the hyphens in a server's name as underscores.
    if client == "codex" and "_" in call["source"] and _is_unknown(admit(call | {"dry_run": True})):
        call["source"] = call["source"].replace("_", "-")
    check = admit(call)
    for _ in tries if _is_pending(check) else ():
        if not _is_pending(admit(call | {"dry_run": True})):
            call |= _on_this_machine(event, call)  # a link may lead elsewhere by now, which is another call
            if not _is_pending(check := admit(call)):
                break
    if call.get("withheld") and _codes(check) != ["run_stopped"]:
        return answer(event, client, "deny", _NO_SUCH_FILE)
    is_preview = _is_for_client(check)
    if (check["action"] == "direct" and check["allowed"] is True) or (is_preview and preview == "client"):
        return ""
    reasons = [reason for reason in check["reasons"] if reason["code"] != "answer_unreported"]
    messages = dict.fromkeys(reason["message"] for reason in reasons)  # rules can share a doubt
    why = " ".join(messages) or "The tool policy does not allow it."
    if _is_pending(check):
        why += f" {where_to_answer(check['approval']['id'], check['approval']['url'])}"
    return answer(event, client, "ask" if is_preview and call["can_ask"] else "deny", why)


def _read_event() -> Any:
    if sys.stdin is None:
        raise ValueError("standard input is closed")
    try:
        return json.loads(sys.stdin.buffer.read(_LONGEST_EVENT), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError:
        raise ValueError("its input is not JSON") from None


def _on_this_machine(event: Json, call: Json) -> Json:
    """What the disk says of the call: its `home` and `real_paths`, and whether it is `withheld`."""
    withheld: Json = {"withheld": True} if would_guess_path(event, call) else {}
    if event.get("tool_target_is_remote") is True:
        return withheld
    from .disk import real_paths  # here, so that a failure to load it refuses the call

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


def _is_pending(check: Json) -> bool:
    return "approval" in check and check["approval"]["state"] == "pending"


def _is_for_client(check: Json) -> bool:
    """Whether it needs an approval that is not an approver's to give."""
    return check["action"] == "preview" and "approval" not in check


def _is_unknown(check: Json) -> bool:
    return _codes(check) == ["unknown_tool"]


def _codes(check: Json) -> list[str]:
    return [reason["code"] for reason in check["reasons"]]


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("its input gives one key twice")
    return found
