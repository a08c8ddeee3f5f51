"""Holding one call against the limits on its tool."""

from datetime import timedelta
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ...base.fields import key_of
from ..model.exceptions import in_words
from ..model.limits import Limit, exact, in_digits
from ..model.records import Guardrail
from ..rules.call import Call
from ..rules.rule import Rule
from ..rules.values import values_at
from .past import Meter, Past
from .reasons import Place, Reason, Why

LIMIT_REACHED = "limit_reached"


class Count(NamedTuple):
    """What one limit makes of a call."""

    guardrail: Guardrail
    limit: Limit
    meter: Meter
    amount: Fraction | None = None  # what the call spends if it is admitted; None if that cannot be read
    objection: Reason | None = None


@lru_cache(maxsize=256)
def amount_rule(argument: str) -> Rule:
    """What a call must pass before this argument can be added up."""
    return Rule.parse({"tools": "*", "arguments": argument, "kind": "number", "min": 0})


def meter_of(guardrail: Guardrail, limit: Limit, profile: str | None, past: Past) -> Meter:
    """The count that this run shares. All runs that bring their own context count as one profile."""
    scopes = {"profile": key_of(profile or ""), "caller": past.caller, "run": f"{past.caller}\n{past.run}"}
    return Meter(limit.counter(guardrail.name), scopes.get(limit.each, ""), limit.span)


def count(guardrail: Guardrail, limit: Limit, meter: Meter, call: Call, past: Past) -> Count:
    if limit.sum and (failure := amount_rule(limit.sum).failure(call)):
        # This is refused even by a limit that only asks, or the call could run without being counted.
        why = _why(guardrail, limit, failure.message, f"Change the argument {limit.sum!r}, or change")
        return Count(guardrail, limit, meter, None, Reason.of(LIMIT_REACHED, why))
    amount = sum(map(exact, values_at(call.arguments, limit.sum) if limit.sum else [1]), Fraction(0))
    most, used = exact(limit.max), past.used(meter)
    if used + amount <= most:
        return Count(guardrail, limit, meter, amount)
    if amount > most:
        room = "There will never be room for it."
    elif meter.span is None:
        room = "This run will have no more room."
    else:
        freed = past.freed_at(meter, used + amount - most)
        rounded_up = freed + timedelta(microseconds=999_999)  # the words give whole seconds
        room = f"There will be room at {in_words(rounded_up)}."
    asks = " Past the limit, a person must approve a call." * (limit.action == "preview")
    message = f"This call would make it {in_digits(used + amount)}. {room}{asks}"
    why = _why(guardrail, limit, message, "Raise max in")
    objection = Reason.of(LIMIT_REACHED, why, only_asks=limit.action == "preview")
    return Count(guardrail, limit, meter, amount, objection)


def _why(guardrail: Guardrail, limit: Limit, message: str, remedy: str) -> Why:
    """It does not list the limit's tools, since the run may not see them all."""
    does = "allows" if guardrail.enforce else "only watches, but would allow"
    place = Place.of(guardrail, f"limits[{guardrail.limits.index(limit)}]")
    return Why(f"The guardrail {guardrail.name!r} {does} {limit.allowance()}. {message}", remedy, place)
