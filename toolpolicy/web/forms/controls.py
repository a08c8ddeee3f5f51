"""Form controls. `control` names the macro in templates/macros/forms.html that draws each."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any, ClassVar

import wtforms
from wtforms.utils import unset_value

from ...base.errors import InvalidInputError
from ...base.fields import BUILT_IN_MODES, Model
from ...base.read_json import load_json
from ...base.references import declared
from ...base.text import dump_json
from ...base.words import quoted
from ...policy.rules.number import is_number
from ..state import snapshot

MOST_CHIPS = 24


class Control(wtforms.Field):
    control: ClassVar[str]

    def __init__(self, label: str, help: str = "", *, source: str = "", **options: Any) -> None:
        super().__init__(label, description=help, **options)
        self.source = source  # where its suggestions come from

    @property
    def is_set(self) -> bool:
        """Whether it holds anything but what a blank form has."""
        return (self.data or None) != (self.default or None)


class Line(Control):
    """`data` is None when it is blank."""

    control = "line"

    def process_data(self, value: Any) -> None:
        self.data = re.sub(r"[\r\n]", "", value or "") or None  # as a browser does

    def process_formdata(self, valuelist: list[Any]) -> None:
        self.process_data("".join(valuelist[:1]))


class Secret(Line):
    control = "secret"


class Upload(Line):
    control = "upload"


class Number(Line):
    """Text that is not a number is passed on as it is, for the record to refuse."""

    def process_data(self, value: Any) -> None:
        self.data = value

    def process_formdata(self, valuelist: list[Any]) -> None:
        self.data = "".join(valuelist[:1]).strip() or None
        with suppress(InvalidInputError):
            if self.data and is_number(number := load_json(self.data)):
                self.data = number


class Paragraph(Line):
    control = "paragraph"

    def process_data(self, value: Any) -> None:
        self.data = re.sub(r"\r\n?", "\n", value or "") or None


class Select(Line):
    control = "select"

    def __init__(self, label: str, help: str = "", *, choices: Any, **options: Any) -> None:
        super().__init__(label, help, **options)
        self._choices = choices

    @property
    def choices(self) -> dict[str, str]:
        known: dict[str, str] = self._choices() if callable(self._choices) else self._choices
        return known if (self.data or "") in known or not self.data else {**known, self.data: self.data}


class Radio(Select):
    control = "radio"


class Flag(Control):
    control = "flag"

    def process_formdata(self, valuelist: list[Any]) -> None:
        self.data = any(value not in ("", "false") for value in valuelist)


class Carried(Flag):
    """A flag that the form keeps without showing it."""

    control = "carried"


class Picker(Control):
    """A list of entries: a text area with one on each line, which the script turns into chips."""

    control = "picker"

    @property
    def takes_phrases(self) -> bool:
        """Whether one entry may have spaces and commas in it."""
        return self.source in ("profiles", "guardrails", "arguments", "approvers", "groups", "members")

    def process_data(self, value: Any) -> None:
        self.process_formdata(list(value or ()))  # as it will come back from the browser

    def process_formdata(self, valuelist: list[Any]) -> None:
        self.data = [line.strip() for text in valuelist for line in text.splitlines() if line.strip()]


class Lines(Picker):
    """A list that stays a plain text area."""

    control = "list"

    @property
    def lines(self) -> list[str]:
        return list(self.data)


class Pairs(Control):
    """A mapping from names to names, with `key = value` on each line."""

    control = "list"

    def process_data(self, value: Any) -> None:
        self.data = dict(value or {})
        self.lines = [f"{key} = {item}" for key, item in self.data.items()]

    def process_formdata(self, valuelist: list[Any]) -> None:
        self.data = {}
        self.lines = [line for text in valuelist for line in text.splitlines() if line.strip()]
        for line in self.lines:
            key, _, item = map(str.strip, line.partition("="))
            if not key or not item:
                raise ValueError(f"{quoted(line)} needs a name on each side of an =")
            if self.data.setdefault(key, item) != item:
                raise ValueError(f"{quoted(key)} is given twice; keep one")


class Modes(Picker):
    """A chip for each known mode, and a box for others."""

    control = "modes"

    def process_data(self, value: Any) -> None:
        self.data = list(value or ())

    def process_formdata(self, valuelist: list[Any]) -> None:
        *ticked, typed = valuelist or [""]
        words = (word.strip().lower() for word in (*ticked, *typed.replace(",", " ").split()))
        self.data = list(dict.fromkeys(filter(None, words)))

    @property
    def choices(self) -> list[str]:
        """Its own come first and in order, so that the browser sends an untouched list back unchanged."""
        known = [*BUILT_IN_MODES, *sorted(snapshot().policy.catalog.by_mode)]
        return list(dict.fromkeys([*self.data, *known[:MOST_CHIPS]]))


class Schema(Control):
    control = "schema"
    text = ""

    def process_data(self, value: Any) -> None:
        self.data, self.text = value, "" if value is None else dump_json(value)

    def process_formdata(self, valuelist: list[Any]) -> None:
        self.data, self.text = None, "".join(valuelist[:1])
        try:
            self.data = load_json(self.text) if self.text.strip() else None
        except InvalidInputError as error:
            raise ValueError(str(error)) from None


class Part(wtforms.Form):
    """Some controls that together edit one value of a document."""

    model: ClassVar[type[Model]] = Model  # whose fields say what their controls suggest
    # Rarely used controls, by the title that they are folded away under.
    folds: ClassVar[dict[str, tuple[str, ...]]] = {}

    def process(self, *arguments: Any, **options: Any) -> None:
        sources = {
            field: refers.source for field in self if (refers := declared(self.model, field.short_name))
        }
        for field in (field for field in sources if isinstance(field, Picker | Line)):
            field.source = sources[field]
        super().process(*arguments, **options)
        # A group that edits a mapping has a picker for each value, and they all suggest its keys.
        for group in (field for field in sources if isinstance(field, Group)):
            for inner in group.part:
                assert isinstance(inner, Picker)
                inner.source = sources[group]

    @classmethod
    def spread(cls, value: Any) -> dict[str, Any]:
        """From the value to each control's data."""
        return dict(value or {})

    def gather(self) -> Any:
        """From the controls back to the value."""
        return self.data

    def sections(self) -> Iterator[tuple[str, list[Any]]]:
        """The controls in order, in runs that share a fold. The title is empty for those in none."""
        titles = {name: title for title, names in self.folds.items() for name in names}
        for title, fields in groupby(self, lambda field: titles.get(field.short_name, "")):
            yield title, list(fields)

    def controls(self) -> Iterator[wtforms.Field]:
        for field in self:
            for inner in field.entries if isinstance(field, Rows) else [field]:
                yield from inner.part.controls() if isinstance(inner, Group) else [inner]


