"""Programs that run other programs, and how to find what they would run."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from .kind import UnsureError, shown
from .program_facts import SHELLS, WRAPPERS, Wrapper
from .shell import read_script
from .shell_words import Script, Word
from .wildcard import UNKNOWN, fold

_SHELL_OPTIONS = Wrapper("oO", "init-file rcfile")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_STREAM = re.compile(r"(?:^|/)(?:stdin|fd/+\d+)$")
_SETTING = re.compile(r"(?!-)[^=\0]*=")
_SET_VARIABLES = ("env", "sudo", "time")
_WINDOWS_SHELLS = {  # each with the option before its command line
    "cmd": re.compile(r"(?:/+[a-z](?::\w+)?)*?/+[ckr](.*)", re.IGNORECASE | re.DOTALL),
    **dict.fromkeys(("pwsh", "powershell"), re.compile(r"(?:--?|/)(?:c|com[a-z]*|cwa)()", re.IGNORECASE)),
}
_SOMETHING = Word(UNKNOWN, "<its input>")
_WRAPPER_NAMES = {  # for a program such as uv, "uv run" and "uv tool run"
    program: [name for name in WRAPPERS if name.partition(" ")[0] == program]
    for program in (name.partition(" ")[0] for name in WRAPPERS)
}


class Wrapped(NamedTuple):
    """A wrapper's arguments."""

    wrapper: Wrapper
    options: dict[str, str]
    settings: list[Word]  # variables that it sets
    command: list[Word]


def program_name(word: str) -> str:
    return fold(word).rpartition("/")[2].removesuffix(".exe")


def commands_run(script: Script) -> Iterator[list[Word] | UnsureError]:
    """Each command of the script, and each that those would run. A refusal stands for one that is unseen."""
    inner = replace(script, commands=[], extras=[], opaque=[])  # the script must stay as `only` reads it
    for command in script.commands:
        yield from _through(command, inner)


def _through(command: list[Word], script: Script) -> Iterator[list[Word] | UnsureError]:
    first = command[0]
    if UNKNOWN in first.text or (first.home and "/" not in first.text):
        yield unseen([first])
        return
    yield command
    for inner in run_by(command):
        if isinstance(inner, str) and UNKNOWN in inner:
            yield unseen(command)
            continue
        with script.deeper():
            if isinstance(inner, str):
                known = len(script.commands)
                commands = read_script(inner, script).commands[known:]
            else:
                script.budget.spend(len(inner))
                commands = [inner] if inner else []
            for found in commands:
                yield from _through(found, script)


def unseen(command: list[Word]) -> UnsureError:
    written = shown(" ".join(word.written for word in command))
    why = f"must spell out each command that it runs, and {written} is only worked out when it runs"
    return UnsureError("never", why)


def run_by(command: list[Word]) -> Iterator[list[Word] | str]:
    """What a command would run: commands as words, and command lines as text."""
    program, arguments = program_name(command[0].text), command[1:]
    if found := wrapped(command):
        yield from _run_by_wrapper(program, found)
    elif program in _WINDOWS_SHELLS:
        yield from _run_by_windows(program, arguments)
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


def _run_by_windows(program: str, arguments: list[Word]) -> Iterator[str]:
    """The command line of cmd or PowerShell, made to read as bash, which plain ones are close to."""
    texts = [word.text for word in arguments]
    for index, text in enumerate(texts):
        if option := _WINDOWS_SHELLS[program].fullmatch(text):
            line = " ".join([option[1], *texts[index + 1 :]]).strip()
            line = re.sub(r"\^" if program == "cmd" else "`", "", line).replace("\\", "/")
            yield UNKNOWN if line == "-" else line.lstrip("&@ ")
            return
        if program != "cmd" and re.fullmatch(r"(?:--?|/)(?:ec?|en[a-z]*)", text, re.IGNORECASE):
            yield UNKNOWN  # an encoded command
    if program == "powershell" and texts and not texts[0].startswith(("-", "/")):
        yield " ".join(texts).replace("\\", "/")  # it needs no -Command


def wrapped(command: list[Word]) -> Wrapped | None:
    """The parts of a command such as `timeout 5 make` or `uv run pytest`. None if it is no wrapper's."""
    program = program_name(command[0].text)
    for name in _WRAPPER_NAMES.get(program, ()):
        wrapper, subcommand = WRAPPERS[name], name.split()[1:]
        options, rest = _options(wrapper, command[1:])
        if [word.text for word in rest[: len(subcommand)]] != subcommand:
            continue
        if subcommand:
            later, rest = _options(wrapper, rest[len(subcommand) :])
            options |= later
        late, rest = _options(wrapper, rest[wrapper.operands :]) if wrapper.operands else ({}, rest)
        settings: list[Word] = []
        if program in _SET_VARIABLES:
            settings = list(takewhile(lambda word: _SETTING.match(word.text), rest))
            rest = rest[len(settings) :]
        # To some an option here is still their own, and to others it is the program to run.
        is_unclear = (late and not wrapper.scripts) or (settings and rest and rest[0].text.startswith("-"))
        return Wrapped(wrapper, options | late, settings, [_SOMETHING] if is_unclear else rest)
    return None


def _run_by_wrapper(program: str, found: Wrapped) -> Iterator[list[Word] | str]:
    wrapper, options, _, rest = found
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
    """With UNKNOWN for the marker, which find or xargs replaces with a file's name."""
    return [
        Word(word.text.replace(marker, UNKNOWN), word.written, word.home) if marker in word.text else word
        for word in command
    ]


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
