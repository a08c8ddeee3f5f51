"""The kinds of value in documents and contexts, and how a mistake in one is reported."""

import unicodedata
from collections.abc import Callable, Mapping, Sized
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainValidator,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import ErrorDetails, core_schema

from .errors import MOST_PROBLEMS, InvalidInputError, Problem
from .json_schemas import input_schema, json_schema
from .jsondata import JsonText, json_object, place_of, text_fault
from .words import nearest, quoted

MAX_ENTRIES = 10_000
LONGEST_NAME = 200
_MOST_KEYS = 40  # far more than any model has; each unknown key would be a problem of its own
BUILT_IN_MODES = ("chat", "pipeline", "system")

K = TypeVar("K")
T = TypeVar("T")

# What to say when text does not match a pattern. The patterns run inside pydantic's core, for speed.
_RULES: dict[str, str] = {}


def _text(pattern: str, rule: str, *, lower: bool = False) -> StringConstraints:
    _RULES[pattern] = rule
    return StringConstraints(
        strict=True, strip_whitespace=True, max_length=LONGEST_NAME, pattern=pattern, to_lower=lower
    )


def key_of(name: str) -> str:
    """The form in which names are compared."""
    return unicodedata.normalize("NFC", name.strip()).casefold()


def one_of(*known: str) -> BeforeValidator:
    def choose(value: object) -> str:
        word = value.strip().lower() if isinstance(value, str) else ""
        if word not in known:
            raise ValueError(f"{quoted(value)} is not one of {', '.join(known)}", nearest(word, known))
        return word

    return BeforeValidator(choose)


def keywords(annotation: Any) -> tuple[str, ...]:
    """The words of an `Annotated[Literal[...], Keyword]`."""
    return get_args(get_args(annotation)[0])


# Reads a `Literal` of words as people type them, and suggests the nearest one for a mistake.
Keyword = GetPydanticSchema(
    lambda source, build: core_schema.no_info_before_validator_function(
        one_of(*get_args(source)).func,  # type: ignore[arg-type]
        build(source),
    )
)


def require_few_entries(entries: Sized) -> None:
    if len(entries) > MAX_ENTRIES:
        raise ValueError(f"has {len(entries):,} entries, over the limit of {MAX_ENTRIES:,} for one list")


def _as_list(value: object) -> object:
    """One text stands for a list of one."""
    if isinstance(value, str):
        return (value,)
    if isinstance(value, list | tuple):
        require_few_entries(value)
    return value


def _as_mapping(value: object) -> object:
    """Without the entries that are null. Two keys may not differ only in letter case."""
    if not isinstance(value, Mapping):
        return {} if value == [] else value  # PHP's spelling of {}
    require_few_entries(value)
    seen: dict[str, str] = {}
    for name in filter(lambda name: isinstance(name, str), value):
        if seen.setdefault(key_of(name), name) != name:
            raise ValueError(f"{quoted(name)} and {quoted(seen[key_of(name)])} are the same name")
    return {name: item for name, item in value.items() if item is not None}


def _json(check: Callable[[object, int], JsonText], depth: int) -> PlainValidator:
    """`depth` is how far down the field stands in an exported file, which must be within the limit too."""
    return PlainValidator(lambda value: check(value, depth))


_NO_NUL = r"^[^\x00]*$"
_LINE = r"^[^\x00-\x1f\x7f-\x9f\u2028\u2029]+$"
_TOOL_ENTRY = r"\*+|(?:[A-Za-z_]|\*+[A-Za-z0-9_-])(?:\**[A-Za-z0-9_-]){0,63}\**"
_ABILITY_ENTRY = r"[A-Za-z0-9_.*-]+(?:/[A-Za-z0-9_.*-]+){1,3}"

Text = Annotated[str, StringConstraints(strict=True, pattern=_NO_NUL)]
Name = Annotated[str, _text(_LINE, "is not a name: write some text on one line")]
# Lower-casing can lengthen text, and what is stored must be valid when it is read back.
_STILL_SHORT = GetPydanticSchema(
    lambda source, build: core_schema.chain_schema(
        [build(source), core_schema.str_schema(max_length=LONGEST_NAME)]
    )
)
# A mode or category that a run asks for. Any text will do, since an unknown one matches nothing.
Word = Annotated[str, _text(_NO_NUL, "contains a NUL character", lower=True), _STILL_SHORT]
Slug = Annotated[
    str,
    _text(r"^[A-Za-z0-9_][A-Za-z0-9_.-]*$", "is not a slug: use letters, digits, _, . and -", lower=True),
]
ToolName = Annotated[
    str,
    _text(
        r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$",
        "is not a tool's name: use up to 64 letters, digits, _ and -, starting with a letter or _"
        " (patterns and ability names do not work here)",
    ),
]
AbilityName = Annotated[
    str,
    _text(
        r"^[A-Za-z0-9_.-]+(?:/[A-Za-z0-9_.-]+){1,3}$",
        "is not an ability's name: join 2 to 4 segments of letters, digits, _, . and - with /",
    ),
]
Entry = Annotated[
    str,
    _text(
        f"^(?:{_TOOL_ENTRY}|{_ABILITY_ENTRY})$",
        "could never match a tool: give one tool name, ability name or * pattern in each entry",
    ),
]
Action = Annotated[Literal["direct", "preview", "forbidden"], Keyword]
AccessLevel = Annotated[Literal["public", "authenticated", "author", "editor", "admin"], Keyword]
Location = Annotated[Literal["runner", "control_plane", "disabled"], Keyword]
ACTIONS = keywords(Action)  # from the most lenient to the strictest
ACCESS_LEVELS = keywords(AccessLevel)  # from the lowest to the highest
LOCATIONS = keywords(Location)
# An action in an answer, where it is worked out and not typed by anyone.
ActionName = Annotated[str, one_of(*ACTIONS), WithJsonSchema({"type": "string", "enum": list(ACTIONS)})]
RevisionNumber = Annotated[int, Field(strict=True, ge=0, lt=2**31)]

