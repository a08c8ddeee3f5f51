"""The patterns that some recorded values have in common, where there is reason to expect more of the same."""

import posixpath
import re
from collections import Counter, defaultdict
from itertools import takewhile
from typing import Any
from urllib.parse import urlsplit

from ...policy.rules.kind import RefusedError
from ...policy.rules.locations import is_absolute
from ...policy.rules.program_advice import lacks_subcommand, runs_others
from ...policy.rules.shell import read_script

FEWEST_VALUES = 5
MOST_HOSTS = 12
MOST_FOLDERS = 5
MOST_WORDS, USES_OF_A_WORD = 5, 10
MOST_PROGRAMS = 60

_WORD = re.compile(r"[a-z][a-z_-]{0,23}")
_PLAIN_WORD = re.compile(r"[\w./:=@+-]+")
# The last word in the name of an argument that chooses what a call does, where, or with which rights.
# Any other, such as a priority or a sort order, gives a run no more power whatever its value.
_CHOOSES = re.compile(
    r"(^|[_.-])(action|operation|op|method|verb|event|status|state"
    r"|env|environment|stage|target|cluster|namespace|region|database|db|table|bucket|queue|channel"
    r"|role|permission|privilege|scope|access|access_level|visibility)s?$|^mode$"
)
_PROGRESS = {"todo", "pending", "in_progress", "completed", "done"}  # the status of an agent's own to-do

Value = tuple[str, str | None, str | None]  # a text, with its request's `base` and `cwd`


def _settled(seen: Counter[str], most: int) -> list[str]:
    """The values, if they are few and a new one is unlikely.

    The share of values that were seen only once estimates how often the next one will be new.
    """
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
    """A small closed set that bears on what a call can do, such as an environment."""
    seen, listed = Counter(values), schema.get("enum")
    if not _CHOOSES.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()) or seen.keys() <= _PROGRESS:
        return []
    is_open = len(seen) == 1 or not all(map(_WORD.fullmatch, seen))
    if is_open and not isinstance(listed, list):
        return []
    if isinstance(listed, list) and all(word in seen for word in listed):
        return []  # the tool allows no others anyway
    enough = len(values) >= USES_OF_A_WORD * (len(seen) + 1) and min(seen.values()) > 1
    return sorted(seen) if enough and len(seen) <= MOST_WORDS and "*" not in "".join(seen) else []


def shared_folders(evidence: list[Value]) -> dict[str, str]:
    """For each tree, the folder that all the paths in it share.

    A `.` is the folder that the runtime gives. One stray file stands for itself.
    """
    trees = defaultdict(set)
    for tree, whole in map(_placed, set(evidence)):
        trees[tree].add(whole)
    if len(evidence) < FEWEST_VALUES or all(tree != "." and len(seen) == 1 for tree, seen in trees.items()):
        return {}  # single files say nothing of their folders
    return {tree: posixpath.commonpath(list(seen)) or "." for tree, seen in trees.items()}


def folders(paths: list[Value], shared: dict[str, str]) -> list[str]:
    """Of the folders from `shared_folders`, those that `paths` reach."""
    found = sorted({shared[tree] for tree, _ in map(_placed, set(paths)) if tree in shared})
    return found if len(found) <= MOST_FOLDERS and "/" not in found and "*" not in "".join(found) else []


def _placed(given: Value) -> tuple[str, str]:
    """The top folder of a path, and the whole of it."""
    path, base, cwd = given
    whole = posixpath.normpath(posixpath.join(cwd or base or "", path).replace("\\", "/"))
    if not is_absolute(whole) or (base and f"{whole}/".startswith(base.replace("\\", "/").rstrip("/") + "/")):
        return ".", "."
    return "/".join(whole.split("/")[:2]), whole


def programs(values: list[str]) -> list[str]:
    try:
        commands = [command for value in set(values) for command in read_script(value).commands if command]
    except RefusedError:
        return []
    found = {_pattern([word.text for word in command]) for command in commands}
    return sorted(found) if len(found) <= min(MOST_PROGRAMS, len(values)) else []


def _pattern(words: list[str]) -> str:
    """The program, and as much more as says what it does: `git status`, `python -m pytest`."""
    kept = words[:1]
    for word in takewhile(_PLAIN_WORD.fullmatch, words[1:]):
        runs = words[0] not in ("find", "sed") and runs_others(" ".join([*kept, "*"]))
        if not runs and not lacks_subcommand(kept):
            break
        kept.append(word)
    return " ".join([*kept, "*"])
