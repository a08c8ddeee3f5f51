"""The memory that a resolver holds, and whether it stays flat however much it is asked."""

import gc
import multiprocessing
import os
import subprocess
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from toolpolicy import ToolPolicyResolver

from .figures import Figures, Key
from .guarded import KEEPING, VALUES, Guarded
from .workload import SHAPES, Workload


def held(workload: Workload, url: str) -> Figures:
    """The bytes that a loaded resolver keeps allocated, without the interpreter and the libraries."""
    tracemalloc.start()
    with ToolPolicyResolver(url) as resolver:
        resolver.resolve(profile=workload.stored["broad"].name)
        gc.collect()
        size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return {Key("memory", "SQLite", workload.size): size}


def over_contexts(workload: Workload, url: str, times: int) -> Figures:
    return _flat("contexts", workload.size, times, partial(_ask, workload, url))


def over_arguments(guarded: Guarded, url: str, times: int) -> Figures:
    return _flat("arguments", guarded.workload.size, times, partial(_check, guarded, url))


def _flat(what: str, size: int, times: int, ask: Callable[[int], tuple[int, int]]) -> Figures:
    """Resident bytes after a fifth of the questions, by when the caches are full, and after them all."""
    # In a new process, since this one has freed enough memory to hide a leak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        early, late = process.submit(ask, times).result()
    figures = {what: times, f"{what} early": early, f"{what} late": late}
    return {Key(work, "SQLite", size): figure for work, figure in figures.items()}


def _check(guarded: Guarded, url: str, times: int) -> tuple[int, int]:
    kinds, early = list(VALUES), 0
    with ToolPolicyResolver(url, record=True) as resolver:
        for number in range(times):
            if number == times // 5:
                early = _resident()
            kind = kinds[number % len(kinds)]
            resolver.check(guarded.tools[kind], profile=KEEPING, arguments={kind: VALUES[kind](number)})
        return early, _resident()


def _ask(workload: Workload, url: str, contexts: int) -> tuple[int, int]:
    runs = [run for shape in SHAPES for run in workload.runs[shape]]
    names, profiles, early = workload.names, workload.profiles, 0
    with ToolPolicyResolver(url) as resolver:
        for number in range(contexts):
            if number == contexts // 5:
                early = _resident()
            context = runs[number % len(runs)].context(f"run-{number}")
            context["deny"] = [f"retired_{number}" if number % 5 else f"*_{number}"]
            resolver.resolve(context)
            if number % 8 == 0:
                profile, tool = divmod(number // 8, len(names))
                resolver.check(names[tool], profile=profiles[profile % len(profiles)].name)
        return early, _resident()


def _resident() -> int:
    return 1024 * int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())]))
