"""Talking to the OpenID provider. Only this module needs the `sso` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from authlib.integrations.flask_client import FlaskIntegration, FlaskOAuth2App
from flask import request, session
from requests import RequestException

from ..base.jsondata import text_fault
from ..settings import SignOn
from ..store.accounts.provider_users import Person
from .turns import out_of_turn

TIMEOUT = 10  # seconds, for each request
# Some providers give groups only for the last, and others refuse a scope that they do not list.
_SCOPES = ("email", "profile", "groups")


class SignOnError(Exception):
    """`cause` is unreachable, refused, invalid or stale. `detail` is for the server's log."""

    def __init__(self, cause: str, detail: str = "") -> None:
        self.cause, self.detail = cause, detail


class Provider:
    """Made for each request, so that an outage shows before the browser is sent there, and keys are fresh."""

    def __init__(self, settings: SignOn) -> None:
        self.settings = settings
        self.client = FlaskOAuth2App(
            FlaskIntegration("sso"),
            "sso",
            client_id=settings.client_id,
            client_secret=settings.client_secret,
            issuer=settings.issuer,
            server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"code_challenge_method": "S256", "default_timeout": TIMEOUT},
        )

    def start(self, callback: str, back: str) -> str:
        """Where to send the browser. Its cookie keeps the state, the nonce, the PKCE verifier and `back`."""
        with _asking():
            offered = self.client.load_server_metadata().get("scopes_supported") or _SCOPES[:2]
            scope = " ".join(["openid", *(scope for scope in _SCOPES if scope in offered)])
            started = self.client.create_authorization_url(callback, scope=scope)
        self.client.save_authorize_data(redirect_uri=callback, back=back, **started)
        return str(started["url"])

    def way_back(self) -> str:
        """The `back` of the sign-in that this request ends, which this browser must have started."""
        started = self.client.framework.get_state_data(session, request.args.get("state"))
        if not started:
            raise SignOnError("stale")
        return str(started["back"])

    def finish(self) -> Person:
        if error := request.args.get("error"):
            self.client.framework.clear_state_data(session, request.args["state"])
            raise SignOnError("refused", f"{error} {request.args.get('error_description', '')}")
        with _asking():
            token = self.client.authorize_access_token()
            if "id_token" not in token:
                raise ValueError("the provider sent no ID token")
            claims = dict(token["userinfo"])  # the ID token's, once it has passed every check
            is_complete = {"email", self.settings.groups_claim} <= claims.keys()
            if not is_complete and "userinfo_endpoint" in self.client.server_metadata:
                claims = {**self.client.userinfo(token=token), **claims}
            return self._person(claims)

    def _person(self, claims: dict[str, Any]) -> Person:
        subject, email = claims["sub"], claims.get("email")
        if not isinstance(subject, str) or not 0 < len(subject) <= 255 or text_fault(subject):
            raise ValueError("the ID token's subject is not valid")
        is_verified = isinstance(email, str) and claims.get("email_verified", True) in (True, "true")
        given = claims.get(self.settings.groups_claim)
        groups = [one for one in (given if isinstance(given, list) else [given]) if isinstance(one, str)]
        return Person(self.settings.issuer, subject, str(email) if is_verified else "", groups)


@contextmanager
def _asking() -> Iterator[None]:
    try:
        with out_of_turn(request.environ):
            yield
    except RequestException as error:
        raise SignOnError("unreachable", str(error)) from error
    except Exception as error:  # for a malformed answer, Authlib raises whatever reading it raised
        raise SignOnError("invalid", f"{type(error).__name__}: {error}") from error
