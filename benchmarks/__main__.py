"""Measure everything, print the tables, and rewrite the figures in docs/performance.md."""

import tempfile
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from time import monotonic

import click

from tests.postgres import Postgres, find_bindir
from toolpolicy import Store

from . import (
    activity,
    admission,
    arguments,
    calls,
    chart,
    clients,
    growth,
    machine,
    memory,
    report,
    targets,
    throughput,
    waiting,
)
from .figures import BenchmarkError, Figures
from .guarded import Guarded
from .peers import Casbin, Cedar
from .workload import SIZES, USUAL_SIZE, Workload

DOCS = Path(__file__).parent.parent / "docs"
PARTS = ("calls", "arguments", "admit", "activity", "clients", "waiting", "http", "growth", "memory")
_STARTED = monotonic()


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--quick", is_flag=True, help="Few rounds, for rough figures.")
def main(parts: tuple[str, ...], quick: bool) -> None:
    """Run the benchmark, or only some parts of it. Only a whole run without --quick rewrites the docs."""
    try:
        figures, hardware = _measure(parts or PARTS, quick)
        tables = report.tables(figures)
        click.echo("\n\n".join([hardware, *tables.values(), report.of_targets(targets.guards(figures))]))
        if not parts and not quick:
            page = DOCS / "performance.md"
            text = report.rewritten(page.read_text("utf-8"), tables | {"hardware": hardware})
            page.write_text(text, "utf-8")
            (DOCS / "images/benchmark.svg").write_text(chart.svg(figures), "utf-8")
            _progress("Rewrote docs/performance.md and its chart")
    except BenchmarkError as error:
        raise click.ClickException(str(error)) from None


def _measure(parts: tuple[str, ...], quick: bool) -> tuple[Figures, str]:
    figures: Figures = {}
    workloads = [Workload(size) for size in SIZES]
    usual = workloads[SIZES.index(USUAL_SIZE)]
    guarded, rounds = Guarded(usual), 3 if quick else 11
    with_http = "http" in parts and machine.has_http_peers()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="toolpolicy-benchmark-")))
        databases = _databases(stack, folder)
        _progress(f"Filling {' and '.join(databases)}")
        filled = workloads if {"calls", "memory"} & set(parts) else [usual]
        stores = {w: {kind: _filled(empty(), w) for kind, empty in databases.items()} for w in filled}

        def with_rules(kind: str = "SQLite") -> str:
            """A new database each time, so that no part meets another's activity."""
            with Store(url := _filled(databases[kind](), usual)) as store:
                store.apply(guarded.document())
            return url

        if "growth" in parts:
            _progress("Timing work on whole policies")
            figures |= growth.measure(workloads, databases["SQLite"], 1 if quick else 5)
        if "calls" in parts:
            _progress("Comparing answers, then timing single calls")
            figures |= calls.measure(stores, [Cedar, Casbin], rounds)
        if "arguments" in parts:
            _progress("Comparing answers, then timing calls with arguments")
            figures |= arguments.measure(guarded, with_rules(), 2 * rounds)
            figures |= activity.cost(guarded, with_rules(), rounds)
        if "admit" in parts:
            _progress("Timing admit")
            figures |= admission.measure(
                guarded, {kind: partial(with_rules, kind) for kind in databases}, 2 * rounds
            )
            if admission.RECORDED_CALLS.exists():
                figures |= admission.real_commands(clients.with_starter(databases["SQLite"]()), usual.size)
        if "activity" in parts:
            _progress("Recording, and reading the record")
            figures |= activity.sustained(
                guarded, {kind: with_rules(kind) for kind in databases}, 3 if quick else 60
            )
            figures |= activity.reading(guarded, with_rules(), activity.ROWS[: 2 if quick else 3])
        if "clients" in parts:
            _progress("Timing the remote resolver, a hook and the gateway")
            figures |= clients.remote_check(guarded, with_rules(), 5 * rounds)
            figures |= clients.hook(clients.with_starter(databases["SQLite"]()), usual.size, 2 * rounds)
            figures |= clients.gateway(folder, 6 if quick else 16)
        if "waiting" in parts:
            _progress("Timing a check while agents wait for an approver")
            figures |= waiting.measure(guarded, with_rules(), 1 if quick else 5)
        if with_http:
            _progress("Comparing the servers' answers, then loading them")
            figures |= throughput.measure(
                guarded, {kind: with_rules(kind) for kind in databases}, folder, 3 if quick else 15
            )
        elif "http" in parts:
            _progress(
                "Leaving out HTTP. It needs opa (from conda-forge) and wrk (`apt install wrk`) on PATH."
            )
        if "memory" in parts:
            _progress("Measuring memory")
            for workload, urls in stores.items():
                figures |= memory.held(workload, urls["SQLite"])
            if not quick:  # over fewer contexts the caches would still be filling
                figures |= memory.over_contexts(usual, stores[usual]["SQLite"], 1_000_000)
                figures |= memory.over_arguments(guarded, with_rules(), 1_000_000)
        _progress("Done")
        return figures, machine.describe(stores[usual], with_http)


def _databases(stack: ExitStack, folder: Path) -> dict[str, Callable[[], str]]:
    """For each kind of database that is installed, a function that gives the URL of an empty one."""
    databases = {"SQLite": lambda: f"sqlite:///{folder}/{uuid.uuid4().hex}.db"}
    if find_bindir():  # type: ignore[no-untyped-call]
        databases["Postgres"] = stack.enter_context(Postgres(durable=True)).new_database  # type: ignore[no-untyped-call]
    return databases


def _filled(url: str, workload: Workload) -> str:
    with Store(url) as store:
        store.apply(workload.document(), author="benchmark")
    return url


def _progress(step: str) -> None:
    click.echo(f"{monotonic() - _STARTED:4.0f} s  {step}", err=True)


if __name__ == "__main__":
    main()
