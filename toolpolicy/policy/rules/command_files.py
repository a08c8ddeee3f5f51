"""A command rule with `files`, which also judges what each command touches."""

import re
from collections.abc import Iterator, Sequence

from ...base.words import quoted
from .command import CommandKind, CommandPattern, assigns
from .command_line import CommandLine
from .effects import Run, Spelling, Touch
from .expansion import as_globs
from .kind import Folders, Kind, RefusedError, SweepingError, UnsureError, listed, shown
from .locations import AT_HOME, TOO_MANY, Location, Machine, from_home
from .path import PathKind, has_short_name
from .path_pattern import ANY_DEPTH, is_aimed_at
from .program_facts import Role
from .shell_words import Word, said
from .wildcard import UNKNOWN

_CHANGES = (Role.WRITE, Role.CREATE, Role.REMOVE)
_LOOKS = (Role.LIST, Role.FOLDER)  # these see a file's name, and not what it holds
_MOST_FOLDERS_NAMED = 5  # in a message
_DOTS_AND_STARS = re.compile(rf"\.++{UNKNOWN}[.{UNKNOWN}]*+")


class CommandWithFiles(CommandKind):
    """`touched` has the `only` and `never` of the files, and `changed` their `read_only` as its `never`."""

    def __init__(
        self, only: Sequence[str], never: Sequence[str], touched: PathKind, changed: PathKind
    ) -> None:
        super().__init__(only, never)
        self.touched, self.changed = touched, changed

    def at_least_as_strict_as(self, other: Kind[CommandPattern]) -> bool:
        # With `files` the same patterns admit commands that fail without, such as `timeout 5 make`.
        if not isinstance(other, CommandWithFiles):
            return not other.only and super().at_least_as_strict_as(other)
        # A pattern that spells more can admit more: a wrapped program, or an option that runs one.
        minds_programs = other.only or other.touched.only
        return (
            (not minds_programs or self.only.keys() <= other.only.keys())
            and super().at_least_as_strict_as(other)
            and self.touched.at_least_as_strict_as(other.touched)
            and self.changed.at_least_as_strict_as(other.changed)
        )

    def refusals(self, line: CommandLine, folders: Folders) -> Iterator[RefusedError]:
        yield from self.forbidden(line)
        machine = Machine(folders)
        effects = line.effects(machine.cwd, folders.home)
        for run in () if line.is_list else effects.runs:  # a list's items have each been tested
            yield from self._run_refusals(run)
        yield from effects.doubts
        for touch, word in effects.touches.items():
            yield from _File(touch, word, folders.home, machine).refusals(self.touched, self.changed)

    def _run_refusals(self, run: Run) -> Iterator[RefusedError]:
        words = run.spellings[0].words
        matches = [
            (pattern, one)
            for one in run.spellings
            for pattern in self.patterns_for(one.words)
            if admits(pattern, one)
        ]
        if self.only and not matches:
            yield RefusedError("only", f"runs {said(words)}, which is not among the allowed commands")
        if assigns(words):
            yield UnsureError("files", f"sets a variable with {said(words)}, which may change what runs")
        # A rule that only keeps some files out of reach lets any program run anyway.
        for risk in run.risks if self.only or self.touched.only else ():
            if not any(_spells(pattern, spelling, risk) for pattern, spelling in matches):
                why = (
                    f"gives {shown(risk.written)} to {said(words[:1])}, which may then run or change anything"
                )
                yield UnsureError("files", why)


def admits(pattern: CommandPattern, spelling: Spelling) -> bool:
    """`timeout *` does not admit `timeout 5 rm x`: a pattern must name the program that is wrapped."""
    names_it = len(pattern.words) > spelling.program or not pattern.words
    return names_it and pattern.admits(spelling.words)


def _spells(pattern: CommandPattern, spelling: Spelling, option: Word) -> bool:
    """Whether the pattern names this very option, as `--pre=*` does, and `*` and `-*` do not."""
    pairs = zip(pattern.words, spelling.words, strict=False)
    return any(
        word is option and (wanted.last is None or wanted.first.endswith("=")) for wanted, word in pairs
    )


