"""What a command line would run and which files it would touch, followed from folder to folder."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product, takewhile
from typing import NamedTuple

from .expansion import PIPE, cannot_tell, expand, known_output, require_known_variable
from .kind import UnreadableError, UnsureError, shown
from .locations import DRIVE, joined
from .program_facts import (
    FOLDER_VARIABLES,
    HARMLESS_SETTINGS,
    HARMLESS_VARIABLES,
    IN_THE_ENVIRONMENT,
    PYTHON,
    Role,
)
from .program_words import MOST_LETTERS, Reading, Use
from .shell import read_script
from .shell_words import ASSIGNMENT, Budget, Script, SimpleCommand, Step, Word, said
from .wildcard import UNKNOWN
from .wrappers import Wrapped, run_by, unseen, wrapped

MOST_FOLDERS = 16  # that one command might run in
MOST_TOUCHES = 2_000
_COST_OF_A_COMMAND = 50  # characters of the budget, each time that it is followed

_NO_FILES = (Role.TEXT, Role.SCRIPT, Role.FLAG, Role.EDITS, Role.RUNS, Role.HIDES)
_STREAMS = ("/dev/null", "/dev/stdout", "/dev/stderr", PIPE)
_EXCLUDES = re.compile(r"(?:!|:[!^]|:\(exclude\))(?!.*\.\.)")  # a pattern for files to leave out
_PLAIN_VALUE = re.compile(r"[\w.,:=*-]*")
_SEPARATOR = re.compile(r"[=,)]|(?<!\b[A-Za-z]):|:(?![\\/])")  # not the colon of a drive
_SHORT_OPTIONS = re.compile(rf"-[A-Za-z0-9]{{1,{MOST_LETTERS}}}")


class Touch(NamedTuple):
    role: Role
    path: str  # from the folder that the line starts in, with UNKNOWN for a wildcard


class Spelling(NamedTuple):
    """Words that a pattern may match. It must reach the word at `program`, and not leave that to a `*`."""

    words: list[Word]
    program: int = 0


class Run(NamedTuple):
    """A program that would run, in each way that it can be said: the first is without its wrappers."""

    spellings: list[Spelling]
    risks: list[Word]  # its options that run something else


@dataclass
class Effects:
    runs: list[Run] = field(default_factory=list)
    touches: dict[Touch, Word] = field(default_factory=dict)  # each with the word that names it
    doubts: list[UnsureError] = field(default_factory=list)


def effects_of(script: Script, cwd: str | None, home: str | None, budget: Budget | None = None) -> Effects:
    """`cwd` and `home` are what `$PWD` and `~` stand for. It never raises: what is not known is a doubt."""
    walk = _Walk(cwd, home, budget or Budget())
    try:
        walk.script(script, {"."})
    except UnreadableError as refusal:
        walk.effects.doubts.append(refusal)
    return walk.effects


class _Walk:
    """One pass through a command line, which adds what it finds to `effects`."""

    def __init__(self, cwd: str | None, home: str | None, budget: Budget) -> None:
        self.cwd, self.home, self.effects = cwd, home, Effects()
        self.limits = Script(budget=budget)  # counts the depth, and what is read again
        self.outer: list[Spelling] = []  # the wrappers around the command at hand

    def script(self, script: Script, folders: set[str]) -> None:
        for construct in script.opaque[:1]:
            self.doubt(f"uses {construct}, so what it touches cannot be told; use plain commands")
        self.steps(iter(script.steps), folders)

    def doubt(self, why: str) -> None:
        self.effects.doubts.append(UnsureError("files", why))

    def steps(self, steps: Iterator[Step], start: set[str]) -> None:
        """Follow one shell to its end. A `cd` can fail, so each command may run in one of several folders."""
        seen, here, previous = set(start), start, ""
        passed, failed = start, start  # where the shell is if the last command succeeds, and if it fails
        skip_passed: set[str] = set()  # the same for a shell that skips it, after || or &&
        skip_failed: set[str] = set()
        for step in steps:
            if isinstance(step, SimpleCommand) and previous in ("for", "select", "case", "in"):
                for word, folder in product(step.words, sorted(here)):  # a name or a list, and no command
                    self.substitutions(word, folder)
            elif isinstance(step, SimpleCommand):
                moved = {self.command(step, folder) for folder in sorted(here)}
                # Shells differ on whether the end of a pipe runs in a shell of its own.
                passed, failed = moved | here if previous in ("|", "|&") else moved, here
                seen |= moved
                _require_few(seen)
            elif step == ")":
                return
            elif step == "(":
                self.steps(steps, here)
                passed = failed = here
            elif step == "\n" and previous in ("&&", "||", "|", "|&"):
                continue  # the line goes on
            elif step == "&&":
                here, skip_passed, skip_failed = passed | skip_passed, set(), failed | skip_failed
            elif step == "||":
                here, skip_passed, skip_failed = failed | skip_failed, passed | skip_passed, set()
            elif step not in ("|", "|&"):
                # After a keyword or &, it could be anywhere that it has been.
                ended = passed | failed | skip_passed | skip_failed
                here = passed = failed = ended if step in (";", "\n") else set(seen)
                skip_passed, skip_failed = set(), set()
            previous = step if isinstance(step, str) else ""

    def command(self, command: SimpleCommand, folder: str) -> str:
        """Note one simple command. Returns the folder that the shell is in if it succeeds."""
        self.limits.budget.spend(_COST_OF_A_COMMAND)
        for word in (*command.words, *(target for _, target in command.redirects)):
            self.substitutions(word, folder)
        for operator, target in command.redirects:
            self.redirect(operator, target, folder)
        settings = list(takewhile(lambda word: ASSIGNMENT.match(word.written), command.words))
        rest = command.words[len(settings) :]
        if len(rest) > 1 and rest[0].text == "export" and all(ASSIGNMENT.match(w.written) for w in rest[1:]):
            settings, rest = settings + rest[1:], []
        for setting in self.expanded(settings, folder):
            self.setting(setting, folder)
        words = self.expanded(rest, folder)
        if words and words[0].text == "cd":
            return self.cd(words, folder)
        if words:
            self.run(words, folder)
        return folder

    def substitutions(self, word: Word, folder: str) -> None:
        for part in word.parts:
            try:
                require_known_variable(part)
            except UnsureError as doubt:
                self.effects.doubts.append(doubt)
            if part.steps and known_output(part) is None:
                self.steps(iter(part.steps), {folder})

    def expanded(self, words: Sequence[Word], folder: str) -> list[Word]:
        found: list[Word] = []
        for word in words:
            self.limits.budget.spend(len(word.text))
            try:
                found += expand(word, self.cwd and joined(self.cwd, folder), self.home)
            except UnsureError as doubt:
                self.effects.doubts.append(doubt)
                found.append(Word(UNKNOWN, word.written))
        return found

    def redirect(self, operator: str, target: Word, folder: str) -> None:
        is_descriptor = operator in (">&", "<&") and target.text.rstrip("-") in ("", "1", "2")
        if operator in (">&", "<&") and not is_descriptor and target.text.rstrip("-").isdigit():
            self.effects.doubts.append(cannot_tell(target))  # it could make a file that is read the output
        if operator in ("<<", "<<<") or is_descriptor:
            return
        for word in self.expanded([target], folder):
            if word.text.startswith(("/dev/tcp/", "/dev/udp/")):
                self.doubt(f"opens a connection with {shown(word.written)}")
            self.touch(Use(Role.READ if operator == "<" else Role.WRITE, word), folder)

    def setting(self, word: Word, folder: str) -> None:
        name, _, value = word.text.partition("=")
        is_plain = (word.is_glob or not word.computed) and _PLAIN_VALUE.fullmatch(value.replace(UNKNOWN, "*"))
        if (is_plain and HARMLESS_VARIABLES.fullmatch(name)) or HARMLESS_SETTINGS.fullmatch(word.text):
            return
        if name not in FOLDER_VARIABLES:
            self.doubt(f"sets the variable {shown(name)}, which may change what a program runs or touches")
        self.touch(Use(Role.ANY, word._replace(text=value)), folder)

    def cd(self, words: list[Word], folder: str) -> str:
        targets = [word for word in words[1:] if word.text != "--"] or [Word(self.home or "~", "cd")]
        target = targets[0]
        if len(targets) > 1 or target.computed or target.text.startswith(("-", "+", "~")):
            self.doubt(f"has {said(words)}, and where that leads cannot be told; name the folder")
        self.touch(Use(Role.FOLDER, target), folder)
        return folder if target.computed else _path(folder, target.text)

    def run(self, words: list[Word], folder: str) -> None:
        """A pattern may have the program as it was typed, or by its plain name."""
        around, typed = self.outer, words[0].text
        in_project = IN_THE_ENVIRONMENT.fullmatch(typed.removeprefix(f"{self.cwd}/") if self.cwd else typed)
        own = in_project[1] if in_project else typed
        for name in (own, "python" if PYTHON.fullmatch(own) else own):
            if name != words[0].text:
                self.outer = [Spelling(words), *self.outer]
                words = [words[0]._replace(text=name), *words[1:]]
        self.run_by_name(words, folder)
        self.outer = around

    def run_by_name(self, words: list[Word], folder: str) -> None:
        if words[0].computed or words[0].text == "cd":
            self.effects.doubts.append(unseen(words) if words[0].computed else cannot_tell(words[0]))
        self.touch(Use(Role.LIST, Word(".", ".")), folder)
        inner = list(run_by(words))
        if wrapper := wrapped(words):
            folders = self.wrapper(words, wrapper, folder)
        else:
            reading = Reading(words)
            # A command line that it is handed is followed, and so is no file's name.
            lines = {line for line in inner if isinstance(line, str)}
            reading.uses = [use for use in reading.uses if use.word.text not in lines]
            folders = self.program(words, reading, folder)
            inner.append(reading.inner)
        for command in filter(None, inner):
            self.inside(words, command, folders)

    def program(self, words: list[Word], reading: Reading, folder: str) -> list[str]:
        """Note a program and its files. Returns the folders that it may work in."""
        folders = [folder]
        for use in reading.uses:
            if use.role is Role.FOLDER:
                folders += [_path(start, use.word.text) for start in folders]
                _require_few(folders)
        for word, why in reading.doubts:
            self.doubt(f"gives {shown(word.written)} to {said(words[:1])}, and that {why}")
        for use in reading.uses:
            for start in folders:
                self.touch(use._replace(role=Role.ANY) if use.role is Role.TASK else use, start)
        risks = [word for role, word in reading.uses if role is Role.RUNS]
        for short in reading.in_short or [words]:
            self.limits.budget.spend(len(words))
            self.effects.runs.append(Run([Spelling(words), Spelling(short), *self.outer], risks))
        return folders

    def wrapper(self, words: list[Word], found: Wrapped, folder: str) -> list[str]:
        """Note a wrapper's own words. Returns the folder that its command runs in."""
        wrapper, options, settings, command = found
        assigned = set(settings)
        own = [word for word in words[1 : len(words) - len(command)] if word not in assigned]
        is_by_name = words[0].text.isalpha() and words[0].text.islower()  # `./timeout` may be any program
        only_wraps = wrapper.plain is not None and options.keys() <= set(wrapper.plain.split())
        if not (is_by_name and only_wraps and command):
            self.effects.runs.append(Run([Spelling(words), *self.outer], []))
        for word in settings:
            self.setting(word, folder)
        for word in own:
            if word.computed:
                self.effects.doubts.append(cannot_tell(word))
            else:
                self.touch(Use(Role.ANY, word), folder)
        return [_path(folder, options[name]) for name in wrapper.folders if name in options] or [folder]

    def inside(self, words: list[Word], command: list[Word] | str, folders: list[str]) -> None:
        """Follow a command, or a command line, that `words` run."""
        around, first = self.outer, command[0]
        spellings = [Spelling(words), *around]
        self.limits.budget.spend(len(words))
        self.outer = [
            Spelling(whole, next((at for at, word in enumerate(whole) if word is first), len(whole) - 1))
            for whole, _ in spellings
        ]
        with self.limits.deeper():
            if not isinstance(command, str):
                self.limits.budget.spend(len(command))
                for folder in folders:
                    self.run(command, folder)
            elif UNKNOWN in command:
                self.effects.doubts.append(unseen(words))
            else:
                if words[0].text in ("eval", "trap", "alias"):  # it can change this shell's folder
                    self.effects.doubts.append(unseen(words))
                self.script(read_script(command, Script(budget=self.limits.budget)), set(folders))
        self.outer = around

    def touch(self, use: Use, folder: str) -> None:
        role, word = use
        if role in _NO_FILES or (role is Role.NAMED and _EXCLUDES.match(word.text) and not word.computed):
            return
        if word.computed and not word.is_glob:
            self.effects.doubts.append(cannot_tell(word))
            return
        for text in _pieces(word.text) if role in (Role.NAMED, Role.ANY) else [word.text]:
            if not text or text in _STREAMS or (text == "/dev/stdin" and role is Role.READ):
                continue
            self.limits.budget.spend(len(folder) + len(text))
            self.effects.touches.setdefault(Touch(role, _path(folder, text)), word)
            if text.startswith("~"):  # the shell has left it, and the program may not
                self.effects.touches.setdefault(Touch(role, text), word)
        if len(self.effects.touches) > MOST_TOUCHES:
            raise UnreadableError(f"names more than the limit of {MOST_TOUCHES:,} files; shorten it")


def _require_few(folders: Collection[str]) -> None:
    if len(folders) > MOST_FOLDERS:
        raise UnreadableError(
            f"could run in more than the limit of {MOST_FOLDERS} folders; join with &&, not ;"
        )


def _path(folder: str, text: str) -> str:
    """The shell has expanded the text already, so a `~` that is left is a letter."""
    if DRIVE.match(text):
        return text
    return joined(folder, f"./{text}" if text.startswith("~") else text)


def _pieces(text: str) -> list[str]:
    """What a program might take for a file's name: the word, a value in it, or the end of short options."""
    letters = _SHORT_OPTIONS.match(text)
    ends = [text[start:] for start in range(2, letters.end() + 1)] if letters else []
    pieces = [piece for whole in (text, *ends) for piece in (whole, *_SEPARATOR.split(whole))]
    return list(dict.fromkeys([*pieces, *(piece.removeprefix("@") for piece in pieces)]))
