"""Where a path leads on the caller's machine, worked out from what the call says and without a disk."""

import re
from collections.abc import Sized
from functools import lru_cache
from typing import NamedTuple

from .kind import Folders, UnreadableError, shown

LONGEST_PATH = 4_096
TOO_MANY = "/**"  # the real path of a glob whose matches could not all be looked at
_MOST_NAMES = 16  # that links to the project and the home may give one place
_STEPS_FOR_A_PATH = 20  # on top of one for each of its segments

AT_HOME = re.compile(r"~(?=[/\\]|\Z)")
DRIVE = re.compile(r"[A-Za-z]:")
_ABSOLUTE = re.compile(r"/(?!\\)|[A-Za-z]:[/\\]")
_GIT_BASH_DRIVE = re.compile(r"/([A-Za-z])(?:/|\Z)")  # /d/code is D:\code


class Location(NamedTuple):
    """A normalised path. Only a relative one has `..`, and only at its start."""

    root: str  # "/", a drive such as "c:", or "" for a relative path
    segments: tuple[str, ...]

    def __str__(self) -> str:
        return (self.root.rstrip("/") + "/" if self.root else "") + "/".join(self.segments)

    @property
    def climbs_out(self) -> bool:
        """Whether it leaves the folder that it starts in, which is not known."""
        return self.segments[:1] == ("..",)

    def holds(self, other: "Location") -> bool:
        """Whether `other` is this folder, or lies below it."""
        return self.root == other.root and other.segments[: len(self.segments)] == self.segments


class Machine:
    """The folders of one call. Raises UnreadableError for one that is not absolute."""

    def __init__(self, folders: Folders) -> None:
        self.effort, self.real_paths = folders.effort, folders.real_paths or {}
        self.cwd = folders.cwd or folders.base
        self.is_windows = bool(DRIVE.match(folders.base or "") or DRIVE.match(folders.cwd or ""))
        self.base = _folder(folders.base, self.is_windows) if folders.base else None
        self.start = _folder(self.cwd, self.is_windows) if self.cwd else None
        self.home = _folder(folders.home, self.is_windows) if folders.home else None
        # The project and the home are the same folders under either name, if they are reached by a link.
        self._same: list[tuple[Location, Location]] = []
        for folder in filter(None, (folders.project, folders.home)):
            for real in self.real_paths.get(folder, ()):
                self._same.append((_folder(folder, self.is_windows), _folder(real, self.is_windows)))
                _require_few_names(self._same)

    def readings(self, text: str) -> list[Location]:
        """Where the path leads: a backslash parts segments on Windows, and is a letter elsewhere."""
        self.effort.spend(_STEPS_FOR_A_PATH + text.count("/") + text.count("\\"))
        if self.is_windows or DRIVE.match(text):
            if text.replace("\\", "/").startswith("//"):
                raise UnreadableError(f"must be one plain path, and {shown(text)} names a network share")
            return [locate(_with_drive(text).replace("\\", "/"), self.start)]
        if "\\" in text:
            return [locate(text, self.start), locate(text.replace("\\", "/"), self.start)]
        return [locate(text, self.start)]

    def unlikely_readings(self, text: str) -> list[Location]:
        """Where the path would lead for a tool of the other system. Only `never` minds these."""
        if _GIT_BASH_DRIVE.match(text):
            return [locate(text if self.is_windows else _with_drive(text), self.start)]
        if DRIVE.match(text) and self.start and not self.is_windows:
            return [locate(f"./{text}", self.start)]  # here "c:" is also a folder's name
        return []

    def real(self, text: str) -> list[str] | None:
        """The files that a path or a glob stands for, if the call says."""
        found = self.real_paths.get(joined(self.cwd, text)) if self.real_paths else None
        return None if found is None else list(found)

    def names_of(self, location: Location) -> list[Location]:
        """The location, and the same place under the other name of the project or the home."""
        names = [location]
        for pair in self._same:
            for old, new in (pair, pair[::-1]):
                renamed = [
                    Location(new.root, new.segments + name.segments[len(old.segments) :])
                    for name in names
                    if old.holds(name)
                ]
                names = list(dict.fromkeys(names + renamed))
                _require_few_names(names)
        return names


def _require_few_names(names: Sized) -> None:
    if len(names) > _MOST_NAMES:
        raise UnreadableError(
            f"cannot be placed, because links give the project or the home more than the limit of"
            f" {_MOST_NAMES} names"
        )


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def joined(folder: str | None, path: str) -> str:
    """The path as seen from outside the folder. It is not normalised, since a link may come before `..`."""
    if not folder or folder == "." or is_absolute(path) or path.startswith("\\"):
        return path
    return folder if path == "." else f"{folder.removesuffix('/')}/{path}"


def from_home(home: str | None, path: str) -> str:
    """The path with the home in place of a leading `~`. Where the home is not known, it becomes relative."""
    return joined(home, f".{path[1:]}") if AT_HOME.match(path) else path


def locate(text: str, start: Location | None) -> Location:
    """The normalised path. A relative one is taken from `start`, if that is known."""
    root, segments = (start.root, list(start.segments)) if start else ("", [])
    if text.startswith("/"):
        root, segments = root or "/", []
    elif DRIVE.match(text):
        root, segments, text = text[:2].lower(), [], text[2:]
    for segment in text.split("/"):
        if segment != "..":
            if segment and segment != ".":
                segments.append(segment)
        elif segments and segments[-1] != "..":
            segments.pop()
        elif not root:
            segments.append(segment)
    return Location(root, tuple(segments))


def _with_drive(text: str) -> str:
    found = _GIT_BASH_DRIVE.match(text)
    return f"{found[1]}:/{text[found.end() :]}" if found else text


@lru_cache(maxsize=256)
def _folder(text: str, is_windows: bool) -> Location:
    if not is_absolute(text) or len(text) > LONGEST_PATH:
        raise UnreadableError(f"cannot be placed, because the folder {shown(text)} is not an absolute path")
    text = _with_drive(text) if is_windows else text
    return locate(text.replace("\\", "/") if DRIVE.match(text) else text, None)
