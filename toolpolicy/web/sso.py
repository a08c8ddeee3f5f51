"""The pages of single sign-on."""

from importlib import import_module
from urllib.parse import urlencode

from flask import Blueprint, Flask, abort, current_app, redirect, render_template, request
from flask.typing import ResponseReturnValue

from ..base.errors import AccessDeniedError, invalid
from ..settings import Settings, SignOn
from ..store.accounts import provider_users
from ..store.accounts.tables import ROLES
from . import signin
from .access import ANYONE, needs
from .state import public_address, service

blueprint = Blueprint("sso", __name__)

START, CALLBACK = "/login/sso", "/login/sso/callback"
LONGEST_WAY_BACK = 1000  # it travels in the cookie, and browsers drop a large one
_PAGES = {
    "unreachable": (502, "The sign-on provider is not answering. Try again in a moment."),
    "refused": (403, "The sign-on provider did not sign you in: it refused, or you cancelled."),
    "invalid": (502, "The sign-on provider's answer was not accepted. The server's log has the cause."),
    "stale": (400, "This sign-in was already used, has expired, or began in another browser. Start again."),
}


def checked(settings: Settings) -> SignOn | None:
    """The settings, if single sign-on is on. It asks nothing of the provider."""
    if sign_on := settings.sign_on(ROLES):
        try:
            import_module(".provider", __package__)
        except ImportError as error:
            advice = f"needs `pip install 'toolpolicy[sso]'`: {error}"
            raise invalid("TOOLPOLICY_OIDC_ISSUER", advice) from error
    return sign_on


def install(app: Flask, settings: Settings) -> None:
    app.extensions["toolpolicy.sso"] = checked(settings)
    app.register_blueprint(blueprint)


@blueprint.app_template_global()
def sign_on_link(back: str | None) -> str | None:
    """The link leads to the callback's host, since the cookie that starts a sign-in must come back there."""
    if not current_app.extensions["toolpolicy.sso"]:
        return None
    return public_address() + START + (f"?{urlencode({'next': back})}" if back else "")


@blueprint.get(START)
@needs(ANYONE)
def start() -> ResponseReturnValue:
    settings, back = _settings(), request.args.get("next", "")
    from .provider import Provider, SignOnError  # only now, since it needs the `sso` extra

    try:
        kept = back if len(back) <= LONGEST_WAY_BACK else ""
        return redirect(Provider(settings).start(public_address() + CALLBACK, kept))
    except SignOnError as error:
        return _failed(error.cause, error.detail, back)


@blueprint.get(CALLBACK)
@needs(ANYONE)
def callback() -> ResponseReturnValue:
    settings, back = _settings(), ""
    from .provider import Provider, SignOnError

    provider, database, address = Provider(settings), service().database, request.remote_addr or ""
    try:
        back = provider.way_back()
        signin.keep(provider_users.sign_in(database, provider.finish(), settings.roles, address))
    except SignOnError as error:
        if error.cause != "stale":  # a reload is no attempt
            provider_users.note_failure(database, address, error.cause)
        return _failed(error.cause, error.detail, back)
    except AccessDeniedError as error:
        return render_template("login.html", error=error, back=back), 403
    return signin.go_back(back)


def _settings() -> SignOn:
    settings: SignOn | None = current_app.extensions["toolpolicy.sso"]
    return settings or abort(404, "Single sign-on is not set up on this server.")


def _failed(cause: str, detail: str, back: str) -> ResponseReturnValue:
    if detail:
        current_app.logger.error("Single sign-on failed (%s): %r", cause, detail[:500])
    status, said = _PAGES[cause]
    return render_template("login.html", error=said, back=back), status
