"""Where a path leads on the caller's machine, worked out from what the call says and without a disk."""

import re
from functools import lru_cache
from typing import NamedTuple

from .kind import Folders, UnreadableError, shown

LONGEST_PATH = 4_096
TOO_MANY = "/**"  # the real path of a glob whose matches could not all be looked at
DRIVE = re.compile(r"[A-Za-z]:")
_ABSOLUTE = re.compile(r"/(?!\\)|[A-Za-z]:[/\\]")
_GIT_BASH_DRIVE = re.compile(r"/([A-Za-z])(?:/|\Z)")  # /d/code is D:\code


class Location(NamedTuple):
    """A normalised path. Only a relative one has `..`, and only at its start."""

    root: str  # "/", a drive such as "c:", or "" for a relative path
    segments: tuple[str, ...]

    def __str__(self) -> str:
        return (self.root.rstrip("/") + "/" if self.root else "") + "/".join(self.segments)

    def holds(self, other: "Location") -> bool:
        """Whether `other` is this folder, or lies below it."""
        return self.root == other.root and other.segments[: len(self.segments)] == self.segments


class Machine:
    """The folders of one call. Raises UnreadableError for one that is not absolute."""

    def __init__(self, folders: Folders) -> None:
        self.real_paths = folders.real_paths or {}
        self.cwd = folders.cwd or folders.base
        self.is_windows = any(folder and DRIVE.match(folder) for folder in (folders.base, folders.cwd))
        self.base, self.start, self.home = (
            _folder(folder, self.is_windows) if folder else None
            for folder in (folders.base, self.cwd, folders.home)
        )
        # The project and the home are the same folders under either name, if they are reached by a link.
        self._same = [
            (_folder(folder, self.is_windows), _folder(real, self.is_windows))
            for folder in (folders.project, folders.home)
            if folder
            for real in self.real_paths.get(folder, ())
        ]

    def readings(self, text: str) -> list[Location]:
        """Where the path leads: a backslash parts segments on Windows, and is a letter elsewhere."""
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
                names += [
                    Location(new.root, new.segments + name.segments[len(old.segments) :])
                    for name in dict.fromkeys(names)
                    if old.holds(name)
                ]
        return list(dict.fromkeys(names))


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def joined(folder: str | None, path: str) -> str:
    """The path as seen from outside the folder. It is not normalised, since a link may come before `..`."""
    if not folder or folder == "." or is_absolute(path) or path.startswith("\\"):
        return path
    return folder if path == "." else f"{folder.removesuffix('/')}/{path}"


def locate(text: str, start: Location | None) -> Location:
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
