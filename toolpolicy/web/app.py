"""The app factory."""

from collections.abc import Iterable
from typing import TextIO
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Response, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.proxy_fix import ProxyFix

from ..base.errors import DatabaseUnavailableError, ToolPolicyError
from ..metrics import Metrics
from ..resources import folder
from ..service.service import Service
from ..store.accounts import signins
from ..store.sql.engine import Target
from . import access, admin, errors, health, metrics, signin, sso
from .api import problems, routes
from .api.fast_path import FastPath
from .request_log import RequestLog

_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class _App(Flask):
    """The pages and the API. It starts without the database, so that a worker can start during an outage."""

    def wsgi_app(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not self.secret_key and not access.is_api(environ["PATH_INFO"]):
            try:
                self.secret_key = signins.cookie_key(self.extensions["toolpolicy"].database)
            except DatabaseUnavailableError as fault:
                environ["toolpolicy.fault"] = fault
        return super().wsgi_app(environ, start_response)

    def preprocess_request(self) -> ResponseReturnValue | None:
        # A fault from before the request had a context is raised here, where it can be answered.
        if fault := request.environ.pop("toolpolicy.fault", None):
            raise fault
        return super().preprocess_request()


def _answer_error(error: HTTPException | ToolPolicyError) -> Response:
    return problems.respond(error) if access.is_api(request.path) else errors.respond(error)


def create_app(
    target: Target, proxies: int = 0, *, record: bool = True, decision_log: TextIO | None = None
) -> Flask:
    """The admin and the HTTP API as a WSGI app, for a server of your own.

    `target` is a database that is already set up. `proxies` is how many TLS proxies stand in front, whose
    X-Forwarded headers are believed. Runtimes' decisions are recorded in the database, unless `record` is
    false, and are also written to `decision_log` as JSON lines.
    """
    app = _App(__name__, template_folder=folder("templates"))
    service = app.extensions["toolpolicy"] = Service(target, record=record, decision_log=decision_log)
    tls_headers = {"Strict-Transport-Security": "max-age=31536000"} if proxies else {}
    app.config.update(
        SESSION_COOKIE_NAME="toolpolicy",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=bool(proxies),
        MAX_CONTENT_LENGTH=64 * 1024,
        PROVIDE_AUTOMATIC_OPTIONS=False,
    )
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    access.install(app)
    app.register_error_handler(HTTPException, _answer_error)
    app.register_error_handler(ToolPolicyError, _answer_error)
    routes.install(app)
    admin.install(app)
    app.register_blueprint(signin.blueprint)
    sso.install(app, service.settings)
    app.register_blueprint(health.blueprint)
    measured = Metrics(service)
    metrics.install(app, measured)

    @app.after_request
    def protect(response: Response) -> Response:
        if not access.is_api(request.path):
            response.headers.update(_PAGE_HEADERS)
            response.headers.setdefault("Cache-Control", "no-store")
        response.headers.update(tls_headers)
        return response

    logged = RequestLog(metrics.Timed(FastPath(app.wsgi_app, service, tls_headers), measured))
    forwarded = ProxyFix(logged, x_for=proxies, x_proto=1, x_host=1, x_prefix=1)
    app.wsgi_app = forwarded if proxies else logged  # type: ignore[method-assign]
    return app
