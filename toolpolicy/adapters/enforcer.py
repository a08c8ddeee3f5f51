"""What every adapter does, whatever its framework: choose the tools to offer, and admit each call."""

import asyncio
import json
import logging
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from os import PathLike
from typing import Any, TypedDict, Unpack

from ..answers.admission import ALREADY_ADMITTED, DECLINED, NOBODY_TO_ASK, is_for_user, is_pending, refused
from ..answers.values import Check
from ..base.errors import InvalidInputError, NotWritableError, ToolPolicyError, invalid
from ..base.fields import LONGEST_NAME
from ..base.words import quoted, slug
from ..client.async_resolver import AsyncToolPolicyResolver
from ..client.resolver import RunContext, ToolPolicyResolver
from ..client.used_in_memory import UsedInMemory
from ..client.waiting import pauses, where_to_answer
from ..formats.tool import Tool
from ..policy.decide.reasons import Reason
from ..policy.decide.request import AdmitRequest, CheckRequest

log = logging.getLogger("toolpolicy")

Resolver = ToolPolicyResolver | AsyncToolPolicyResolver
RunId = str | Callable[[Any], str | None]  # or a function from the framework's context to the id
Facts = Mapping[str, Any]
RunFacts = Facts | Callable[[Any], Facts | None]  # or a function from the framework's context to them
NOT_CHECKED = "The tool policy could not be checked. Try again later."
_NOT_ASKED = "Nobody was asked. Try it once more by itself, and if that fails, ask the person to do it."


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
    return " ".join(reason.message for reason in check.reasons)


def refusal(check: Check, *, asks_first: bool = False) -> str:
    """What to tell the model of a call that was not admitted.

    A framework that `asks_first` does so for all the calls of a reply before any runs. One of them may then
    fill a limit or mark the run, so that the next needs an approval after all.
    """
    if declined := next((reason for reason in check.reasons if reason.code == DECLINED.code), None):
        return declined.message
    where = f" {where_to_answer(check.approval.id, check.approval.url)}" if check.approval else ""
    words = why(check).replace(NOBODY_TO_ASK.message, _NOT_ASKED) if asks_first else why(check)
    return f"This call did not run. {words}{where}"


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
        self._facts: RunFacts = facts if callable(facts) else _checked(facts)
        self._looked_up: set[str] = set()
        self._used = UsedInMemory()

    def run_of(self, ctx: object, default: str | None) -> str | None:
        """The id that the option `run` gives, or else the framework's own."""
        given = self._run(ctx) if callable(self._run) else self._run
        if given is not None:
            return str(given)
        # The application chose the framework's id for other ends, so one that is no valid name is no mistake.
        if not default or (default.strip() and default.isprintable() and len(default) <= LONGEST_NAME):
            return default or None
        return sha256(ascii(default).encode()).hexdigest()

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
        self,
        name: str,
        arguments: Mapping[str, Any] | str,
        run: str | None,
        ctx: object,
        **said: Unpack[Said],
    ) -> Check:
        """`arguments` may be JSON text. It never raises: a call that cannot be checked is forbidden."""
        attempt = self._attempt(name, arguments, run, ctx, **said)
        check = attempt()
        for pause in pauses(self._wait):
            if not is_pending(check):
                break
            time.sleep(pause)
            check = attempt()
        return check

    async def admit_async(
        self,
        name: str,
        arguments: Mapping[str, Any] | str,
        run: str | None,
        ctx: object,
        **said: Unpack[Said],
    ) -> Check:
        """It waits on the loop, so a call that waits holds no thread, and can be cancelled."""
        attempt = self._attempt(name, arguments, run, ctx, **said)
        check = await asyncio.to_thread(attempt)
        for pause in pauses(self._wait):
            if not is_pending(check):
                break
            await asyncio.sleep(pause)
            # A thread cannot be cancelled, so it only looks. Else it might spend an approval for nobody.
            if not is_pending(await asyncio.to_thread(attempt, dry_run=True)):
                check = await asyncio.to_thread(attempt)
        return check

    def _attempt(
        self,
        name: str,
        arguments: Mapping[str, Any] | str,
        run: str | None,
        ctx: object,
        **said: Unpack[Said],
    ) -> Callable[..., Check]:
        """Asks about one call. Its facts are read once, since other facts would make it another request."""
        return partial(self._try, name, arguments, run, cache(lambda: self._facts_of(ctx)), **said)

    def _facts_of(self, ctx: object) -> Facts:
        if not callable(self._facts):
            return self._facts
        try:
            return _checked(self._facts(ctx))
        except Exception as error:  # the application's own mistake, of which the model is told nothing
            raise ToolPolicyError(f"The function given as `facts` failed: {error!r}") from error

    def _try(
        self,
        name: str,
        arguments: Mapping[str, Any] | str,
        run: str | None,
        facts: Callable[[], Facts],
        *,
        approval: str | None = None,
        call: str | None = None,
        can_ask: bool = False,
        dry_run: bool = False,
    ) -> Check:
        try:
            admit = partial(
                self._resolver.admit,
                name,
                self._context,
                profile=self._profile,
                source=self._source,
                base=self._base,
                arguments=_parsed(arguments) if isinstance(arguments, str) else arguments,
                run=run,
                facts=facts(),
                approval=approval,
                can_ask=can_ask,
                dry_run=dry_run,
            )
            try:
                return admit(call=call)
            except NotWritableError:
                if approval != "approved":  # a request to an approver can be kept only in the database
                    raise
                # A runtime may have a read-only role. The approval is then good once in this process.
                if self._used.use(run, call):
                    return admit()
                return refused(admit(dry_run=True), ALREADY_ADMITTED)
        except ToolPolicyError as error:
            log.warning("A call to %s was refused, as it could not be checked: %s", quoted(name), error)
            message = str(error) if isinstance(error, InvalidInputError) else NOT_CHECKED
            return Check(0, name, "forbidden", (Reason("not_checked", message, ""),))

    def question(
        self, name: str, arguments: Mapping[str, Any] | str, run: str | None, ctx: object
    ) -> str | None:
        """Why the framework's user must approve a call, or None. For one that asks in a step before the call.

        The question is recorded. Any other call is left to `admit`, which must come last.
        """
        attempt = self._attempt(name, arguments, run, ctx, can_ask=True)
        if not is_for_user(check := attempt(dry_run=True)):
            return None
        attempt()
        return why(check)

    def needs_run(self, name: str, arguments: Mapping[str, Any] | str, ctx: object) -> bool:
        """Whether a call is judged by what its run has done. In doubt, it is."""
        check = self._attempt(name, arguments, None, ctx, can_ask=True)(dry_run=True)
        return any(reason.code in ("run_required", "not_checked") for reason in check.reasons)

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


def _checked(facts: object) -> Facts:
    return CheckRequest.parse({"tool": "", "facts": facts}).facts


def _parsed(arguments: str) -> Mapping[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(arguments or "{}"), dict):
            return parsed
    raise invalid("", "Its arguments must be one JSON object.")
