"""The patterns that some recorded values have in common, where there is reason to expect more of the same."""

import posixpath
import re
from collections import Counter
from itertools import takewhile
from typing import Any
from urllib.parse import urlsplit

from ...policy.rules.command import runs_others
from ...policy.rules.kind import RefusedError
from ...policy.rules.path import is_absolute
from ...policy.rules.shell import read_script

FEWEST_VALUES = 5
MOST_HOSTS = 12
MOST_WORDS, USES_OF_A_WORD = 5, 10
MOST_PROGRAMS = 60

_WORD = re.compile(r"[a-z][a-z_-]{0,23}")
_PLAIN_WORD = re.compile(r"[\w./:=@+-]+")
_OPEN_ENDED = re.compile(
    r"(?i:(^|[_.])(id|key|code|slug|tag|to|from|by|on|at|q)s?$)|[a-z]Ids?$"
    r"|(?i:name|user|owner|author|title|text|query|pattern|message|content|date|day|city|repo|note|reason)"
)
_HAS_SUBCOMMANDS = re.compile(
    r"git|gh|npm|pnpm|yarn|bun|cargo|go|pip3?|uv|poetry|docker|podman|kubectl|helm|terraform|make|just"
    r"|dotnet|mvn|gradle|bundle|composer|wp|apt(-get)?|brew|systemctl|aws|gcloud|az|ruff"
)


def _settled(seen: Counter[str], most: int) -> list[str]:
    """The share of values that were seen only once estimates how often the next one will be new."""
    once = sum(count == 1 for count in seen.values())
    return sorted(seen) if len(seen) <= most and once <= seen.total() / 20 else []


def hosts(values: list[str]) -> list[str]:
    try:
        seen = Counter(urlsplit(value).netloc.lower() for value in values)
    except ValueError:
        return []
    return _settled(seen, MOST_HOSTS)


def mail_domains(values: list[str]) -> list[str]:
    found = (domain for value in values for domain in re.findall(r"@[\w.-]+", value.lower()))
    return _settled(Counter(f"*{domain}" for domain in found), MOST_HOSTS)


def words(name: str, values: list[str], schema: dict[str, Any]) -> list[str]:
    """A small closed set, such as a status. Never ids, names, dates or free text."""
    seen, listed = Counter(values), schema.get("enum")
    if not isinstance(listed, list) and (_OPEN_ENDED.search(name) or not all(map(_WORD.fullmatch, seen))):
        return []
    if isinstance(listed, list) and all(word in seen for word in listed):
        return []  # the tool allows no others anyway
    enough = len(values) >= USES_OF_A_WORD * (len(seen) + 1) and min(seen.values()) > 1
    return sorted(seen) if enough and len(seen) <= MOST_WORDS and "*" not in "".join(seen) else []


def folders(paths: list[tuple[str, str | None, str | None]]) -> list[str]:
    """From each path with its request's `base` and `cwd`. A `.` is the folder that the runtime gives."""
    found, elsewhere = set(), []
    for path, base, cwd in paths:
        whole = posixpath.normpath(posixpath.join(cwd or base or "", path).replace("\\", "/"))
        if not is_absolute(whole) or (
            base and f"{whole}/".startswith(base.replace("\\", "/").rstrip("/") + "/")
        ):
            found.add(".")
        else:
            elsewhere.append(whole)
    if elsewhere:
        common = posixpath.commonpath([path.lstrip("/") for path in elsewhere])
        # One file alone says nothing of its folder, and a drive or the root closes off nothing.
        if len(set(elsewhere)) == 1 or not common.rstrip(":")[1:] or "*" in common:
            return []
        found.add(common if is_absolute(common) else f"/{common}")
    return sorted(found)


def programs(values: list[str]) -> list[str]:
    try:
        commands = [command for value in set(values) for command in read_script(value).commands if command]
    except RefusedError:
        return []
    found = {_pattern([word.text for word in command]) for command in commands}
    return sorted(found) if len(found) <= min(MOST_PROGRAMS, len(values)) else []


def _pattern(words: list[str]) -> str:
    """The program, and as much more as says what it does: `git status`, `python -m pytest`."""
    kept, has_subcommands = words[:1], _HAS_SUBCOMMANDS.fullmatch(words[0].rpartition("/")[2])
    for word in takewhile(_PLAIN_WORD.fullmatch, words[1:]):
        is_vague = has_subcommands and (len(kept) == 1 or kept[-1] == "run" or kept[-1].startswith("-"))
        if not is_vague and (words[0] in ("find", "sed") or not runs_others(" ".join([*kept, "*"]))):
            break
        kept.append(word)
    return " ".join([*kept, "*"])
