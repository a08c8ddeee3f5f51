"""One pattern for paths, and what it matches or might match."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .locations import locate
from .wildcard import UNKNOWN, Wildcard, fold

HOME = "~"
ANY_DEPTH = UNKNOWN * 2  # the segment `**` of a glob
SHORT_NAME = re.compile(r"([^.~]{1,6})~[0-9]{1,6}(?:\.([^.]{1,3}))?")  # as NTFS gives beside a long one

# Whether a segment of a path, which may be a glob or a short name, could be a name that a wildcard matches.
Could = Callable[[str, Wildcard], bool]


class PathPattern(NamedTuple):
    """It covers each path that it matches, and all below that."""

    root: str  # as in a `Location`, or HOME
    climbs: int  # how many times a relative pattern starts with `..`
    runs: list[list[Wildcard]]  # the segments before, between and after each `**`
    names: frozenset[str]  # the segments with no `*`, which most paths lack
    longest_text: str  # its longest piece with no `*` or `/`, which a path must contain to match

    @classmethod
    def read(cls, text: str, *, anywhere: bool, folded: bool) -> "PathPattern":
        """With `anywhere`, a relative pattern matches at any depth."""
        text = text.replace("\\", "/")
        is_at_home = text.partition("/")[0] == HOME
        root, segments = locate(f".{text[1:]}" if is_at_home else text, None)
        climbs = segments.count("..")
        if climbs and is_at_home:
            raise ValueError("a pattern cannot climb out of ~ with ..")
        if climbs and anywhere:
            raise ValueError("a relative never matches at any depth, so it cannot start with ..")
        root = HOME if is_at_home else root
        runs: list[list[Wildcard]] = [[], []] if anywhere and not root else [[]]
        for segment in segments[climbs:]:
            if segment == "**":
                runs.append([])
            elif folded:
                name = segment if "*" in segment else segment.rstrip(". ") or segment
                runs[-1].append(Wildcard(name, fold))
            else:
                runs[-1].append(Wildcard(segment))
        while len(runs) > 1 and not runs[-1]:  # a pattern covers all below it anyway
            runs.pop()
        names = frozenset(part.first for run in runs for part in run if part.last is None)
        pieces = (piece for run in runs for part in run for piece in part.sample.split(UNKNOWN))
        return cls(root, climbs, runs, names, max(pieces, key=len, default=""))

    def at_any_depth(self) -> "PathPattern":
        return self._replace(runs=[[], *self.runs]) if self.runs[0] else self

    def covers(self, other: "PathPattern") -> bool:
        samples = [sample for run in other.runs for sample in (*(part.sample for part in run), None)]
        return (self.root, self.climbs) == (other.root, other.climbs) and self.matches(samples)

    def matches(self, segments: Sequence[str | None], depth: int = 0) -> bool:
        """Whether the segments are at or below a match. None stands for any number of unknown ones."""
        return self.names.issubset(segments) and self.find(segments, depth) is not None

    def find(self, segments: Sequence[str | None], depth: int = 0) -> list[int] | None:
        """Which segments match first. A match within the first `depth` of them does not count."""
        found: list[int] = []
        position = 0
        for index, run in enumerate(self.runs):
            last_start = len(segments) - len(run)
            if index == 0:  # no `**` comes before it, so it must match at the very start
                last_start = min(last_start, 0)
            if index and index == len(self.runs) - 1:
                position = max(position, depth - len(run) + 1)
            for start in range(position, last_start + 1):
                for offset, wanted in enumerate(run, start):
                    segment = segments[offset]
                    if segment is None or not wanted.matches(segment):
                        break
                else:
                    position = start + len(run)
                    found += range(start, position)
                    break
            else:
                return None
        return found

    def might_match(self, segments: Sequence[str | None], depth: int, could: Could) -> bool:
        """Whether a path that the segments stand for is at or below a match.

        Both sides may have `**`, so `reached` holds every number of steps that the path so far could match.
        """
        steps = [step for run in self.runs for step in (None, *run)][1:]  # None for each `**`
        reached = {0}
        for index, segment in enumerate(segments):
            waiting, reached = sorted(reached), set()
            for at in waiting:  # it grows, where one side can take a step without the other
                step = steps[at] if at < len(steps) else None
                is_met = step is not None and segment is not None and could(segment, step)
                if at < len(steps) and (step is None or (is_met and segment == ANY_DEPTH)):
                    waiting += [at + 1] * (at + 1 not in waiting)
                if segment == ANY_DEPTH or (step is None and at < len(steps)):
                    reached.add(at)
                if is_met:
                    reached.add(at + 1)
            if len(steps) in reached and index >= depth:
                return True
        return False

    def lies_below(self, segments: Sequence[str | None]) -> bool:
        """Whether the segments name a folder on the way to the pattern's own."""
        run = self.runs[0]
        pairs = zip(run, segments, strict=False)
        return len(segments) < len(run) and all(name and wanted.matches(name) for wanted, name in pairs)

    def starts_with(self, segments: Sequence[str]) -> bool:
        """Whether the last of the segments are the first names of a pattern that matches at any depth."""
        names = [part.sample for part in self.runs[-1]]
        return any(list(segments[-count:]) == names[:count] for count in range(1, len(names)))


def could_expand_to(segment: str, wanted: Wildcard) -> bool:
    """As the shell expands a glob, in which a leading `*` never matches a leading dot."""
    if UNKNOWN not in segment:
        return wanted.matches(segment) or _could_be_short_for(segment, wanted)
    return not (segment[0] == UNKNOWN and wanted.first.startswith(".")) and wanted.overlaps(_glob(segment))


def is_aimed_at(segment: str, wanted: Wildcard) -> bool:
    """Whether a glob spells part of the name. `.en*` is aimed at `.env`, and `*` and `*.json` at nothing."""
    if UNKNOWN not in segment:
        return wanted.matches(segment)
    glob = _glob(segment)
    if not segment.strip(UNKNOWN) or not glob.overlaps(wanted):
        return False
    if wanted.last is None:
        _, dot, extension = wanted.first[1:].rpartition(".")  # a leading dot starts no extension
        return not dot or segment != f"{UNKNOWN}.{extension}"
    spelt = wanted.first + wanted.last
    inside = any(len(part) > 2 and part in spelt for part in glob.middle)
    return inside or bool((glob.first and wanted.first) or (glob.last and wanted.last))


def _glob(segment: str) -> Wildcard:
    return Wildcard(segment.replace(UNKNOWN, "*"))


def _could_be_short_for(segment: str, wanted: Wildcard) -> bool:
    """A short name keeps at least two letters of the long one, and three of its extension."""
    short = SHORT_NAME.fullmatch(segment)
    if not short:
        return False
    start = re.sub("[. ]", "", wanted.first)[:2]
    end = wanted.first.lstrip(".") if wanted.last is None else wanted.last
    if not start.startswith(short[1][: len(start)]):
        return False
    if "." in end:
        return (short[2] or "") == end.rpartition(".")[2][:3]
    return wanted.last is not None or not short[2]  # only a `*` can stand for an extension
