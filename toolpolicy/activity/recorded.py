"""One decision as the activity keeps it. It holds no secret: reasons are codes, and values are masked."""

from functools import lru_cache
from typing import Any, Literal, NamedTuple, NotRequired, Self

from pydantic_core import to_json
from typing_extensions import TypedDict

from ..answers import admission
from ..answers.values import Check, ToolSet
from ..base.fields import LONGEST_NAME, ActionName
from ..base.times import iso
from ..policy.decide.decision import Decision
from ..policy.decide.request import CheckRequest, Request
from .credentials import holds_credential, secret_properties
from .masking import ALL_MASKED, MASKED, masked, may_be_kept
from .question import NOT_KEPT, Question

CALL_OUTCOMES = ("allowed", "asked", "refused")
ANSWERS = ("approved", "declined")  # a person's, to a call that was `asked`, so each is not another call
OUTCOMES = (*CALL_OUTCOMES, *ANSWERS, "resolved")
_OUTCOME_OF = {"direct": "allowed", "preview": "asked", "forbidden": "refused"}
# What bears on a run's tools besides its profile. A client's own tools are kept by name alone: nothing else
# about them changes an answer, and their descriptions and schemas can hold anything.
_RUN_KEYS = {"context", "only", "without", "access_level", "runtime_tools", "required_tools"}
_ONLY_NAMES = {"runtime_tools": {"__all__": {"description", "input_schema"}}}
_LEFT_OUT: Any = {**_ONLY_NAMES, "context": _ONLY_NAMES}


class ActivityRow(TypedDict):
    """One decision, or several identical ones that were close in time."""

    time: str
    count: int
    kind: Literal["resolve", "check"]
    caller: str
    run: str | None
    profile: str | None
    context: dict[str, Any] | None
    tool: str | None
    action: ActionName | None
    reasons: list[str]
    watched: list[str]
    revision: int
    arguments: dict[str, Any] | None
    approval: NotRequired[str]


class Watched(NamedTuple):
    """One thing that a watching guardrail would have done."""

    code: str
    guardrail: str


class RecordedDecision(NamedTuple):
    """Equal ones are identical decisions. Text that does not apply is empty."""

    caller: str
    run: str
    question: Question
    revision: int
    outcome: str = "resolved"
    action: str = ""
    reasons: tuple[str, ...] = ()  # their codes
    watched: tuple[Watched, ...] = ()

    @classmethod
    def of(cls, caller: str, request: Request, decision: Decision, answer: ToolSet | Check) -> Self:
        run = _name(request.run)
        if isinstance(answer, ToolSet):
            return cls(caller, run, Question(decision.profile or "", _run_keys(request)), answer.revision)
        assert isinstance(request, CheckRequest)
        # A call that is forbidden by the time a person approves it is refused all the same.
        is_overruled = request.approval == "approved" and answer.action == "forbidden"
        outcome = request.approval if request.approval and not is_overruled else _OUTCOME_OF[answer.action]
        reasons = tuple([reason.code for reason in answer.reasons])
        watched = tuple([Watched(it.code, it.place.name if it.place else "") for it in answer.watched])
        question = _question(
            request, decision, _name(answer.tool) if "unknown_tool" in reasons else answer.tool
        )
        return cls(caller, run, question, answer.revision, outcome, answer.action, reasons, watched)

    @property
    def rests_on_runtime(self) -> bool:
        """Whether what the runtime said of the call, such as an approval, had a part in its action."""
        return self.outcome in ANSWERS or not admission.CODES.isdisjoint(self.reasons)

    def to_dict(self, at: float, count: int, *, values: bool = True) -> ActivityRow:
        row = ActivityRow(
            time=iso(at),
            count=count,
            kind="check" if self.action else "resolve",
            caller=self.caller,
            run=self.run or None,
            profile=self.question.profile or None,
            context=self.question.context,
            tool=self.question.tool if self.action else None,
            action=self.action or None,
            reasons=list(self.reasons),
            watched=[watched.code for watched in self.watched],
            revision=self.revision,
            arguments=self.question.values if values else None,
        )
        if self.outcome in ANSWERS:
            row["approval"] = self.outcome
        return row


def _question(request: CheckRequest, decision: Decision, tool: str) -> Question:
    arguments = base = cwd = source = name_at_source = None
    if request.arguments is not None and decision.records_arguments:
        arguments, base, cwd = _arguments(request, decision, tool), _kept(request.base), _kept(request.cwd)
    elif request.arguments is not None:
        arguments = NOT_KEPT
    if request.source:
        source, name_at_source = _kept(request.source), _name(request.tool)
    profile = decision.profile or ""
    return Question(profile, _run_keys(request), tool, arguments, base, cwd, source, name_at_source)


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


def _kept(text: str | None) -> str | None:
    return text if text is None or may_be_kept(text) else MASKED


def _name(text: str | None) -> str:
    """A run's id or an unknown tool's name, which the caller is free to make up."""
    if not text:
        return ""
    return MASKED if len(text) > LONGEST_NAME or _is_credential(text) else text


# A run's id and the names in its context come again with each of its calls. None is over 200 characters.
_is_credential = lru_cache(maxsize=4096)(holds_credential)


def _run_keys(request: Request) -> str:
    if request.bare_profile:
        return ""
    keys = request.model_dump(mode="json", include=_RUN_KEYS, exclude=_LEFT_OUT, exclude_defaults=True)
    return to_json(_without_credentials(keys)).decode()


def _without_credentials(value: object) -> object:
    """A key pasted into a list of names becomes a name that no tool has, so the context still parses."""
    if isinstance(value, dict):
        return {_without_credentials(key): _without_credentials(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_credentials(item) for item in value]
    return "masked" if isinstance(value, str) and _is_credential(value) else value
