"""What every adapter asks the resolver: which tools to offer, and whether a call may run."""

import logging
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, NamedTuple, TypedDict, Unpack

from ..base.errors import InvalidInputError, ToolPolicyError, invalid
from ..base.words import quoted, slug
from ..client.async_resolver import AsyncToolPolicyResolver
from ..client.resolver import RunContext, ToolPolicyResolver
from ..formats.tool import Tool
from ..policy.decide.reasons import Reason

log = logging.getLogger("toolpolicy")

Resolver = ToolPolicyResolver | AsyncToolPolicyResolver

DECLINED = "A person declined this call, so it did not run."
NOT_CHECKED = "The tool policy could not be checked. Try again later."


class Options(TypedDict, total=False):
    """What every adapter takes beside its resolver. Give `profile` or `context`."""

    profile: str | None
    context: RunContext | None
    source: str | None  # the source that the tools were imported under; their own names are then used
    base: str | PathLike[str] | None  # the folder where relative paths start


class Ruling(NamedTuple):
    """A call's action, and the reasons for it in words for a model or a person."""

    action: str
    why: str
    reasons: tuple[Reason, ...] = ()

    def refusal(self, approved: bool) -> str | None:
        """What to tell the model, or None if the call may run."""
        if self.action == "direct" or (self.action == "preview" and approved):
            return None
        unasked = " Nobody has approved it." if self.action == "preview" else ""
        return f"This call did not run. {self.why}{unasked}"


class Enforcer:
    """Asks about one profile or context, in the names that a framework has for its tools.

    Its methods block, so an async adapter calls them on a thread.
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
        self._source, self._base = options.get("source"), options.get("base")
        self._looked_up: set[str] = set()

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

    def judge(
        self,
        name: str,
        arguments: Mapping[str, Any],
        run: str | None,
        approval: str | None = None,
        record: bool = True,
    ) -> Ruling:
        """Never raises: a call that cannot be checked is forbidden."""
        try:
            check = self._resolver.check(
                name,
                self._context,
                profile=self._profile,
                source=self._source,
                base=self._base,
                arguments=arguments,
                run=run,
                approval=approval,
                record=record,
            )
        except ToolPolicyError as error:
            log.warning("A call to %s was refused, as it could not be checked: %s", quoted(name), error)
            return Ruling("forbidden", str(error) if isinstance(error, InvalidInputError) else NOT_CHECKED)
        return Ruling(check.action, " ".join(reason.message for reason in check.reasons), check.reasons)

    def _own_name(self, tool: Tool) -> str | None:
        if self._source is None:
            return tool.name
        origin = tool.details and tool.details.origin
        return origin.name if origin and slug(origin.source) == slug(self._source) else None

    def _warn_if_unknown(self, name: str) -> None:
        check = self._resolver.check(
            name, self._context, profile=self._profile, source=self._source, record=False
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
