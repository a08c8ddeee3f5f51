"""From a pattern on a command's text, where `*` spans spaces, to patterns on its words.

An allow must come out as part of what the text matches, and a deny as all of it.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import product

from ...base.words import quoted, some
from ...policy.rules.command import CommandKind
from .entries import Scope, Translation, UnsupportedError

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"""[;&|<>()`$\n'"\\#]""")
_SPACE_IN_A_WORD = "\0"
_MOST_STARS = 4
PLAIN_STAR = "its * is a plain character, and in a pattern it would match anything"


def on_commands(tools: tuple[str, ...], patterns: Sequence[str], kind: str = "command") -> Scope:
    return Scope(tools, kind, ("command",), tuple(dict.fromkeys(patterns)))


def of_prefixes(tools: tuple[str, ...], prefixes: Sequence[Sequence[str]], *, allow: bool) -> Translation:
    """The commands that start with exactly the words of one of the prefixes."""
    has_star = any("*" in word for words in prefixes for word in words)
    if has_star and allow:
        raise UnsupportedError(PLAIN_STAR)
    patterns = [f"{_joined(words)} *" for words in prefixes]
    difference = (
        "" if allow else "its * matches any characters" if has_star else _in_any_case(" ".join(patterns))
    )
    return Translation([on_commands(tools, patterns)], difference)


def allowing(tools: tuple[str, ...], text: str) -> Translation:
    """A pattern that admits only commands which the text matches."""
    if any("*" in part for part in _QUOTED.findall(text)):
        raise UnsupportedError("it has a * in quotes, which a pattern could not keep inside them")
    if re.search(r"[$`]", re.sub(r"'[^']*'", "", text)):
        raise UnsupportedError("the shell would compute some of its words")
    pattern = f"{text} *" if re.search(r"[^\s*]\*+$", text) else text  # `ls*` may go on to more words
    difference = "a * before its end matches within one word" if "*" in text.rstrip("*") else ""
    return Translation([on_commands(tools, [pattern])], difference)


def stopping(tools: tuple[str, ...], text: str) -> Translation:
    """Patterns that stop every command which the text matches."""
    text = re.sub(r"\*+", "*", text)
    if text in ("*", "* *"):
        return Translation([Scope(tools)])
    if text.startswith("*") or _SHELL_SYNTAX.search(text) or not _is_pattern(text):
        return _anywhere(tools, text)
    patterns = list(dict.fromkeys(_spellings(text))) if text.count("*") <= _MOST_STARS else []
    if not patterns or not all(map(_is_pattern, patterns)):
        return _anywhere(tools, text)
    if "*" in text.removesuffix("*"):
        difference = f"it stops {some(map(quoted, patterns), 4)}, with any other words among these"
    elif not text.endswith("*"):
        difference = "it also stops the command with further words"
    else:
        difference = _in_any_case(text)
    return Translation([on_commands(tools, patterns)], difference)


def _in_any_case(text: str) -> str:
    """A `never` ignores case, which is worth saying where an option such as -D differs from -d."""
    option = re.search(r" (-[a-z]*[A-Z]\w*)", text)
    return f"it also stops {option[1].lower()}" if option else ""


def _anywhere(tools: tuple[str, ...], text: str) -> Translation:
    """What is not a run of words can still be looked for in the command line's text."""
    pattern = f"*{text.removesuffix(' *').strip('*')}*"
    difference = f"it stops every command line whose text matches {quoted(pattern)}"
    return Translation([on_commands(tools, [pattern], "text")], "" if pattern == text else difference)


def _spellings(text: str) -> Iterator[str]:
    """Each way in which a command that matches the text could fall into words.

    A `*` may stand for the end of one word and the start of another, or for a quote that joins what follows.
    """
    first, *rest = text.split("*")
    forms = [first]
    for index, part in enumerate(rest, 1):
        may_be_quoted = " " in part and index < len(rest)  # a quote has to close, so another * must follow
        parts = [part, part.replace(" ", _SPACE_IN_A_WORD)] if may_be_quoted else [part]
        forms = [
            f"{form}{star}{one}"
            for form, one in product(forms, parts)
            for star in (["*", "* *"] if form[-1:].strip() and one[:1].strip() else ["*"])
        ]
    return (_joined([word.replace(_SPACE_IN_A_WORD, " ") for word in form.split()]) for form in forms)


def _joined(words: Sequence[str]) -> str:
    return " ".join(word if re.fullmatch(r"[\w@%+=:,./*~-]+", word) else shlex.quote(word) for word in words)


def _is_pattern(text: str) -> bool:
    try:
        CommandKind.compile(text, broad=True)
    except ValueError:
        return False
    return True


def combined(translations: Sequence[Translation]) -> Translation:
    differences = dict.fromkeys(one.difference for one in translations if one.difference)
    return Translation([scope for one in translations for scope in one.scopes], some(differences, 3))
