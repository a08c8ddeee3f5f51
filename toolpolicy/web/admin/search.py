"""Finding tools on the resolve view and the matrix."""

from collections.abc import Callable

from flask import request

from ...policy.model.catalog import CatalogTool
from ...policy.rules.wildcard import Wildcard

FILTERS = ("q", "category", "writes", "reason")


def former_names(tool: CatalogTool) -> tuple[str, ...]:
    return tool.projection.former_names + tool.ability.former_names


def tool_filter() -> Callable[[CatalogTool], bool]:
    """Each word of `q` must be in a tool's names, past or present, or in its description.

    A word with a `*` is a pattern, and is matched as an entry of a deny list is.
    """
    category, writes = request.args.get("category"), request.args.get("writes")
    typed = request.args.get("q", "")[:1000].casefold().split()[:10]
    patterns = [Wildcard(word) for word in typed if "*" in word]
    # People ask about "files", and descriptions say "a file".
    words = [word.removesuffix("s") for word in typed if "*" not in word]

    def passes(tool: CatalogTool) -> bool:
        if (category and tool.ability.category != category) or (writes and not tool.ability.writes):
            return False
        if not typed:
            return True
        names = [name.lower() for name in (tool.name, tool.ability.name, *former_names(tool))]
        text = " ".join([*names, tool.description.casefold()])
        return all(word in text for word in words) and all(_covers(pattern, names) for pattern in patterns)

    return passes


def _covers(pattern: Wildcard, names: list[str]) -> bool:
    return any(("/" in pattern.sample) == ("/" in name) and pattern.matches(name) for name in names)
