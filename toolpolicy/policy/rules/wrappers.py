"""Programs that run other programs, and how to find what they would run."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, takewhile
from typing import NamedTuple

from .kind import RefusedError, shown
from .shell import read_script
from .shell_words import Script, Word
from .wildcard import UNKNOWN, fold


class Wrapper(NamedTuple):
    """How a program's own arguments are told from the command that follows them."""

    letters: str = ""  # short options that take a value
    names: str = ""  # long options that take a value
    operands: int = 0  # words between the options and the command
    scripts: tuple[str, ...] = ()  # options whose value is a command line


_SWITCH_USER = Wrapper("cgGsuw", "command group shell user", 1, ("-c", "--command"))
WRAPPERS = {
    "sudo": Wrapper(
        "CDghpRrTtUu", "chdir chroot close-from command-timeout group host prompt role type user"
    ),
    "doas": Wrapper("Cu"),
    "su": _SWITCH_USER,
    "runuser": _SWITCH_USER._replace(operands=0),
    "env": Wrapper("aCPSu", "argv0 chdir split-string unset", 0, ("-S", "--split-string")),
    "timeout": Wrapper("ks", "kill-after signal", 1),
    "xargs": Wrapper("adEIJLnPs", "arg-file delimiter max-args max-chars max-procs process-slot-var"),
    "nice": Wrapper("n", "adjustment"),
    "ionice": Wrapper("cn", "class classdata"),
    "stdbuf": Wrapper("eio", "error input output"),
    "time": Wrapper("fo", "format output"),
    "exec": Wrapper("a"),
    "watch": Wrapper("nq", "interval equexit"),
    "parallel": Wrapper("aIjLnNPS", "jobs"),
    "flock": Wrapper("cEw", "command conflict-exit-code timeout wait", 1, ("-c", "--command")),
    "script": Wrapper("c", "command", 1, ("-c", "--command")),
    "chroot": Wrapper("", "groups userspec", 1),
    "strace": Wrapper("aEeIoPpSsu"),
    "npx": Wrapper("cp", "call package", 0, ("-c", "--call")),
    **dict.fromkeys(("chrt", "taskset"), Wrapper(operands=1)),
    **dict.fromkeys(
        ("builtin", "busybox", "caffeinate", "command", "nohup", "setsid", "unbuffer"), Wrapper()
    ),
}
SHELLS = frozenset(("sh", "ash", "bash", "csh", "dash", "fish", "ksh", "tcsh", "zsh"))
_SHELL_OPTIONS = Wrapper("oO", "init-file rcfile")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_STREAM = re.compile(r"(?:^|/)(?:stdin|fd/+\d+)$")
_SETTING = re.compile(r"(?!-)[^=\0]*=")
_SET_VARIABLES = ("env", "sudo", "time")
_MOST_ASSIGNMENTS = 8  # runs of them, with options in between
_SOMETHING = Word(UNKNOWN, "input that is only known when it runs")


def program_name(word: str) -> str:
    return fold(word).rpartition("/")[2].removesuffix(".exe")


def commands_run(script: Script) -> Iterator[list[Word]]:
    """Each command of the script, and each that those would run. Refuses one that it cannot see."""
    inner = replace(script, commands=[], extras=[])  # the script itself must stay as `only` reads it
    for command in script.commands:
        yield from _through(command, inner)


def _through(command: list[Word], script: Script) -> Iterator[list[Word]]:
    first = command[0]
    if UNKNOWN in first.text or (first.home and "/" not in first.text):
        raise _unseen(first.written)
    yield command
    for inner in _inner(program_name(first.text), command[1:]):
        with script.deeper():
            if isinstance(inner, str):
                if UNKNOWN in inner:
                    raise _unseen(" ".join(word.written for word in command))
                known = len(script.commands)
                commands = read_script(inner, script).commands[known:]
            else:
                script.budget.spend(len(inner))
                commands = [inner] if inner else []
            for found in commands:
                yield from _through(found, script)


