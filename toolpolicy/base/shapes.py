"""Values that travel as JSON.

Each is a dataclass, and its fields are its shape. pydantic writes the JSON from them, reads it back, and
describes it in the OpenAPI document. The annotations here are for fields whose JSON is not their value.
"""

import json
from functools import cache
from operator import not_
from typing import Annotated, Any, TypeVar, get_type_hints

from pydantic import (
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetPydanticSchema,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationError,
)
from pydantic_core import CoreSchema, core_schema
from typing_extensions import TypedDict

from .errors import invalid
from .jsondata import JsonText, place_of

T = TypeVar("T")
Json = dict[str, Any]

Internal = Field(exclude=True)  # no part of the JSON
IfAny = Field(exclude_if=not_)  # the key appears only when it has content


def _object_as_text(value: object) -> JsonText:
    if not isinstance(value, dict):
        raise ValueError("must be a JSON object")
    return JsonText.of(value)


ObjectText = Annotated[JsonText, PlainValidator(_object_as_text), PlainSerializer(json.loads, Json)]


def _as_object(row: Any, build: GetCoreSchemaHandler) -> CoreSchema:
    keys = build.generate_schema(TypedDict(row.__name__, get_type_hints(row, include_extras=True)))  # type: ignore[operator]
    write = core_schema.plain_serializer_function_ser_schema(row._asdict, return_schema=keys)
    return core_schema.no_info_after_validator_function(lambda given: row(**given), keys, serialization=write)


AsObject = GetPydanticSchema(_as_object)  # for a named tuple, which would otherwise be an array


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def dump(kind: Any, value: object, exclude: Any = None) -> Any:
    """The JSON of a value of this type."""
    return _adapter(kind).serializer.to_python(value, mode="json", by_alias=True, exclude=exclude)


def read(kind: type[T], data: object) -> T:
    """The answer whose JSON this is. An unknown key is passed over, so that a newer server can be asked."""
    try:
        return _adapter(kind).validate_python(data, extra="ignore")  # type: ignore[no-any-return, arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        raise invalid(place_of(("answer", *first["loc"])), first["msg"]) from None


class Shaped:
    """The base of such a dataclass."""

    __slots__ = ()
    __pydantic_config__ = ConfigDict(json_schema_serialization_defaults_required=True)

    def to_dict(self) -> Json:
        return dump(type(self), self)  # type: ignore[no-any-return]