class Group(wtforms.FormField):  # type: ignore[type-arg]
    control = "group"

    def __init__(self, part: type[Part], label: str = "", help: str = "", **options: Any) -> None:
        options.pop("description", None)
        super().__init__(part, label, description=help, **options)

    def process(self, formdata: Any, data: Any = unset_value, extra_filters: Any = None) -> None:
        super().process(formdata, self.form_class.spread(None if data is unset_value else data))

    @property
    def part(self) -> Part:
        part: Part = self.form
        return part

    @property
    def data(self) -> Any:
        return self.part.gather()

    @property
    def is_set(self) -> bool:
        return any(field.is_set for _, fields in self.part.sections() for field in fields)


class Rows(wtforms.FieldList):  # type: ignore[type-arg]
    """Any number of groups. A blank one is not part of the value."""

    control = "rows"

    def __init__(self, part: type[Part], label: str, help: str, *, noun: str, **options: Any) -> None:
        options.pop("description", None)
        super().__init__(Group(part), label, description=help, **options)
        self.noun = noun

    @property
    def filled(self) -> list[Group]:
        return [entry for entry in self.entries if entry.data is not None]

    @property
    def data(self) -> list[Any]:
        return [entry.data for entry in self.filled]

    @property
    def is_set(self) -> bool:
        return bool(self.filled)

    def blank(self) -> Group:
        """One more row, with a number that no other has."""
        row: Group = self.append_entry()
        return row
