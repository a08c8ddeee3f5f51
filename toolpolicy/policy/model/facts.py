"""What a runtime knows of its run, such as the ticket's customer. The model never sets these."""

from typing import Annotated

from pydantic import PlainValidator, WithJsonSchema

from ...base.fields import MapOf, Name, require_few_entries
from ...base.jsondata import text_fault
from ...base.words import quoted
from ..rules.number import is_number

_ONE_VALUE = {"type": ["string", "number", "boolean"]}


def _fact(value: object) -> object:
    if value is None:  # not known, so it admits nothing, as a fact that is left out
        return ()
    items = tuple(value) if isinstance(value, list | tuple) else (value,)
    require_few_entries(items)
    for item in items:
        if not (isinstance(item, str | bool) or is_number(item)):
            raise ValueError(f"must be text, a number, true or false, or a list of those, not {quoted(item)}")
        if isinstance(item, str) and (fault := text_fault(item)):
            raise ValueError(fault)
    return items if isinstance(value, list | tuple) else value


Fact = Annotated[
    object,
    PlainValidator(_fact),
    WithJsonSchema({"anyOf": [_ONE_VALUE, {"type": "array", "items": _ONE_VALUE}, {"type": "null"}]}),
]
Facts = MapOf[Name, Fact]
