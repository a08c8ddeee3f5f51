"""The figures as Markdown tables, and their place in the docs."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from .calls import LOOP, STALE
from .figures import BenchmarkError, Figures, Key
from .growth import WORKS
from .targets import verdicts
from .workload import SHAPES, SIZES, USUAL_SIZE

DATABASES = ("SQLite", "Postgres")
PEERS = ("cedarpy", "pycasbin")
_SIZE_HEADINGS = [f"{size:,} tools" for size in SIZES]


def label(contender: str) -> str:
    return f"toolpolicy, {contender}" if contender in (*DATABASES, STALE) else contender


def rounded(value: float) -> str:
    """To three digits, which is more than one run can vouch for."""
    value = float(f"{value:.3g}")
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def tables(figures: Figures) -> dict[str, str]:
    """Each table, by the name of its markers."""
    return {
        "targets": _table(["Work", "Target", "Measured", "Result"], verdicts(figures), words=4),
        "calls": _calls(figures),
        "runtimes": _runtimes(figures),
        "activity": _activity(figures),
        "http": _http(figures),
        "growth": _growth(figures),
    }


def rewritten(page: str, parts: Mapping[str, str]) -> str:
    """The page with each part between its markers, `<!-- name -->` and `<!-- /name -->`."""
    for name, text in parts.items():
        found = re.search(f"<!-- {name} -->(.*?)<!-- /{name} -->", page, re.DOTALL)
        if not found:
            raise BenchmarkError(f"The page has no <!-- {name} --> and <!-- /{name} --> markers.")
        page = f"{page[: found.start(1)]}\n\n{text}\n\n{page[found.end(1) :]}"
    return page


def _calls(figures: Figures) -> str:
    rows = []

    def add(title: str, work: str, contenders: Iterable[str], cached: str) -> None:
        for contender in contenders:
            if cells := _by_size(figures, work, contender, lambda seconds: seconds * 1e6):
                rows.append([title, contender if work == "stamp" else label(contender), cached, *cells])

    for shape in SHAPES:
        add(f"resolve, {shape}", shape, (*DATABASES, *PEERS, LOOP), "no")
    for shape in SHAPES:
        add(f"resolve a profile, {shape}", f"stored {shape}", (*DATABASES, STALE), "yes")
    add("check", "check", (*DATABASES, STALE), "yes")
    add("check", "check", PEERS, "no")
    add("bare stamp read", "stamp", DATABASES, "no")
    return _table(["One call (µs)", "Contender", "Cached", *_SIZE_HEADINGS], rows, words=3)


def _runtimes(figures: Figures) -> str:
    besides = {
        "path rule": ("`check`, a path rule", "cedarpy", "cedarpy"),
        "command rule": ("`check`, a command rule", "parser", "tree-sitter's parse alone"),
        "url rule": ("`check`, a URL rule", "parser", "ada's parse alone"),
        "recording off": ("`check`, a path rule, recording off", "", ""),
        "recording on": ("the same, recording on", "", ""),
        "recording on, keeping values": ("the same, keeping values", "", ""),
        "codebox": ("`resolve`, a new context as Codebox sends it", "cedarpy", "cedarpy"),
        "payload": ("a broad profile's `anthropic` payload", "json.loads", "`json.loads` of it"),
        "remote check": ("`check` through the remote resolver", "floor", "a bare kept-alive POST"),
        "waiting": ("the same, with 200 agents waiting", "floor", "the same, with none"),
        "hook": ("a whole hook run", "floor", "a bare Python start"),
        "gateway": ("the gateway's CPU for a call", "", ""),
    }

    def cell(work: str, contender: str, tools: int = USUAL_SIZE) -> str:
        return rounded(seconds * 1e6) if (seconds := figures.get(Key(work, contender, tools))) else ""

    rows = [
        [title, words, cell(work, "SQLite"), cell(work, other)]
        for work, (title, other, words) in besides.items()
    ]
    rows.append(["the same, for a server of 10 tools", "", cell("gateway", "SQLite", 10), ""])
    return _table(
        ["One call (µs)", "Beside", "toolpolicy", "The other"], [row for row in rows if row[2]], words=2
    )


def _activity(figures: Figures) -> str:
    sizes = sorted(key.tools for key in figures if key.work == "page")
    rows = [
        [title, *(rounded(figures[Key(work, "SQLite", size)] * 1e3) for size in sizes)]
        for work, title in (("page", "the Activity page"), ("replay", "a dry run with its replay"))
    ]
    return _table(
        ["Reading activity (ms)", *(f"{size:,} rows" for size in sizes)], rows if sizes else [], words=1
    )


def _http(figures: Figures) -> str:
    rows = [
        [
            label(server),
            "no",
            *(rounded(figures[Key(f"HTTP {s}", server, USUAL_SIZE)]) for s in (*SHAPES, "check")),
        ]
        for server in (*DATABASES, "OPA")
        if Key("HTTP broad", server, USUAL_SIZE) in figures
    ]
    return _table(["Requests a second", "Cached", *SHAPES, "check"], rows, words=2)


def _growth(figures: Figures) -> str:
    rows = [
        [f"{work} (ms)", database, *cells]
        for work in WORKS
        for database in DATABASES
        if (cells := _by_size(figures, work, database, lambda seconds: seconds * 1e3))
    ]
    if cells := _by_size(figures, "memory", "SQLite", lambda size: size / 2**20):
        rows.append(["memory (MiB)", "SQLite", *cells])
    return _table(["Whole policy", "Database", *_SIZE_HEADINGS], rows, words=2)


def _by_size(figures: Figures, work: str, contender: str, convert: Callable[[float], float]) -> list[str]:
    found = [figures.get(Key(work, contender, size)) for size in SIZES]
    return [rounded(convert(figure)) if figure else "" for figure in found] if any(found) else []


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], words: int) -> str:
    """Padded, to be read in a terminal too. The first `words` columns are text, and the rest numbers."""
    lines = [headings, *rows]
    if len(lines) == 1:
        return f"{headings[0]}: not measured."
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * (width - 1) + ("-" if i < words else ":") for i, width in enumerate(widths)]
    lines.insert(1, rule)
    padded = ([(c.ljust if i < words else c.rjust)(widths[i]) for i, c in enumerate(line)] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)
