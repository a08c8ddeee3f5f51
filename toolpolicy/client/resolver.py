"""The library's way to ask which tools a run gets."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from pydantic import StrictBool

from ..answers.admission import is_pending
from ..answers.values import Check, Explanation, ToolSet
from ..base.errors import invalid
from ..base.fields import Model, Name
from ..base.words import quoted
from ..policy.decide.request import AdmitRequest, CheckRequest, Request
from .backend import TIMEOUT, open_backend
from .waiting import key_for_tries, wait_while

if TYPE_CHECKING:
    from ..store.sql.engine import Target


RunContext = Mapping[str, Any]


class _RunArguments(TypedDict, total=False):
    only: Iterable[str] | None
    without: Iterable[str] | None
    run: str | None
    record: bool
    # These three go beside a profile.
    access_level: str | None
    runtime_tools: Iterable[Mapping[str, Any]] | None
    required_tools: Iterable[str] | None


class _ToolArguments(_RunArguments, total=False):
    source: str | None
    arguments: Mapping[str, Any] | None
    base: str | PathLike[str] | None
    cwd: str | PathLike[str] | None
    home: str | PathLike[str] | None
    real_paths: Mapping[str, Sequence[str]] | None
    facts: Mapping[str, Any] | None
    approval: str | None


class Arguments(_RunArguments, total=False):
    at: int | None


class CallArguments(_ToolArguments, total=False):
    at: int | None


class AdmitArguments(_ToolArguments, total=False):
    call: str | None
    can_ask: bool
    wait: float
    left_to_client: bool
    reports_answer: bool
    dry_run: bool


class _Recording(Model):
    record: StrictBool | None = None
    caller: Name = "library"


class ToolPolicyResolver:
    """Answers from the policy as it is at the moment of each call. Safe across threads and forks.

    `database` is a database's URL, path or `Engine`, or a server's URL with a `token`. It connects on first
    use. A call that gets no answer within `timeout` seconds is an error. With `max_staleness`, an answer
    may be that many seconds old. Each call takes a `profile` or a `context`, never both.

    A server records decisions under the token's name, unless `record` is false. On a database they are
    recorded only if `record` is true, under the name `caller`.
    """

    def __init__(
        self,
        database: "Target",
        *,
        token: str | None = None,
        timeout: float | None = None,
        max_staleness: float = 0,
        record: bool | None = None,
        caller: str = "library",
    ) -> None:
        if not isinstance(max_staleness, int | float) or not max_staleness >= 0:
            raise invalid("max_staleness", f"must be 0 or more seconds, not {quoted(max_staleness)}")
        self._timeout = TIMEOUT if timeout is None else timeout
        if type(self._timeout) not in (int, float) or not 0 < self._timeout <= 86_400:
            raise invalid("timeout", f"must be more than 0 seconds, and a day at most, not {quoted(timeout)}")
        caller = _Recording.parse({"record": record, "caller": caller}).caller
        self._backend = open_backend(
            database,
            caller=caller,
            record=record,
            token=token,
            timeout=self._timeout,
            max_staleness=max_staleness,
        )

    def close(self) -> None:
        """Close its connections. An `Engine` that was passed in is left open."""
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def resolve(
        self, context: RunContext | None = None, *, profile: str | None = None, **more: Unpack[Arguments]
    ) -> ToolSet:
        """The tools that the run may see."""
        return self._backend.resolve(Request.parse({"context": context, "profile": profile, **more}))

    def explain(
        self, context: RunContext | None = None, *, profile: str | None = None, **more: Unpack[Arguments]
    ) -> Explanation:
        """Every tool, with why the run sees it or does not."""
        return self._backend.explain(Request.parse({"context": context, "profile": profile, **more}))

    def check(
        self,
        tool: str,
        context: RunContext | None = None,
        *,
        profile: str | None = None,
        **more: Unpack[CallArguments],
    ) -> Check:
        """Whether the run may call the tool of exactly this name, with no approval."""
        return self._backend.check(
            CheckRequest.parse({"tool": tool, "context": context, "profile": profile, **more})
        )

    def admit(
        self,
        tool: str,
        context: RunContext | None = None,
        *,
        profile: str | None = None,
        **more: Unpack[AdmitArguments],
    ) -> Check:
        """The last step before a tool runs. If the answer is truthy, run it now, with these very arguments.

        For a `preview` answer, ask a person, and then call this again with their `approval`. But if the
        answer has an `approval` of its own, it waits for a named approver: try again later, or give `wait`.
        """
        request = AdmitRequest.parse({"tool": tool, "context": context, "profile": profile, **more})
        at_once = request.but(wait=0) if request.wait else request
        ask = partial(self._backend.admit, at_once, key_for_tries(request.wait))
        return wait_while(is_pending, ask(), ask, request.wait)
