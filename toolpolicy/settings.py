"""Every setting that toolpolicy takes from the environment."""

import binascii
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from .base.errors import invalid
from .base.words import quoted


class SignOn(NamedTuple):
    issuer: str
    client_id: str
    client_secret: str
    roles: dict[str, str]  # by the key of a group's name
    groups_claim: str


class Settings:
    """Each is checked when it is read, so that a mistake in one stops only the work that needs it."""

    def __init__(self, environment: Mapping[str, str] = os.environ) -> None:
        self._environment = environment

    @property
    def database(self) -> str:
        return self._environment.get("TOOLPOLICY_DB") or "toolpolicy.db"

    @property
    def token(self) -> str:
        return self._environment.get("TOOLPOLICY_TOKEN", "")

    @property
    def admin_password(self) -> str | None:
        return self._environment.get("TOOLPOLICY_ADMIN_PASSWORD")

    @property
    def trusted_proxies(self) -> int:
        name = "TOOLPOLICY_TRUSTED_PROXIES"
        given = self._environment.get(name, "").strip() or "0"
        if given not in map(str, range(10)):
            raise invalid(name, f"must be a number from 0 to 9, not {quoted(given)}")
        return int(given)

    @property
    def public_url(self) -> str:
        """Where people reach the server, without a last slash. Empty if it is not set."""
        name = "TOOLPOLICY_PUBLIC_URL"
        given = self._environment.get(name, "").strip()
        if given and not re.fullmatch(r"https?://[^\s/?#@<>|]+(/[^\s?#<>|]*)?", given):
            raise invalid(name, f"must be an address such as https://policy.example.com, not {quoted(given)}")
        return given.rstrip("/")

    @property
    def webhook_url(self) -> str:
        """Empty if it is not set. Slack's is a secret, so the error does not quote it."""
        name = "TOOLPOLICY_WEBHOOK_URL"
        given = self._environment.get(name, "").strip()
        host = r"(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?|\[[0-9a-fA-F:.]+\]"
        found = re.fullmatch(rf"https?://(?:{host})(?::\d+)?(?:[/?][!-~]*)?", given, re.ASCII)
        with suppress(ValueError):
            if not given or (found and urlsplit(given).port != 0):
                return given
        example = "https://hooks.example.com/path"
        raise invalid(
            name, f"must be an address such as {example}, in ASCII, with no space, user or password"
        )

    @property
    def webhook_secret(self) -> bytes:
        name = "TOOLPOLICY_WEBHOOK_SECRET"
        given = self._environment.get(name, "").strip().removeprefix("whsec_").rstrip("=")
        with suppress(ValueError):
            if len(key := binascii.a2b_base64(given + "=" * (-len(given) % 4), strict_mode=True)) >= 16:
                return key
        cause = (
            "must be whsec_ and then 16 bytes or more in base64" if given else "is needed to sign webhooks"
        )
        raise invalid(name, f'{cause}; make one with: echo "whsec_$(openssl rand -base64 32)"')

    def sign_on(self, roles: Sequence[str]) -> SignOn | None:
        """None if none of its settings is set. `roles` are those that a user can have."""
        names = [f"TOOLPOLICY_OIDC_{part}" for part in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET", "ROLES")]
        given = {name: self._environment.get(name, "").strip() for name in names}
        if not any(given.values()):
            return None
        if missing := [name for name in names if not given[name]]:
            raise invalid(", ".join(missing), "must be set too, for single sign-on")
        issuer, client_id, secret, pairs = given.values()
        origin = r"https://[^\s/?#@]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?"
        if not re.fullmatch(rf"({origin})(/[^\s?#]*)?", issuer) or "/.well-known/" in issuer:
            cause = (
                f"must be the issuer's https address, such as https://id.example.com, not {quoted(issuer)}"
            )
            raise invalid(names[0], cause)
        claim = self._environment.get("TOOLPOLICY_OIDC_GROUPS_CLAIM", "").strip() or "groups"
        return SignOn(issuer, client_id, secret, _roles_by_group(names[3], pairs, roles), claim)

    @property
    def approval_hours(self) -> float:
        name = "TOOLPOLICY_APPROVAL_HOURS"
        given = self._environment.get(name, "").strip()
        with suppress(ValueError):
            if 0 < (hours := float(given or 24)) <= 24 * 31:
                return hours
        raise invalid(name, f"must be a number above 0, and 744 at most, not {quoted(given)}")

    @property
    def activity_days(self) -> float:
        return self._activity_limit("TOOLPOLICY_ACTIVITY_DAYS", 30)

    @property
    def activity_megabytes(self) -> float:
        return self._activity_limit("TOOLPOLICY_ACTIVITY_MB", 1024)

    def _activity_limit(self, name: str, default: float) -> float:
        """After a mistake there is no limit.

        An error would fail decisions, and the default could remove what was meant to be kept.
        """
        import logging  # slow to import, and a hook that asks a server never comes here

        given = self._environment.get(name, "").strip()
        with suppress(ValueError):
            if (number := float(given or default)) > 0:
                return number
        advice = "%s must be a number above 0, not %r. Until it is, it removes no activity."
        logging.getLogger("toolpolicy.activity").warning(advice, name, given)
        return float("inf")


def _roles_by_group(name: str, pairs: str, roles: Sequence[str]) -> dict[str, str]:
    from .base.fields import key_of  # slow to import, and a hook that asks a server never comes here

    found: dict[str, str] = {}
    for pair in pairs.strip(",").split(","):
        group, _, role = map(key_of, pair.rpartition("="))
        if not group or role not in roles:
            raise invalid(name, f"{quoted(pair)} is not GROUP=ROLE, with one of the roles {', '.join(roles)}")
        if group == "owner":
            raise invalid(name, "'owner' stands for a token's owner, so it cannot be a group's name")
        found[group] = max(role, found.get(group, role), key=roles.index)
    return found
