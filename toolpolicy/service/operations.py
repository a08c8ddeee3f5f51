"""The use cases of operators that take JSON and give JSON.

The command line runs them on a database, and the server offers each as the route `/api/v1/NAME`. So a command
gives the same answer either way.
"""

from collections.abc import Callable
from typing import Any, Literal, get_type_hints

from ..base.fields import Model
from ..base.shapes import Json, dump
from . import activity, asked, changes, reading, runs, suggest
from .caller import Caller
from .service import Service


class Operation:
    """The function's docstring and annotations describe its route in the OpenAPI document."""

    def __init__(
        self, method: Literal["GET", "POST"], function: Callable[[Service, Caller, Any], Any]
    ) -> None:
        self.method, self.function = method, function
        annotations = get_type_hints(function)
        self.request: type[Model] = annotations["request"]
        self.answer = annotations["return"]

    def run(self, service: Service, caller: Caller, data: Json) -> Any:
        return dump(self.answer, self.function(service, caller, self.request.parse(data)))


OPERATIONS = {
    "policy": Operation("GET", reading.policy),
    "history": Operation("GET", reading.history),
    "names": Operation("GET", reading.names),
    "contracts": Operation("GET", reading.contracts),
    "lint": Operation("GET", reading.lint),
    "waiting": Operation("GET", reading.waiting),
    "activity": Operation("GET", activity.activity),
    "suggest": Operation("GET", suggest.suggest),
    "asked": Operation("GET", asked.asked),
    "apply": Operation("POST", changes.apply),
    "revert": Operation("POST", changes.revert),
    "runs/stop": Operation("POST", runs.stop),
    "runs/resume": Operation("POST", runs.resume),
}
