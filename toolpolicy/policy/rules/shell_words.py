"""Where bash's words, quotes and expansions begin and end.

tree-sitter-bash is made for editors and is loose about this. It joins a line that starts with a backslash to
the line before, reads two substitutions in backticks as one, and misses substitutions in here-documents.
Each of those would let a command through unseen, so words are read here and only the grammar is left to it.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from .kind import UnreadableError, shown
from .wildcard import UNKNOWN

DEEPEST = 16
MOST_READ = 200_000  # characters
ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*(?:\[[^\]]*\])?\+?=")

_BARE = re.compile(r"[^ \t\n;&|<>()\\'\"$`]+")
_PLAIN = re.compile(r"[\w./:=@%+,-]++(?=[ \t\n;&|)]|\Z)")  # a whole word with nothing to expand
_ORDINARY = re.compile(r"[^\\'\"$`(){}\[\]]+|.", re.DOTALL)
_PARAMETER = re.compile(r"\$(?:([A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-])|\{([A-Za-z0-9_]+|[@*#?$!-])\})")
_SINGLE_QUOTED = re.compile(r"'([^']*)'")
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_ANSI_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


class Part(NamedTuple):
    """A piece of a word: text, a variable or a substitution."""

    text: str  # UNKNOWN for a variable or a substitution
    quoted: bool = True
    variable: str = ""
    steps: Sequence["Step"] = ()  # what a substitution runs
    is_pipe: bool = False  # a process substitution


class Word(NamedTuple):
    """One word without its quotes. UNKNOWN stands for each part that only the shell can work out."""

    text: str
    written: str = ""  # as it was typed, but for line continuations
    home: bool = False  # it has a ~ that the shell replaces
    parts: tuple[Part, ...] = ()  # none if it is plain text, or has been expanded
    is_glob: bool = False  # it has been expanded, and each UNKNOWN that is left is a wildcard

    @property
    def computed(self) -> bool:
        return self.home or UNKNOWN in self.text


@dataclass
class SimpleCommand:
    """Its words, assignments first, and its redirects. A here-document's word is its body."""

    words: list[Word] = field(default_factory=list)
    redirects: list[tuple[str, Word]] = field(default_factory=list)


Step = SimpleCommand | str  # the text is an operator or a keyword


@dataclass
class Budget:
    """How much more may be read. Text that is read again, as behind `eval`, counts again."""

    left: int = MOST_READ

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise UnreadableError(
                f"takes more than the limit of {MOST_READ:,} characters to read, counting again what one"
                " command hands to another; shorten it"
            )


