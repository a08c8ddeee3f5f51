"""The compiled catalog: every tool, and a bit set for each fact that a gate reads."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, TypeVar

from ...base.jsondata import JsonText
from ...base.lazy import lazy
from ...base.words import nearest
from .bits import from_indexes
from .context import RuntimeTool
from .records import Ability, Projection

T = TypeVar("T")

MOST_PATTERNS_KEPT = 16_384  # more than one list holds
NO_ABILITY = Ability.model_construct(name="", category="")


@dataclass(frozen=True, slots=True)
class CatalogTool:
    """A projection joined to its ability."""

    index: int
    name: str
    projection: Projection = field(repr=False)
    ability: Ability = field(repr=False)

    @property
    def is_stored(self) -> bool:
        return self.ability is not NO_ABILITY

    @property
    def description(self) -> str:
        own = self.projection.description
        return self.ability.description if own is None else own

    @property
    def input_schema(self) -> JsonText:
        return self.projection.input_schema or self.ability.input_schema

    @property
    def definition(self) -> tuple[str, str, str]:
        return self.description, self.input_schema, self.ability.name


def matches(pattern: str, name: str) -> bool:
    """Whether a pattern with at least one `*` covers a name. It never backtracks."""
    first, *middle, last = pattern.split("*")
    start, end = len(first), len(name) - len(last)
    if start > end or not name.startswith(first) or not name.endswith(last):
        return False
    for piece in middle:
        start = name.find(piece, start, end)
        if start < 0:
            return False
        start += len(piece)
    return True


class _Names:
    """Lower-case names of tools and of abilities, each with the tools that it stands for."""

    def __init__(self, names: Mapping[str, list[int]]) -> None:
        self._names = names
        self._patterns: dict[str, int] = {}

    def matching(self, entry: str) -> int:
        if "*" not in entry:
            return from_indexes(self._names.get(entry, ()))
        bits = self._patterns.get(entry)
        if bits is None:
            if len(self._patterns) >= MOST_PATTERNS_KEPT:
                self._patterns = {}
            names = (name for name in self._candidates(entry) if matches(entry, name))
            bits = self._patterns[entry] = from_indexes([i for name in names for i in self._names[name]])
        return bits

    @lazy
    def _sorted(self) -> dict[bool, tuple[list[str], str]]:
        """The names without a `/` and those with one, in order, and joined for a quick search."""
        kinds = {slash: sorted(n for n in self._names if ("/" in n) == slash) for slash in (False, True)}
        return {slash: (names, " ".join(names)) for slash, names in kinds.items()}

    def _candidates(self, pattern: str) -> list[str]:
        """Rules out most names without visiting them: a list may hold thousands of patterns."""
        (names, text), pieces = self._sorted["/" in pattern], pattern.split("*")
        if prefix := pieces[0]:
            names = names[bisect_left(names, prefix) : bisect_left(names, f"{prefix}\x7f")]
        if len(names) <= 64:
            return names
        count, rarest = min(((text.count(piece), piece) for piece in pieces[1:] if piece), default=(1, ""))
        return [name for name in names if rarest in name] if count else []


class Catalog:
    """Tools in order of name. Immutable once built."""

    def __init__(self, pairs: Iterable[tuple[Projection, Ability]]) -> None:
        ordered = sorted(pairs, key=lambda pair: pair[0].name)
        self.tools = [CatalogTool(i, pair[0].name, *pair) for i, pair in enumerate(ordered)]
        self.names = [tool.name for tool in self.tools]
        self.index = {name.lower(): i for i, name in enumerate(self.names)}
        self.all = (1 << len(self.tools)) - 1

        self.disabled = self._where(lambda t: not (t.projection.enabled and t.ability.enabled))
        self.unavailable = self._where(lambda t: not t.ability.available)
        self.writes = self._where(lambda t: t.ability.writes)
        self.opt_in = self._where(lambda t: t.projection.requires_opt_in)
        self.pipeline_opt_in = self._where(lambda t: t.projection.requires_pipeline_opt_in)
        self.optional = self._where(lambda t: not t.projection.mandatory)

        self.by_mode = self._sets(lambda t: t.projection.modes)
        self.by_category = self._sets(lambda t: (t.ability.category,) if t.is_stored else ())
        self.by_access_level: dict[str, int] = self._sets(lambda t: (t.ability.access_level,))
        self.by_action: dict[str, int] = self._sets(lambda t: (t.projection.action_policy,))
        self.by_mode_action: dict[Any, int] = self._sets(lambda t: t.projection.action_policy_by_mode.items())

        self._current = _Names(self._group(lambda t: map(str.lower, (t.name, t.ability.name))))
        self._former = _Names(
            self._group(lambda t: map(str.lower, t.projection.former_names + t.ability.former_names))
        )

    @classmethod
    def of_runtime_tools(cls, tools: Iterable[RuntimeTool], modes: tuple[str, ...]) -> "Catalog":
        project = partial(Projection.model_construct, ability="", modes=modes, requires_opt_in=True)
        return cls((project(**dict(tool)), NO_ABILITY) for tool in tools)

    def __iter__(self) -> Iterator[CatalogTool]:
        return iter(self.tools)

    def get(self, name: str) -> CatalogTool | None:
        index = self.index.get(name.lower())
        return None if index is None else self.tools[index]

    @lazy
    def nearest(self) -> Callable[[str], str | None]:
        """Finds the name most like a misspelt one. It remembers, since profiles share their mistakes."""
        return lru_cache(maxsize=1024)(partial(nearest, known=self.names))

    def match(self, entries: Iterable[str], *, removing: bool) -> tuple[int, int]:
        """The tools that the entries name, and all that they match.

        Entries that remove tools also match former names, so that a rename never voids them.
        """
        named, others = [], 0
        for entry in map(str.lower, entries):
            index = self.index.get(entry)
            if index is None:
                others |= self._current.matching(entry)
            else:
                named.append(index)
            if removing:
                others |= self._former.matching(entry)
        bits = from_indexes(named)
        return bits, bits | others

    def matching(self, entries: Iterable[str], *, removing: bool = False) -> int:
        return self.match(entries, removing=removing)[1]

    def in_categories(self, categories: Iterable[str]) -> int:
        return union(self.by_category, categories)

    def _where(self, test: Callable[[CatalogTool], bool]) -> int:
        return from_indexes([tool.index for tool in self.tools if test(tool)])

    def _group(self, keys: Callable[[CatalogTool], Iterable[T]]) -> dict[T, list[int]]:
        groups: dict[T, list[int]] = defaultdict(list)
        for tool in self.tools:
            for key in keys(tool):
                groups[key].append(tool.index)
        return {key: indexes for key, indexes in groups.items() if key != ""}

    def _sets(self, keys: Callable[[CatalogTool], Iterable[T]]) -> dict[T, int]:
        return {key: from_indexes(indexes) for key, indexes in self._group(keys).items()}


def union(sets: Mapping[T, int], keys: Iterable[T]) -> int:
    bits = 0
    for key in keys:
        bits |= sets.get(key, 0)
    return bits
