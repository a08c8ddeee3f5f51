"""Lint for limits and `after`: those that do nothing, and those that a tool's other name escapes."""

from collections.abc import Iterator, Sequence

from ...base.words import did_you_mean, nearest, some
from ..model.catalog import Catalog
from ..model.limits import Limit
from ..model.records import Guardrail
from .argument_kinds import schemas_by_argument
from .finding import Finding
from .other_names import escapes, list_the_ability
from .reasons import Place
from .traps import tools_of

_NO_NUMBERS = ("string", "boolean", "object")


def lint_memory(guardrail: Guardrail, catalogs: Sequence[Catalog]) -> Iterator[Finding]:
    """`catalogs` start with the stored one."""
    for index, limit in enumerate(guardrail.limits):
        yield from _limit(guardrail, limit, f"limits[{index}]", catalogs)
    if guardrail.after:
        yield from _after(guardrail, catalogs)


def _limit(guardrail: Guardrail, limit: Limit, field: str, catalogs: Sequence[Catalog]) -> Iterator[Finding]:
    place = Place.of(guardrail, f"{field}.tools")
    if not _match_any(limit.tools, catalogs):
        message = f"The limit on {some(limit.tools)} matches no tool, so it counts nothing."
        yield Finding("limit_without_tools", place, message, "Correct its tools, or remove it.")
    # Another projection of the ability was not overlooked if it is denied, or has a separate limit.
    counted = catalogs[0].matching(limit.tools, removing=True)
    apart = (one for one in guardrail.limits if not counted & catalogs[0].matching(one.tools, removing=True))
    alike = [entry for other in (limit, *apart) if other.sum == limit.sum for entry in other.tools]
    for ability, name, others in escapes(catalogs[0], limit.tools, [*alike, *guardrail.deny]):
        message = f"The ability {ability!r} is counted as {name}, but not as {some(others)}."
        yield Finding("counted_under_one_name", place, message, list_the_ability(ability))
    if limit.sum:
        yield from _sum(limit, limit.sum, Place.of(guardrail, f"{field}.sum"), catalogs)


def _sum(limit: Limit, name: str, place: Place, catalogs: Sequence[Catalog]) -> Iterator[Finding]:
    tools = tools_of(limit, catalogs)
    # A schema that lists no arguments may take any.
    known = {tool.name: schemas for tool in tools if (schemas := schemas_by_argument([tool]))}
    if lacking := [tool for tool, schemas in known.items() if name not in schemas]:
        if len(lacking) == len(tools):
            ending = did_you_mean(nearest(name, schemas_by_argument(tools))) or "."
            message = (
                f"None of the limit's tools has the argument {name!r}, so their calls are refused{ending}"
            )
            remedy = "Correct the name, or remove sum to count calls."
        else:
            message = (
                f"The limit adds up {name!r}, so it refuses each call of {some(lacking)}, which lacks that."
            )
            remedy = "List only the tools that have the argument."
        yield Finding("unknown_sum", place, message, remedy)
    typed = ((tool, schemas[name]) for tool, schemas in known.items() if name in schemas)
    if wrong := [tool for tool, schemas in typed if all(one.get("type") in _NO_NUMBERS for one in schemas)]:
        message = (
            f"The limit adds up {name!r}, which is no number in {some(wrong)}, so such calls are refused."
        )
        yield Finding("sum_of_no_number", place, message, "Add up a number, or remove sum to count calls.")


def _after(guardrail: Guardrail, catalogs: Sequence[Catalog]) -> Iterator[Finding]:
    place = Place.of(guardrail, "after")
    if not _match_any(guardrail.after, catalogs):
        message = f"No tool matches {some(guardrail.after)} in after, so the guardrail never applies."
        yield Finding("after_without_tools", place, message, "Correct the entries, or remove after.")
    for ability, name, others in escapes(catalogs[0], guardrail.after, guardrail.after):
        message = f"The guardrail applies after {ability!r} is called as {name}, but not as {some(others)}."
        yield Finding("after_under_one_name", place, message, list_the_ability(ability))
    if not _match_any(guardrail.restricted, catalogs):
        message = (
            f"The guardrail restricts no tool, so nothing changes after a call of {some(guardrail.after)}."
        )
        remedy = "List what it is to refuse or ask about under deny, preview, rules or limits."
        yield Finding("after_without_effect", place, message, remedy)


def _match_any(entries: Sequence[str], catalogs: Sequence[Catalog]) -> bool:
    return any(catalog.matching(entries, removing=True) for catalog in catalogs)
