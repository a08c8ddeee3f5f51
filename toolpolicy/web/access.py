"""The one gate in front of every route."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote

from flask import Flask, Request, Response, abort, current_app, g, redirect, request, session, url_for
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_wtf import CSRFProtect
from itsdangerous import BadSignature
from werkzeug.exceptions import Forbidden

from ..base.jsondata import MAX_BYTES
from ..service.authenticate import by_sign_in
from .state import service

F = TypeVar("F", bound=Callable[..., Any])

ANYONE, TOKEN = "anyone", "token"
_csrf = CSRFProtect()


def needs(who: str) -> Callable[[F], F]:
    """Declare who may use a view: ANYONE, a TOKEN, or a role. A view that does not say is for admins."""

    def declare(view: F) -> F:
        view.needs = who  # type: ignore[attr-defined]
        return view

    return declare


def is_api(path: str) -> bool:
    return path.startswith("/api/") or path in ("/healthz", "/readyz", "/metrics")


class SignedOut(Forbidden):
    """A form arrived from one of our pages, with no sign-in behind it."""


class _Cookie(SecureCookieSessionInterface):
    """The pages' cookie. The API never reads or sets it.

    Browsers share cookies between all ports and paths of a host. So that two installations there do not
    end each other's sign-ins, each writes a cookie with its own port in the name and its own path.
    """

    def get_cookie_name(self, app: Flask) -> str:
        name, port = super().get_cookie_name(app), request.host.rpartition(":")[2]
        return f"{name}-{port}" if port.isdecimal() else name

    def get_cookie_path(self, app: Flask) -> str:
        return quote(request.script_root) or "/"

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        serializer = self.get_signing_serializer(app)
        if is_api(request.path) or serializer is None:
            return None
        # The plain name is read too: a sign-in from before an upgrade has it.
        for name in (self.get_cookie_name(app), super().get_cookie_name(app)):
            for value in request.cookies.getlist(name):
                with suppress(BadSignature):
                    return self.session_class(serializer.loads(value))
        return self.session_class()


def drop_cookie(response: Response) -> None:
    """Sign this browser out without reading its cookie, which needs a key from the database."""
    cookie = current_app.session_interface
    for name in {cookie.get_cookie_name(current_app), current_app.config["SESSION_COOKIE_NAME"]}:
        response.delete_cookie(name, cookie.get_cookie_path(current_app))


def from_another_site() -> bool:
    """Whether the browser says that a page of some other site sent this request."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    return request.origin is not None and request.origin.partition("://")[2] != request.host


def install(app: Flask) -> None:
    app.config.update(WTF_CSRF_CHECK_DEFAULT=False, WTF_CSRF_TIME_LIMIT=None)
    app.session_interface = _Cookie()
    app.before_request(_require_access)
    _csrf.init_app(app)


def _require_access() -> ResponseReturnValue | None:
    endpoint = request.endpoint
    if endpoint is None:  # no such route; the error page still shows the menu to those who have one
        _identify()
        return None
    who = ANYONE if endpoint == "static" else getattr(current_app.view_functions[endpoint], "needs", "admin")
    if who == TOKEN:
        return None  # the API admits its own callers
    if who != ANYONE:
        if not _identify():
            if request.method == "POST" and not from_another_site():
                raise SignedOut  # a redirect would lose what the form held
            back = quote(request.script_root) + request.full_path.rstrip("?")
            return redirect(url_for("signin.login", next=back if request.method == "GET" else None))
        if not g.user.can(who):
            abort(403, f"This needs the {who} role, and yours is {g.user.role}.")
        # Only those who are signed in may send anything large.
        request.max_content_length = request.max_form_memory_size = 2 * MAX_BYTES
        # A page outlives its sign-in, and someone else may have signed in on that browser since.
        if request.form.get("shown_to", g.user.name) != g.user.name:
            abort(403, "This form was shown to another user, and only they can send it.")
    _csrf.protect()
    return None


def _identify() -> bool:
    secret = session.get("sign_in")
    if found := secret and by_sign_in(service(), secret):
        g.user = found
        request.environ["toolpolicy.who"] = f"user:{found.name}"
    return bool(found)
