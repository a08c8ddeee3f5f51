"""Reading a command line as bash does, into the simple commands that it would run."""

import re
from itertools import dropwhile
from typing import NamedTuple

from .kind import UnreadableError, shown
from .shell_grammar import KEYWORDS, Outline
from .shell_words import ASSIGNMENT, Script, SimpleCommand, Step, Word, WordReader, syntax_error

MOST_PARTS = 1_000  # the grammar can take quadratic time over a syntax error

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_BLANK = re.compile(r"(?:[ \t]|\\\n)*+(?:#[^\n]*)?")
_OPERATOR = re.compile(r"&&|\|\||\|&|;;&|;;|;&|&(?!>)|[;|()\n]")
_REDIRECT = re.compile(r"<<<|<<-|<<|&>>|&>|>>|>&|<&|>\||<>|[<>](?!\()")
_SPLIT_OPERATOR = re.compile(r"(?:\\\n)++[;&|<>(-]")
_DESCRIPTOR = re.compile(r"0*(?P<number>[1-9][0-9]*+|0)|\{[A-Za-z_][A-Za-z0-9_]*(?:\[.*\])?\}", re.DOTALL)
_LARGEST_DESCRIPTOR = 2**31 - 1
_SUBSCRIPT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\[")
_CLOSE = re.compile(r"(?:[ \t]|\\\n)*+-")
_DELIMITER = re.compile(r"""[\w.!@%+:,-]+|\\[\w.-]+|'[^'\n]+'|"[^"\\$`\n]+\"""")
_LINE = re.compile(r"[^\n]*+\n?")
_CONTINUED_LINE = re.compile(r"(?:[^\n\\]++|\\.?)*+\n?", re.DOTALL)


def read_script(text: str, script: Script | None = None) -> Script:
    """What `text` holds, added to `script` if one is given. Raises UnreadableError."""
    if _CONTROL.search(text):
        raise syntax_error("it has a control character in it")
    script = script or Script()
    script.steps = _Reader(text, script).read_commands()
    return script


class _Document(NamedTuple):
    """A here-document whose body is still to come."""

    delimiter: Word
    strips_tabs: bool
    command: SimpleCommand


class _Reader(WordReader):
    """Splits text into words, operators, redirects and here-documents."""

    waiting = 0  # here-documents whose body has not begun, at every depth

    def read_commands(self, *, nested: bool = False) -> list[Step]:
        outline = Outline()
        documents: list[_Document] = []
        while self._more():
            if self.sees("((") and outline.takes_arithmetic():
                self.arithmetic()
                outline.add_arithmetic()
            elif operator := self._operator(_OPERATOR):
                if operator == ")" and nested and not outline.awaits_bracket():
                    break
                self._count()
                outline.add(operator)
                if operator == "\n":
                    self._read_documents(documents, nested=nested)
            elif redirect := self._operator(_REDIRECT):
                self._redirect(redirect, outline.add_redirect(), documents)
            else:
                self._word(outline)
        else:
            if nested:
                raise syntax_error("a ) is missing")
        if documents:
            raise syntax_error("a here-document has no body")
        for words in outline.commands(self.script):
            command = list(dropwhile(lambda word: ASSIGNMENT.match(word.written), words))
            if len(command) < len(words):
                self.script.extras.append("an assignment")
            if command and _SUBSCRIPT.match(command[0].written):
                # bash reads on to the ], past any spaces, and what follows that may be the program.
                raise syntax_error("a program's name has a [ in it")
            if command:
                self.script.commands.append(command)
        self._count()
        return outline.steps

    def _more(self) -> bool:
        self.take(_BLANK)
        return self.at < len(self.text)

    def _count(self) -> None:
        self.script.size += 1
        if self.script.size > MOST_PARTS:
            raise UnreadableError(f"has more than the limit of {MOST_PARTS:,} commands and operators")

    def _operator(self, operators: re.Pattern[str]) -> str | None:
        found = self.take(operators)
        if found and found[0] != "\n" and _SPLIT_OPERATOR.match(self.text, self.at):
            raise syntax_error("a line is continued in the middle of an operator")
        return found[0] if found else None

    def _needed_word(self) -> Word:
        word = self.word() if self._more() else None
        if word is None:
            raise syntax_error("a word is missing")
        return word

    def _word(self, outline: Outline) -> None:
        word = self._needed_word()
        if self.sees("<", ">") and (descriptor := _DESCRIPTOR.fullmatch(word.written)):
            if float(descriptor["number"] or 0) > _LARGEST_DESCRIPTOR:  # bash takes it for a word
                raise syntax_error(f"put a space between {shown(word.written)} and the redirect")
            # With `2<file`, a write to /dev/stderr would change that file.
            reads_output = word.written != "0" and self.sees("<") and not self.sees("</dev/null")
            if word.written not in ("0", "1", "2") or reads_output:
                self.script.opaque.append(f"a redirect of {shown(word.written)}")
        elif self.sees("(") and ASSIGNMENT.fullmatch(word.written):
            self.script.opaque.append("an assignment")
            self.at += 1
            self._skip_words(until=")")
            outline.add_word(word)
        elif word.written not in KEYWORDS or not outline.takes_keyword(word.written):
            outline.add_word(word)
        elif word.written == "[[":
            self._skip_words(until="]]")
            outline.add("[[ x ]]")
        else:
            self._count()
            outline.add(word.written)

    def _skip_words(self, until: str) -> None:
        """Pass over an array or a test, minding only the commands that are substituted in it."""
        while self._more():
            found = self._operator(_OPERATOR) or self._operator(_REDIRECT) or self._needed_word().written
            if found == until:
                return
        raise syntax_error(f"a {until} is missing")

    def _redirect(self, operator: str, command: SimpleCommand, documents: list[_Document]) -> None:
        closes = operator in ("<&", ">&") and self.take(_CLOSE)  # the next word may start right after the -
        target = Word("-", "-") if closes else self._needed_word()
        if operator in ("<<", "<<-"):
            if not _DELIMITER.fullmatch(target.written):
                raise syntax_error("a here-document must end with a plain word, such as EOF")
            documents.append(_Document(target, operator == "<<-", command))
            self.waiting += 1
            return
        command.redirects.append((operator, target))
        if operator == "<<<":
            self.script.extras.append("a here-string")
        elif target.text != "/dev/null" and not (operator == ">&" and target.text in ("1", "2")):
            self.script.extras.append(f"the redirect {shown(f'{operator} {target.written}')}")

    def _read_documents(self, documents: list[_Document], *, nested: bool) -> None:
        if self.waiting > len(documents):  # versions of bash differ on where such a body begins
            raise syntax_error("a substitution spans lines before a here-document's body")
        for delimiter, strips_tabs, command in documents:
            expands = delimiter.text == delimiter.written
            body = self._body(delimiter.text, expands=expands, strips_tabs=strips_tabs, nested=nested)
            parts = _Reader(body, self.script).expanded_text(None) if expands else []
            command.redirects.append(("<<", Word(body, delimiter.written, parts=tuple(parts))))
        self.waiting = 0
        documents.clear()

    def _body(self, delimiter: str, *, expands: bool, strips_tabs: bool, nested: bool) -> str:
        lines: list[str] = []
        while (found := self.take(_CONTINUED_LINE if expands else _LINE)) and found[0]:
            written = found[0].removesuffix("\n")
            written = written.replace("\\\n", "") if expands else written
            line = written.lstrip("\t") if strips_tabs else written
            if delimiter in (line, written):
                return "\n".join(lines)
            if nested and line.startswith(delimiter) and ")" in line:
                break  # bash ends the document here too, and runs the rest of the line
            lines.append(line)
        raise syntax_error(f"a here-document does not end with {shown(delimiter)} on a line of its own")
