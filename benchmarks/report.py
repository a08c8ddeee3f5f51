"""The figures as Markdown tables, and their place in the docs."""

import re
from collections.abc import Iterable, Mapping, Sequence

from .admission import WINDOWS
from .calls import STALE
from .figures import BenchmarkError, Figures, Key
from .targets import DATABASES, Verdict, guards, verdicts
from .workload import SIZES, USUAL_SIZE

PEERS = ("cedarpy", "pycasbin")
MICROSECONDS, MILLISECONDS, MEBIBYTES = 1e6, 1e3, 2**-20


def label(contender: str) -> str:
    return f"toolpolicy, {contender}" if contender in (*DATABASES, STALE) else contender


def rounded(value: float) -> str:
    """To three digits, which is more than one run can vouch for."""
    value = float(f"{value:.3g}")
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def tables(figures: Figures) -> dict[str, str]:
    """Each table, by the name of its markers. Of the guards, they show only those that are missed."""
    missed = (verdict for verdict in guards(figures) if verdict.result == "MISSED")
    return {
        "calls": _calls(figures),
        "runtimes": _runtimes(figures),
        "http": _http(figures),
        "growth": _growth(figures),
        "activity": _activity(figures),
        "targets": of_targets([*verdicts(figures), *missed]),
    }


def of_targets(found: Iterable[Verdict]) -> str:
    return _table(["Work", "Target", "Measured", "Result"], found, words=4)


def rewritten(page: str, parts: Mapping[str, str]) -> str:
    """The page with each part between its markers, `<!-- name -->` and `<!-- /name -->`."""
    for name, text in parts.items():
        found = re.search(f"<!-- {name} -->(.*?)<!-- /{name} -->", page, re.DOTALL)
        if not found:
            raise BenchmarkError(f"The page has no <!-- {name} --> and <!-- /{name} --> markers.")
        page = f"{page[: found.start(1)]}\n\n{text}\n\n{page[found.end(1) :]}"
    return page


def _calls(figures: Figures) -> str:
    works = {
        "narrow": "`resolve`, a new narrow context",
        "broad": "`resolve`, a new broad context",
        "stored broad": "`resolve`, a stored profile",
        "check": "`check` of a tool",
        "path rule": "`check` with a path rule",
    }
    contenders = (*DATABASES, STALE, *PEERS)
    rows = [
        [title, *(_cell(figures, work, contender, MICROSECONDS) for contender in contenders)]
        for work, title in works.items()
    ]
    return _table(["One call (µs)", *contenders], rows)


def _runtimes(figures: Figures) -> str:
    keys = {
        "`admit` with a path rule": ("admit", "SQLite", USUAL_SIZE),
        "`admit` under a limit, on SQLite": ("limited", "SQLite", WINDOWS[0]),
        "`admit` under a limit, on Postgres": ("limited", "Postgres", WINDOWS[0]),
        "`admit` of a real shell command, at the median": ("command", "median", USUAL_SIZE),
        "`admit` of a real shell command, at the 99th percentile": ("command", "99th percentile", USUAL_SIZE),
        "`check` through a server on the same machine": ("remote check", "SQLite", USUAL_SIZE),
        "A call through the gateway": ("gateway", "SQLite", USUAL_SIZE),
        "A whole hook run, against a server": ("hook", "server", USUAL_SIZE),
        "A whole hook run, on SQLite": ("hook", "SQLite", USUAL_SIZE),
    }
    rows = [
        [title, _cell(figures, work, who, MILLISECONDS, size)] for title, (work, who, size) in keys.items()
    ]
    return _table(["Before a tool runs", "ms"], rows)


def _http(figures: Figures) -> str:
    works = {"HTTP admit": "`admit`", "HTTP narrow": "`resolve`, narrow", "HTTP broad": "`resolve`, broad"}
    rows = [
        [label(server), *(_cell(figures, work, server) for work in works)] for server in (*DATABASES, "OPA")
    ]
    return _table(["Requests a second", *works.values()], rows)


def _growth(figures: Figures) -> str:
    works = {
        "apply": ("Storing the whole policy (ms)", MILLISECONDS),
        "export": ("Exporting it (ms)", MILLISECONDS),
        "one edit": ("One edit, with its impact (ms)", MILLISECONDS),
        "cold load": ("A process's first answer after a change (ms)", MILLISECONDS),
        "memory": ("What a resolver keeps in memory (MiB)", MEBIBYTES),
    }
    rows = [
        [title, *(_cell(figures, work, "SQLite", unit, size) for size in SIZES)]
        for work, (title, unit) in works.items()
    ]
    return _table(["Whole policy", *(f"{size:,} tools" for size in SIZES)], rows)


def _activity(figures: Figures) -> str:
    sizes = sorted(key.tools for key in figures if key.work == "page")
    rows = [
        [title, *(_cell(figures, work, "SQLite", MILLISECONDS, size) for size in sizes)]
        for work, title in (("page", "The Activity page"), ("replay", "A review with its replay"))
    ]
    return _table(["Reading the activity (ms)", *(f"{size:,} rows" for size in sizes)], rows)


def _cell(figures: Figures, work: str, contender: str, unit: float = 1, size: int = USUAL_SIZE) -> str:
    figure = figures.get(Key(work, contender, size))
    return rounded(figure * unit) if figure else ""


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> str:
    """Padded, to be read in a terminal too. The first `words` columns are text, and the rest numbers."""
    lines = [headings, *(row for row in rows if any(row[1:]))]
    if len(lines) == 1:
        return f"{headings[0]}: not measured."
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * (width - 1) + ("-" if i < words else ":") for i, width in enumerate(widths)]
    lines.insert(1, rule)
    padded = ([(c.ljust if i < words else c.rjust)(widths[i]) for i, c in enumerate(line)] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)
