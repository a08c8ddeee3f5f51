"""Where the paths in a call really lead. Rules never touch a disk, and the hook runs where the disk is."""

import os
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from ...policy.rules.kind import RefusedError
from ...policy.rules.locations import LONGEST_PATH, TOO_MANY, is_absolute, joined
from ...policy.rules.path_pattern import ANY_DEPTH
from ...policy.rules.wildcard import UNKNOWN, Wildcard

MOST_MATCHES = 200  # for a glob with more, only those that are links are reported
MOST_LOOKED_AT = 20_000  # files, for all the globs of one call

_NAMES_A_PATH = re.compile("path|file|dir|folder|source|dest|target", re.IGNORECASE)


def real_paths(
    arguments: object, base: str | None, cwd: str | None, home: str | None
) -> dict[str, list[str]]:
    """For each path that leads somewhere else than it says, and for each glob, the real files."""
    found: dict[str, list[str]] = {}
    looked_at = count(1)
    for path in dict.fromkeys([base, home, *_paths_in(arguments, "", cwd or base, home)]):
        if not path or not is_absolute(path) or len(path) > LONGEST_PATH:
            continue
        if UNKNOWN in path:
            found.setdefault(path.replace(UNKNOWN, "*"), []).extend(_matches(path, looked_at))
        elif (real := _real(path)) != [os.path.normpath(path)]:
            found.setdefault(path, []).extend(real)
    return found


def _paths_in(value: object, name: str, cwd: str | None, home: str | None) -> Iterator[str]:
    """The hook does not know which arguments the rules test, so it takes all that could name a file."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _paths_in(item, key, cwd, home)
    elif isinstance(value, list):
        for item in value:
            yield from _paths_in(item, name, cwd, home)
    elif isinstance(value, str) and name in ("command", "cmd"):
        yield from (_placed(path, cwd, home) for path in _touched_by(value, cwd, home))
    elif isinstance(value, str) and value.isprintable():
        path = _placed(value, cwd, home)
        if _NAMES_A_PATH.search(name) or os.path.lexists(path):
            yield path


def _touched_by(command: str, cwd: str | None, home: str | None) -> list[str]:
    # These are slow to import, and only a shell command needs them.
    from ...policy.rules.effects import effects_of
    from ...policy.rules.shell import read_script

    try:
        return [touch.path for touch in effects_of(read_script(command), cwd, home).touches]
    except RefusedError:
        return []  # a rule cannot read it either


def _placed(path: str, cwd: str | None, home: str | None) -> str:
    is_at_home = re.match(r"~(?:[/\\]|\Z)", path)
    return joined(cwd, joined(home, f".{path[1:]}") if is_at_home else path)


def _real(path: str) -> list[str]:
    """The system follows a link before a `..` after it, and some tools take the `..` off first."""
    return list(dict.fromkeys(os.path.realpath(one) for one in (path, os.path.normpath(path))))


def _matches(glob: str, looked_at: Iterator[int]) -> list[str]:
    """The real files. A glob among them stands for more, which are not listed."""
    fixed = Path(glob.partition(UNKNOWN)[0] + "_").parent  # the folder before the first wildcard
    segments = Path(glob).parts[len(fixed.parts) :]
    start = Path(os.path.realpath(fixed))
    paths = [start]
    for segment in segments:
        if UNKNOWN not in segment:
            paths = [path / segment for path in paths]
            continue
        wanted, folders = Wildcard(segment.replace(UNKNOWN, "*")), paths
        paths = list(folders) if segment == ANY_DEPTH else []
        while folders:
            for path in _inside(folders.pop()):
                if next(looked_at) > MOST_LOOKED_AT:
                    return [TOO_MANY]
                if wanted.matches(path.name) and (segment[0] == "." or path.name[0] != "."):
                    paths.append(path)
                    if segment == ANY_DEPTH and not path.is_symlink():
                        folders.append(path)
    real = {str(path): os.path.realpath(path) for path in paths if os.path.lexists(path)}
    if len(real) <= MOST_MATCHES:
        return sorted(set(real.values()))
    links = sorted({to for path, to in real.items() if to != path})
    return [str(start.joinpath(*segments)).replace(UNKNOWN, "*"), *links]


def _inside(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:  # the shell finds nothing there either
        return []
