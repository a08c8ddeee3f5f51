"""The kind `path`: a file's path, normalised without touching a disk."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...base.words import quoted
from .kind import Folders, Kind, RefusedError, UnreadableError, UnsureError, raise_worst, shown, text_of
from .locations import LONGEST_PATH, Location, Machine, from_home
from .path_pattern import ANY_DEPTH, HOME, SHORT_NAME, Could, PathPattern, could_expand_to
from .wildcard import UNKNOWN, fold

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


class _View(NamedTuple):
    """A path as the `never` patterns with one root see it."""

    patterns: dict[str, PathPattern]  # by their text
    segments: list[str | None]
    depth: int = 0  # how many of them lead to the base


class PathKind(Kind[PathPattern]):
    """The part of a path that `unless` matches is hidden from `never`."""

    only_verb = never_verb = "lie in"

    def __init__(self, only: Sequence[str], never: Sequence[str], unless: Sequence[str] = ()) -> None:
        super().__init__(only, never)
        self.unless = {text: PathPattern.read(text, anywhere=True, folded=False) for text in unless}
        self._never_by_root: dict[str, dict[str, PathPattern]] = {}
        for written, pattern in self.never.items():
            self._never_by_root.setdefault(pattern.root, {})[written] = pattern
        # Where the home is not known, it could be any folder on the way.
        at_home = self._never_by_root.get(HOME, {})
        self._at_any_home = {written: pattern.at_any_depth() for written, pattern in at_home.items()}
        self._telltales = {pattern.longest_text for pattern in self.never.values()}

    @staticmethod
    def compile(text: str, *, broad: bool) -> PathPattern:
        if fault := _fault(from_home(None, text)):
            raise ValueError(f"a path like it is always refused, because {fault}")
        if re.search(r"\*.*[/\\]\.\.(?:[/\\]|$)", text):
            raise ValueError("a pattern cannot have .. after a *")
        return PathPattern.read(text, anywhere=broad, folded=broad)

    @staticmethod
    def covers(wide: PathPattern, narrow: PathPattern) -> bool:
        return wide.covers(narrow)

    def at_least_as_strict_as(self, other: Kind[PathPattern]) -> bool:
        assert isinstance(other, PathKind)
        if not other.never:
            return super().at_least_as_strict_as(other)
        # What `unless` hides from one pattern, it may hide from a wider one that matches higher up.
        is_comparable = not self.unless or other.never.keys() <= self.never.keys()
        spares_no_more = is_comparable and self.unless.keys() <= other.unless.keys()
        return spares_no_more and super().at_least_as_strict_as(other)

    def check(self, value: object, folders: Folders) -> None:
        raise_worst(self._refusals(text_of(value, "a path", LONGEST_PATH), folders))

    def _refusals(self, text: str, folders: Folders) -> Iterator[RefusedError]:
        fault = "it has a * in it" if "*" in text else _fault(text)
        if fault:
            yield UnreadableError(f"must be one plain path, and {shown(text)} is not: {fault}")
        machine = Machine(folders)
        path = from_home(folders.home, text)
        real = machine.real(path)
        named = machine.readings(path)
        places = named + [place for one in real for place in machine.readings(one)] if real else named
        if any(place.climbs_out for place in places):
            yield UnreadableError(
                f"must not climb out of the folder that it starts in, as {shown(text)} does"
            )
        for place in places + machine.unlikely_readings(path) if self.never else ():
            if written := self.ruled_out_by(place, machine):
                is_plain = self.ruled_out_by(Location("", tuple(re.split(r"[/\\]", text))), machine)
                yield self.ruled_out(text if is_plain else str(place), written)
            elif written := self.needs_a_root(place):
                why = f"must be an absolute path, to show that it does not lie in {quoted(written)}"
                yield UnsureError("never", why)
            elif not real and has_short_name(place) and (written := self.might_rule_out(place, machine)):
                why = f"must not lie in {quoted(written)}, and {shown(text)} may be a short name for that"
                yield UnsureError("never", why)
        for place in places if self.only and not fault else ():
            if not self.admits(place, machine):
                link = "" if place in named else f": it leads to {shown(str(place))}"
                yield RefusedError(
                    "only", self.not_admitted(text).why + link + self._hint(place, machine.base)
                )

    def admits(self, place: Location, machine: Machine) -> bool:
        """Whether `only` covers the place, or all that it stands for if it is a glob."""
        for name in machine.names_of(place):
            for pattern in self.only.values():
                below = _below(pattern, name, machine)
                if below is not None and pattern.matches([None if s == ANY_DEPTH else s for s in below]):
                    return True
        return False

    def ruled_out_by(self, place: Location, machine: Machine) -> str | None:
        """The `never` pattern that covers the place, if one does."""
        text = "/".join(["/".join(_folded(name)) for name in machine.names_of(place)])
        if not any(map(text.__contains__, self._telltales)):  # most paths are spared the search
            return None
        for patterns, segments, depth in self._views(place, machine):
            for written, pattern in patterns.items():
                if pattern.matches(segments, depth):
                    return written
        return None

    def might_rule_out(self, place: Location, machine: Machine, could: Could = could_expand_to) -> str | None:
        """The same for a glob or a short name, if a pattern covers anything that it could stand for."""
        for patterns, segments, depth in self._views(place, machine):
            machine.effort.spend(len(patterns) * len(segments))
            for written, pattern in patterns.items():
                if pattern.might_match(segments, depth, could):
                    return written
        return None

    def held_by(self, folder: Location, machine: Machine) -> str | None:
        """A `never` pattern that starts at the root or the home, and lies below this folder."""
        at_home, home = self._never_by_root.get(HOME), machine.home
        if at_home and home and any(name.holds(home) for name in machine.names_of(folder)):
            return next(iter(at_home))
        for patterns, segments, _ in self._views(folder, machine, only_rooted=True):
            for written, pattern in patterns.items():
                if pattern.lies_below(segments):
                    return written
        return None

    def starts_in(self, folder: Location) -> str | None:
        """A relative `never` pattern that starts with this folder's name, as `.git/hooks` does in `.git`."""
        segments = _folded(folder)
        for written, pattern in self._never_by_root.get("", {}).items():
            if pattern.starts_with(segments):
                return written
        return None

    def needs_a_root(self, place: Location) -> str | None:
        """An absolute `never` pattern, if the place is relative to a folder that is not known."""
        if place.root:
            return None
        absolute = (written for written, pattern in self.never.items() if pattern.root not in ("", HOME))
        return next(absolute, None)

    def _views(self, place: Location, machine: Machine, *, only_rooted: bool = False) -> Iterator[_View]:
        """With `only_rooted`, it leaves out the patterns that match at any depth."""
        names, base, home = machine.names_of(place), machine.base, machine.home
        inside = [name for name in names if base and base.holds(name)]
        for name in names:
            for segments in self._spellings(name, machine):
                for root, patterns in self._never_by_root.items():
                    if not root:
                        # The folders above the base are where the project is, and no part of the path.
                        if not only_rooted and (not inside or name in inside):
                            yield _View(patterns, segments, len(base.segments) if base and inside else 0)
                    elif root != HOME:
                        # A path that starts with a slash may be on any drive.
                        if name.root and (root in ("/", name.root) or name.root == "/"):
                            yield _View(patterns, segments)
                    elif home is None:
                        if not only_rooted:
                            yield _View(self._at_any_home, segments)
                    elif _may_lie_in(name, home):
                        yield _View(patterns, segments[len(home.segments) :])

    def _spellings(self, place: Location, machine: Machine) -> list[list[str | None]]:
        """The segments as written, and as Windows reads them: with no trailing dot, space or `:stream`."""
        folded = _folded(place)
        written: list[str | None] = [*folded]
        text = "/".join(place.segments)
        for pattern in (pattern for pattern in self.unless.values() if pattern.longest_text in text):
            below = _below(pattern, place, machine) if pattern.root else place.segments
            if below is not None:
                for index in pattern.find(below) or ():
                    written[index - len(below)] = None  # hidden from `never`
        if not _WINDOWS_TRIMS.search(f"/{'/'.join(folded)}/"):
            return [written]
        trimmed = [segment and segment.partition(":")[0].rstrip(". ") for segment in written]
        return [written, [s for s in trimmed if s != ""], [s and s.rstrip(". ") for s in written]]

    def _hint(self, place: Location, base: Location | None) -> str:
        if all(pattern.root for pattern in self.only.values()):
            return "" if base or place.root else "; give an absolute path"
        if base is None:
            return "; give a relative path" if place.root else ""
        return f" (the patterns start at {shown(str(base))})"


