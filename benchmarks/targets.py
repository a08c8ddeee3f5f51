"""The targets, and whether the figures meet them."""

from collections.abc import Iterator
from typing import NamedTuple

from .calls import STALE
from .figures import Figures, Key
from .workload import SIZES, USUAL_SIZE

SMALL, LARGE = min(SIZES), max(SIZES)
MOST_GROWTH_MIB = 2


class Verdict(NamedTuple):
    work: str
    target: str
    figure: str = ""
    result: str = "not measured"


class Target(NamedTuple):
    """A bound on one figure divided by another."""

    work: str
    over: Key
    under: Key
    comparison: str
    bound: int
    unit: str

    def judge(self, figures: Figures) -> Verdict:
        target = f"{self.comparison} {self.bound}x {self.unit}"
        if self.over not in figures or self.under not in figures:
            return Verdict(self.work, target)
        ratio = figures[self.over] / figures[self.under]
        holds = {"at least": ratio >= self.bound, "over": ratio > self.bound, "at most": ratio <= self.bound}
        figure = f"{ratio:.0f}x" if ratio >= 20 else f"{ratio:.2f}x"
        return Verdict(self.work, target, figure, "met" if holds[self.comparison] else "MISSED")


def _key(work: str, contender: str = "SQLite", tools: int = USUAL_SIZE) -> Key:
    return Key(work, contender, tools)


def _targets() -> Iterator[Target]:
    faster = "as fast as cedarpy"
    for shape, bound in (("broad", 100), ("narrow", 4)):
        work = f"`resolve`, a new context, {shape}"
        yield Target(work, _key(shape, "cedarpy"), _key(shape), "at least", bound, faster)
    for database in ("SQLite", "Postgres"):
        for call, timed in (("resolve", "stored broad"), ("check", "check")):
            work, floor = f"`{call}`, a stored profile, {database}", _key("stamp", database)
            yield Target(work, _key(timed, database), floor, "at most", 2, "the bare stamp read")
    work = "`check`, a stored profile, `max_staleness=1`"
    yield Target(work, _key("check", "cedarpy"), _key("check", STALE), "at least", 5, faster)
    work = "HTTP resolve of names, broad"
    yield Target(work, _key("HTTP broad"), _key("HTTP broad", "OPA"), "over", 1, "OPA's requests a second")
    work, unit = f"narrow `resolve`, {LARGE:,} tools", f"that of {SMALL:,}"
    yield Target(work, _key("narrow", tools=LARGE), _key("narrow", tools=SMALL), "at most", 3, unit)
    for timed in ("apply", "export", "cold load", "explain", "memory"):
        work, unit = f"{timed}, {LARGE:,} tools", f"that of {USUAL_SIZE:,}"
        yield Target(work, _key(timed, tools=LARGE), _key(timed), "at most", 12, unit)
    work, load = f"one edit with its impact, {LARGE:,} tools", _key("cold load", tools=LARGE)
    yield Target(work, _key("one edit", tools=LARGE), load, "at most", 2, "a cold load")


def _flat_memory(figures: Figures) -> Verdict:
    target = f"flat: grows by at most {MOST_GROWTH_MIB} MiB"
    if _key("contexts") not in figures:
        return Verdict("memory over different contexts", target)
    early, late = (figures[_key(f"resident {when}")] / 2**20 for when in ("early", "late"))
    work = f"memory over {figures[_key('contexts')]:,.0f} different contexts"
    result = "met" if late - early <= MOST_GROWTH_MIB else "MISSED"
    return Verdict(work, target, f"{early:.1f} to {late:.1f} MiB", result)


def verdicts(figures: Figures) -> list[Verdict]:
    return [*(target.judge(figures) for target in _targets()), _flat_memory(figures)]
