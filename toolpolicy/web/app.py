"""The app factory."""

from flask import Flask, Response, request
from werkzeug.middleware.proxy_fix import ProxyFix

from ..resources import folder
from ..store.accounts import signins
from ..store.reader import Reader
from ..store.sql.database import Database
from ..store.sql.engine import Target
from . import access, admin, errors, health, signin
from .api import routes
from .api.fast_path import FastPath
from .request_log import RequestLog

_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def create_app(target: Target, proxies: int = 0) -> Flask:
    """`proxies` is how many TLS proxies stand in front, whose X-Forwarded headers are believed."""
    app = Flask(__name__, template_folder=folder("templates"))
    database = Database(target)
    reader = app.extensions["toolpolicy"] = Reader(database)
    tls_headers = {"Strict-Transport-Security": "max-age=31536000"} if proxies else {}
    app.config.update(
        SECRET_KEY=signins.cookie_key(database),
        SESSION_COOKIE_NAME="toolpolicy",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=bool(proxies),
        MAX_CONTENT_LENGTH=64 * 1024,
        PROVIDE_AUTOMATIC_OPTIONS=False,
    )
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    access.install(app)
    errors.install(app)
    routes.install(app)
    admin.install(app)
    app.register_blueprint(signin.blueprint)
    app.register_blueprint(health.blueprint)

    @app.after_request
    def protect(response: Response) -> Response:
        if not access.is_api(request.path):
            response.headers.update(_PAGE_HEADERS)
            response.headers.setdefault("Cache-Control", "no-store")
        response.headers.update(tls_headers)
        return response

    logged = RequestLog(FastPath(app, reader, tls_headers))
    forwarded = ProxyFix(logged, x_for=proxies, x_proto=1, x_host=1)
    app.wsgi_app = forwarded if proxies else logged  # type: ignore[method-assign]
    return app
