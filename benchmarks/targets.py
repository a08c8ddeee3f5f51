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
    bound: float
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


def _targets_for_calls() -> Iterator[Target]:
    faster, opa = "as fast as cedarpy", "OPA's requests a second"
    work = "`check` with a path rule, a new value each time"
    yield Target(work, _key("path rule", "cedarpy"), _key("path rule"), "at least", 1.5, faster)
    for way in ("on", "on, keeping values"):
        yield Target(
            f"that `check` with recording {way}",
            _key(f"recording {way}"),
            _key("recording off"),
            "at most",
            1.5,
            "that with it off",
        )
    work = '`resolve(profile=...).to("anthropic")`, broad'
    yield Target(work, _key("payload"), _key("payload", "json.loads"), "at most", 1.2, "`json.loads` of it")
    work = "`resolve`, a new context as Codebox sends it"
    yield Target(work, _key("codebox", "cedarpy"), _key("codebox"), "at least", 5, faster)
    work = "HTTP `check` with a rule, a token and recording"
    yield Target(work, _key("HTTP check"), _key("HTTP check", "OPA"), "over", 1, opa)
    yield Target(
        "HTTP resolve of names, narrow", _key("HTTP narrow"), _key("HTTP narrow", "OPA"), "at least", 1, opa
    )
    work = "the remote resolver's `check`"
    yield Target(work, _key("remote check"), _key("remote check", "floor"), "at most", 1.5, "a bare POST")
    work = "`check` with 200 agents waiting"
    yield Target(work, _key("waiting"), _key("waiting", "floor"), "at most", 1.1, "with none")
    work = "a whole hook run against a server"
    yield Target(work, _key("hook"), _key("hook", "floor"), "at most", 2, "a bare Python start")
    work = "the gateway's CPU for a call, 1,000 tools"
    yield Target(work, _key("gateway"), _key("gateway", tools=10), "at most", 2, "that of 10")
    work, everything = f"changing every description, {LARGE:,} tools", _key("apply", tools=LARGE)
    yield Target(work, _key("new descriptions", tools=LARGE), everything, "at most", 2, "storing it all")
    for work, timed, rows, bound in (
        ("a replay", "replay", 100_000, 3),
        ("the Activity page", "page", 10_000, 2),
    ):
        sizes = _key(timed, tools=1_000_000), _key(timed, tools=rows)
        yield Target(f"{work}, 1,000,000 rows", *sizes, "at most", bound, f"that of {rows:,}")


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
        *(target.judge(figures) for target in (*_targets(), *_targets_for_calls())),
        *(_sustained(figures, database) for database in ("SQLite", "Postgres")),
        *(_flat_memory(figures, what) for what in ("contexts", "arguments")),
    ]
