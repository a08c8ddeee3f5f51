"""A change's effect on the questions that runtimes have asked, as the JSON that a dry run gives."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from ...base.fields import ActionName


class ReplayedCall(TypedDict):
    """A call that would get another action."""

    profile: str | None
    context: dict[str, Any] | None
    tool: str
    arguments: dict[str, Any] | None
    before: ActionName
    after: ActionName
    count: int
    last_at: str


class ReplayedContext(TypedDict):
    """A run that no profile holds, and that would get other tools."""

    context: dict[str, Any] | None
    gained: list[str]
    lost: list[str]
    count: int
    last_at: str


class ReplayedQuestions(TypedDict):
    """How many calls would newly need approval, would no longer need it, and would have other approvers."""

    more: int
    fewer: int
    reassigned: int


class ReplayedCause(TypedDict):
    """A limit, an `after` or an `only_facts` that would newly have refused calls, or asked about them."""

    guardrail: str
    rule: str
    why: str
    action: ActionName
    count: int
    first_at: str


class ReplayedInOrder(TypedDict):
    """How many of the calls were asked again in their order, and for how many the answer is unknown."""

    calls: int
    unknown: int


class Replay(TypedDict):
    """`calls` counts the checks that were asked again, and `unknown` those whose answer cannot be told.

    `unknown_contexts` counts the requests for a run's tools whose context had a name masked.
    """

    since: str
    calls: int
    unknown: int
    dropped: int
    complete: bool
    changed: list[ReplayedCall]
    contexts: list[ReplayedContext]
    unknown_contexts: NotRequired[int]
    questions: NotRequired[ReplayedQuestions]
    causes: NotRequired[list[ReplayedCause]]
    in_order: NotRequired[ReplayedInOrder]
