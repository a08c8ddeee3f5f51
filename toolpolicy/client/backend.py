"""Where a runtime's requests go: to a database, or to a server."""

from typing import TYPE_CHECKING, Protocol

from ..answers.values import Check, Explanation, ToolSet
from ..policy.decide.request import AdmitRequest, CheckRequest, Request
from .server import PolicyServer, is_server

if TYPE_CHECKING:
    from ..store.sql.engine import Target

TIMEOUT = 10  # seconds


class Backend(Protocol):
    def resolve(self, request: Request) -> ToolSet: ...
    def explain(self, request: Request) -> Explanation: ...
    def check(self, request: CheckRequest) -> Check: ...
    def admit(self, request: AdmitRequest, idempotency_key: str | None = None) -> Check: ...
    def close(self) -> None: ...


def open_backend(
    target: "Target",
    *,
    caller: str,
    record: bool | None,
    token: str | None = None,
    timeout: float = TIMEOUT,
    max_staleness: float = 0,
) -> Backend:
    """The arguments are `ToolPolicyResolver`'s."""
    # Each is imported here, because SQLAlchemy and urllib3 are slow to import and only one is needed.
    if is_server(target):
        from .remote import RemoteBackend

        return RemoteBackend(PolicyServer(str(target), token), timeout, max_staleness, record is not False)

    from ..service.caller import Caller
    from ..service.service import Service
    from .local import LocalBackend

    runtime = Caller(caller)
    service = Service(target, timeout=timeout, max_staleness=max_staleness, record=bool(record))
    return LocalBackend(service, lambda: runtime)
