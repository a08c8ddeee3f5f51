"""A way past Flask, which would double the cost, for the API's usual request: a short POST with a token."""

from collections.abc import Iterable, Mapping
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from pydantic_core import to_json
from werkzeug.exceptions import ClientDisconnected
from werkzeug.wsgi import get_content_length

from ...service.service import Service
from . import questions

_LONGEST_BODY = 64 * 1024


class FastPath:
    """Gives only the 200s. Any other request, and any fault, goes on to the app."""

    def __init__(self, app: WSGIApplication, service: Service, headers: Mapping[str, str]) -> None:
        self.app = app
        self.service = service
        self.headers = [("Content-Type", "application/json"), *headers.items()]

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            answer = self._answer(environ)
        except Exception as fault:
            # The body may be used up, so the app does not try again. It raises this, and renders the error.
            answer, environ["toolpolicy.fault"] = None, fault
        if answer is None:
            return self.app(environ, start_response)
        headers = [*self.headers, *questions.answer_headers(environ), ("Content-Length", str(len(answer)))]
        start_response("200 OK", headers)
        return [answer]

    def _answer(self, environ: WSGIEnvironment) -> bytes | None:
        question = questions.BY_PATH.get(environ["PATH_INFO"])
        if not question or environ["REQUEST_METHOD"] != "POST" or environ.get("QUERY_STRING"):
            return None
        length = get_content_length(environ)
        if not length or length > _LONGEST_BODY:
            return None
        body = environ["wsgi.input"].read(length)
        if len(body) < length:
            raise ClientDisconnected
        caller = questions.identify(self.service, environ)
        return to_json(question(self.service, caller, questions.read(body), environ))
