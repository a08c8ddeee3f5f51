"""Finding an ability that a list restricts under one projection's name, and leaves open under another."""

from collections.abc import Iterator, Sequence

from ..model.bits import select
from ..model.catalog import Catalog


def escapes(
    catalog: Catalog, entries: Sequence[str], covering: Sequence[str]
) -> Iterator[tuple[str, str, list[str]]]:
    """An ability, a projection of it that the entries match, and the enabled ones that `covering` misses."""
    covered = catalog.disabled | catalog.matching(covering, removing=True)
    tools = select(catalog.tools, catalog.matching(entries, removing=True))
    for ability, name in {tool.ability.name: tool.name for tool in tools}.items():
        if others := select(catalog.names, catalog.matching([ability]) & ~covered):
            yield ability, name, others


def list_the_ability(ability: str) -> str:
    return f"List {ability!r}, which covers every projection of it."