class _File:
    """One file that a command touches, or one glob."""

    def __init__(self, touch: Touch, word: Word, home: str | None, machine: Machine) -> None:
        self.role, self.machine = touch.role, machine
        self.path = from_home(home, touch.path)
        self.is_placed = not touch.path.startswith("~") or bool(home and AT_HOME.match(touch.path))
        self.is_glob = UNKNOWN in self.path
        self._written = touch.path.replace(UNKNOWN, "*") if word.text else word.written
        self.places = machine.readings(self.path)
        real = machine.real(self.path.replace(UNKNOWN, "*"))
        self.is_too_wide = real == [TOO_MANY]
        self.real = [place for path in real or () if path != TOO_MANY for place in machine.readings(path)]
        # A list of a glob's matches that has a glob in it is not the whole list.
        is_whole = real is not None and not any("*" in path for path in real)
        self.is_listed = is_whole and self.role is not Role.CREATE

    @property
    def name(self) -> str:
        return shown(self._written)

    def refusals(self, touched: PathKind, changed: PathKind) -> Iterator[RefusedError]:
        yield from self._ruled_out(touched, "touch", is_sure=True)
        if self.role in (*_CHANGES, Role.ANY):
            yield from self._ruled_out(changed, "change", is_sure=self.role in _CHANGES)
        if self.is_too_wide:
            yield UnsureError(
                "files", f"names {self.name}, which reaches too many files to look at; narrow it"
            )
        if self._looks_like_an_option():
            yield UnsureError("files", f"reaches a file that starts with - by {self.name}; rename that file")
        if not self._is_clear():
            yield UnsureError("files", f"names {self.name}, and where that leads cannot be told")
        for place in self.places + self.real if touched.only else ():
            if not touched.admits(place, self.machine):
                link = "" if place in self.places else f", which leads to {shown(str(place))}"
                is_few = len(touched.only) <= _MOST_FOLDERS_NAMED
                folders = listed(touched.only) if is_few else "the allowed folders"
                why = f"must touch only files in {folders}, and not {self.name}{link}"
                yield RefusedError("files", why)

    def _looks_like_an_option(self) -> bool:
        """A glob hands such a name to a program as an option, so none may be made or matched."""
        if not self.is_glob and self.role not in (Role.WRITE, Role.CREATE):
            return False
        places = self.real if self.is_glob else self.places
        return any(name.startswith("-") for place in places for name in place.segments[-1:])

    def _is_clear(self) -> bool:
        """Whether the places that were worked out are the only ones that the path can lead to."""
        if not self.is_placed or any(place.climbs_out for place in self.places):
            return False
        segments = self.path.replace("\\", "/").split("/")
        # Before bash 5.2, `.*` matches `..` too.
        if self.is_glob and any(map(_DOTS_AND_STARS.fullmatch, segments)):
            return False
        if ".." not in segments:
            return True
        # After a link, `cd ..` may go back along it or up from where it leads.
        names = {name for place in self.places for name in self.machine.names_of(place)}
        forks = self.role is Role.FOLDER and not names.issuperset(self.real)
        return not forks and ANY_DEPTH not in segments

    def _ruled_out(self, kind: PathKind, verb: str, *, is_sure: bool) -> Iterator[RefusedError]:
        if not kind.never:
            return
        matches = [] if self.is_glob and self.role in _LOOKS else self.real
        linked = set(matches)
        for place in self.places + self.machine.unlikely_readings(self.path) + matches:
            link = f", which leads to {shown(str(place))}," if place in linked else ""
            if self.role is Role.REMOVE and (whole := self._whole_removed(place)):
                yield SweepingError("files", f"must not remove {whole}, as {self.name} would")
            elif written := self._covering(kind, place):
                why = f"must not {'remove' if self.role is Role.REMOVE else verb} {quoted(written)}"
                if not is_sure:
                    yield UnsureError("files", f"{why}, and {self.name}{link} may")
                elif self.name == quoted(written):
                    yield RefusedError("files", why)
                else:
                    yield RefusedError("files", f"{why}, and {self.name}{link} does")
            elif written := self._perhaps_covering(kind, place):
                yield UnsureError("files", f"must not {verb} {quoted(written)}, and {self.name}{link} may")

    def _covering(self, kind: PathKind, place: Location) -> str | None:
        """A pattern that the word names, is aimed at, or removes with its folder."""
        written = kind.ruled_out_by(place, self.machine)
        if not written and self.role is Role.REMOVE:
            written = kind.held_by(_emptied(place), self.machine) or kind.starts_in(_emptied(place))
        if not written and self.is_glob and self.role not in _LOOKS:
            written = kind.might_rule_out(place, self.machine, is_aimed_at)
        return written

    def _aimed_at(self, kind: PathKind) -> str | None:
        """A pattern that the word is aimed at if the program expands it, as git does with '*.py'."""
        for glob in as_globs(self.path):
            if glob == self.path:
                continue
            if written := kind.might_rule_out(self.machine.readings(glob)[0], self.machine, is_aimed_at):
                return written
        return None

    def _perhaps_covering(self, kind: PathKind, place: Location) -> str | None:
        """A pattern that the word could reach, depending on what is on the disk."""
        if written := kind.needs_a_root(place):
            return written
        if self.role in _LOOKS:
            return kind.might_rule_out(place, self.machine, is_aimed_at) if self.is_glob else None
        is_short = self.machine.is_windows and has_short_name(place)
        if (self.is_glob or is_short) and not self.is_listed:
            written = kind.might_rule_out(place, self.machine)
        if not written and self.role in (Role.NAMED, Role.ANY) and place == self.places[0]:
            written = self._aimed_at(kind)
        if not written and self.role in _CHANGES:
            written = kind.starts_in(place)
        return written or kind.held_by(place, self.machine)

    def _whole_removed(self, place: Location) -> str | None:
        names = self.machine.names_of(_emptied(place))
        home, project = self.machine.home, self.machine.base or Location("", ())
        if home and any(name.holds(home) for name in names):
            return "the home folder"
        return "the whole project" if any(name.holds(project) for name in names) else None


def _emptied(place: Location) -> Location:
    """The folder whose every file a glob such as `src/*` names, or else the place itself."""
    is_all = place.segments and not place.segments[-1].strip(UNKNOWN)
    return Location(place.root, place.segments[:-1]) if is_all else place
