"""The OpenAPI document, made from the types that requests are read into and answers written from."""

from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema

from ...answers.values import Check, Explanation, Resolution
from ...base.jsondata import JsonText
from ...base.shapes import Json
from ...base.targets import FORMATS
from ...policy.decide.request import AdmitRequest, CheckRequest, Request
from ...service.changes import ChangeRequest
from ...service.operations import OPERATIONS, Operation
from .problems import ProblemDetails
from .questions import ResolveRequest

# The document's names for some types. Generated clients name their classes after them.
_NAMES = {
    "ActivityPage": "Activity",
    "ActivityRow": "Decision",
    "Check": "CheckAnswer",
    "Explanation": "ExplainAnswer",
    "Hidden": "HiddenTool",
    "ProblemDetails": "Problem",
    "Resolution": "ResolveAnswer",
    "SuggestedDocument": "Suggestion",
    "Visible": "VisibleTool",
}


class _Schemas(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        return _NAMES.get(name) or super().normalize_name(name)

    def encode_default(self, dft: Any) -> Any:
        return dft.value if isinstance(dft, JsonText) else super().encode_default(dft)


_ERRORS = {
    "400": "The body is not a JSON object, or the query has an unknown or repeated parameter.",
    "401": "The token is missing, unknown, expired or revoked.",
    "403": "This is beyond the token's role, or beyond the profiles that it is bound to.",
    "404": "There is no such profile, agent or revision.",
    "413": "The body is over 1 MiB, or for a change over 64 MiB.",
    "422": "A field is not valid. `errors` names each one.",
    "503": "The database is unavailable.",
}
_QUESTIONS: dict[str, tuple[str, type[BaseModel], type]] = {
    "resolve": ("The tools that a run may see", ResolveRequest, Resolution),
    "explain": ("Why each tool is visible or hidden", Request, Explanation),
    "check": ("Whether a run may call a tool; a denial is a 200", CheckRequest, Check),
    "admit": ("Let a call run now, or not; a refusal is a 200", AdmitRequest, Check),
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Any random text. Send the same again when you repeat a request whose reply was lost.",
    "schema": {"type": "string"},
}
_IN_A_FORMAT = [{"type": "array"}, {"type": "object"}]


@cache
def document() -> Json:
    paths: Json = {}
    for name, (summary, request, answer) in _QUESTIONS.items():
        paths[f"/api/v1/{name}"] = {"post": _route(name, summary, answer) | _body(request)}
    paths["/api/v1/admit"]["post"]["parameters"] = [_IDEMPOTENCY_KEY]
    paths["/api/v1/profiles/{name}/tools"] = {"get": _profile_tools()}
    for name, operation in OPERATIONS.items():
        paths[f"/api/v1/{name}"] = {operation.method.lower(): _operator_route(name, operation)}
    paths["/metrics"] = {"get": _metrics()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "toolpolicy", "version": version("toolpolicy")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": _schemas()[1],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


@cache
def query_of(model: type[BaseModel]) -> dict[str, Json]:
    """The schema of each parameter. A query has no null, so an optional one's is that of its value."""
    fields = model.model_json_schema()["properties"]
    return {key: field.get("anyOf", [field])[0] for key, field in fields.items()}


@cache
def _schemas() -> tuple[dict[Any, Json], Json]:
    """The schema of each request's and each answer's type, and the components that those refer to."""
    requests: list[Any] = [request for _, request, _ in _QUESTIONS.values()]
    requests += [operation.request for operation in OPERATIONS.values() if operation.method == "POST"]
    answers: list[Any] = [ProblemDetails, *(answer for _, _, answer in _QUESTIONS.values())]
    answers += [operation.answer for operation in OPERATIONS.values()]
    by_type, shared = TypeAdapter.json_schemas(
        [
            *((kind, "validation", TypeAdapter(kind)) for kind in requests),
            *((kind, "serialization", TypeAdapter(kind)) for kind in answers),
        ],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Schemas,
    )
    resolved = shared["$defs"]["ResolveAnswer"]["properties"]
    resolved["tools"] = {"anyOf": [resolved["tools"], *_IN_A_FORMAT]}
    return {kind: schema for (kind, _), schema in by_type.items()}, shared["$defs"]


def _content(kind: Any, media_type: str = "application/json") -> Json:
    return {"content": {media_type: {"schema": _schemas()[0][kind]}}}


def _body(request: type[BaseModel]) -> Json:
    return {"requestBody": {"required": True, **_content(request)}}


def _errors(*statuses: str) -> Json:
    problem = _content(ProblemDetails, "application/problem+json")
    return {status: {"description": _ERRORS[status], **problem} for status in statuses}


def _route(name: str, summary: str, answer: Any) -> Json:
    responses = {"200": {"description": "The answer.", **_content(answer)}, **_errors(*_ERRORS)}
    return {"operationId": name, "summary": summary, "responses": responses}


def _profile_tools() -> Json:
    route = _route("profileTools", "A stored profile's tools, with an ETag", Resolution)
    etag = {"headers": {"ETag": {"description": "A hash of the body.", "schema": {"type": "string"}}}}
    route["responses"]["200"] |= etag
    route["responses"]["304"] = {"description": "The answer has not changed.", **etag}
    route["parameters"] = [
        {"name": "name", "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}},
        {"name": "format", "in": "query", "schema": {"type": "string", "enum": list(FORMATS)}},
        {"name": "If-None-Match", "in": "header", "schema": {"type": "string"}},
    ]
    return route


def _metrics() -> Json:
    text = {"description": "The metrics.", "content": {"text/plain": {"schema": {"type": "string"}}}}
    return {
        "operationId": "metrics",
        "summary": "Metrics in Prometheus's text format",
        "description": "Needs a viewer's or an editor's token.",
        "responses": {"200": text, **_errors("401", "403", "503")},
    }


def _operator_route(name: str, operation: Operation) -> Json:
    summary = (operation.function.__doc__ or name).partition("\n")[0].rstrip(".")
    route = _route(to_camel(name.replace("/", "_")), summary, operation.answer)
    fields = operation.request.model_fields
    if operation.method == "GET":
        route["description"] = "Needs a viewer's or an editor's token."
        route["parameters"] = [
            {"name": key, "in": "query", "required": fields[key].is_required(), "schema": schema}
            for key, schema in query_of(operation.request).items()
        ]
        return route
    route["description"] = "Needs an editor's token."
    if issubclass(operation.request, ChangeRequest):
        route["description"] = "Needs an editor's token, or for a dry run a viewer's."
        conflict = "The store has moved on, a record is in use, or the change would break a contract."
        route["responses"]["409"] = route["responses"]["422"] | {"description": conflict}
    return route | _body(operation.request)
