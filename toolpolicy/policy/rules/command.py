"""The kind `command`: a bash command line, judged by each simple command in it."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...base.words import quoted
from .command_line import CommandLine
from .kind import Folders, Kind, RefusedError, UnsureError, listed, raise_worst
from .program_facts import WORDS_AS_OPTIONS
from .shell_grammar import KEYWORDS
from .shell_words import ASSIGNMENT, Script, Word, said
from .wildcard import UNKNOWN, Wildcard, fold
from .wrappers import program_name

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_IN_DOUBLE_QUOTES = re.compile(r'"[^"@]*"')
_SHORT_OPTIONS = re.compile(r"-[a-z0-9]{1,6}")
_COUNT = re.compile(r"%[^A-Za-z%]*+[hjlLtz]*+n")  # printf stores a count in a variable
_TAKE_NAMES = ("declare", "export", "local", "readonly", "typeset", "unset", "wait")
_ASSIGNERS = ("getopts", "let", "mapfile", "read", "readarray")


class CommandPattern(NamedTuple):
    words: list[Wildcard]
    open_ended: bool  # its last word was `*`, which is not among `words`
    broad: bool

    def admits(self, command: list[Word]) -> bool:
        """Whether the command matches word for word, as `only` demands."""
        fits = len(command) >= len(self.words) if self.open_ended else len(command) == len(self.words)
        pairs = zip(self.words, command, strict=False)
        return fits and all(not word.computed and wanted.matches(word.text) for wanted, word in pairs)

    def occurs_in(self, program: str, arguments: list[str]) -> bool:
        """Whether the command runs this program with these words in order, as `never` forbids."""
        if self.words and not self.words[0].matches(program):
            return False
        letters = set() if program in WORDS_AS_OPTIONS else _letters(arguments)
        position = 0
        for wanted in self.words[1:]:
            if wanted.last is None and (needed := _letters([wanted.first])) and needed <= letters:
                continue  # -rf is also -fr and -r -f, wherever they stand
            found = _find(wanted, arguments, position)
            if found is None:
                return False
            position = found
        return True


def _letters(arguments: list[str]) -> set[str]:
    return {letter for word in arguments if _SHORT_OPTIONS.fullmatch(word) for letter in word[1:]}


def _find(wanted: Wildcard, arguments: list[str], start: int) -> int | None:
    """Where the search goes on after `wanted`, or None if it is not among the arguments.

    A computed word counts where the next operand belongs, as in `git $ACTION`. Further on, as in
    `git commit -m "$TEXT"`, it does not: nearly every command with a variable would be refused.
    """
    guess, operand_seen = None, False
    for index in range(start, len(arguments)):
        word = arguments[index]
        if wanted.matches(word):
            return index + 1 if guess is None else guess
        if operand_seen:
            continue
        after_option = index > start and len(arguments[index - 1]) == 2 and arguments[index - 1][0] == "-"
        if UNKNOWN in word and word.startswith("-") == wanted.first.startswith("-"):
            if Wildcard(word.replace(UNKNOWN, "*")).covers(wanted):
                if not after_option:
                    return index  # it may hold the next word as well
                guess = index if guess is None else guess
        elif not word.startswith("-") and not after_option:
            guess, operand_seen = None, True
    return guess


class CommandKind(Kind[CommandPattern]):
    only_verb = "run only commands that match"
    never_verb = "run"

    def __init__(self, only: Sequence[str], never: Sequence[str]) -> None:
        super().__init__(only, never)
        self._by_program: dict[str | None, list[CommandPattern]] = {}  # under None, those with a * in it
        for pattern in self.only.values():
            program = pattern.words[0].first if pattern.words and pattern.words[0].last is None else None
            self._by_program.setdefault(program, []).append(pattern)

    def patterns_for(self, command: list[Word]) -> list[CommandPattern]:
        """Those of `only` that could admit it. A list can have hundreds, and few are for any one program."""
        return self._by_program.get(command[0].text, []) + self._by_program.get(None, [])

    @staticmethod
    def compile(text: str, *, broad: bool) -> CommandPattern:
        if odd := re.search(r"[;&|<>()`$\n]", _QUOTED.sub("", text.strip())):
            raise ValueError(
                f"a pattern is the words of one simple command, so it has no unquoted {odd[0]!r}"
            )
        words = shlex.split(text)
        if not words or not words[0] or words[0] in KEYWORDS or ASSIGNMENT.match(words[0]):
            raise ValueError("a pattern starts with the name of a program")
        open_ended = words[-1] == "*"
        words = words[:-1] if open_ended else words
        if broad and words:
            words[0] = program_name(words[0])
        return CommandPattern([Wildcard(word, fold if broad else str) for word in words], open_ended, broad)

    @staticmethod
    def covers(wide: CommandPattern, narrow: CommandPattern) -> bool:
        pairs = list(zip(wide.words, narrow.words, strict=False))
        if len(wide.words) > len(narrow.words):
            return False
        if wide.broad:
            # A computed word is guessed at by its place, so the arguments must be the same ones.
            same = all(mine.sample == theirs.sample for mine, theirs in pairs[1:])
            return same and all(mine.covers(theirs) for mine, theirs in pairs[:1])
        fits = wide.open_ended or (not narrow.open_ended and len(wide.words) == len(narrow.words))
        return fits and all(mine.covers(theirs) for mine, theirs in pairs)

    def at_least_as_strict_as(self, other: Kind[CommandPattern]) -> bool:
        # A rule without `files` does not stop what one with them does.
        return isinstance(self, type(other)) and super().at_least_as_strict_as(other)

    def check(self, value: object, folders: Folders) -> None:
        assert isinstance(value, CommandLine)
        raise_worst(self.refusals(value, folders))

    def refusals(self, line: CommandLine, folders: Folders) -> Iterator[RefusedError]:
        if self.only and not line.is_list:  # a list's items have each been tested
            yield from self._not_admitted(line.script())
        yield from self.forbidden(line)

    def forbidden(self, line: CommandLine) -> Iterator[RefusedError]:
        for found in line.invocations() if self.never else ():
            if isinstance(found, RefusedError):
                yield found
                continue
            for written, pattern in self.never.items():
                if pattern.occurs_in(found.program, found.arguments):
                    why = f"must not run {quoted(written)}, and {said(found.words)}"
                    spelt = [word.replace(UNKNOWN, "?") for word in found.arguments]
                    if pattern.occurs_in(found.program, spelt):
                        yield RefusedError("never", f"{why} does")
                    else:
                        yield UnsureError("never", f"{why} could")

    def _not_admitted(self, script: Script) -> Iterator[RefusedError]:
        assignments = ["an assignment" for command in script.commands if assigns(command)]
        extras = script.opaque + script.extras + assignments
        if extras or not script.commands:
            yield RefusedError(
                "only",
                f"{f'uses {extras[0]}, which is not allowed' if extras else 'runs nothing'}: use plain"
                f" commands that match {listed(self.only)}, joined by &&, ; or | if need be",
            )
        for command in script.commands:
            if not any(pattern.admits(command) for pattern in self.patterns_for(command)):
                why = f"must {self.only_verb} {listed(self.only)}, and {said(command)} does not"
                if any(word.computed for word in command):
                    why += " (a word that the shell computes matches only a last *)"
                yield RefusedError("only", why)


def assigns(command: list[Word]) -> bool:
    """Whether a command built into bash could set a variable, or evaluate the name of one.

    A name such as `a[$(rm x)]` runs a command when it is evaluated, however it was quoted.
    """
    program, arguments = command[0].text, command[1:]
    if program in _TAKE_NAMES:
        return any("=" in word.text or "[" in word.text or word.computed for word in arguments)
    if program == "printf":
        texts = [word.text for word in arguments if word.text != "--"] or [""]
        may_count = _COUNT.search(texts[0].replace("%%", "")) or UNKNOWN in texts[0]
        return texts[0].startswith(("-v", UNKNOWN)) or bool(may_count and texts[1:])
    if program in ("test", "["):
        return any(_may_test_a_name(*pair) for pair in pairwise([*arguments, Word("")]))
    return program in _ASSIGNERS


def _may_test_a_name(word: Word, following: Word) -> bool:
    if UNKNOWN not in word.text:
        return word.text == "-v"
    is_one_word = _IN_DOUBLE_QUOTES.fullmatch(word.written)
    return not is_one_word or following.computed or "[" in following.text
