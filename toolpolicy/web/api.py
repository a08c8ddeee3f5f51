"""The HTTP API for runtimes."""

import hashlib
from typing import Any, TypeVar

from flask import Flask, Response, abort, g, request
from pydantic_core import to_json
from werkzeug.routing import BaseConverter

from ..policy.errors import InvalidInputError, Problem, UnknownRecordError
from ..policy.fields import key_of
from ..policy.notices import Notice
from ..policy.reasons import Reason
from ..policy.request import PER_RUN, Request
from ..policy.text import load_json
from ..policy.words import quoted
from ..store.answers import Check
from ..store.snapshot import Snapshot
from .access import ANYONE, TOKEN, needs
from .openapi import CheckRequest, ResolveRequest, document
from .state import reader

R = TypeVar("R", bound=Request)

MAX_BODY = 1024 * 1024
_NO_SUCH_TOOL = Reason(
    "unknown_tool", "This run has no such tool.", "Call one of the tools that resolve lists."
)


class _AnyName(BaseConverter):
    """A profile's name, which may have slashes anywhere."""

    regex = "(?s:.+)"
    part_isolating = False


def install(app: Flask) -> None:
    app.url_map.converters["name"] = _AnyName
    app.url_map.merge_slashes = False
    for view in (resolve, explain, check):
        app.post(f"/api/v1/{view.__name__}")(view)
    app.get("/api/v1/profiles/<name:profile>/tools")(profile_tools)
    app.get("/api/v1/openapi.json")(openapi)


@needs(ANYONE)
def openapi() -> Response:
    return _json(document())


@needs(TOKEN)
def resolve() -> Response:
    return _json(_resolve(_asked(ResolveRequest, _body())))


@needs(TOKEN)
def profile_tools(profile: str) -> Response:
    query = request.args.to_dict()
    if unknown := query.keys() - {"format"}:
        abort(400, f"The only query parameter is `format`, not {quoted(min(unknown))}.")
    if len(request.args.getlist("format")) > 1:
        abort(400, "format: is given twice")
    response = _json(_resolve(_asked(ResolveRequest, {**query, "profile": profile})))
    etag = hashlib.sha256(response.get_data()).hexdigest()
    if request.if_none_match.contains_weak(etag):
        response = Response(status=304)
    response.set_etag(etag)
    response.headers["Cache-Control"] = "private, no-cache"
    return response


@needs(TOKEN)
def explain() -> Response:
    if _is_bound():
        abort(403, "A token that is bound to profiles cannot explain, which would name hidden tools.")
    asked = _asked(Request, _body())
    return _json(_snapshot(asked).explain(asked).to_dict())


@needs(TOKEN)
def check() -> Response:
    asked = _asked(CheckRequest, _body())
    answer = _snapshot(asked).check(asked.tool, asked)
    if _is_bound() and any(r.code not in ("needs_approval", "action_forbidden") for r in answer.reasons):
        answer = Check(answer.revision, answer.tool, "forbidden", (_NO_SUCH_TOOL,))
    return _json(answer.to_dict())


def _resolve(asked: ResolveRequest) -> dict[str, Any]:
    snapshot = _snapshot(asked)
    if asked.profile and asked.model_fields_set <= {"profile", "format"}:
        tools = snapshot.resolve_profile(asked.profile)  # worked out once for each revision
    else:
        tools = snapshot.resolve(asked)
    answer = tools.to_dict(asked.format)
    if _is_bound():
        hidden = {warning.message for warning in tools.warnings if _is_about_request(warning, asked)}
        answer["warnings"] = [{"code": w["code"]} for w in answer["warnings"] if w["message"] not in hidden]
    return answer


def _snapshot(asked: Request) -> Snapshot:
    try:
        return reader().at(asked.at)
    except UnknownRecordError as error:
        raise UnknownRecordError(Problem("at", str(error))) from None


def _is_about_request(warning: Notice, asked: Request) -> bool:
    """Even the bare code of such a warning would tell whether a guessed name is a hidden tool's."""
    if warning.place is None:
        return False
    field = warning.place.field.removeprefix("context.")
    return not warning.place.kind or (field in PER_RUN and bool(getattr(asked, field)))


def _is_bound() -> bool:
    return g.token.profiles is not None


def _body() -> dict[str, Any]:
    request.max_content_length = MAX_BODY + 1  # a chunked body is cut at the limit, so one more shows it
    body = request.get_data(cache=False)
    if len(body) > MAX_BODY:
        abort(413)
    try:
        data = load_json(body.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError:
        abort(400, "body: is not UTF-8 text")
    except InvalidInputError as error:
        abort(400, f"body: {error}")
    if not isinstance(data, dict):
        abort(400, f"body: must be a JSON object, not {quoted(data)}")
    return data


def _asked(model: type[R], data: object) -> R:
    asked = model.parse(data)
    if (bound := g.token.profiles) is not None:
        other = asked.profile is not None and key_of(asked.profile) not in map(key_of, bound)
        if other or asked.context is not None or asked.at is not None:
            abort(403, "This token can ask only about the profiles that it is bound to, as they are now.")
    return asked


def _json(data: object) -> Response:
    return Response(to_json(data), content_type="application/json")
