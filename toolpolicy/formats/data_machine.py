"""The tools that a Data Machine site makes of its abilities."""

from dataclasses import replace
from typing import Any

from ..base.errors import InvalidInputError, Problem, invalid
from ..base.fields import ACCESS_LEVELS, BUILT_IN_MODES
from ..base.jsondata import place_of
from ..base.words import quoted, some
from ..policy.model.records import Ability, Projection
from .offer import Declared, Listing
from .schemas import from_php

_AS_OURS = (
    "modes",
    "requires_opt_in",
    "requires_pipeline_opt_in",
    "mandatory",
    "description",
    "action_policy",
)
_BY_MODE = {f"action_policy_{mode}": mode for mode in BUILT_IN_MODES}
_CARRIED = {"ability", "label", "access_level", "parameters", *_AS_OURS, *_BY_MODE}


def with_tools(listing: Listing, declarations: object) -> Listing:
    """`listing` holds the site's abilities. One that no tool is declared for is stored, and is no tool."""
    if not isinstance(declarations, dict) and declarations != []:  # PHP's spelling of {}
        raise invalid("tool_projections", "must be a mapping from each tool's name to its declaration")
    listing.declared, abilities = {}, {offer.name for offer in listing.offers}
    problems: list[Problem] = []
    other_keys: set[str] = set()
    for name, given in dict(declarations).items():
        place = place_of(("tool_projections", name))
        if not isinstance(given, dict):
            problems.append(Problem(place, f"must be a mapping, not {quoted(given)}"))
        elif given.get("ability_map"):
            cause = "its ability_map runs several abilities, and a projection has one. Project each by hand"
            listing.notes.append(f"Skipped the tool {quoted(name)}: {cause}.")
        elif not isinstance(ability := given.get("ability"), str) or ability not in abilities:
            listing.notes.append(
                f"Skipped the tool {quoted(name)}: the dump has no ability {quoted(ability)}."
            )
        else:
            other_keys |= given.keys() - _CARRIED
            try:
                listing.notes += _declare(listing.declared.setdefault(ability, Declared()), name, given)
            except InvalidInputError as error:
                problems += [replace(problem, place=f"{place}.{problem.place}") for problem in error.problems]
    if problems:
        raise InvalidInputError(*problems)
    if other_keys:
        listing.notes.append(f"These keys of its tools are not carried over: {some(sorted(other_keys), 20)}.")
    return listing


def _declare(declared: Declared, name: str, given: dict[str, Any]) -> list[str]:
    fields = {key: given[key] for key in _AS_OURS if given.get(key) not in (None, "", [])}
    fields["action_policy_by_mode"] = {mode: given.get(key) or None for key, mode in _BY_MODE.items()}
    projection = Projection.parse(
        {"name": "any", "ability": "any/any", "input_schema": _schema(given), **fields}
    )
    level = Ability.parse({"name": "any/any", "access_level": given.get("access_level") or None}).access_level
    differs = bool(declared.projections) and level != declared.access_level
    declared.projections.append(projection.but(name=name))
    declared.access_level = max(level, declared.access_level, key=ACCESS_LEVELS.index)
    shared = f"The tools of {quoted(given['ability'])} all get the level {declared.access_level}."
    return [shared] if differs else []


def _schema(given: dict[str, Any]) -> object:
    """`parameters` is a schema, or else only its properties."""
    parameters = given.get("parameters") or None
    if isinstance(parameters, dict) and all(isinstance(value, dict) for value in parameters.values()):
        is_schema = set(parameters) == {"properties"} and "type" not in parameters["properties"]
        parameters = parameters if is_schema else {"type": "object", "properties": parameters}
    return from_php(parameters)
