"""The gateway for a team, over MCP's streamable HTTP at `/mcp/PROFILE`.

Each pair of a token and a profile gets a gateway of its own, with its own sessions and approvals. So a
session's id is of no use with another token, and revoking a token ends all that it had open.
"""

import socket
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

import anyio
import uvicorn
from anyio.abc import TaskGroup, TaskStatus
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from ..base.errors import AccessDeniedError, DatabaseUnavailableError, ToolPolicyError
from ..base.fields import key_of
from ..metrics import CONTENT_TYPE, NoCountsError
from ..policy.decide.request import Request
from ..service.authenticate import UnauthenticatedError, bearer_token, by_token
from ..service.caller import Caller
from ..service.service import Service
from ..store.accounts import tokens
from .calls import POLICY_AWAY
from .gateway import Gateway
from .metrics import GatewayMetrics, TimedBackend
from .origins import is_trusted, preflight, readable_by
from .pool import UpstreamPool
from .runs import Facts

# In seconds.
CHECK_TOKENS_EVERY = 0.5
LONGEST_IDLE = 30 * 60
MOST_SESSIONS = 1000  # of one token, for one profile


class _Tenant:
    """One token's gateway for one profile, and the requests that it has open."""

    def __init__(self, identify: Callable[[], Caller], gateway: Gateway) -> None:
        self.identify, self.gateway = identify, gateway
        self.sessions = StreamableHTTPSessionManager(gateway.server, max_sessions=MOST_SESSIONS)
        self.requests: set[anyio.CancelScope] = set()
        self.used_at = anyio.current_time()

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        """If the token stops working meanwhile, the reply is refused or ended, and not left hanging."""
        has_begun = has_ended = False

        async def noting(message: Message) -> None:
            nonlocal has_begun, has_ended
            has_begun = True
            has_ended = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        with anyio.CancelScope() as request:
            self.requests.add(request)
            try:
                await self.sessions.handle_request(scope, receive, noting)
            finally:
                self.requests.discard(request)
                self.used_at = anyio.current_time()
        if request.cancelled_caught and not has_begun:
            await _refusal(401, "The token is no longer valid.")(scope, receive, send)
        elif request.cancelled_caught and not has_ended:
            await send({"type": "http.response.body"})


class HttpGateway:
    """An ASGI app. `origins` are the web pages, beside those on loopback, whose scripts may use it."""

    def __init__(
        self,
        service: Service,
        pool: UpstreamPool,
        origins: Collection[str],
        wait: float = 0,
        facts: Facts | None = None,
    ) -> None:
        self._service, self._pool, self._wait, self._facts = service, pool, wait, facts
        self._origins = origins
        self._metrics = GatewayMetrics(service)
        self._tenants: dict[tuple[str, str], _Tenant] = {}
        self._adding_tenant = anyio.Lock()
        self._tasks: TaskGroup

    async def run(self, listener: socket.socket) -> None:
        """Serve until SIGTERM or SIGINT."""
        config = uvicorn.Config(self, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=2)
        async with anyio.create_task_group() as self._tasks:
            self._tasks.start_soon(self._pool.run)
            await uvicorn.Server(config).serve([listener])
            self._tasks.cancel_scope.cancel()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        if (origin := headers.get("origin")) is None:  # only a browser sends one
            await self._answer(scope, receive, send)
        elif not is_trusted(origin, self._origins):
            await _refusal(403, "Pages of that origin may not use this gateway.")(scope, receive, send)
        elif scope["method"] == "OPTIONS":
            await preflight(headers)(scope, receive, readable_by(origin, send))
        else:
            await self._answer(scope, receive, readable_by(origin, send))

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            answer = await self._route(scope["path"], Headers(scope=scope))
        except DatabaseUnavailableError as error:
            self._pool.log(f"refusing a request: {error}")
            answer = _refusal(503, POLICY_AWAY)
        except NoCountsError as error:
            answer = _refusal(503, str(error))
        except AccessDeniedError as error:
            answer = _refusal(401 if isinstance(error, UnauthenticatedError) else 403, str(error))
        except ToolPolicyError as error:
            answer = _refusal(404, str(error))
        await (answer.serve if isinstance(answer, _Tenant) else answer)(scope, receive, send)

    async def _route(self, path: str, headers: Headers) -> _Tenant | Response:
        if path == "/healthz":
            return JSONResponse({"status": "ok"})
        authorization = headers.get("authorization", "")
        authenticate = partial(by_token, self._service, authorization)
        if path == "/metrics":
            text = await self._pool.ask(lambda: self._metrics.scrape(authenticate()))
            return Response(text, headers={"Content-Type": CONTENT_TYPE, "Cache-Control": "no-store"})
        if not path.startswith("/mcp/"):
            return _refusal(404, "A profile's tools are at /mcp/PROFILE.")
        profile = path.removeprefix("/mcp/").removesuffix("/")
        identify = partial(by_token, self._service, authorization, is_use=False)
        backend = TimedBackend(self._service, identify, self._metrics)
        caller = await self._pool.ask(authenticate)
        # This raises if the profile is unknown, or the token may not use it.
        await self._pool.ask(lambda: backend.resolve(Request.parse({"profile": profile, "record": False})))
        key = (tokens.hash_of(bearer_token(authorization)), key_of(profile))
        async with self._adding_tenant:
            if key not in self._tenants:
                log = partial(self._log, caller.name, profile)
                gateway = Gateway(backend, profile, self._pool, log, self._wait, self._facts)
                await self._tasks.start(self._keep, key, _Tenant(identify, gateway))
            self._tenants[key].used_at = anyio.current_time()
            return self._tenants[key]

    def _log(self, caller: str, profile: str, text: str) -> None:
        self._pool.log(f"[{caller}, {profile}] {text}")

    async def _keep(self, key: tuple[str, str], tenant: _Tenant, *, task_status: TaskStatus[None]) -> None:
        """Run a tenant until it is idle, or its token stops working."""
        async with tenant.sessions.run(), anyio.create_task_group() as tasks:
            self._tenants[key] = tenant
            task_status.started()
            tasks.start_soon(tenant.gateway.tool_list.watch)
            with suppress(AccessDeniedError):
                while tenant.requests or anyio.current_time() < tenant.used_at + LONGEST_IDLE:
                    with suppress(DatabaseUnavailableError):  # no call gets through meanwhile
                        await self._pool.ask(tenant.identify)
                    await anyio.sleep(CHECK_TOKENS_EVERY)
            del self._tenants[key]
            for request in tenant.requests:
                request.cancel()
            tasks.cancel_scope.cancel()


def _refusal(status: int, message: str) -> JSONResponse:
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": message}}
    return JSONResponse(error, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
