"""The API's questions: from a body to the door, and from its answer to JSON."""

from werkzeug.exceptions import BadRequest

from ...answers.shapes import Json
from ...answers.values import with_details
from ...base.errors import InvalidInputError
from ...base.text import load_json
from ...base.words import quoted
from ...policy.decide.request import CheckRequest, Request
from ...service.door import Door
from ...store.accounts.tokens import Token
from ...store.activity.recorder import Recorder
from ...store.reader import Reader
from ...store.snapshot import Snapshot
from .openapi import ResolveRequest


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


class Questions:
    """Answers the API's questions from one store, and has them recorded."""

    def __init__(self, reader: Reader, recorder: Recorder | None) -> None:
        self.reader, self.recorder = reader, recorder

    def _door(self, token: Token) -> Door:
        def snapshot_at(revision: int | None) -> Snapshot:
            return self.reader.at(revision, token.stamp)

        return Door(snapshot_at, token.name, token.profiles, self.recorder)

    def resolve(self, token: Token, data: Json) -> Json:
        request = ResolveRequest.parse(data)
        tools = self._door(token).resolve(request)
        return (
            with_details(tools) if request.details and not request.format else tools.to_dict(request.format)
        )

    def explain(self, token: Token, data: Json) -> Json:
        return self._door(token).explain(Request.parse(data)).to_dict()

    def check(self, token: Token, data: Json) -> Json:
        return self._door(token).check(CheckRequest.parse(data)).to_dict()


BY_PATH = {f"/api/v1/{ask.__name__}": ask for ask in (Questions.resolve, Questions.explain, Questions.check)}
