"""One decision as the activity keeps it. It holds no secret: reasons are codes, and values are masked."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic_core import to_json

from ..base.jsondata import walk
from ..base.times import iso
from ..policy.decide.decision import Decision
from ..policy.decide.reasons import Reason
from ..policy.decide.request import CheckRequest, Request
from .credentials import holds_credential, secret_properties
from .masking import ALL_MASKED, MASKED, masked, may_be_kept

if TYPE_CHECKING:
    from ..service.door import Answered

NOT_KEPT = ""  # in place of arguments that were given, where neither the profile nor the agent keeps them
OUTCOMES = ("allowed", "asked", "refused", "approved", "declined", "resolved")
CALL_OUTCOMES = OUTCOMES[:3]  # a person's answer follows a call that was `asked`, and is not another call
_OUTCOME_OF = {"direct": "allowed", "preview": "asked", "forbidden": "refused", "": "resolved"}
_LONGEST_NAME = 200

# What bears on a run's tools besides its profile. A client's own tools are kept by name alone: nothing else
# about them changes an answer, and their descriptions and schemas can hold anything.
_RUN_FIELDS = {"context", "only", "without", "access_level", "runtime_tools", "required_tools"}
_ONLY_NAMES = {"runtime_tools": {"__all__": {"description", "input_schema"}}}
_LEFT_OUT: Any = {**_ONLY_NAMES, "context": _ONLY_NAMES}


class RecordedDecision(NamedTuple):
    """Equal entries are identical decisions. Text that does not apply is empty."""

    caller: str
    run: str
    profile: str
    request: str  # the request's other keys, as JSON: its context, what narrows it, `base`, `source`...
    tool: str
    action: str
    outcome: str
    reasons: str  # their codes, with spaces between
    watched: str  # a line for each reason: its code, a space, and the guardrail's name
    revision: int
    arguments: str | None  # as JSON, or NOT_KEPT; None when the request gave none

    @classmethod
    def of(cls, answered: Answered) -> "RecordedDecision":
        caller, revision, request, decision, check = answered
        run = _name(request.run) if request.run else ""
        rest = "" if request.bare_profile else _run_json(request)
        if check is None:
            return cls(caller, run, decision.profile or "", rest, "", "", "resolved", "", "", revision, None)
        assert isinstance(request, CheckRequest)
        arguments = None
        keeps = request.arguments is not None and decision.records_arguments
        if request.arguments is not None:
            arguments = _arguments(request, decision, check.tool) if keeps else NOT_KEPT
        base, cwd = (request.base, request.cwd) if keeps else (None, None)
        if request.source or base is not None or cwd is not None:
            own = _call_json(request.source, _name(request.tool) if request.source else None, base, cwd)
            rest = f"{rest[:-1]},{own[1:]}" if rest else own
        reasons = " ".join([reason.code for reason in check.reasons]) if check.reasons else ""
        return cls(
            caller,
            run,
            decision.profile or "",
            rest,
            _name(check.tool) if reasons == "unknown_tool" else check.tool,
            check.action,
            _outcome(check.action, request.approval),
            reasons,
            "\n".join(map(_watched, check.watched)) if check.watched else "",
            revision,
            arguments,
        )

    @property
    def asked(self) -> dict[str, Any]:
        """The request that would ask the same again, without its tool and arguments."""
        return request_of(self.profile, self.request)

    @property
    def values(self) -> dict[str, Any] | None:
        """The arguments, where they were kept."""
        return json.loads(self.arguments) if self.arguments else None

    @property
    def watchers(self) -> list[tuple[str, str]]:
        """The code and the guardrail of each thing that a watching guardrail would have done."""
        return [line.partition(" ")[::2] for line in self.watched.split("\n") if line]

    def to_dict(self, at: float, count: int, *, values: bool = True) -> dict[str, Any]:
        approval = {"approval": self.outcome} if self.outcome in ("approved", "declined") else {}
        return {
            "time": iso(at),
            "count": count,
            "kind": "check" if self.action else "resolve",
            "caller": self.caller,
            "run": self.run or None,
            "profile": self.profile or None,
            "context": self.asked.get("context"),
            "tool": self.tool if self.action else None,
            "action": self.action or None,
            "reasons": self.reasons.split(),
            "watched": [code for code, _ in self.watchers],
            "revision": self.revision,
            "arguments": self.values if values else None,
            **approval,
        }


def request_of(profile: str, rest: str) -> dict[str, Any]:
    return ({"profile": profile} if profile else {}) | (json.loads(rest) if rest else {})


def _arguments(request: CheckRequest, decision: Decision, name: str) -> str:
    tool = decision.policy.catalog.get(name)
    if tool:
        schemas = [tool.projection.input_schema, tool.ability.input_schema]
    else:
        schemas = [own.input_schema for own in decision.context.runtime_tools if own.name == name]
    try:
        return masked(request.arguments or {}, secret_properties(*schemas))
    except Exception:  # a caller's own objects can raise anything
        return ALL_MASKED


def _outcome(action: str, approval: str | None) -> str:
    """A call that is forbidden by the time a person approves it is refused all the same."""
    return (
        _OUTCOME_OF[action] if not approval or (action, approval) == ("forbidden", "approved") else approval
    )


def _watched(reason: Reason) -> str:
    return f"{reason.code} {reason.place.name if reason.place else ''}"


def _name(text: str) -> str:
    """A run's id or an unknown tool's name, which the caller is free to make up."""
    return MASKED if len(text) > _LONGEST_NAME else _short_name(text)


@lru_cache(maxsize=4096)
def _short_name(text: str) -> str:
    return MASKED if holds_credential(text) else text


def _call_json(source: str | None, tool: str | None, base: str | None, cwd: str | None) -> str:
    short = len(base or "") + len(cwd or "") < 1_000
    return (_remembered_call if short else _call)(source, tool, base, cwd)


def _call(source: str | None, tool: str | None, base: str | None, cwd: str | None) -> str:
    given = {"source": source, "tool": tool, "base": base, "cwd": cwd}
    kept = {key: text if may_be_kept(text) else MASKED for key, text in given.items() if text is not None}
    return to_json(kept).decode()


def _run_json(request: Request) -> str:
    text = request.model_dump_json(include=_RUN_FIELDS, exclude=_LEFT_OUT, exclude_defaults=True)
    return (_remembered_run if len(text) < 8_000 else _without_credentials)(text)


def _without_credentials(text: str) -> str:
    """A key pasted into a list of names becomes a name that no tool has, so the context still parses."""
    data = json.loads(text)
    for _, part in walk(data):
        for word in part if isinstance(part, dict) else [part] if isinstance(part, str) else ():
            if holds_credential(word):
                text = text.replace(to_json(word).decode(), '"masked"')
    return text


_remembered_call = lru_cache(maxsize=1024)(_call)
_remembered_run = lru_cache(maxsize=256)(_without_credentials)