def _unseen(written: str) -> RefusedError:
    why = f"must spell out each command that it runs, and {shown(written)} is only worked out when it runs"
    return RefusedError("never", why)


def _inner(program: str, arguments: list[Word]) -> Iterator[list[Word] | str]:
    """What a program would run with these arguments: commands as words, and command lines as text."""
    if program in WRAPPERS:
        yield from _wrapped(program, arguments)
    elif program in SHELLS:
        options, rest = _options(_SHELL_OPTIONS, arguments, signs="-+")
        if "-c" in options:
            yield from (word.text for word in rest[:1])
        elif rest and "-s" not in options:
            yield _script_in(rest[0])
        elif not options.keys() & {"--version", "--help"}:
            yield UNKNOWN  # it runs whatever comes in
    elif program in ("source", "."):
        yield from map(_script_in, _options(Wrapper(), arguments)[1][:1])
    elif program == "eval":
        yield " ".join(word.text for word in _options(Wrapper(), arguments)[1])
    elif program == "trap":
        yield from (word.text for word in _options(Wrapper(), arguments)[1][:-1][:1])
    elif program == "alias":
        yield from (word.text.partition("=")[2] for word in arguments)
    elif program == "find":
        words = iter(arguments)
        for word in words:
            if word.text in _FIND_ACTIONS:
                yield _filled(list(takewhile(lambda word: word.text not in (";", "+"), words)), "{}")


def _script_in(file: Word) -> str:
    """A real file's commands are out of sight. Those that the line itself could feed in are unknown."""
    is_computed = file.text.startswith(UNKNOWN) and "/" not in file.text
    return UNKNOWN if is_computed or _STREAM.search(file.text) else ""


def _wrapped(program: str, arguments: list[Word]) -> Iterator[list[Word] | str]:
    wrapper = WRAPPERS[program]
    options, rest = _options(wrapper, arguments)
    if wrapper.operands:
        later, rest = _options(wrapper, rest[wrapper.operands :])
        options |= later
    for _ in range(_MOST_ASSIGNMENTS):
        if not (program in _SET_VARIABLES and rest and _SETTING.match(rest[0].text)):
            break
        later, rest = _options(wrapper, list(dropwhile(lambda word: _SETTING.match(word.text), rest)))
        options |= later
    else:
        yield UNKNOWN
    if program == "command" and options.keys() & {"-v", "-V"}:
        return
    if lines := [options[name] for name in wrapper.scripts if name in options]:
        words = " ".join(word.written for word in rest)
        yield from (f"env {line} {words}" if program == "env" else line for line in lines)
    elif program in ("watch", "parallel") and "-x" not in options:
        yield " ".join(word.text for word in takewhile(lambda word: word.text != ":::", rest))
    elif program == "xargs" and rest:
        marker = options.get("-I") or options.get("-J")
        yield _filled(rest, marker) if marker else [*_filled(rest, "{}"), _SOMETHING]
    elif program == "sudo" and not rest and options.keys() & {"-s", "-i"}:
        yield UNKNOWN
    else:
        yield rest


def _filled(command: list[Word], marker: str) -> list[Word]:
    return [word._replace(text=word.text.replace(marker, UNKNOWN)) for word in command]


def _options(wrapper: Wrapper, arguments: list[Word], signs: str = "-") -> tuple[dict[str, str], list[Word]]:
    """The options at the start of `arguments` with their values, and the words that follow them."""
    options: dict[str, str] = {}
    words = iter(arguments)
    for word in words:
        text = word.text
        if text == "--":
            break
        if not text.startswith(tuple(signs)):
            return options, [word, *words]
        if text.startswith("--"):
            name, equals, value = text[2:].partition("=")
            full = next((known for known in wrapper.names.split() if known.startswith(name)), None)
            options[f"--{full or name}"] = next(words, Word("")).text if full and not equals else value
            continue
        for position, letter in enumerate(text[1:], 2):
            options[f"-{letter}"] = ""
            if letter in wrapper.letters:
                options[f"-{letter}"] = text[position:] or next(words, Word("")).text
                break
    return options, list(words)
