"""`/metrics`, and timing the answers to runtimes."""

from collections.abc import Iterable
from time import perf_counter
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, abort, request

from ..metrics import CONTENT_TYPE, Metrics, NoCountsError
from .access import TOKEN, needs
from .api.questions import identify
from .state import service

_KINDS = {f"/api/v1/{kind}": kind for kind in ("resolve", "check", "admit")}


def install(app: Flask, metrics: Metrics) -> None:
    @app.get("/metrics")
    @needs(TOKEN)
    def scrape() -> Response:
        try:
            text = metrics.scrape(identify(service(), request.environ))
        except NoCountsError as error:
            abort(503, str(error))
        return Response(text, content_type=CONTENT_TYPE, headers={"Cache-Control": "no-store"})


class Timed:
    """Times the answers to runtimes. It wraps the app, so that looking the token up is part of the time."""

    def __init__(self, app: WSGIApplication, metrics: Metrics) -> None:
        self.app, self.metrics = app, metrics

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path, started = environ["PATH_INFO"], perf_counter()
        response = self.app(environ, start_response)
        kind = "resolve" if path.startswith("/api/v1/profiles/") else _KINDS.get(path)
        if kind:
            self.metrics.took(kind, perf_counter() - started)
        return response
