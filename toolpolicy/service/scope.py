"""What a caller that is bound to profiles may ask, and what it may learn.

It must not be able to tell a hidden tool from an unknown one, or another profile from none.
"""

from collections.abc import Sequence

from ..answers.values import Check, ToolSet
from ..base.errors import AccessDeniedError
from ..base.fields import key_of
from ..base.lazy import lazy
from ..formats.tool import Tool
from ..policy.decide.notices import Notice
from ..policy.decide.reasons import Reason
from ..policy.decide.request import PER_RUN, Request

_NO_SUCH_TOOL = Reason(
    "unknown_tool", "This run has no such tool.", "Call one of the tools that resolve lists."
)


def admit(request: Request, profiles: Sequence[str]) -> None:
    other = request.profile is not None and key_of(request.profile) not in map(key_of, profiles)
    if other or request.context is not None or request.at is not None:
        raise AccessDeniedError(
            "This token can ask only about the profiles that it is bound to, as they are now."
        )


def no_such_tool(revision: int, name: str) -> Check:
    return Check(revision, name, "forbidden", (_NO_SUCH_TOOL,))


def discreet(tools: ToolSet, request: Request) -> ToolSet:
    return ToolSet(tools.revision, tools.names, _Discreet(tools, request))


class _Discreet:
    """The same tools, with only the codes of warnings, whose messages may name hidden tools."""

    def __init__(self, whole: ToolSet, request: Request) -> None:
        self._whole = whole
        self.warnings = tuple(self.told(w) for w in whole.warnings if not _is_about_request(w, request))
        # As the request spelt them: the stored spelling would tell a hidden tool from an unknown one.
        spelt = {name.lower(): name for name in request.required_tools}
        self.missing_required = tuple(
            sorted(spelt.get(name.lower(), name) for name in whole.missing_required)
        )

    @lazy
    def tools(self) -> tuple[Tool, ...]:
        return tuple(self._whole)

    def told(self, warning: Notice) -> Notice:
        return Notice(warning.code, "")


def _is_about_request(warning: Notice, request: Request) -> bool:
    """Even the bare code of such a warning would tell whether a guessed name is a hidden tool's."""
    if warning.place is None:
        return False
    field = warning.place.field.removeprefix("context.")
    return not warning.place.kind or (field in PER_RUN and bool(getattr(request, field)))
