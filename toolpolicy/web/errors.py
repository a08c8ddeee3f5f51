"""Errors as pages for people, and as RFC 9457 problem details for programs."""

import json
from collections.abc import Sequence
from dataclasses import replace
from http import HTTPStatus

from flask import Flask, Response, current_app, g, render_template, request
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from ..base.errors import (
    MOST_PROBLEMS_SHOWN,
    AccessDeniedError,
    DatabaseUnavailableError,
    InvalidInputError,
    Problem,
    ToolPolicyError,
    UnknownRecordError,
)
from ..base.words import quoted
from .access import is_api


def install(app: Flask) -> None:
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(ToolPolicyError, _policy_error)


def _http_error(error: HTTPException) -> Response:
    detail = error.description or ""
    if isinstance(error, CSRFError):
        detail = "The form has expired, or came from another site. Reload its page and send it again."
    elif isinstance(error, MethodNotAllowed) and not is_api(request.path):
        detail = "This address belongs to a button, and has no page of its own."
    elif error.code == 413:
        detail = f"The request's body is over the size limit of {_body_limit()}."
    elif error is request.routing_exception and is_api(request.path):
        detail = f"There is no route {request.method} {quoted(request.path)}. See /api/v1/openapi.json."
    response = respond(error.code or 500, detail)
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    if error.code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _body_limit() -> str:
    return "1 MiB" if is_api(request.path) else "64 MiB" if "user" in g else "64 KiB"


def _policy_error(error: ToolPolicyError) -> Response:
    if isinstance(error, DatabaseUnavailableError):
        current_app.logger.error("%s", error)  # it names the host, which callers need not learn
        response = respond(503, "The database is unavailable. The server's log has the cause.")
        response.headers["Retry-After"] = "5"
        return response
    if isinstance(error, AccessDeniedError):
        return respond(403, str(error))
    if not isinstance(error, InvalidInputError | UnknownRecordError):
        return respond(409, str(error))
    problems = error.problems[:MOST_PROBLEMS_SHOWN]
    token = request.environ.get("toolpolicy.token")
    if token and token.profiles is not None:
        problems = tuple(replace(problem, suggestion=None) for problem in problems)
    status = 404 if isinstance(error, UnknownRecordError) else 422
    return respond(status, "\n".join(map(str, problems)), problems)


def respond(status: int, detail: str, problems: Sequence[Problem] = ()) -> Response:
    title = HTTPStatus(status).phrase
    if not is_api(request.path):
        return Response(render_template("error.html", status=status, title=title, detail=detail), status)
    body: dict[str, object] = {"type": "about:blank", "title": title, "status": status, "detail": detail}
    if problems:
        body["errors"] = [{"field": p.place, "message": str(replace(p, place=""))} for p in problems]
    return Response(json.dumps(body), status, content_type="application/problem+json")