@dataclass
class Script:
    """What a command line holds, at any depth."""

    commands: list[list[Word]] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)  # the line in order; substitutions are in the words
    # What it uses beside plain commands, in words:
    extras: list[str] = field(default_factory=list)  # only a rule with `files` understands these
    opaque: list[str] = field(default_factory=list)  # and no rule these
    depth: int = 0
    size: int = 0
    budget: Budget = field(default_factory=Budget)

    @contextmanager
    def deeper(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > DEEPEST:
            raise UnreadableError(f"is nested deeper than the limit of {DEEPEST} levels")
        yield
        self.depth -= 1


def said(command: Sequence[Word]) -> str:
    """A command as it was typed, for a message. Words that came of one pair of braces are said once."""
    return shown(" ".join(written for written, _ in groupby(word.written for word in command)))


def syntax_error(what: str) -> UnreadableError:
    return UnreadableError(f"cannot be read as a bash command: {what}")


class WordReader(ABC):
    """Reads words from `text`, and adds the commands inside them to `script`."""

    def __init__(self, text: str, script: Script) -> None:
        script.budget.spend(len(text))
        self.text, self.script, self.at = text, script, 0

    @abstractmethod
    def read_commands(self, *, nested: bool = False) -> list[Step]:
        """Read to the end of the text, or if `nested` to just past the bracket that closes them."""

    def sees(self, *starts: str) -> bool:
        return self.text.startswith(starts, self.at)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def word(self) -> Word | None:
        if plain := self.take(_PLAIN):
            return Word(plain[0], plain[0])
        start = self.at
        parts: list[Part] = []
        while True:
            if bare := self.take(_BARE):
                parts.append(Part(bare[0], quoted=False))
            elif self.sees("\\\n"):
                self.at += 2
            elif more := self._quoted_or_expanded():
                parts += more
            else:
                return _assemble(parts, self.text[start : self.at].replace("\\\n", "")) if parts else None

    def _quoted_or_expanded(self) -> list[Part]:
        if self.sees("\\"):
            if self.at + 1 == len(self.text):
                raise syntax_error("it ends with a backslash")
            self.at += 2
            return [Part(self.text[self.at - 1])]
        if self.sees("'"):
            return [Part(self._closed(_SINGLE_QUOTED))]
        if self.sees("$'"):
            text = re.sub(
                r"(?s)\\(.)", lambda m: _ANSI_ESCAPES.get(m[1], UNKNOWN), self._closed(_ANSI_QUOTED)
            )
            return [Part(UNKNOWN if UNKNOWN in text else text)]
        if self.sees('"', '$"'):
            translated = self.sees("$")
            self.at += 1 + translated
            return [*self.expanded_text('"'), Part(UNKNOWN * translated)]
        if self.sees("<(", ">("):
            self.script.extras.append("a process substitution")
            return [Part(UNKNOWN, steps=self._substitution(), is_pipe=True)]
        return [self._expansion(quoted=False)] if self.sees("$", "`") else []

    def expanded_text(self, closer: str | None) -> list[Part]:
        """Read the rest of a text in double quotes, or with no `closer` the body of a here-document."""
        parts: list[Part] = []
        while self.at < len(self.text):
            if closer and self.sees(closer):
                self.at += 1
                return parts
            if self.sees("\\$", "\\`", "\\\\", '\\"', "\\\n"):
                parts.append(Part(self.text[self.at + 1].strip("\n")))
                self.at += 2
            elif self.sees("$", "`"):
                parts.append(self._expansion(quoted=True))
            elif ordinary := self.take(_ORDINARY):
                parts.append(Part(ordinary[0]))
        if closer:
            raise syntax_error("a quote is not closed")
        return parts

    def _expansion(self, *, quoted: bool) -> Part:
        if self.sees("$\\\n", "$(\\\n("):
            raise syntax_error("a line is continued in the middle of an expansion")
        if self.sees("`"):
            self.script.opaque.append("backticks (write $(...) instead)")
            inner = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", self._closed(_BACKTICKS))
            with self.script.deeper():
                return Part(UNKNOWN, quoted, steps=type(self)(inner, self.script).read_commands())
        if self.sees("$(("):
            self.at += 1
            self.arithmetic()
        elif self.sees("$("):
            return Part(UNKNOWN, quoted, steps=self._substitution())
        elif parameter := self.take(_PARAMETER):
            if self.sees("\\\n"):  # bash goes on with the name after the line break
                return Part(UNKNOWN, quoted, variable=parameter[0])
            return Part(UNKNOWN, quoted, variable=parameter[1] or parameter[2])
        elif self.sees("${ ", "${\t", "${\n", "${|"):
            raise syntax_error("${ is not followed by a name")
        elif self.sees("${", "$["):
            self.script.opaque.append("an expansion other than $NAME and $(...)")
            self.at += 2
            self._skip_past("}" if self.text[self.at - 1] == "{" else "]", quoted=quoted)
        else:
            self.at += 1
            return Part("$")
        return Part(UNKNOWN, quoted)

    def arithmetic(self) -> None:
        self.script.opaque.append("arithmetic")
        self.at += 2
        self._skip_past(")", quoted=True)
        if not self.sees(")"):
            raise syntax_error("(( is not closed by )); put a space between two opening brackets")
        self.at += 1

    def _substitution(self) -> list[Step]:
        self.at += 2
        with self.script.deeper():
            return self.read_commands(nested=True)

    def _skip_past(self, closer: str, *, quoted: bool) -> None:
        """Pass over the inside of an expansion, minding only the commands in it."""
        opener = {")": "(", "]": "["}.get(closer)
        with self.script.deeper():
            while not self.sees(closer):
                if self.at >= len(self.text):
                    raise syntax_error(f"a {closer} is missing")
                if opener and self.sees(opener):
                    self.at += 1
                    self._skip_past(closer, quoted=quoted)
                elif quoted and self.sees("'", "$'"):
                    self.at += 1  # inside double quotes, single ones do not stop an expansion
                elif self.sees("$", "`") and quoted:
                    self._expansion(quoted=True)
                elif not self._quoted_or_expanded():
                    self.at += 1
        self.at += 1

    def _closed(self, quotes: re.Pattern[str]) -> str:
        if found := self.take(quotes):
            return found[1]
        raise syntax_error("a quote is not closed")


def _assemble(parts: list[Part], written: str) -> Word:
    """Join a word's parts, and mark where the shell would put file names or expand braces."""
    unquoted = "".join("_" if part.quoted else part.text for part in parts)
    text = "".join(part.text if part.quoted else re.sub("[*?]", UNKNOWN, part.text) for part in parts)
    braces = unquoted.partition("{")[2].rpartition("}")[0]
    if "," in braces or ".." in braces:
        text = text.partition("{")[0] + UNKNOWN + text.rpartition("}")[2]
    elif "]" in unquoted.partition("[")[2]:
        text = text.partition("[")[0] + UNKNOWN + text.rpartition("]")[2]
    home = unquoted.startswith("~") or (
        bool(ASSIGNMENT.match(unquoted)) and ("=~" in unquoted or ":~" in unquoted)
    )
    return Word(text, written, home, tuple(parts))