_OBJECT = WithJsonSchema({"type": "object"})
JsonObject = Annotated[JsonText, _json(json_object, 3), _OBJECT]
CallArguments = Annotated[JsonText, _json(json_object, 6), _OBJECT]
OutputSchema = Annotated[JsonText, _json(json_schema, 3), _OBJECT]
InputSchema = Annotated[JsonText, _json(input_schema, 3), _OBJECT]
RuntimeSchema = Annotated[JsonText, _json(input_schema, 6), _OBJECT]
ANY_OBJECT = JsonText.of({"type": "object"})

ListOf = Annotated[tuple[T, ...], Field(max_length=MAX_ENTRIES), BeforeValidator(_as_list)]
MapOf = Annotated[
    dict[K, T], BeforeValidator(_as_mapping), AfterValidator(lambda given: dict(sorted(given.items())))
]
Distinct = AfterValidator(lambda items: tuple(dict.fromkeys(items)))
NoneIfEmpty = BeforeValidator(lambda value: None if value in ({}, []) else value)


class Model(BaseModel):
    """An immutable mapping with known keys, in which `null` means "not given"."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    always_written: ClassVar[tuple[str, ...]] = ()  # fields that are exported even with their default

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        if isinstance(data, (dict, Mapping)):
            known = cls.__pydantic_fields__
            if len(data) > _MOST_KEYS:
                raise ValueError(f"has {len(data):,} keys, but the only known ones are {', '.join(known)}")
            return cls.prepare({k: v for k, v in data.items() if v is not None or k not in known})
        return {} if data == [] else data

    @classmethod
    def prepare(cls, data: dict[str, Any]) -> dict[str, Any]:
        """Where a model accepts other spellings of its input, it rewrites them here, before validation."""
        return data

    @classmethod
    def parse(cls, data: object, *place: str | int) -> Self:
        """Validate `data`, which stands at `place`, reporting all that is wrong with it."""
        try:
            return cls.__pydantic_validator__.validate_python(data)  # type: ignore[no-any-return]
        except ValidationError as error:
            found = error.errors(include_url=False)[:MOST_PROBLEMS]
            raise InvalidInputError(*(_problem(cls, place, details) for details in found)) from None

    def to_document(self) -> dict[str, Any]:
        """As it is exported: plain values, without the defaults."""
        return {
            name: plain(value)
            for name, field in self.__pydantic_fields__.items()
            if (value := getattr(self, name)) != field.default or name in self.always_written
        }

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed. The new values are not validated."""
        return self.model_copy(update=changes)


def plain(value: object) -> Any:
    """A field's value as lists, mappings and scalars."""
    if isinstance(value, JsonText):
        return value.value
    if isinstance(value, Model):
        return value.to_document()
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {name: plain(item) for name, item in value.items()}
    return value


_EXPECTED = {
    "string": "text",
    "bool": "true or false",
    "int": "a whole number",
    "tuple": "a list",
    "list": "a list",
    "dict": "a mapping",
    "model": "a mapping",
}


def _problem(model: type[Model], place: tuple[str | int, ...], error: ErrorDetails) -> Problem:
    """One of pydantic's errors, in the words of a person who wrote a policy and not a program."""
    kind, value, details = error["type"], error["input"], error.get("ctx", {})
    path = tuple(step for step in error["loc"] if step != "[key]")
    where = place_of(place + path)
    if kind == "value_error":
        return Problem(where, *details["error"].args)
    if kind == "extra_forbidden":
        return Problem(where, "is not a known key", nearest(str(path[-1]), _keys_at(model, path[:-1])))
    if kind == "missing":
        return Problem(where, "is required")
    if isinstance(value, str) and (fault := text_fault(value)):
        return Problem(where, fault)
    if kind == "string_pattern_mismatch":
        return Problem(where, f"{quoted(value)} {_RULES[details['pattern']]}")
    if kind == "string_too_short":
        return Problem(where, "must not be empty")
    if kind == "too_long":
        return Problem(where, f"is over the limit of {MAX_ENTRIES:,} entries for one list")
    if kind == "string_too_long":
        return Problem(where, f"is longer than the limit of {details['max_length']} characters")
    expected, _, failure = kind.partition("_")
    if expected in _EXPECTED and failure in ("type", "parsing"):
        hint = "; put it in quotes" if expected == "string" and isinstance(value, int | float) else ""
        return Problem(where, f"must be {_EXPECTED[expected]}, not {quoted(value)}{hint}")
    return Problem(where, error["msg"].removeprefix("Input "))


def _keys_at(model: type[Model], path: tuple[str | int, ...]) -> list[str]:
    for step in path:
        field = model.model_fields.get(str(step))
        model = (field and model_in(field.annotation)) or model
    return list(model.model_fields)


def model_in(annotation: object) -> type[Model] | None:
    """The model that a field holds, alone or in a list or a mapping."""
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return annotation
    return next(filter(None, map(model_in, get_args(annotation))), None)
