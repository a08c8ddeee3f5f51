"""What every operation has: a request, and someone who makes it."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from ..base.fields import Model
from ..store.reader import Reader

Json = dict[str, Any]


class Caller(NamedTuple):
    """A token with the role `viewer` or `editor`, or the `owner`, who holds the database itself."""

    name: str | None
    role: str

    @property
    def sees_values(self) -> bool:
        return self.role != "viewer"


class Operation(NamedTuple):
    """The function's docstring and the `answer` model describe its route in the OpenAPI document."""

    method: Literal["GET", "POST"]
    request: type[Model]
    function: Callable[[Reader, Any, Caller], Any]
    answer: type[BaseModel]

    def run(self, reader: Reader, data: Json, caller: Caller) -> Any:
        return self.function(reader, self.request.parse(data), caller)
