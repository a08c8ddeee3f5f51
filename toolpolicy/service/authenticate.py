"""From a credential to its caller. It is looked up each time, so that revoking it is immediate."""

from ..base.errors import AccessDeniedError
from ..store.accounts import members, signins, tokens
from .caller import Caller
from .service import Service


class UnauthenticatedError(AccessDeniedError):
    """There is no token, or not one that works."""


def bearer_token(authorization: str) -> str:
    """The secret in the value of an `Authorization` header."""
    scheme, _, secret = authorization.partition(" ")
    if scheme.lower() != "bearer":
        raise UnauthenticatedError("Send a token, as `Authorization: Bearer TOKEN`.")
    return secret.strip()


def by_token(service: Service, authorization: str, *, is_use: bool = True) -> Caller:
    """`is_use` is false when the server looks by itself, which must not count as the token's last use."""
    secret = bearer_token(authorization)
    token = tokens.authenticate(service.database, secret)
    if token is None:
        raise UnauthenticatedError("The token is unknown, expired or revoked.")
    if token.needs_membership:
        policy = service.reader.at(None, token.stamp).policy
        if not members.owner_is_member(service.database, policy, token.name, token.profiles or ()):
            raise UnauthenticatedError(
                "The token's owner is no longer a member of its profile, or the profile is gone."
            )
    if is_use:
        service.last_seen.note(secret, token.last_seen_at)
    return Caller(
        token.name, token.role, token.profiles, token.stamp, is_token=True, is_audited=token.audited
    )


def by_sign_in(service: Service, secret: str) -> Caller | None:
    user = signins.signed_in_user(service.database, secret)
    return user and Caller(user.name, user.role, from_provider=user.from_provider)
