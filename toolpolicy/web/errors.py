"""Errors as pages. Where trying again can help, the page holds the form that was sent."""

from http import HTTPStatus
from urllib.parse import urlsplit

from flask import Response, current_app, g, render_template, request, session
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, MethodNotAllowed, RequestEntityTooLarge

from ..base.errors import (
    DatabaseUnavailableError,
    InvalidInputError,
    NotWritableError,
    ToolPolicyError,
    UnknownRecordError,
    UpgradeNeededError,
)
from ..base.words import quoted
from .access import SignedOut, drop_cookie, from_another_site
from .signin import SIGNED_OUT_HERE

LARGEST_FORM_HELD = 2**20  # for someone who is not signed in
_PASSWORDS = ("password", "current", "repeat")


def respond(error: HTTPException | ToolPolicyError) -> Response:
    if isinstance(error, CSRFError):
        return _unproven_form()
    if isinstance(error, SignedOut):
        return _page(403, "", resend=True, signed_out=True)
    return _http_error(error) if isinstance(error, HTTPException) else _policy_error(error)


def _http_error(error: HTTPException) -> Response:
    if isinstance(error, MethodNotAllowed):
        response = _page(405, "This address belongs to a button, and has no page of its own.")
        response.allow.update(error.valid_methods or ())
        return response
    if error.code == 413:
        return _page(
            413, f"The request's body is over the size limit of {'64 MiB' if 'user' in g else '64 KiB'}."
        )
    return _page(error.code or 500, error.description or "")


def _policy_error(error: ToolPolicyError) -> Response:
    if isinstance(error, DatabaseUnavailableError):
        return _database_away(error)
    status = 409
    if isinstance(error, UnknownRecordError):
        status = 404
    elif isinstance(error, InvalidInputError):
        status = 422
    # The same form would get the same answer, so only the words that were typed into it are handed back.
    return _page(status, str(error), reason=request.form.get("reason", "") if "user" in g else "")


def _database_away(error: DatabaseUnavailableError) -> Response:
    current_app.logger.error("%s", error)  # it names the host, which visitors need not learn
    if request.endpoint == "signin.logout" and not from_another_site():
        response = _page(503, SIGNED_OUT_HERE)
        drop_cookie(response)
        return response
    if isinstance(error, UpgradeNeededError):
        said = "The database needs `toolpolicy db upgrade` first. Ask whoever runs this server."
    elif isinstance(error, NotWritableError):
        return _page(503, "This server can only read its database. The server's log has the cause.")
    else:
        said = "The database is unavailable."
    response = _page(503, f"{said} The server's log has the cause.", resend=True)
    response.headers["Retry-After"] = "5"
    return response


def _unproven_form() -> Response:
    """Say why a form could not be shown to come from one of our pages."""
    if from_another_site() and not request.is_secure:
        return _page(400, "The form came from another site.")
    if request.is_secure and (cause := _wrong_referrer()):
        return _page(400, cause)
    cause = "The form has expired: the browser's cookie has changed since its page was opened."
    if "csrf_token" not in session:
        cause = "The browser sent no cookie, and signing in needs one. Allow cookies for this site."
        if current_app.config["SESSION_COOKIE_SECURE"] and not request.is_secure:
            cause = (
                "The browser sent no cookie. This server is set up to stand behind a TLS proxy, so its"
                " cookie only travels over https. Open it through the proxy."
            )
    if request.endpoint == "signin.login":
        return Response(render_template("login.html", error=cause), 400)
    return _page(400, cause, resend=True)


def _wrong_referrer() -> str | None:
    if not request.referrer:
        return "The browser did not say which page the form was on. Allow the Referer header for this site."
    try:
        page_host = urlsplit(request.referrer).netloc
    except ValueError:
        page_host = request.referrer
    if page_host == request.host:
        return None
    return (
        f"The form was on a page of {quoted(page_host)}, but the request reached this server as"
        f" {quoted(request.host)}. If the first is this server's public address, the proxy in front does"
        " not pass on the host. Have it keep the Host header, or set X-Forwarded-Host. In nginx:\n"
        "proxy_set_header Host $http_host;"
    )


def _page(status: int, detail: str, *, resend: bool = False, **shown: object) -> Response:
    """With `resend`, the page holds the form that was sent, and has a button to send it again."""
    held = _held_form() if resend else None
    shown |= {"title": HTTPStatus(status).phrase, "held": held, "no_way_back": held and _is_buttons_review()}
    return Response(render_template("error.html", status=status, detail=detail, **shown), status)


def _is_buttons_review() -> bool:
    """A button's review has no address of its own, so the browser cannot go back to it."""
    methods = request.url_rule and request.url_rule.methods
    return "reviewed" in request.form and "GET" not in (methods or ())


def _held_form() -> list[tuple[str, str]] | None:
    # Holding another site's form would lend it our CSRF token for the price of one click.
    if request.method != "POST" or from_another_site() or request.endpoint == "signin.login":
        return None
    if "user" not in g:
        request.max_content_length = request.max_form_memory_size = LARGEST_FORM_HELD
    try:
        sent = list(request.form.items(multi=True))
    except RequestEntityTooLarge:
        return None
    # A password is never written into a page, and without it the form would do only half of its work.
    if any(value for name, value in sent if name in _PASSWORDS) or any(request.files.values()):
        return None
    g.sent_token = request.form.get("csrf_token", "")
    return [(name, value) for name, value in sent if name != "csrf_token"]
