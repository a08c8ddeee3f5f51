"""The routes of the HTTP API for runtimes."""

import hashlib

from flask import Blueprint, Flask, Response, abort, g, request
from pydantic_core import to_json
from werkzeug.routing import BaseConverter

from ...base.words import quoted
from ...client.server import MAX_BODY
from ..access import ANYONE, TOKEN, needs
from ..state import reader
from . import questions
from .admission import admit
from .openapi import document


class _AnyName(BaseConverter):
    """A profile's name, which may have slashes anywhere."""

    regex = "(?s:.+)"
    part_isolating = False


def install(app: Flask) -> None:
    app.url_map.converters["name"] = _AnyName
    app.url_map.merge_slashes = False
    api = Blueprint("api", __name__)
    api.before_request(_admit)
    for path, question in questions.BY_PATH.items():
        api.post(path, endpoint=question.__name__)(ask)
    api.get("/api/v1/profiles/<name:profile>/tools")(profile_tools)
    app.register_blueprint(api)
    app.get("/api/v1/openapi.json")(openapi)


def is_for_runtimes(path: str) -> bool:
    """Whether an agent, or the load balancer in front of it, is waiting for this route."""
    return path in questions.BY_PATH or path.startswith(("/api/v1/profiles/", "/healthz", "/readyz"))


def _admit() -> None:
    g.token = admit(reader(), request.environ)


@needs(ANYONE)
def openapi() -> Response:
    return _json(document() | ({"servers": [{"url": request.script_root}]} if request.script_root else {}))


@needs(TOKEN)
def ask() -> Response:
    if request.args:
        abort(400, f"This route takes no query. Put {quoted(min(request.args))} in the body.")
    request.max_content_length = MAX_BODY + 1  # a chunked body is cut at the limit, so one more shows it
    body = request.get_data(cache=False)
    if len(body) > MAX_BODY:
        abort(413)
    _admit()  # again, now that the body has arrived
    return _json(questions.BY_PATH[str(request.url_rule)](reader(), g.token, questions.read(body)))


@needs(TOKEN)
def profile_tools(profile: str) -> Response:
    query = request.args.to_dict()
    if unknown := query.keys() - {"format"}:
        abort(400, f"The only query parameter is `format`, not {quoted(min(unknown))}.")
    if len(request.args.getlist("format")) > 1:
        abort(400, "format: is given twice")
    response = _json(questions.resolve(reader(), g.token, {**query, "profile": profile}))
    etag = hashlib.sha256(response.get_data()).hexdigest()
    if request.if_none_match.contains_weak(etag):
        response = Response(status=304)
    response.set_etag(etag)
    response.headers["Cache-Control"] = "private, no-cache"
    return response


def _json(data: object) -> Response:
    return Response(to_json(data), content_type="application/json")
