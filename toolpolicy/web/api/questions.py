"""The API's questions, and what a token may learn from their answers."""

from typing import TypeVar

from werkzeug.exceptions import BadRequest, Forbidden

from ...answers.snapshot import Snapshot
from ...answers.values import Check
from ...base.errors import InvalidInputError, Problem, UnknownRecordError
from ...base.fields import key_of
from ...base.text import load_json
from ...base.words import quoted
from ...policy.decide.notices import Notice
from ...policy.decide.reasons import Reason
from ...policy.decide.request import PER_RUN, Request
from ...store.accounts.tokens import Token
from ...store.reader import Reader
from .openapi import CheckRequest, Json, ResolveRequest

R = TypeVar("R", bound=Request)

_NO_SUCH_TOOL = Reason(
    "unknown_tool", "This run has no such tool.", "Call one of the tools that resolve lists."
)


def read(body: bytes) -> Json:
    try:
        data = load_json(body.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError:
        raise BadRequest("body: is not UTF-8 text") from None
    except InvalidInputError as error:
        raise BadRequest(f"body: {error}") from None
    if not isinstance(data, dict):
        raise BadRequest(f"body: must be a JSON object, not {quoted(data)}")
    return data


def resolve(reader: Reader, token: Token, data: Json) -> Json:
    asked = _asked(ResolveRequest, token, data)
    tools = _snapshot(reader, token, asked).resolve(asked)
    answer = tools.to_dict(asked.format)
    if token.profiles is not None:
        hidden = {warning.message for warning in tools.warnings if _is_about_request(warning, asked)}
        answer["warnings"] = [{"code": w["code"]} for w in answer["warnings"] if w["message"] not in hidden]
        # As the request spelt them: the stored spelling would tell a hidden tool from an unknown one.
        spelt = {name.lower(): name for name in asked.required_tools}
        answer["missing_required"] = sorted(spelt.get(name.lower(), name) for name in tools.missing_required)
    return answer


def explain(reader: Reader, token: Token, data: Json) -> Json:
    if token.profiles is not None:
        raise Forbidden("A token that is bound to profiles cannot explain, which would name hidden tools.")
    asked = Request.parse(data)
    return _snapshot(reader, token, asked).explain(asked).to_dict()


def check(reader: Reader, token: Token, data: Json) -> Json:
    asked = _asked(CheckRequest, token, data)
    answer = _snapshot(reader, token, asked).check(asked.tool, asked)
    hidden = any(reason.code not in ("needs_approval", "action_forbidden") for reason in answer.reasons)
    if hidden and token.profiles is not None:
        answer = Check(answer.revision, answer.tool, "forbidden", (_NO_SUCH_TOOL,))
    return answer.to_dict()


BY_PATH = {f"/api/v1/{question.__name__}": question for question in (resolve, explain, check)}


def _asked(model: type[R], token: Token, data: Json) -> R:
    asked = model.parse(data)
    if token.profiles is not None:
        other = asked.profile is not None and key_of(asked.profile) not in map(key_of, token.profiles)
        if other or asked.context is not None or asked.at is not None:
            raise Forbidden(
                "This token can ask only about the profiles that it is bound to, as they are now."
            )
    return asked


def _snapshot(reader: Reader, token: Token, asked: Request) -> Snapshot:
    try:
        return reader.at(asked.at, token.stamp)
    except UnknownRecordError as error:
        raise UnknownRecordError(Problem("at", str(error))) from None


def _is_about_request(warning: Notice, asked: Request) -> bool:
    """Even the bare code of such a warning would tell whether a guessed name is a hidden tool's."""
    if warning.place is None:
        return False
    field = warning.place.field.removeprefix("context.")
    return not warning.place.kind or (field in PER_RUN and bool(getattr(asked, field)))
