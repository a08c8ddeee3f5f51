"""Who is calling."""

from collections.abc import Sequence
from typing import NamedTuple

# Each may do all that those before it may. The `owner` holds the database itself.
_ROLES = ("runtime", "member", "viewer", "editor", "admin", "owner")


class Caller(NamedTuple):
    """A token, a signed-in user, or a program that has opened the database."""

    name: str
    role: str = "runtime"
    profiles: Sequence[str] | None = None  # those that it is bound to, or None when it may ask about any run
    stamp: str | None = None  # the policy's, if it was read with the token, which saves a second query
    is_token: bool = False  # a token and a user may have the same name
    is_audited: bool = False  # its decisions are recorded, whatever its requests say
    from_provider: bool = False  # a user who signs in there, and has no password here

    def can(self, role: str) -> bool:
        """Whether the caller has this role or a higher one."""
        return _ROLES.index(self.role) >= _ROLES.index(role)

    @property
    def is_bound(self) -> bool:
        return self.profiles is not None

    @property
    def sees_values(self) -> bool:
        """Whether it may see the arguments that the activity has kept."""
        return self.can("editor")
