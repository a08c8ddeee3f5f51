"""The API's errors, as RFC 9457 problem details."""

import json
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Annotated, Any

from flask import Response, current_app, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from ...base.errors import (
    MOST_PROBLEMS_SHOWN,
    AccessDeniedError,
    DatabaseUnavailableError,
    InvalidInputError,
    NotWritableError,
    ToolPolicyError,
    UnknownRecordError,
    UpgradeNeededError,
)
from ...base.shapes import IfAny, Shaped
from ...base.words import quoted
from ...policy.edit.change import BrokenContractError, Change
from ...service.authenticate import UnauthenticatedError


@dataclass(frozen=True)
class FieldError:
    """`suggestion` is the name that was probably meant. The message ends with it too."""

    field: str
    message: str
    suggestion: Annotated[str | None, IfAny] = None


@dataclass(frozen=True)
class ProblemDetails(Shaped):
    """RFC 9457 problem details.

    `change` is what a change that broke a contract would have done. `not_writable` says that the database is
    read-only or needs an upgrade, so that sending the request again will not help.
    """

    type: str
    title: str
    status: int
    detail: str
    errors: Annotated[tuple[FieldError, ...], IfAny] = ()
    change: Annotated[Change | None, IfAny] = None
    not_writable: Annotated[bool, IfAny] = False


def respond(error: HTTPException | ToolPolicyError) -> Response:
    return _http_error(error) if isinstance(error, HTTPException) else _policy_error(error)


def _http_error(error: HTTPException) -> Response:
    detail = error.description or ""
    if error.code == 413:
        detail = (
            f"The request's body is over the size limit of {(request.max_content_length or 0) >> 20} MiB."
        )
    elif error is request.routing_exception:
        detail = f"There is no route {request.method} {quoted(request.path)}. See /api/v1/openapi.json."
    response = _problem(error.code or 500, detail)
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response


def _policy_error(error: ToolPolicyError) -> Response:
    if isinstance(error, DatabaseUnavailableError):
        current_app.logger.error("%s", error)  # it names the host, which callers need not learn
        state = "needs `toolpolicy db upgrade`" if isinstance(error, UpgradeNeededError) else "is unavailable"
        detail = f"The database {state}. The server's log has the cause."
        response = _problem(503, detail, not_writable=isinstance(error, NotWritableError))
        response.headers["Retry-After"] = "5"
        return response
    if isinstance(error, UnauthenticatedError):
        response = _problem(401, str(error))
        response.headers["WWW-Authenticate"] = "Bearer"
        return response
    if isinstance(error, AccessDeniedError):
        return _problem(403, str(error))
    if isinstance(error, BrokenContractError):
        return _problem(409, str(error), change=error.change)
    if not isinstance(error, InvalidInputError | UnknownRecordError):
        return _problem(409, str(error))
    problems = error.problems[:MOST_PROBLEMS_SHOWN]
    caller = request.environ.get("toolpolicy.caller")
    if caller and caller.is_bound:
        problems = tuple(replace(problem, suggestion=None) for problem in problems)
    return _problem(
        404 if isinstance(error, UnknownRecordError) else 422,
        "\n".join(map(str, problems)),
        errors=tuple(FieldError(p.place, str(replace(p, place="")), p.suggestion) for p in problems),
    )


def _problem(status: int, detail: str, **more: Any) -> Response:
    body = ProblemDetails("about:blank", HTTPStatus(status).phrase, status, detail, **more)
    return Response(json.dumps(body.to_dict()), status, content_type="application/problem+json")
