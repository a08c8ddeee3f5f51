"""What every adapter does, whatever its framework: choose the tools to offer, and admit each call."""

import json
import logging
from asyncio import to_thread
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from hashlib import sha256
from os import PathLike
from typing import Any, TypedDict, Unpack

from ..answers.admission import (
    ALREADY_ADMITTED,
    DECLINED,
    NOBODY_TO_ASK,
    is_for_user,
    is_pending,
    messages_of,
    refused,
)
from ..answers.values import Check
from ..base.errors import InvalidInputError, NotWritableError, ToolPolicyError, invalid
from ..base.fields import LONGEST_NAME
from ..base.words import quoted, slug
from ..client.async_resolver import AsyncToolPolicyResolver
from ..client.resolver import RunContext, ToolPolicyResolver
from ..client.used_in_memory import UsedInMemory
from ..client.waiting import key_for_tries, new_key, wait_while, wait_while_async, where_to_answer
from ..formats.tool import Tool
from ..policy.decide.reasons import Reason
from ..policy.decide.request import AdmitRequest, checked_facts

log = logging.getLogger("toolpolicy")

Resolver = ToolPolicyResolver | AsyncToolPolicyResolver
RunId = str | Callable[[Any], str | None]  # or a function from the framework's context to the id
Arguments = Mapping[str, Any] | str  # or their JSON text
Facts = Mapping[str, Any]
RunFacts = Facts | Callable[[Any], Facts | None]  # or a function from the framework's context to them
NOT_CHECKED = "The tool policy could not be checked. Try again later."
_NOT_ASKED = Reason(
    NOBODY_TO_ASK.code,
    "Nobody was asked. Try it once more by itself, and if that fails, ask the person to do it.",
    NOBODY_TO_ASK.fix,
)


class Options(TypedDict, total=False):
    """What every adapter takes beside its resolver. Give `profile` or `context`."""

    profile: str | None
    context: RunContext | None
    source: str | None  # the source that the tools were imported under; their own names are then used
    base: str | PathLike[str] | None  # the folder where relative paths start
    run: RunId | None  # by default the framework's id for the conversation
    facts: RunFacts | None  # what the application knows of the run, for `only_facts`
    wait: float  # the seconds for which a call waits for an approver


class Said(TypedDict, total=False):
    """What a framework says of one call."""

    approval: str | None
    call: str | None
    can_ask: bool


def why(check: Check) -> str:
    """The reasons in words, for a model or a person."""
    return " ".join(messages_of(check.reasons))


def refusal(check: Check, *, asks_first: bool = False) -> str:
    """What to tell the model of a call that was not admitted.

    A framework that `asks_first` does so for all the calls of a reply before any runs. One of them may then
    fill a limit or mark the run, so that the next needs an approval after all.
    """
    if declined := next((reason for reason in check.reasons if reason.code == DECLINED.code), None):
        return declined.message
    words = messages_of(
        _NOT_ASKED if asks_first and reason.code == NOBODY_TO_ASK.code else reason for reason in check.reasons
    )
    if check.approval:
        words.append(where_to_answer(check.approval.id, check.approval.url))
    return " ".join(["This call did not run.", *words])


