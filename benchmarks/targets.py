"""The targets that the docs publish, the guards against getting slower, and whether the figures meet them."""

from collections.abc import Iterator
from typing import NamedTuple

from .admission import WINDOWS
from .figures import Figures, Key
from .workload import SIZES, USUAL_SIZE

SMALL, LARGE = min(SIZES), max(SIZES)
MOST_GROWTH_MIB = 2
DATABASES = ("SQLite", "Postgres")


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
    bound: float
    unit: str

    def judge(self, figures: Figures) -> Verdict:
        target = f"{self.comparison} {self.bound}x {self.unit}"
        if self.over not in figures or self.under not in figures:
            return Verdict(self.work, target)
        ratio = figures[self.over] / figures[self.under]
        holds = ratio >= self.bound if self.comparison == "at least" else ratio <= self.bound
        figure = f"{ratio:.0f}x" if ratio >= 20 else f"{ratio:.2f}x"
        return Verdict(self.work, target, figure, "met" if holds else "MISSED")


def _key(work: str, contender: str = "SQLite", tools: int = USUAL_SIZE) -> Key:
    return Key(work, contender, tools)


def _targets() -> Iterator[Target]:
    faster = "as fast as cedarpy"
    for shape, bound in (("broad", 100), ("narrow", 4)):
        work = f"`resolve`, a new {shape} context"
        yield Target(work, _key(shape, "cedarpy"), _key(shape), "at least", bound, faster)
    work = "`check` with a path rule"
    yield Target(work, _key("path rule", "cedarpy"), _key("path rule"), "at least", 1, faster)
    work = "`admit` of a call that meets no limit"
    yield Target(work, _key("admit"), _key("admit", "check"), "at most", 1.3, "`check`")
    few, many = WINDOWS
    for database in DATABASES:
        work, limited = f"`admit` under a limit, {database}", _key("limited", database, few)
        yield Target(work, limited, _key("commit", database), "at most", 4, "a bare insert and commit")
        work = f"the same with {many:,} calls in the window"
        yield Target(work, _key("limited", database, many), limited, "at most", 2, f"that with {few:,}")
    work, opa = "HTTP `admit` with a rule, a token and recording", "OPA's requests a second"
    yield Target(work, _key("HTTP admit"), _key("HTTP admit", "OPA"), "at least", 1, opa)
    for where, contender, bound in (("against a server", "server", 2), ("on SQLite", "SQLite", 8)):
        work, floor = f"a whole hook run {where}", _key("hook", "floor")
        yield Target(work, _key("hook", contender), floor, "at most", bound, "a bare Python start")
    for timed in ("apply", "export", "cold load"):
        yield _linear(timed)


def _linear(timed: str) -> Target:
    work, unit = f"{timed}, {LARGE:,} tools", f"that of {USUAL_SIZE:,}"
    return Target(work, _key(timed, tools=LARGE), _key(timed), "at most", 12, unit)


def _guards() -> Iterator[Target]:
    for database in DATABASES:
        for call, timed in (("resolve", "stored broad"), ("check", "check")):
            work, floor = f"`{call}`, a stored profile, {database}", _key("stamp", database)
            yield Target(work, _key(timed, database), floor, "at most", 2, "the bare stamp read")
    work, unit = f"narrow `resolve`, {LARGE:,} tools", f"that of {SMALL:,}"
    yield Target(work, _key("narrow", tools=LARGE), _key("narrow", tools=SMALL), "at most", 3, unit)
    work = "`resolve`, a new context as Codebox sends it"
    yield Target(work, _key("codebox", "cedarpy"), _key("codebox"), "at least", 5, "as fast as cedarpy")
    work = '`resolve(profile=...).to("anthropic")`, broad'
    yield Target(work, _key("payload"), _key("payload", "json.loads"), "at most", 1.2, "`json.loads` of it")
    for way in ("on", "on, keeping values"):
        work, off = f"`check` with recording {way}", _key("recording off")
        yield Target(work, _key(f"recording {way}"), off, "at most", 1.5, "that with it off")
    work = "the remote resolver's `check`"
    yield Target(work, _key("remote check"), _key("remote check", "floor"), "at most", 1.5, "a bare POST")
    work = "`check` with 200 agents waiting"
    yield Target(work, _key("waiting"), _key("waiting", "floor"), "at most", 1.1, "with none")
    work = "the gateway's CPU for a call, 1,000 tools"
    yield Target(work, _key("gateway"), _key("gateway", tools=10), "at most", 2, "that of 10")
    yield _linear("memory")
    work, load = f"one edit with its impact, {LARGE:,} tools", _key("cold load", tools=LARGE)
    yield Target(work, _key("one edit", tools=LARGE), load, "at most", 2, "a cold load")
    work, everything = f"changing every description, {LARGE:,} tools", _key("apply", tools=LARGE)
    yield Target(work, _key("new descriptions", tools=LARGE), everything, "at most", 2, "storing it all")
    for work, timed, rows, bound in (
        ("a replay", "replay", 100_000, 3),
        ("the Activity page", "page", 10_000, 2),
    ):
        sizes = _key(timed, tools=1_000_000), _key(timed, tools=rows)
        yield Target(f"{work}, 1,000,000 rows", *sizes, "at most", bound, f"that of {rows:,}")


def _real_command(figures: Figures, where: str, most: int) -> Verdict:
    work, target = f"a real command under the starter, {where}", f"at most {most} ms of CPU"
    if _key("command", where) not in figures:
        return Verdict(work, target)
    took = figures[_key("command", where)] * 1000
    return Verdict(work, target, f"{took:.2f} ms", "met" if took <= most else "MISSED")


def _sustained(figures: Figures, database: str) -> Verdict:
    work, target = f"recording distinct decisions for a minute, {database}", "5,000 a second, none dropped"
    if _key("recorded", database) not in figures:
        return Verdict(work, target)
    rate, dropped = (figures[_key(what, database)] for what in ("recorded", "dropped"))
    result = "met" if rate >= 5000 and not dropped else "MISSED"
    return Verdict(work, target, f"{rate:,.0f}, {dropped:,.0f} dropped", result)


def _flat_memory(figures: Figures, what: str) -> Verdict:
    target = f"flat: grows by at most {MOST_GROWTH_MIB} MiB"
    if _key(what) not in figures:
        return Verdict(f"memory over different {what}", target)
    early, late = (figures[_key(f"{what} {when}")] / 2**20 for when in ("early", "late"))
    work = f"memory over {figures[_key(what)]:,.0f} different {what}"
    result = "met" if late - early <= MOST_GROWTH_MIB else "MISSED"
    return Verdict(work, target, f"{early:.1f} to {late:.1f} MiB", result)


def verdicts(figures: Figures) -> list[Verdict]:
    return [
        *(target.judge(figures) for target in _targets()),
        _real_command(figures, "median", 1),
        _real_command(figures, "99th percentile", 10),
    ]


def guards(figures: Figures) -> list[Verdict]:
    return [
        *(target.judge(figures) for target in _guards()),
        *(_sustained(figures, database) for database in DATABASES),
        *(_flat_memory(figures, what) for what in ("contexts", "arguments")),
    ]
