"""The compiled catalog: every tool, and a bit set for each fact that a gate reads."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, TypeVar

from ...base.jsondata import JsonText
from ...base.lazy import lazy
from ...base.words import nearest, slug
from .bits import from_indexes, select
from .context import RuntimeTool
from .patterns import NameIndex
from .records import Ability, Projection
from .schemas import Validate, validator

T = TypeVar("T")

MOST_PATTERNS_KEPT = 16_384  # more than one list holds
NO_ABILITY = Ability.model_construct(name="", category="")  # for a tool that the client runs itself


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
    def definition(self) -> tuple[object, ...]:
        """All that an answer says of the tool in any format, and what a call of it reaches."""
        ability, origin = self.ability, self.ability.origin
        told = (
            self.description,
            self.input_schema,
            ability.label,
            ability.output_schema,
            ability.annotations,
        )
        names = (ability.name, ability.category, self.projection.former_names, ability.former_names)
        return *told, *names, ability.writes, origin and (origin.source, origin.name)


class _ToolsByName:
    """Lower-case names of tools and of abilities, each with the tools that it stands for."""

    def __init__(self, names: Mapping[str, list[int]]) -> None:
        self._names = names
        self._patterns: dict[str, int] = {}

    def __bool__(self) -> bool:
        return bool(self._names)

    def matching(self, entry: str) -> int:
        if "*" not in entry:
            return from_indexes(self._names.get(entry, ()))
        bits = self._patterns.get(entry)
        if bits is None:
            if len(self._patterns) >= MOST_PATTERNS_KEPT:
                self._patterns = {}
            index, tools = self._of_abilities if "/" in entry else self._of_tools
            bits = index.matching(entry)
            bits = self._patterns[entry] = bits if tools is None else from_indexes(select(tools, bits))
        return bits

    @lazy
    def _of_tools(self) -> tuple[NameIndex, list[int] | None]:
        return self._index(name for name in self._names if "/" not in name)

    @lazy
    def _of_abilities(self) -> tuple[NameIndex, list[int] | None]:
        return self._index(name for name in self._names if "/" in name)

    def _index(self, names: Iterable[str]) -> tuple[NameIndex, list[int] | None]:
        """Also the tool that each bit of the index stands for, or None when bit `i` is simply tool `i`.

        Translating the bits can take twenty times as long as the match, and a list may hold 10,000 patterns.
        """
        pairs = sorted((tool, name) for name in names for tool in self._names[name])
        tools = [tool for tool, _ in pairs]
        return NameIndex([name for _, name in pairs]), None if tools == list(range(len(tools))) else tools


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

        self._validators: dict[int, Validate] = {}
        self._former = _ToolsByName(
            self._group(lambda t: map(str.lower, t.projection.former_names + t.ability.former_names))
        )

    @lazy
    def _current(self) -> _ToolsByName:
        """Only patterns and abilities' names need it, and it takes two lists for each tool."""
        return _ToolsByName(self._group(lambda t: map(str.lower, (t.name, t.ability.name))))

    @classmethod
    def of_runtime_tools(cls, tools: Iterable[RuntimeTool], modes: tuple[str, ...]) -> "Catalog":
        project = partial(Projection.model_construct, ability="", modes=modes, requires_opt_in=True)
        return cls((project(**dict(tool)), NO_ABILITY) for tool in tools)

    def __iter__(self) -> Iterator[CatalogTool]:
        return iter(self.tools)

    def get(self, name: str) -> CatalogTool | None:
        index = self.index.get(name.lower())
        return None if index is None else self.tools[index]

    def imported(self, source: str, name: str) -> list[CatalogTool]:
        """The projections of the tool that has exactly this name at its source."""
        return [self.tools[index] for index in self._by_origin.get((slug(source), name), ())]

    @lazy
    def _by_origin(self) -> dict[tuple[str, str], list[int]]:
        return self._group(
            lambda t: [(slug(origin.source), origin.name)] if (origin := t.ability.origin) else ()
        )

    def schema_mismatch(self, tool: CatalogTool, arguments: Mapping[str, Any]) -> str | None:
        """Why the arguments do not fit the projection's own schema. A tool checks any other itself."""
        if not (tool.is_stored and tool.projection.input_schema):
            return None
        if tool.index not in self._validators:
            self._validators[tool.index] = validator(tool.projection.input_schema)
        return self._validators[tool.index](arguments)

    @lazy
    def nearest(self) -> Callable[[str], str | None]:
        """Finds the name most like a misspelt one. It remembers, since profiles share their mistakes."""
        return lru_cache(maxsize=1024)(partial(nearest, known=self.names))

    def match(self, entries: Iterable[str], *, removing: bool) -> tuple[int, int]:
        """The tools that the entries name, and all that they match.

        Entries that remove tools also match former names, so that a rename never voids them.
        """
        named = others = 0
        for key in map(str.lower, entries):
            if key in self.index:
                named |= 1 << self.index[key]
            else:
                others |= self._current.matching(key)
            if removing and self._former:
                others |= self._former.matching(key)
        return named, named | others

    def matching(self, entries: Iterable[str], *, removing: bool = False) -> int:
        return self.match(entries, removing=removing)[1]

    def in_categories(self, categories: Iterable[str]) -> int:
        return union(self.by_category, categories)

    def _where(self, test: Callable[[CatalogTool], bool]) -> int:
        return from_indexes(tool.index for tool in self.tools if test(tool))

    def _group(self, keys: Callable[[CatalogTool], Iterable[T]]) -> dict[T, list[int]]:
        groups: dict[T, list[int]] = defaultdict(list)
        for tool in self.tools:
            for key in keys(tool):
                groups[key].append(tool.index)
        return {key: indexes for key, indexes in groups.items() if key != ""}

    def _sets(self, keys: Callable[[CatalogTool], Iterable[T]]) -> dict[T, int]:
        return {key: from_indexes(indexes) for key, indexes in self._group(keys).items()}


def union(sets: Mapping[T, int], keys: Iterable[T]) -> int:
    """The tools that are in the set of any of these keys."""
    bits = 0
    for key in keys:
        bits |= sets.get(key, 0)
    return bits
