"""The tool filters that the resolve view and the matrix share."""

from collections.abc import Callable

from flask import request

from ...policy.model.catalog import CatalogTool

FILTERS = ("q", "category", "writes", "reason")


def tool_filter() -> Callable[[CatalogTool], bool]:
    category, writes = request.args.get("category"), request.args.get("writes")
    # People ask about "files", and descriptions say "a file".
    words = [word.removesuffix("s") for word in request.args.get("q", "").casefold().split()[:10]]

    def passes(tool: CatalogTool) -> bool:
        if (category and tool.ability.category != category) or (writes and not tool.ability.writes):
            return False
        text = f"{tool.name} {tool.ability.name} {tool.description}".casefold() if words else ""
        return all(word in text for word in words)

    return passes
