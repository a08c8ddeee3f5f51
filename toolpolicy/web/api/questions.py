"""The questions of runtimes: from a request's token and body to its answer's JSON."""

from collections.abc import Callable
from wsgiref.types import WSGIEnvironment

from pydantic import Field
from werkzeug.exceptions import BadRequest

from ...answers.values import resolution_of
from ...base.errors import InvalidInputError, NotTextError
from ...base.read_json import load_json
from ...base.shapes import Json
from ...base.targets import Format
from ...base.text import decode
from ...base.words import quoted
from ...client.server import FRESH_FOR
from ...policy.decide.request import AdmitRequest, CheckRequest, Request
from ...service import asking, polling
from ...service.admit import admit as admit_call
from ...service.authenticate import by_token
from ...service.caller import Caller
from ...service.service import Service


class ResolveRequest(Request):
    """Give `profile` or `context`. With `format`, `tools` holds what that target takes."""

    format: Format | None = None
    details: bool = Field(default=False, description="With no `format`, add what every format is made from.")


def identify(service: Service, environ: WSGIEnvironment) -> Caller:
    """The request's caller, as its token is at this moment.

    Call it after the body has been read. A client must gain nothing by holding its body back.
    """
    caller = by_token(service, environ.get("HTTP_AUTHORIZATION", ""))
    environ["toolpolicy.caller"], environ["toolpolicy.who"] = caller, f"token:{caller.name}"
    return caller


def read(body: bytes) -> Json:
    try:
        data = load_json(decode(body, "utf-8"))
    except NotTextError:
        raise BadRequest("body: is not UTF-8 text") from None
    except InvalidInputError as error:
        raise BadRequest(f"body: {error}") from None
    if not isinstance(data, dict):
        raise BadRequest(f"body: must be a JSON object, not {quoted(data)}")
    return data


def _note_ending(service: Service, caller: Caller, request: Request, environ: WSGIEnvironment) -> None:
    """Note when a guardrail's exception next ends. Call it before answering, or one may end in between."""
    if endings := asking.snapshot_for(service, caller, request).policy.endings:
        environ["toolpolicy.fresh_for"] = max(0, (endings[0] - service.now()).total_seconds())


def answer_headers(environ: WSGIEnvironment) -> list[tuple[str, str]]:
    """For a client that reuses answers: the seconds until an exception ends, if one is going to."""
    seconds = environ.get("toolpolicy.fresh_for")
    return [] if seconds is None else [(FRESH_FOR, f"{seconds:.6f}")]


def resolve(service: Service, caller: Caller, data: Json, environ: WSGIEnvironment) -> Json:
    request = ResolveRequest.parse(data)
    _note_ending(service, caller, request, environ)
    tools = asking.resolve(service, polling.excused(service, caller, request), request)
    if request.details and not request.format:
        return resolution_of(tools).to_dict()
    answer = tools.to_dict(request.format)
    if caller.is_bound:  # a format adds warnings of its own, and those too are told by their codes alone
        answer["warnings"] = [{"code": warning["code"]} for warning in answer["warnings"]]
    return answer


def explain(service: Service, caller: Caller, data: Json, environ: WSGIEnvironment) -> Json:
    request = Request.parse(data)
    _note_ending(service, caller, request, environ)
    return asking.explain(service, caller, request).to_dict()


def check(service: Service, caller: Caller, data: Json, environ: WSGIEnvironment) -> Json:
    request = CheckRequest.parse(data)
    _note_ending(service, caller, request, environ)
    return asking.check(service, caller, request).to_dict()


def admit(service: Service, caller: Caller, data: Json, environ: WSGIEnvironment) -> Json:
    request = AdmitRequest.parse(data)
    return admit_call(service, caller, request, environ.get("HTTP_IDEMPOTENCY_KEY")).to_dict()


BY_PATH: dict[str, Callable[[Service, Caller, Json, WSGIEnvironment], Json]] = {
    f"/api/v1/{question.__name__}": question for question in (resolve, explain, check, admit)
}
