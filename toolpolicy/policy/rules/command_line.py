"""The commands in one argument of one call, read once for all the rules that test them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .effects import Effects, effects_of
from .kind import RefusedError, UnreadableError, text_of
from .shell import read_script
from .shell_words import Budget, Script, SimpleCommand, Word
from .wildcard import fold
from .wrappers import commands_run, program_name

_LONGEST = 100_000

_Start = tuple[str | None, str | None]  # the folder that a command starts in, and the home


class Invocation(NamedTuple):
    """One program that would run, with its name and arguments in the form that `never` compares."""

    program: str
    arguments: list[str]
    words: list[Word]


class CommandLine:
    """One value. What is wrong with it is kept, and raised for each rule that asks."""

    def __init__(self, value: object, reading: Budget, following: defaultdict[_Start, Budget]) -> None:
        self.is_list = isinstance(value, list | tuple)
        self._script: Script | RefusedError
        self._invocations: list[Invocation | RefusedError] | None = None
        self._effects: dict[_Start, Effects] = {}
        self._following = following
        try:
            self._script = _read(value, Script(budget=reading))
        except RefusedError as refusal:
            self._script = refusal

    def script(self) -> Script:
        if isinstance(self._script, RefusedError):
            raise self._script
        return self._script

    def invocations(self) -> list[Invocation | RefusedError]:
        """Each command, and each that those would run. A refusal stands for what cannot be seen."""
        if self._invocations is None:
            self._invocations = list(self._follow())
        return self._invocations

    def effects(self, cwd: str | None, home: str | None) -> Effects:
        if (cwd, home) not in self._effects:
            self._effects[cwd, home] = effects_of(self.script(), cwd, home, self._following[cwd, home])
        return self._effects[cwd, home]

    def _follow(self) -> Iterator[Invocation | RefusedError]:
        try:
            for found in commands_run(self.script()):
                if isinstance(found, RefusedError):
                    yield found
                else:
                    arguments = [fold(word.text) for word in found[1:]]
                    yield Invocation(program_name(found[0].text), arguments, found)
        except RefusedError as refusal:
            yield refusal


def command_lines(values: Sequence[object]) -> list[CommandLine]:
    """All that one argument holds, under one budget to read it and one to follow its files.

    No rule's answer hangs on what other rules have spent: every value is parsed here, and rules then follow
    wrappers and files in the same order. That is also why two arguments do not share a budget.
    """
    reading, following = Budget(), defaultdict[_Start, Budget](Budget)
    return [CommandLine(value, reading, following) for value in values]


def _read(value: object, script: Script) -> Script:
    if isinstance(value, list | tuple):  # a tool may run the items as one command
        words = [Word(item, item) for item in value if isinstance(item, str)]
        script.commands += [words] if words else []
        script.steps.append(SimpleCommand(words))
        return script
    text = text_of(value, "a command", _LONGEST)
    if not text.strip():
        raise UnreadableError("must be a command, and is empty")
    return read_script(text, script)
