"""The library's way to ask which tools a run gets."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, TypedDict, Unpack

from ..answers.door import Door
from ..answers.values import Check, Explanation, ToolSet
from ..base.errors import invalid
from ..base.words import quoted
from ..policy.decide.request import CheckRequest, Request, profile_check, profile_request
from ..store.reader import Connected, Reader
from ..store.sql.database import Database
from ..store.sql.engine import Target

RunContext = Mapping[str, Any]


class Arguments(TypedDict, total=False):
    only: Iterable[str] | None
    without: Iterable[str] | None
    at: int | None
    run: str | None
    record: bool
    # These three go beside a profile.
    access_level: str | None
    runtime_tools: Iterable[Mapping[str, Any]] | None
    required_tools: Iterable[str] | None


class CallArguments(Arguments, total=False):
    source: str | None
    arguments: Mapping[str, Any] | None
    base: str | PathLike[str] | None
    cwd: str | PathLike[str] | None
    approval: str | None


class ToolPolicyResolver(Connected):
    """Answers from the database as it is at the moment of each call. Safe across threads and forks.

    It only reads, and connects on first use. With `max_staleness` it checks for changes at most once in that
    many seconds. Each call takes a `profile` or a `context`, never both.
    """

    def __init__(self, database: Target, *, max_staleness: float = 0) -> None:
        if not isinstance(max_staleness, int | float) or not max_staleness >= 0:
            raise invalid("max_staleness", f"must be 0 or more seconds, not {quoted(max_staleness)}")
        self._reader = Reader(Database(database), max_staleness)
        self._door = Door(self._reader.at)

    def resolve(
        self, context: RunContext | None = None, *, profile: str | None = None, **more: Unpack[Arguments]
    ) -> ToolSet:
        """The tools that the run may see."""
        if context is None and not more and type(profile) is str:
            return self._door.resolve(profile_request(profile))
        return self._door.resolve(Request.parse({"context": context, "profile": profile, **more}))

    def explain(
        self, context: RunContext | None = None, *, profile: str | None = None, **more: Unpack[Arguments]
    ) -> Explanation:
        """Every tool, with why the run sees it or does not."""
        return self._door.explain(Request.parse({"context": context, "profile": profile, **more}))

    def check(
        self,
        tool: str,
        context: RunContext | None = None,
        *,
        profile: str | None = None,
        **more: Unpack[CallArguments],
    ) -> Check:
        """Whether the run may call the tool of exactly this name, with no approval."""
        if context is None and not more and type(profile) is str and type(tool) is str and len(tool) <= 64:
            return self._door.check(profile_check(tool, profile))
        return self._door.check(
            CheckRequest.parse({"tool": tool, "context": context, "profile": profile, **more})
        )
