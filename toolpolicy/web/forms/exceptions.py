"""The controls for one exception of a guardrail."""

from typing import Any, ClassVar

from ...base.times import moment, span_in_words
from ...policy.model.exceptions import GuardrailException
from ..state import service
from .controls import Line, Lines, Part, Picker, Radio
from .parts import ENTRIES


class End(Line):
    """A span such as 2h turns into a time at once, so that what is confirmed is what was reviewed."""

    def process_formdata(self, valuelist: list[Any]) -> None:
        super().process_formdata([text.strip() for text in valuelist])
        now = service().now()
        if self.data and span_in_words(self.data, now, ahead=True):
            self.data = f"{moment(self.data, 'until', now, ahead=True):%Y-%m-%dT%H:%M:%SZ}"


class ExceptionPart(Part):
    """Every run, and leaving tools alone, are choices of their own. A list left blank means neither."""

    model = GuardrailException
    folds: ClassVar[dict[str, tuple[str, ...]]] = {"More": ("arguments", "also_files")}

    runs = Radio("For which runs?", choices={"": "These profiles", "all": "Every run"})
    profiles = Picker("Profiles")
    tools = Picker("Tools", ENTRIES)
    effect = Radio(
        "What does it do?", choices={"": "Allows more patterns", "lift": "Leaves these tools alone"}
    )
    also = Lines(
        "Also allow", "Added to the Only of the rules on these tools, such as dbt *. One on each line."
    )
    until = End(
        "Until", "A time in UTC, such as 2031-06-30 18:00, or a span such as 2h or 7d. Blank means no end."
    )
    reason = Line("Reason", "Why it is needed, for whoever finds it later.")
    arguments = Picker("Only the rules on these arguments", "Blank means all of them.", source="arguments")
    also_files = Lines("Also let commands touch", "Path patterns, such as ~/.dbt. One on each line.")

    @classmethod
    def spread(cls, value: Any) -> dict[str, Any]:
        if not value:
            return {}
        adds = value.get("also") or value.get("also_files")
        return {**value, "runs": "" if value.get("profiles") else "all", "effect": "" if adds else "lift"}

    def process(self, *arguments: Any, **options: Any) -> None:
        super().process(*arguments, **options)
        if self.gather() is None:
            return
        if bool(self.runs.data) == bool(self.profiles.data):
            self.profiles.process_errors = ["name some profiles, or else choose Every run and name none"]
        if bool(self.effect.data) == bool(self.also.data or self.also_files.data):
            self.also.process_errors = [
                "list some patterns, or else choose Leaves these tools alone and list none"
            ]

    def gather(self) -> Any:
        typed = {name: value or None for name, value in self.data.items() if name not in ("runs", "effect")}
        return typed if any(typed.values()) else None
