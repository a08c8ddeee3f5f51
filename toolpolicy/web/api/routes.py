"""The routes of the HTTP API: questions for any token, and operations for viewers and editors."""

import hashlib
import re

from flask import Blueprint, Flask, Response, abort, g, request
from pydantic_core import to_json
from werkzeug.routing import BaseConverter

from ...base.jsondata import MAX_BYTES
from ...base.shapes import Json
from ...base.words import quoted
from ...client.server import MAX_BODY
from ...service.operations import OPERATIONS
from ..access import ANYONE, TOKEN, needs
from ..state import service
from . import questions
from .openapi import document, query_of


class _AnyName(BaseConverter):
    """A profile's name, which may have slashes anywhere."""

    regex = "(?s:.+)"
    part_isolating = False


def install(app: Flask) -> None:
    app.url_map.converters["name"] = _AnyName
    app.url_map.merge_slashes = False
    api = Blueprint("api", __name__)
    api.before_request(_require_token)
    for path, question in questions.BY_PATH.items():
        api.post(path, endpoint=question.__name__)(ask)
    api.get("/api/v1/profiles/<name:profile>/tools")(profile_tools)
    for name, operation in OPERATIONS.items():
        api.add_url_rule(f"/api/v1/{name}", name, operate, methods=[operation.method])
    app.register_blueprint(api)
    app.get("/api/v1/openapi.json")(openapi)


def is_for_runtimes(path: str) -> bool:
    """Whether an agent, or the load balancer in front of it, is waiting for this route."""
    return path in questions.BY_PATH or path.startswith(("/api/v1/profiles/", "/healthz", "/readyz"))


def _require_token() -> None:
    g.caller = questions.identify(service(), request.environ)
    if not g.caller.can("viewer") and not is_for_runtimes(request.path):
        abort(403, "This token can only ask about tools. Make one with `--role viewer` or `--role editor`.")


@needs(ANYONE)
def openapi() -> Response:
    return _json(document() | ({"servers": [{"url": request.script_root}]} if request.script_root else {}))


@needs(TOKEN)
def ask() -> Response:
    data = _body(MAX_BODY)
    response = _json(questions.BY_PATH[request.path](service(), g.caller, data, request.environ))
    response.headers.extend(questions.answer_headers(request.environ))
    return response


@needs(TOKEN)
def operate() -> Response:
    operation = OPERATIONS[request.path.removeprefix("/api/v1/")]
    data = _body(MAX_BYTES) if operation.method == "POST" else _query(query_of(operation.request))
    response = _json(operation.run(service(), g.caller, data))
    response.headers["Cache-Control"] = "no-store"
    return response


@needs(TOKEN)
def profile_tools(profile: str) -> Response:
    if unknown := request.args.keys() - {"format"}:
        abort(400, f"The only query parameter is `format`, not {quoted(min(unknown))}.")
    response = _json(
        questions.resolve(service(), g.caller, _query({}) | {"profile": profile}, request.environ)
    )
    etag = hashlib.sha256(response.get_data()).hexdigest()
    if request.if_none_match.contains_weak(etag):
        response = Response(status=304)
    response.set_etag(etag)
    response.headers["Cache-Control"] = "private, no-cache"
    return response


def _body(limit: int) -> Json:
    if request.args:
        abort(400, f"This route takes no query. Put {quoted(min(request.args))} in the body.")
    request.max_content_length = limit + 1  # a chunked body is cut off silently, so read one byte more
    body = request.get_data(cache=False)
    if len(body) > limit:
        abort(413)
    _require_token()  # again, now that the body has arrived
    return questions.read(body)


def _query(schemas: dict[str, Json]) -> Json:
    query: Json = {}
    for key, (value, *others) in request.args.lists():
        if others:
            abort(400, f"{key if key.isidentifier() else quoted(key)}: is given twice")
        is_number = schemas.get(key, {}).get("type") == "integer" and re.fullmatch("-?[0-9]{1,20}", value)
        query[key] = int(value) if is_number else value
    return query


def _json(data: object) -> Response:
    return Response(to_json(data), content_type="application/json")
