"""One decision as the activity keeps it. It holds no secret: reasons are codes, and values are masked."""

import json
from functools import lru_cache
from typing import Any, Literal, NamedTuple, NotRequired, Self

from pydantic_core import to_json
from typing_extensions import TypedDict

from ..answers import admission
from ..answers.values import Check, ToolSet
from ..base.fields import LONGEST_NAME, ActionName
from ..base.times import iso
from ..policy.decide.decision import Decision
from ..policy.decide.reasons import Reason
from ..policy.decide.request import AdmitRequest, CheckRequest, Request
from ..policy.model.catalog import Catalog
from .masking.arguments import ALL_MASKED, MASKED, masked, masked_real_paths, may_be_kept
from .masking.credentials import holds_credential
from .masking.schema_marks import marks_of
from .question import NOT_KEPT, Question

CALL_OUTCOMES = ("allowed", "asked", "refused")
ANSWERS = ("approved", "declined")  # what a person said to a call that was `asked`; not calls of their own
OUTCOMES = (*CALL_OUTCOMES, *ANSWERS, "resolved")
_OUTCOME_OF = {"direct": "allowed", "preview": "asked", "forbidden": "refused"}
_ANSWER_OF = {"used": "approved", "declined": "declined"}  # by the state of an approver's request
# The policy asks about a call that is refused with one of these, but nobody could be asked.
UNASKED = ("nobody_to_ask", "admit_required", "too_many_pending", "too_large_to_approve")
# The codes of the reasons that come from the runtime or from a person, and not from the policy.
BESIDES_POLICY = {*admission.CODES, *UNASKED, admission.RUN_STOPPED.code}
# What bears on a run's tools besides its profile. A client's own tools are kept by name alone: nothing else
# about them changes an answer, and their descriptions and schemas can hold anything.
_RUN_KEYS = {"context", "only", "without", "access_level", "runtime_tools", "required_tools"}
_ONLY_NAMES = {"runtime_tools": {"__all__": {"description", "input_schema"}}}
_LEFT_OUT: Any = {**_ONLY_NAMES, "context": _ONLY_NAMES}


class GuardrailRow(TypedDict):
    """What a guardrail had against a call. `rule` is a place in it, such as `rules[0].only` or `deny`."""

    name: str
    rule: str | None
    code: str
    enforce: bool


class RequestRow(TypedDict):
    """A request to named approvers. `times` has when it was asked, answered and closed, in that order.

    Only `id` is known in a log of decisions, and once the request is no longer kept.
    """

    id: str
    state: NotRequired[str]
    by: NotRequired[str | None]
    times: NotRequired[dict[str, str]]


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
    approval: NotRequired[str]  # an approver's answer if the row has a `request`, or else the runtime's word
    request: NotRequired[RequestRow]
    guardrails: NotRequired[list[GuardrailRow]]
    facts: NotRequired[dict[str, Any]]
    base: NotRequired[str]
    cwd: NotRequired[str]
    home: NotRequired[str]
    real_paths: NotRequired[dict[str, list[str]] | str]


class Objection(NamedTuple):
    """One thing that a guardrail had against a call."""

    code: str
    guardrail: str
    rule: str = ""  # empty in a row that an earlier schema held


