"""Where bash's words, quotes and expansions begin and end.

tree-sitter-bash is made for editors and is loose about this. It joins a line that starts with a backslash to
the line before, reads two substitutions in backticks as one, and misses substitutions in here-documents.
Each of those would let a command through unseen, so words are read here and only the grammar is left to it.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from .kind import UnreadableError
from .wildcard import UNKNOWN

DEEPEST = 16
MOST_READ = 200_000  # characters
ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*(?:\[[^\]]*\])?\+?=")

_BARE = re.compile(r"[^ \t\n;&|<>()\\'\"$`]+")
_PLAIN = re.compile(r"[\w./:=@%+,-]++(?=[ \t\n;&|)]|\Z)")  # a whole word with nothing to expand
_ORDINARY = re.compile(r"[^\\'\"$`(){}\[\]]+|.", re.DOTALL)
_PARAMETER = re.compile(r"\$(?:[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-]|\{(?:[A-Za-z0-9_]+|[@*#?$!-])\})")
_SINGLE_QUOTED = re.compile(r"'([^']*)'")
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_ANSI_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


class Word(NamedTuple):
    """One word without its quotes. UNKNOWN stands for each part that only the shell can work out."""

    text: str
    written: str = ""  # as it was typed, but for line continuations
    home: bool = False  # it has a ~ that the shell replaces

    @property
    def computed(self) -> bool:
        return self.home or UNKNOWN in self.text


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
    extras: list[str] = field(default_factory=list)  # what it uses that `only` does not admit, in words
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


def syntax_error(what: str) -> UnreadableError:
    return UnreadableError(f"cannot be read as a bash command: {what}")


class WordReader(ABC):
    """Reads words from `text`, and adds the commands inside them to `script`."""

    def __init__(self, text: str, script: Script) -> None:
        script.budget.spend(len(text))
        self.text, self.script, self.at = text, script, 0

    @abstractmethod
    def read_commands(self, *, nested: bool = False) -> None:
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
        parts: list[tuple[str, bool]] = []  # each with whether it is unquoted
        while True:
            if bare := self.take(_BARE):
                parts.append((bare[0], True))
            elif self.sees("\\\n"):
                self.at += 2
            elif (part := self._quoted_or_expanded()) is not None:
                parts.append((part, False))
            else:
                return _assemble(parts, self.text[start : self.at].replace("\\\n", "")) if parts else None

    def _quoted_or_expanded(self) -> str | None:
        if self.sees("\\"):
            if self.at + 1 == len(self.text):
                raise syntax_error("it ends with a backslash")
            self.at += 2
            return self.text[self.at - 1]
        if self.sees("'"):
            return self._closed(_SINGLE_QUOTED)
        if self.sees("$'"):
            text = re.sub(
                r"(?s)\\(.)", lambda m: _ANSI_ESCAPES.get(m[1], UNKNOWN), self._closed(_ANSI_QUOTED)
            )
            return UNKNOWN if UNKNOWN in text else text
        if self.sees('"', '$"'):
            translated = self.sees("$")
            self.at += 1 + translated
            return self.expanded_text('"') + UNKNOWN * translated
        if self.sees("<(", ">("):
            self.script.extras.append("a process substitution")
            return self._substitution()
        return self._expansion(quoted=False) if self.sees("$", "`") else None

    def expanded_text(self, closer: str | None) -> str:
        """Read the rest of a text in double quotes, or with no `closer` the body of a here-document."""
        parts: list[str] = []
        while self.at < len(self.text):
            if closer and self.sees(closer):
                self.at += 1
                return "".join(parts)
            if self.sees("\\$", "\\`", "\\\\", '\\"', "\\\n"):
                parts.append(self.text[self.at + 1].strip("\n"))
                self.at += 2
            elif self.sees("$", "`"):
                parts.append(self._expansion(quoted=True))
            elif ordinary := self.take(_ORDINARY):
                parts.append(ordinary[0])
        if closer:
            raise syntax_error("a quote is not closed")
        return "".join(parts)

    def _expansion(self, *, quoted: bool) -> str:
        if self.sees("$\\\n", "$(\\\n("):
            raise syntax_error("a line is continued in the middle of an expansion")
        if self.sees("`"):
            self.script.extras.append("backticks (write $(...) instead)")
            inner = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", self._closed(_BACKTICKS))
            with self.script.deeper():
                type(self)(inner, self.script).read_commands()
        elif self.sees("$(("):
            self.at += 1
            self.arithmetic()
        elif self.sees("$("):
            self._substitution()
        elif self.take(_PARAMETER):
            pass
        elif self.sees("${ ", "${\t", "${\n", "${|"):
            raise syntax_error("${ is not followed by a name")
        elif self.sees("${", "$["):
            self.script.extras.append("an expansion other than $NAME and $(...)")
            self.at += 2
            self._skip_past("}" if self.text[self.at - 1] == "{" else "]", quoted=quoted)
        else:
            self.at += 1
            return "$"
        return UNKNOWN

    def arithmetic(self) -> None:
        self.script.extras.append("arithmetic")
        self.at += 2
        self._skip_past(")", quoted=True)
        if not self.sees(")"):
            raise syntax_error("(( is not closed by )); put a space between two opening brackets")
        self.at += 1

    def _substitution(self) -> str:
        self.at += 2
        with self.script.deeper():
            self.read_commands(nested=True)
        return UNKNOWN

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
                elif self._quoted_or_expanded() is None:
                    self.at += 1
        self.at += 1

    def _closed(self, quotes: re.Pattern[str]) -> str:
        if found := self.take(quotes):
            return found[1]
        raise syntax_error("a quote is not closed")


def _assemble(parts: list[tuple[str, bool]], written: str) -> Word:
    """Join a word's parts, and mark where the shell would put file names or expand braces."""
    unquoted = "".join(text if bare else "_" for text, bare in parts)
    text = "".join(re.sub("[*?]", UNKNOWN, text) if bare else text for text, bare in parts)
    braces = unquoted.partition("{")[2].rpartition("}")[0]
    if "," in braces or ".." in braces:
        text = text.partition("{")[0] + UNKNOWN + text.rpartition("}")[2]
    elif "]" in unquoted.partition("[")[2]:
        text = text.partition("[")[0] + UNKNOWN + text.rpartition("]")[2]
    home = unquoted.startswith("~") or (
        bool(ASSIGNMENT.match(unquoted)) and ("=~" in unquoted or ":~" in unquoted)
    )
    return Word(text, written, home)
