"""Matching a `*` pattern against many names at once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from operator import and_, or_

from .bits import from_indexes


class NameIndex:
    """Finds the names that a pattern covers, as a bit set: bit `i` stands for name number `i`.

    It visits no name. So a request with thousands of patterns is cheap, however many tools there are.
    """

    def __init__(self, names: Sequence[str]) -> None:
        positions = range(max(map(len, names), default=0) + 1)
        having: dict[str, list[list[int]]] = defaultdict(lambda: [[] for _ in positions])
        for index, name in enumerate(names):
            for position, character in enumerate(f"{name}$"):  # no name or pattern holds a $
                having[character][position].append(index)
        # For each character, and each position, the names that have it there.
        self._having = {character: list(map(from_indexes, at)) for character, at in having.items()}
        self._start = [(1 << len(names)) - 1, *(0 for _ in positions)]

    def matching(self, pattern: str) -> int:
        # For each length, the names whose start of that length matches the pattern so far.
        matched = self._start
        for character in f"{pattern}$":
            if character == "*":
                matched = list(accumulate(matched, or_))
            else:
                matched = [0, *map(and_, matched, self._having.get(character, ()))]
                if not any(matched):
                    return 0
        return reduce(or_, matched)