class RecordedDecision(NamedTuple):
    """A question and its answer. Two that are equal may share a row. A text that does not apply is empty."""

    caller: str
    run: str
    question: Question
    revision: int
    outcome: str = "resolved"
    action: str = ""
    reasons: tuple[str, ...] = ()  # their codes
    watched: tuple[Objection, ...] = ()
    enforced: tuple[Objection, ...] = ()  # those of the reasons that came from guardrails
    request: str = ""  # the id of its request to named approvers
    is_check: bool = False  # a `check` spends nothing and marks nothing, as an `admit` may

    @classmethod
    def of(cls, caller: str, request: Request, decision: Decision, answer: ToolSet | Check) -> Self:
        run = _name(request.run)
        if isinstance(answer, ToolSet):
            question = Question(decision.profile or "", _run_keys(request, decision))
            return cls(caller, run, question, answer.revision)
        assert isinstance(request, CheckRequest)
        reasons = tuple([reason.code for reason in answer.reasons])
        return cls(
            caller,
            run,
            _question(request, decision, answer.tool, is_known="unknown_tool" not in reasons),
            answer.revision,
            _outcome(request, answer),
            answer.action,
            reasons,
            watched=_objections(answer.watched),
            enforced=_objections(answer.reasons),
            request=answer.approval.id if answer.approval else "",
            is_check=not isinstance(request, AdmitRequest),
        )

    @property
    def guardrails(self) -> list[GuardrailRow]:
        return [
            GuardrailRow(name=name, rule=rule or None, code=code, enforce=enforce)
            for objections, enforce in ((self.enforced, True), (self.watched, False))
            for code, name, rule in objections
        ]

    @property
    def rests_on_runtime(self) -> bool:
        """Whether more than the policy, such as an approval or the lack of one, had a part in its action."""
        return self.outcome in ANSWERS or not BESIDES_POLICY.isdisjoint(self.reasons)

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
        if self.request:
            row["request"] = RequestRow(id=self.request)
        if guardrails := self.guardrails:
            row["guardrails"] = guardrails
        if values:
            self._add_circumstances(row)
        return row

    def _add_circumstances(self, row: ActivityRow) -> None:
        """What the runtime gave with the arguments. It is shown only to those who may see them."""
        question = self.question
        if facts := question.fact_values:
            row["facts"] = facts
        for folder in ("base", "cwd", "home"):
            if path := getattr(question, folder):
                row[folder] = path
        if real_paths := question.real_paths:
            row["real_paths"] = MASKED if real_paths == MASKED else json.loads(real_paths)


def _outcome(request: CheckRequest, answer: Check) -> str:
    if answer.approval and answer.approval.state in _ANSWER_OF:
        return _ANSWER_OF[answer.approval.state]
    # A call that is forbidden by the time a person approves it is refused all the same.
    is_overruled = request.approval == "approved" and answer.action == "forbidden"
    return request.approval if request.approval and not is_overruled else _OUTCOME_OF[answer.action]


def _objections(reasons: tuple[Reason, ...]) -> tuple[Objection, ...]:
    found = []
    for reason in reasons:
        if reason.place and reason.place.kind == "guardrail":
            found.append(Objection(reason.code, reason.place.name, reason.place.field))
    return tuple(found)


def _question(request: CheckRequest, decision: Decision, tool: str, *, is_known: bool) -> Question:
    """The names of a tool that the policy knows are no secret, whatever they look like."""
    tool = tool if is_known else _name(tool)
    arguments = base = cwd = home = real_paths = source = name_at_source = facts = None
    if request.arguments is not None and decision.records_arguments:
        arguments = _arguments(request, decision, tool)
        base, cwd, home = _kept(request.base), _kept(request.cwd), _kept(request.home)
        if request.real_paths:
            real_paths = masked_real_paths(request.real_paths, arguments, f"{base} {cwd} {home}")
    elif request.arguments is not None:
        arguments = NOT_KEPT
    if request.facts:
        facts = masked(request.facts) if decision.records_arguments else NOT_KEPT
    if request.source:
        source = request.source if is_known else _kept(request.source)
        name_at_source = request.tool if is_known else _name(request.tool)
    profile, keys = decision.profile or "", _run_keys(request, decision)
    return Question(
        profile, keys, tool, arguments, base, cwd, source, name_at_source, home, real_paths, facts
    )


def _arguments(request: CheckRequest, decision: Decision, name: str) -> str:
    tool = decision.policy.catalog.get(name)
    if tool:
        schemas = [tool.projection.input_schema, tool.ability.input_schema]
    else:
        schemas = [own.input_schema for own in decision.context.runtime_tools if own.name == name]
    try:
        return masked(request.arguments or {}, marks_of(*schemas))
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


def _run_keys(request: Request, decision: Decision) -> str:
    if request.bare_profile:
        return ""
    keys = request.model_dump(mode="json", include=_RUN_KEYS, exclude=_LEFT_OUT, exclude_defaults=True)
    return to_json(_without_credentials(keys, decision.policy.catalog)).decode()


def _without_credentials(value: object, catalog: Catalog) -> object:
    """A key pasted into a list of names becomes a name that no tool has, so the context still parses."""
    if isinstance(value, dict):
        return {
            _without_credentials(key, catalog): _without_credentials(item, catalog)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_without_credentials(item, catalog) for item in value]
    return "masked" if isinstance(value, str) and _is_credential(value) and not catalog.get(value) else value
