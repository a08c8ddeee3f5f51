"""The words that bash makes of one word, as far as that can be told without running anything."""

import re
from itertools import product

from .kind import UnsureError, shown
from .path_pattern import ANY_DEPTH
from .shell_words import Part, SimpleCommand, Word
from .wildcard import UNKNOWN

PIPE = "/dev/fd/63"  # what a process substitution stands for
MOST_WORDS = 64  # that braces may make of one

# While a word is expanded, its quoted special characters are control characters, which no command holds.
_SPECIAL, _HIDDEN = "*?[]{},~", "\1\2\3\4\5\6\7\10"
_HIDE, _SHOW = str.maketrans(_SPECIAL, _HIDDEN), str.maketrans(_HIDDEN, _SPECIAL)
_CHOICE = re.compile(r"\{([^{},]*+,[^{}]*+)\}")
_PATTERN_SIGN = re.compile(r"[*?\[{\\]")
_RANGE = re.compile(r"\{-?\w++\.\.")
_NUMBERS = ("?", "#", "$")  # variables that hold a number
_SPLITS = re.compile(r"[\s*?\[]")


def expand(word: Word, cwd: str | None, home: str | None) -> list[Word]:
    """Raises UnsureError, unless what is unknown stays within one word, as in "$(date)"."""
    if not word.parts:
        return [word]
    marked = "".join(_marked(part, word, cwd, home) for part in word.parts)
    words = []
    for text in _without_braces(marked, word):
        name, slash, rest = text.partition("/")
        if name == "~" and home:
            text = home.translate(_HIDE) + slash + rest
        elif name.startswith("~") and name != "~":
            raise cannot_tell(word)
        globbed = _with_wildcards(text)
        if globbed != text and UNKNOWN in text:
            raise cannot_tell(word)
        if text or any(part.quoted for part in word.parts):
            words.append(Word(globbed.translate(_SHOW), word.written, is_glob=globbed != text))
    return words


def as_globs(text: str) -> list[str]:
    """What a program would make of a pattern that it expands itself, such as '*.{js,ts}'."""
    if not _PATTERN_SIGN.search(text):
        return [text]
    choices = [text]
    while len(choices) <= MOST_WORDS and (found := _CHOICE.search(choices[0])):
        whole = choices.pop(0)
        choices += [whole[: found.start()] + one + whole[found.end() :] for one in found[1].split(",")]
        choices.sort(key=lambda choice: not _CHOICE.search(choice))
    return [_with_wildcards(_CHOICE.sub("*", choice).replace("\\", "")) for choice in choices]


def known_output(part: Part) -> str | None:
    """What `$(cat <<'EOF' ...)` prints: it is a way to quote text, and touches nothing."""
    command = _one_command(part, "cat")
    if not command or [operator for operator, _ in command.redirects] != ["<<"]:
        return None
    body = command.redirects[0][1]
    return None if body.parts and re.search(r"[$`\\]", body.text) else body.text.rstrip("\n")


def require_known_variable(part: Part) -> None:
    """A variable may hold a secret, or name any file."""
    if part.variable not in ("", "HOME", "PWD", *_NUMBERS):
        raise UnsureError("files", f"uses the variable {shown(part.variable)}, whose value cannot be seen")


def cannot_tell(word: Word) -> UnsureError:
    why = f"has {shown(word.written)}, and what that stands for is only known when it runs; spell it out"
    return UnsureError("files", why)


def _one_command(part: Part, program: str) -> SimpleCommand | None:
    """The substitution's command, if it runs just this program, with no arguments."""
    steps = [step for step in part.steps if step != "\n"]
    command = steps[0] if len(steps) == 1 and not part.is_pipe else None
    if isinstance(command, SimpleCommand) and [word.written for word in command.words] == [program]:
        return command
    return None


def _marked(part: Part, word: Word, cwd: str | None, home: str | None) -> str:
    """The part's value, with the special characters hidden that the shell would not act on."""
    if UNKNOWN not in part.text:
        return part.text.translate(_HIDE) if part.quoted else part.text
    require_known_variable(part)
    pwd = _one_command(part, "pwd")
    if part.is_pipe:
        value: str | None = PIPE
    elif part.variable == "HOME":
        value = home or ("~" if word.text.startswith(UNKNOWN) else None)
    elif part.variable == "PWD" or (pwd and not pwd.redirects):
        value = cwd
    else:
        value = known_output(part)
    if not part.quoted and part.variable not in _NUMBERS and (not value or _SPLITS.search(value)):
        raise cannot_tell(word)  # the shell splits it into words, and expands those
    return UNKNOWN if value is None else value.translate(_HIDE)


def _without_braces(text: str, word: Word) -> list[str]:
    pieces = _CHOICE.split(text)  # text and choices by turns
    rest = "".join(pieces[::2])
    is_nested = "," in rest.partition("{")[2].rpartition("}")[0]
    # Braces are expanded first, so they can put a variable's name together.
    if is_nested or _RANGE.search(rest) or (len(pieces) > 1 and "$" in word.written):
        raise cannot_tell(word)
    texts = []
    for chosen in product(
        *(piece.split(",") if index % 2 else [piece] for index, piece in enumerate(pieces))
    ):
        texts.append("".join(chosen))
        if len(texts) > MOST_WORDS:
            raise cannot_tell(word)
    return texts


def _with_wildcards(text: str) -> str:
    """The text with UNKNOWN for `*`, and for `?` and `[...]`, which match no more than it does."""
    segments = []
    for segment in text.split("/"):
        if len(segment) > 1 and not segment.strip("*"):
            segments.append(ANY_DEPTH)
            continue
        before, _, after = segment.partition("[")
        starred = f"{before}*{after.rpartition(']')[2]}" if "]" in after else segment
        segments.append(re.sub(r"[*?]+", UNKNOWN, starred))
    return "/".join(segments)
