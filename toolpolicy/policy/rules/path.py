"""The kind `path`: a file's path, normalised without touching a disk."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...base.words import quoted
from .kind import Folders, Kind, RefusedError, UnreadableError, shown, text_of
from .wildcard import Wildcard, fold

_LONGEST = 4_096
_DRIVE = re.compile(r"[A-Za-z]:")
_ODD_CHARACTER = re.compile("[?\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_ODD_START = re.compile(
    r"(?P<expanded>[~$]|%\w+%)|(?P<url>[a-z][a-z0-9+.-]+:[/\\]|file:)|(?P<rootless>[a-z]:(?![/\\])|\\[\\/]|/\\)",
    re.IGNORECASE | re.ASCII,
)
_WHY_ODD = {
    "expanded": "it starts with ~ or a variable, which some tools expand",
    "url": "it is a URL",
    "rootless": "it names a network share, or a drive without its root",
}
_WINDOWS_TRIMS = re.compile(r":|[. /]/")
_TRIMMED = "\"'`\ufeff"  # some tools take these off the ends of a path, as they do spaces


class Location(NamedTuple):
    """A normalised path. Only a relative one has `..`, and only at its start."""

    root: str  # "/", a drive such as "c:", or "" for a relative path
    segments: tuple[str, ...]

    def __str__(self) -> str:
        return (self.root.rstrip("/") + "/" if self.root else "") + "/".join(self.segments)


class PathPattern(NamedTuple):
    root: str
    climbs: int  # how many times a relative pattern starts with `..`
    runs: list[list[Wildcard]]  # the segments before, between and after each `**`
    names: frozenset[str]  # the segments with no `*`, which most paths lack

    def matches(self, segments: Sequence[str | None]) -> bool:
        """Whether the segments are at or below a match. None stands for any number of unknown ones."""
        if not self.names.issubset(segments):
            return False
        position = 0
        for index, run in enumerate(self.runs):
            last_start = len(segments) - len(run)
            for start in range(position, (last_start if index or last_start < 0 else 0) + 1):
                for offset, wanted in enumerate(run, start):
                    segment = segments[offset]
                    if segment is None or not wanted.matches(segment):
                        break
                else:
                    position = start + len(run)
                    break
            else:
                return False
        return True


class PathKind(Kind[PathPattern]):
    only_verb = never_verb = "lie in"

    @staticmethod
    def compile(text: str, *, broad: bool) -> PathPattern:
        if fault := _fault(text):
            raise ValueError(f"a path like it is always refused, because {fault}")
        if re.search(r"\*.*[/\\]\.\.(?:[/\\]|$)", text):
            raise ValueError("a pattern cannot have .. after a *")
        root, segments = _locate(text.replace("\\", "/"), None)
        climbs = segments.count("..")
        if climbs and broad:
            raise ValueError("a relative never matches at any depth, so it cannot start with ..")
        runs: list[list[Wildcard]] = [[], []] if broad and not root else [[]]
        for segment in segments[climbs:]:
            if segment == "**":
                runs.append([])
            elif broad:
                runs[-1].append(
                    Wildcard(segment if "*" in segment else segment.rstrip(". ") or segment, fold)
                )
            else:
                runs[-1].append(Wildcard(segment))
        names = frozenset(part.first for run in runs for part in run if part.last is None)
        return PathPattern(root, climbs, runs, names)

    @staticmethod
    def covers(wide: PathPattern, narrow: PathPattern) -> bool:
        samples = [sample for run in narrow.runs for sample in (*(part.sample for part in run), None)]
        return (wide.root, wide.climbs) == (narrow.root, narrow.climbs) and wide.matches(samples)

    def check(self, value: object, folders: Folders) -> None:
        text = text_of(value, "a path", _LONGEST)
        if fault := "it has a * in it" if "*" in text else _fault(text):
            raise UnreadableError(f"must be one plain path, and {shown(text)} is not: {fault}")
        base = _folder(folders.base) if folders.base else None
        start = _folder(folders.cwd) if folders.cwd else base
        readings = _readings(text, start)
        for location in readings:
            if location.segments[:1] == ("..",):
                raise UnreadableError(
                    f"must not climb out of the folder that it starts in, as {shown(text)} does"
                )
            if self.never:
                self._check_never(text, location)
        if self.never and start and start.root == "/" and _DRIVE.match(text):
            self._check_never(text, _locate(f"./{text}", start))  # here "c:" is also a folder's name
        for location in readings if self.only else ():
            for pattern in self.only.values():
                if _admits(pattern, location, base):
                    break
            else:
                raise RefusedError("only", self.not_admitted(text).why + self._hint(base))

    def _check_never(self, text: str, location: Location) -> None:
        spellings = _spellings(location.segments)
        for written, pattern in self.never.items():
            if pattern.root and not location.root:
                why = f"must be an absolute path, to show that it does not lie in {quoted(written)}"
                raise RefusedError("never", why)
            # A path that starts with a slash may be on any drive.
            same_root = pattern.root in ("", "/", location.root) or location.root == "/"
            if same_root and any(map(pattern.matches, spellings)):
                is_plain = any(map(pattern.matches, _spellings(tuple(re.split(r"[/\\]", text)))))
                raise self.ruled_out(text if is_plain else str(location), written)

    def _hint(self, base: Location | None) -> str:
        if all(pattern.root for pattern in self.only.values()):
            return "" if base else "; give an absolute path"
        if base is None:
            return "; give a relative path"
        return f" (the patterns start at {shown(str(base))})"


def is_absolute(folder: str) -> bool:
    return (folder.startswith("/") or bool(_DRIVE.match(folder))) and not _ODD_START.match(folder)


def _fault(text: str) -> str | None:
    """Why tools would not agree on the file that `text` names, if they would not."""
    if not text:
        return "it is empty"
    if text != text.strip().strip(_TRIMMED):
        return "it has a space or a quote at one end"
    if _ODD_CHARACTER.search(text):
        return "it has a ? or a control character in it"
    if odd := _ODD_START.match(text):
        return _WHY_ODD[str(odd.lastgroup)]
    if ".. " in text and any(part.rstrip(" ") == ".." != part for part in re.split(r"[/\\]", text)):
        return "it has a space after .., which Windows may ignore"
    return None


@lru_cache(maxsize=256)
def _folder(text: str) -> Location:
    if not is_absolute(text) or len(text) > _LONGEST:
        raise UnreadableError(f"cannot be placed, because the folder {shown(text)} is not an absolute path")
    return _locate(text.replace("\\", "/") if _DRIVE.match(text) else text, None)


def _readings(text: str, start: Location | None) -> list[Location]:
    """Where the path leads: a backslash parts segments on Windows, and is a letter elsewhere."""
    if _DRIVE.match(text) or (start and start.root != "/"):
        if text.startswith("//"):
            raise UnreadableError(f"must be one plain path, and {shown(text)} names a network share")
        return [_locate(text.replace("\\", "/"), start)]
    if "\\" in text:
        return [_locate(text, start), _locate(text.replace("\\", "/"), start)]
    return [_locate(text, start)]


def _locate(text: str, start: Location | None) -> Location:
    root, segments = (start.root, list(start.segments)) if start else ("", [])
    if text.startswith("/"):
        root, segments = root or "/", []
    elif _DRIVE.match(text):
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


def _admits(pattern: PathPattern, location: Location, base: Location | None) -> bool:
    if pattern.root or base is None:
        return pattern.root == location.root and not pattern.climbs and pattern.matches(location.segments)
    depth = max(len(base.segments) - pattern.climbs, 0)
    inside = location.root == base.root and location.segments[:depth] == base.segments[:depth]
    return inside and pattern.matches(location.segments[depth:])


def _spellings(segments: tuple[str, ...]) -> list[list[str]]:
    """The segments as written, and as Windows reads them: without trailing dots, spaces or a `:stream`."""
    joined = "/".join(segments)
    written = joined.lower().split("/") if segments and joined.isascii() else list(map(fold, segments))
    if not _WINDOWS_TRIMS.search(f"/{'/'.join(written)}/"):
        return [written]
    trimmed = [name for segment in written if (name := segment.partition(":")[0].rstrip(". "))]
    return [written, trimmed, [segment.rstrip(". ") for segment in written]]
