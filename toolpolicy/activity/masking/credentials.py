"""Telling a secret by its name or by its shape. The patterns are in `secret_patterns.py`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from . import secret_patterns as patterns


def _any_of(alternatives: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(alternatives))


_SECRET_NAME = _any_of(patterns.SECRET_NAMES)
_SELDOM_SECRET_NAME = _any_of(patterns.SELDOM_SECRET_NAMES)
_ORDINARY_NAME = _any_of(patterns.ORDINARY_NAMES)
_SOURCE_FILE = _any_of(patterns.SOURCE_FILES)
_NAME_PIECE = _any_of(patterns.NAME_PIECES)
_PREFIXED_KEY = _any_of(patterns.PREFIXED_KEYS)
_NAMED_VALUES = [re.compile(pattern) for pattern in patterns.NAMED_VALUES]
_SECRET_PLACE = _any_of(patterns.SECRET_PLACES)
_READS_A_SECRET = _any_of(patterns.READS_A_SECRET)
_WRITTEN_INPUT = _any_of(patterns.WRITTEN_INPUT)

_SEPARATOR = re.compile(r"[\s=:<,(]")
_WORD_START = re.compile(r"(?<![a-z])|(?<=\\[rt])|(?<=%\d[a-f])")  # also after an escape, as \t or %3d
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[^A-Za-z]+")
_KEY_VARIABLE = re.compile(r"_KEY(?![A-Za-z])")  # in capitals only, since `row_key = ...` is ordinary code
_WORDS = re.compile(r"[A-Z][a-z]{2,}|[a-z]{3,}")
_LONG_RUN = re.compile(r"(?P<run>[A-Za-z0-9+/_-]{32,})(?P<ending>\.[a-z]{1,5}(?![\w.+/-]))?")
_USUAL_ROOTS = ("/Users/", "/home/", "/Volumes/", "/private/", "/mnt/")
_CHANGE_OF_CASE = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[a-z0-9])")


def words_of(name: str) -> str:
    """`dbPassword_2` as `db password`."""
    return _WORD_BREAK.sub(" ", name).lower().strip()


@lru_cache(maxsize=4096)
def is_secret_name(name: str, in_text: bool = False) -> bool:
    """For `password`, `apiKey` or `DB_PASSWORD_PROD`, but not for `max_tokens` or `password_file`."""
    if in_text and is_source_file(name):
        return False
    words = _ORDINARY_NAME.sub("", words_of(name))
    if _SECRET_NAME.search(words) or ("key" in words and _KEY_VARIABLE.search(name)):
        return True
    return (name.isupper() or not in_text) and bool(_SELDOM_SECRET_NAME.search(words))


def is_source_file(name: str) -> bool:
    return bool(_SOURCE_FILE.search(name))


def holds_credential(text: str) -> bool:
    """Whether it has a well-known kind of key in it, or something that is labelled as a password or a key."""
    text = text.replace("\\\n", " ").replace("\\n", " ")  # a line's continuation, and an escaped line break
    # In ASCII, lower-casing moves nothing, so a name that is found can be read with its capitals.
    text = text.encode("ascii", "replace").decode()
    lower = text.lower()
    if any(_WORD_START.match(lower, found.start()) for found in _matches(_PREFIXED_KEY, lower)):
        return True
    if not _SEPARATOR.search(lower):
        return False
    if _SECRET_PLACE.search(lower):
        return True
    if ("|" in lower or "<" in lower) and _READS_A_SECRET.search(lower) and _WRITTEN_INPUT.search(lower):
        return True
    return bool(_NAME_PIECE.search(lower)) and any(
        is_secret_name(text[slice(*found.span("name"))], True)
        for pattern in _NAMED_VALUES
        for found in _matches(pattern, lower)
    )


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Those that overlap too, since one name's value may be the next name, as in `--env=PASSWORD=x`."""
    found = pattern.search(text)
    while found:
        yield found
        found = pattern.search(text, found.start() + 1)


def reads_a_secret(command: str) -> bool:
    """Whether it takes one on standard input, as `docker login --password-stdin` does."""
    return bool(_READS_A_SECRET.search(command.lower()))


def looks_random(text: str) -> bool:
    """Whether it has a long run of mixed letters, as a key does and a path or a hash does not."""
    if len(text) < 32 or text.islower():
        return False
    return any(len(run) >= 32 and _is_mixed(run) for run in _runs(text))


def _runs(text: str) -> Iterator[str]:
    """A key may have slashes in it. In what is plainly a path, though, each name stands alone."""
    for run, ending in _LONG_RUN.findall(text):
        yield from run.split("/") if run.startswith(_USUAL_ROOTS) or is_source_file(ending) else [run]


def _is_mixed(run: str) -> bool:
    if sum(map(len, _WORDS.findall(run))) >= len(run) * 0.75 and not re.search(r"\d", run):
        return False
    return sum(map(str.isupper, run)) >= len(run) / 5 and len(_CHANGE_OF_CASE.findall(run)) >= len(run) / 4
