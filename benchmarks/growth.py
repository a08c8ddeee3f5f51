"""How the work on a whole policy grows with the number of tools."""

import gc
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from time import perf_counter

from toolpolicy import Store, ToolPolicyResolver

from .figures import BenchmarkError, Figures, Key
from .workload import Workload, projection


def measure(workloads: Sequence[Workload], empty: Callable[[], str], rounds: int) -> Figures:
    """`empty` gives the URL of a new SQLite database."""
    texts = {workload: json.dumps(workload.document()) for workload in workloads}
    times: dict[Key, list[float]] = defaultdict(list)
    for _ in range(rounds):
        for workload, text in texts.items():
            url = empty()
            for work, seconds in chain(_writing(workload, text, url), _reading(workload, url)):
                times[Key(work, "SQLite", workload.size)].append(seconds)
    # The fastest, since noise only ever adds time, and long work is seldom without it.
    return {key: min(seconds) for key, seconds in times.items()}


def _writing(workload: Workload, text: str, url: str) -> Iterator[tuple[str, float]]:
    tool = workload.by_name[workload.visible(workload.stored["broad"])[-1]]
    edit = {"projections": [projection(tool) | {"action_policy": "preview"}]}

    def one_edit() -> None:
        if not store.apply(edit).impact:
            raise BenchmarkError(f"The edit of {tool.name} has no impact.")

    with Store(url) as store:
        yield "apply", _seconds(lambda: store.apply(text))
        yield "export", _seconds(store.export)
        yield "one edit", _seconds(one_edit)
        abilities = [ability | {"description": "New."} for ability in json.loads(text)["abilities"]]
        reworded = json.dumps({"abilities": abilities})
        yield "new descriptions", _seconds(lambda: store.apply(reworded))


def _reading(workload: Workload, url: str) -> Iterator[tuple[str, float]]:
    run = workload.stored["broad"]
    with ToolPolicyResolver(url) as resolver:
        yield "cold load", _seconds(lambda: resolver.resolve(profile=run.name).names)


def _seconds(work: Callable[[], object]) -> float:
    gc.collect()  # it pays for its own garbage, and for no other work's
    start = perf_counter()
    work()
    return perf_counter() - start