def has_short_name(place: Location) -> bool:
    return any(map(SHORT_NAME.fullmatch, place.segments))


def _folded(place: Location) -> list[str]:
    text = "/".join(place.segments)
    return text.lower().split("/") if text and text.isascii() else list(map(fold, place.segments))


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


def _below(pattern: PathPattern, place: Location, machine: Machine) -> tuple[str, ...] | None:
    """The segments below the folder that the pattern starts at, if the place lies in that folder."""
    start = None
    if pattern.root in (HOME, ""):
        start = machine.home if pattern.root == HOME else machine.base
    if start is None:
        return place.segments if pattern.root == place.root and not pattern.climbs else None
    if pattern.climbs:
        start = Location(start.root, start.segments[: -pattern.climbs])
    return place.segments[len(start.segments) :] if start.holds(place) else None


def _may_lie_in(place: Location, folder: Location) -> bool:
    """Whether the place may lie in the folder, as broadly as `never` reads it."""
    if folder.holds(place):
        return True
    pairs = zip(place.segments, folder.segments, strict=False)
    return len(place.segments) >= len(folder.segments) and all(
        fold(mine).rstrip(". ") == fold(theirs).rstrip(". ") or UNKNOWN in mine or SHORT_NAME.fullmatch(mine)
        for mine, theirs in pairs
    )
