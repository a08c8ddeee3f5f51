"""What a caller that is bound to profiles may ask, and what it may learn.

It must not be able to tell a hidden tool from an unknown one, or another profile from none.
"""

from collections.abc import Sequence

from ..answers.admission import RUN_STOPPED
from ..answers.values import Check, ToolSet
from ..base.errors import AccessDeniedError
from ..base.fields import key_of
from ..policy.decide.notices import Notice
from ..policy.decide.reasons import Reason
from ..policy.decide.request import PER_RUN, CheckRequest, Request
from .caller import Caller

_NO_SUCH_TOOL = Reason(
    "unknown_tool", "This run has no such tool.", "Call one of the tools that resolve lists."
)


def require_within(profiles: Sequence[str], request: Request) -> None:
    other = request.profile is not None and key_of(request.profile) not in map(key_of, profiles)
    if other or request.context is not None or request.at is not None:
        raise AccessDeniedError(
            "This token can ask only about the profiles that it is bound to, as they are now."
        )


def as_told(caller: Caller, request: CheckRequest, answer: Check, is_visible: bool) -> Check:
    if is_visible or not caller.is_bound:
        return answer
    reason = RUN_STOPPED if RUN_STOPPED in answer.reasons else _NO_SUCH_TOOL
    return Check(answer.revision, request.tool, "forbidden", (reason,))


def redacted(tools: ToolSet, request: Request) -> ToolSet:
    """The same tools, with only the codes of warnings, whose messages may name hidden tools."""
    warnings = tuple(Notice(found.code) for found in tools.warnings if not _is_about(request, found))
    # As the request spelt them: the stored spelling would tell a hidden tool from an unknown one.
    spelt = {name.lower(): name for name in request.required_tools}
    missing = tuple(sorted(spelt.get(name.lower(), name) for name in tools.missing_required))
    return ToolSet(tools.revision, tools.names, lambda: tuple(tools), lambda: missing, lambda: warnings)


def _is_about(request: Request, warning: Notice) -> bool:
    """Even the bare code of such a warning would tell whether a guessed name is a hidden tool's."""
    if warning.place is None:
        return False
    field = warning.place.field.removeprefix("context.")
    return not warning.place.kind or (field in PER_RUN and bool(getattr(request, field)))