class Enforcer:
    """Asks about one profile or context, in the names that a framework has for its tools.

    Its plain methods block, so an async adapter calls them on a thread. `ctx` is the framework's context.
    """

    def __init__(self, resolver: Resolver, **options: Unpack[Options]) -> None:
        if not isinstance(resolver, Resolver):
            raise invalid("resolver", f"must be a ToolPolicyResolver, not a {type(resolver).__name__}")
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        if (options.get("profile") is None) == (options.get("context") is None):
            raise invalid("profile", "give either a profile or a context")
        self._resolver = resolver._resolver if isinstance(resolver, AsyncToolPolicyResolver) else resolver
        self._profile, self._context = options.get("profile"), options.get("context")
        self._source, self._base, self._run = options.get("source"), options.get("base"), options.get("run")
        self._wait = AdmitRequest.parse({"tool": "", "wait": options.get("wait", 0)}).wait
        facts = options.get("facts")
        self._facts: RunFacts = facts if callable(facts) else checked_facts(facts)
        self._looked_up: set[str] = set()
        self._used = UsedInMemory()
        self._counted_early: dict[str, AdmitRequest] = {}  # by idempotency key

    def run_of(self, ctx: object, default: str | None) -> str | None:
        """The id that the option `run` gives, or else the framework's own."""
        given = self._run(ctx) if callable(self._run) else self._run
        if given is not None:
            return str(given)
        if not default:
            return None
        # The framework's id was not chosen as a run's name, so one that is not a valid name is hashed.
        is_name = default.strip() and default.isprintable() and len(default) <= LONGEST_NAME
        return default if is_name else sha256(ascii(default).encode()).hexdigest()

    def offered(self, names: Iterable[str], run: str | None, unchecked: Iterable[str] = ()) -> set[str]:
        """Which of a framework's tools the model may see. An error stops the run.

        The calls to an `unchecked` tool never pass through the adapter, as when the model's provider runs
        it. So it is offered only if every call to it would be allowed.
        """
        tools = list(self._resolver.resolve(self._context, profile=self._profile, run=run))
        visible = {self._own_name(tool) for tool in tools}
        forbidden = {self._own_name(tool) for tool in tools if tool.action == "forbidden"}
        limited = {self._own_name(tool) for tool in tools if tool.action != "direct" or tool.guarded}
        unchecked = set(unchecked)
        present = unchecked.union(names)
        for name in sorted(present - visible - self._looked_up):
            self._warn_if_unknown(name)
        return (present & visible) - forbidden - (unchecked & limited)

    def admit(
        self, name: str, arguments: Arguments, run: str | None, ctx: object, **said: Unpack[Said]
    ) -> Check:
        """It never raises: a call that cannot be checked is forbidden."""
        try:
            request, key = self._to_send(self._request(name, arguments, run, ctx, **said))
            ask = partial(self._send, request, key)
            return wait_while(is_pending, ask(), ask, self._wait)
        except ToolPolicyError as error:
            return _not_checked(name, error)

    async def admit_async(
        self, name: str, arguments: Arguments, run: str | None, ctx: object, **said: Unpack[Said]
    ) -> Check:
        """The same, but a call that waits holds no thread, and can be cancelled."""

        async def ask_again() -> Check:
            # A thread cannot be cancelled, so a try that is under way could spend an approval for nobody.
            now = await to_thread(self._send, request.but(dry_run=True), key)
            return now if is_pending(now) else await to_thread(self._send, request, key)

        try:
            request, key = self._to_send(await to_thread(self._request, name, arguments, run, ctx, **said))
            check = await to_thread(self._send, request, key)
            return await wait_while_async(is_pending, check, ask_again, self._wait)
        except ToolPolicyError as error:
            return _not_checked(name, error)

    def question(self, name: str, arguments: Arguments, run: str | None, ctx: object) -> str | None:
        """Why the framework's user must approve a call, or None. For one that asks in a step before the call.

        The question is recorded. Any other call is left to `admit`, which must come last.
        """
        try:
            request = self._request(name, arguments, run, ctx, can_ask=True)
            if not is_for_user(self._send(request.but(dry_run=True))):
                return None
            check = self._send(request, key := new_key())
        except ToolPolicyError:  # `admit` then refuses the call, and says why
            return None
        if check:  # a limit has made room since the dry run, so the call has been counted
            self._counted_early[key] = request
        return why(check) if is_for_user(check) else None

    def needs_run(self, name: str, arguments: Arguments, ctx: object) -> bool:
        """Whether a call is judged by what its run has done. In doubt, it is."""
        try:
            check = self._send(self._request(name, arguments, None, ctx, can_ask=True).but(dry_run=True))
        except ToolPolicyError:
            return True
        return any(reason.code == "run_required" for reason in check.reasons)

    def _request(
        self, name: str, arguments: Arguments, run: str | None, ctx: object, **said: Unpack[Said]
    ) -> AdmitRequest:
        """Make it once for each call, since with other facts a later try would be another request."""
        given = _parsed(arguments) if isinstance(arguments, str) else arguments
        call = {"tool": name, "arguments": given, "run": run, "facts": self._facts_of(ctx), "can_ask": False}
        whose = {"profile": self._profile, "context": self._context, "source": self._source}
        return AdmitRequest.parse({**call, **whose, "base": self._base, **said})

    def _facts_of(self, ctx: object) -> Facts:
        if not callable(self._facts):
            return self._facts
        try:
            return checked_facts(self._facts(ctx))
        except Exception as error:  # the application's own mistake, of which the model is told nothing
            raise ToolPolicyError(f"The function given as `facts` failed: {error!r}") from error

    def _to_send(self, request: AdmitRequest) -> tuple[AdmitRequest, str | None]:
        """The request and its idempotency key.

        For a call that `question` has counted, they are the ones that it sent. The policy then judges the
        call again, but does not count it again.
        """
        for key, counted in self._counted_early.copy().items():
            is_same_call = request.but(can_ask=True, call=None) == counted
            if is_same_call and self._counted_early.pop(key, None) is not None:  # else another thread took it
                return counted, key
        return request, key_for_tries(self._wait)

    def _send(self, request: AdmitRequest, key: str | None = None) -> Check:
        admit = self._resolver._backend.admit
        try:
            return admit(request, key)
        except NotWritableError:
            if request.approval != "approved":  # a request to an approver can be kept only in the database
                raise
            # A runtime may have a read-only role. The approval is then good once in this process.
            if self._used.use(request.run, request.call):
                return admit(request.but(call=None))
            return refused(admit(request.but(call=None, dry_run=True)), ALREADY_ADMITTED)

    def _own_name(self, tool: Tool) -> str | None:
        if self._source is None:
            return tool.name
        origin = tool.details and tool.details.origin
        return origin.name if origin and slug(origin.source) == slug(self._source) else None

    def _warn_if_unknown(self, name: str) -> None:
        check = self._resolver.admit(
            name, self._context, profile=self._profile, source=self._source, dry_run=True
        )
        self._looked_up.add(name)
        if unknown := next((reason for reason in check.reasons if reason.code == "unknown_tool"), None):
            source = f" --source {self._source}" if self._source else ""
            log.warning(
                "The tool %s is hidden. %s If it is new, run `toolpolicy import --python MODULE:NAME%s`.",
                quoted(name),
                unknown.message,
                source,
            )


def _not_checked(name: str, error: ToolPolicyError) -> Check:
    log.warning("A call to %s was refused, as it could not be checked: %s", quoted(name), error)
    message = str(error) if isinstance(error, InvalidInputError) else NOT_CHECKED
    return Check(0, name, "forbidden", (Reason("not_checked", message, ""),))


def _parsed(arguments: str) -> Mapping[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(arguments or "{}"), dict):
            return parsed
    raise invalid("", "Its arguments must be one JSON object.")
