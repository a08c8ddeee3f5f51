"""Timing calls in turns, so that a noisy moment hits every contender alike."""

import gc
from collections.abc import Callable, Mapping
from itertools import count, islice
from random import Random
from statistics import median
from time import perf_counter

from .figures import Figures, Key

TURN_SECONDS = 0.02

# Takes the number of the call, with which to choose what to ask.
Call = Callable[[int], object]


def in_turns(calls: Mapping[Key, Call], rounds: int) -> Figures:
    """The seconds that each call takes: the median, over the rounds, of the mean of one short turn."""
    numbers, random = {key: count() for key in calls}, Random(0)

    def turn(key: Key, repeats: int) -> float:
        call, batch = calls[key], list(islice(numbers[key], repeats))
        start = perf_counter()
        for number in batch:
            call(number)
        return (perf_counter() - start) / repeats

    # The collector stays on, but no contender pays for walking the data of the others.
    gc.collect()
    gc.freeze()
    repeats = dict.fromkeys(calls, 1)
    times: dict[Key, list[float]] = {key: [] for key in calls}
    for _ in range(2 + rounds):  # the first two only find how many calls fill a turn
        for key in random.sample(list(calls), len(calls)):
            times[key].append(turn(key, repeats[key]))
            repeats[key] = max(1, round(TURN_SECONDS / min(times[key])))
    gc.unfreeze()
    return {key: median(seconds[2:]) for key, seconds in times.items()}
