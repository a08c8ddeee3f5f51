"""Links between pages, their query arguments, and paging."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar
from urllib.parse import urlencode

from flask import request, url_for

from ...policy.decide.reasons import Place
from ..state import can

T = TypeVar("T")


def arguments(keys: Iterable[str]) -> dict[str, str | None]:
    """What a filter form sent. A control that was left blank gives None."""
    return {key: request.args.get(key, "").strip() or None for key in keys}


def here(**changes: object) -> str:
    """This page's URL with some of its arguments changed. None removes one."""
    kept = [(key, value) for key, value in request.args.items(multi=True) if key not in changes]
    return "?" + urlencode(kept + [(key, str(value)) for key, value in changes.items() if value is not None])


def record_url(kind: str, name: str) -> str:
    return url_for(f"{kind}.details_view", id=name)


def fix_url(place: Place) -> str:
    """The control that would fix something, or for a viewer the record's page."""
    if not can("editor"):
        return record_url(place.kind, place.name)
    if place.field == "projections":
        return url_for("projection.create_view", ability=place.name)
    return url_for(f"{place.kind}.edit_view", id=place.name, _anchor=control_id(place.field))


def control_id(field: str) -> str:
    """The id of the form control that edits a field such as `context.deny` or `rules[0].only`."""
    # The list of allowed tools is out of sight until the choice above it is made.
    return "-".join(["field", *re.findall(r"[^.\[\]]+", field.replace("allow_only", "allow_list"))])


def page_number(key: str = "page") -> int:
    return min(max(request.args.get(key, 1, type=int), 1), 1_000_000)


class Page(Generic[T]):
    """The part of a list that the query argument `key` picks."""

    def __init__(self, everything: Sequence[T], size: int, key: str = "page") -> None:
        self.key, self.total = key, len(everything)
        self.last = max(1, math.ceil(self.total / size))
        self.number = min(page_number(key), self.last)
        self.span = range(self.total)[(self.number - 1) * size : self.number * size]
        self.items = everything[self.span.start : self.span.stop]
