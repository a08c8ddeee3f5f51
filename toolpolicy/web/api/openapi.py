"""The API's shapes, and the OpenAPI document made from them. The request models also do the validating."""

from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from ...answers.shapes import CheckAnswer, ExplainAnswer, Json, ResolveAnswer, Shape
from ...base.jsondata import JsonText
from ...formats.outgoing import FORMATS, Format
from ...policy.decide.request import CheckRequest, Request
from ...service import OPERATIONS
from ...service.shapes import Change


class ResolveRequest(Request):
    """Give `profile` or `context`. With `format`, `tools` holds what that target takes."""

    format: Format | None = None
    details: bool = Field(default=False, description="With no `format`, add what every format is made from.")


class FieldError(Shape):
    field: str
    message: str


class Problem(Shape):
    """RFC 9457 problem details."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[FieldError] = Field(default=[])
    change: Change | None = Field(default=None, description="What a change that broke a contract would do.")


class _Schemas(GenerateJsonSchema):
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
_POSTS: dict[str, tuple[str, type[BaseModel], type[BaseModel]]] = {
    "resolve": ("The tools that a run may see", ResolveRequest, ResolveAnswer),
    "explain": ("Why each tool is visible or hidden", Request, ExplainAnswer),
    "check": ("Whether a run may call a tool; a denial is a 200", CheckRequest, CheckAnswer),
}


def _content(model: type[BaseModel], media_type: str = "application/json") -> Json:
    return {"content": {media_type: {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}}}}


def _operation(name: str, summary: str, answer: type[BaseModel]) -> Json:
    problem = _content(Problem, "application/problem+json")
    errors = {status: {"description": text, **problem} for status, text in _ERRORS.items()}
    responses = {"200": {"description": "The answer.", **_content(answer)}, **errors}
    return {"operationId": name, "summary": summary, "responses": responses}


def _profile_tools() -> Json:
    operation = _operation("profileTools", "A stored profile's tools, with an ETag", ResolveAnswer)
    etag = {"headers": {"ETag": {"description": "A hash of the body.", "schema": {"type": "string"}}}}
    operation["responses"]["200"] |= etag
    operation["responses"]["304"] = {"description": "The answer has not changed.", **etag}
    operation["parameters"] = [
        {"name": "name", "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}},
        {"name": "format", "in": "query", "schema": {"type": "string", "enum": list(FORMATS)}},
        {"name": "If-None-Match", "in": "header", "schema": {"type": "string"}},
    ]
    return operation


def _operator_route(name: str) -> Json:
    method, model, function, answer = OPERATIONS[name]
    route = _operation(name, (function.__doc__ or name).partition("\n")[0].rstrip("."), answer)
    if method == "GET":
        route["description"] = "Needs a viewer's or an editor's token."
        route["parameters"] = [
            {"name": key, "in": "query", "required": model.model_fields[key].is_required(), "schema": schema}
            for key, schema in query_of(model).items()
        ]
        return {"get": route}
    route["description"] = "Needs an editor's token, or for a dry run a viewer's."
    conflict = "The store has moved on, a record is in use, or the change would break a contract."
    route["responses"]["409"] = route["responses"]["422"] | {"description": conflict}
    return {"post": route | {"requestBody": {"required": True, **_content(model)}}}


@cache
def query_of(model: type[BaseModel]) -> dict[str, Json]:
    """The schema of each parameter. A query has no null, so an optional one's is that of its value."""
    fields = model.model_json_schema()["properties"]
    return {key: field.get("anyOf", [field])[0] for key, field in fields.items()}


@cache
def document() -> Json:
    models: list[type[BaseModel]] = [
        Problem,
        *(model for _, body, answer in _POSTS.values() for model in (body, answer)),
        *(operation.request for operation in OPERATIONS.values() if operation.method == "POST"),
        *(operation.answer for operation in OPERATIONS.values()),
    ]
    _, schemas = models_json_schema(
        [(model, "validation") for model in models],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Schemas,
    )
    paths: Json = {
        f"/api/v1/{name}": {
            "post": _operation(name, summary, answer) | {"requestBody": {"required": True, **_content(body)}}
        }
        for name, (summary, body, answer) in _POSTS.items()
    }
    paths["/api/v1/profiles/{name}/tools"] = {"get": _profile_tools()}
    paths |= {f"/api/v1/{name}": _operator_route(name) for name in OPERATIONS}
    return {
        "openapi": "3.1.0",
        "info": {"title": "toolpolicy", "version": version("toolpolicy")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
