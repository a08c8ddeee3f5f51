"""The controls for one limit of a guardrail."""

from typing import Any

from ...base.errors import InvalidInputError
from ...policy.model.limits import Limit
from .controls import Line, Number, Part, Picker, Select
from .parts import ENTRIES


class LimitPart(Part):
    model = Limit

    tools = Picker("Tools", f"{ENTRIES} They share one count.")
    sum = Line(
        "Add up", "An argument, such as amount. Blank means that calls are counted.", source="arguments"
    )
    max = Number("At most", "So many calls, or this total.")
    per = Line("In any", "A span such as 10min, 1h or 7d. A limit for each run may have none.")
    each = Select(
        "Counted for",
        choices={
            "all": "All runs together",
            "profile": "Each profile",
            "caller": "Each caller",
            "run": "Each run",
        },
    )
    action = Select("A call past the limit", choices={"forbidden": "Is refused", "preview": "Needs approval"})

    def gather(self) -> Any:
        is_blank = self.max.data is None and not (self.tools.data or self.sum.data or self.per.data)
        return None if is_blank else self.data

    @property
    def sentence(self) -> str:
        """The limit said back in words, or what it still lacks."""
        if (limit := self.gather()) is None:
            return ""
        try:
            return Limit.parse(limit).sentence
        except InvalidInputError as error:
            return f"Not a limit yet: {error.problems[0]}."
