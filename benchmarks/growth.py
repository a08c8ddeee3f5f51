"""How the work on a whole policy grows with the number of tools."""

import gc
import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from time import perf_counter

from toolpolicy import Store, ToolPolicyResolver

from .figures import BenchmarkError, Figures, Key
from .workload import USUAL_SIZE, Workload, projection

WORKS = ("apply", "export", "cold load", "explain", "one edit")


def measure(
    workloads: Sequence[Workload], databases: Mapping[str, Callable[[], str]], rounds: int
) -> Figures:
    """`databases` has, for each kind, a function that gives the URL of an empty one."""
    texts = {workload: json.dumps(workload.document()) for workload in workloads}
    times: dict[Key, list[float]] = defaultdict(list)
    for _ in range(rounds):
        for database, empty in databases.items():
            for workload, text in texts.items():
                # Short work is the noisiest, and the cheapest to repeat.
                for _ in range(2 if workload.size <= USUAL_SIZE else 1):
                    url = empty()
                    for work, seconds in (_writing(workload, text, url) | _reading(workload, url)).items():
                        times[Key(work, database, workload.size)].append(seconds)
    return {key: median(seconds) for key, seconds in times.items()}


def _writing(workload: Workload, text: str, url: str) -> dict[str, float]:
    tool = workload.by_name[workload.visible(workload.stored["broad"])[-1]]
    edit = {"projections": [projection(tool) | {"action_policy": "preview"}]}

    def one_edit() -> None:
        if not store.apply(edit).impact:
            raise BenchmarkError(f"The edit of {tool.name} has no impact.")

    with Store(url) as store:
        return {
            "apply": _seconds(lambda: store.apply(text)),
            "export": _seconds(store.export),
            "one edit": _seconds(one_edit),
        }


def _reading(workload: Workload, url: str) -> dict[str, float]:
    run = workload.stored["broad"]
    with ToolPolicyResolver(url) as resolver:
        return {
            "cold load": _seconds(lambda: resolver.resolve(profile=run.name).names),
            "explain": _seconds(lambda: resolver.explain(run.context()).to_dict()),
        }


def _seconds(work: Callable[[], object]) -> float:
    gc.collect()  # it pays for its own garbage, and for no other work's
    start = perf_counter()
    work()
    return perf_counter() - start
