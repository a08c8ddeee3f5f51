"""Who is calling the API."""

from wsgiref.types import WSGIEnvironment

from werkzeug.exceptions import Unauthorized

from ...store.accounts import tokens
from ...store.reader import Reader


def admit(reader: Reader, environ: WSGIEnvironment) -> tokens.Token:
    """The request's token as it is at this moment, with the stamp of the policy at the same moment.

    Call it after the body has been read. A client must gain nothing by holding its body back.
    """
    scheme, _, secret = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthorized("Send a token, as `Authorization: Bearer TOKEN`.")
    token = tokens.authenticate(reader.database, secret.strip())
    if token is None:
        raise Unauthorized("The token is unknown, expired or revoked.")
    environ["toolpolicy.token"], environ["toolpolicy.who"] = token, f"token:{token.name}"
    return token
