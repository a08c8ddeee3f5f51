"""The questions that runtimes ask: `resolve`, `explain` and `check`.

Only answers for stored profiles are reused, so memory does not grow with what is asked.
"""

from ..answers.admission import ADMIT_REQUIRED, RUN_STOPPED, refused
from ..answers.from_decision import check_of, explanation, tool_set
from ..answers.values import Check, Explanation, ToolSet
from ..base.errors import AccessDeniedError
from ..policy.decide.calls import CallVerdict, judge
from ..policy.decide.decision import Decision
from ..policy.decide.request import CheckRequest, Request
from ..policy.model.records import Profile
from ..store.snapshot import Snapshot
from . import scope
from .caller import Caller
from .service import Service


def resolve(service: Service, caller: Caller, request: Request) -> ToolSet:
    """The tools that a run may see."""
    snapshot = snapshot_for(service, caller, request)
    decision = decide(snapshot, request)
    key = (decision, caller.is_bound)
    tools: ToolSet | None = snapshot.answers.get(key)
    if tools is None:
        tools = tool_set(decision, snapshot.revision, snapshot.unrecorded)
        if caller.is_bound:
            tools = scope.redacted(tools, request)
        if request.bare_profile:
            snapshot.keep(key, tools)
    service.recorder.record(caller, request, decision, tools)
    return tools


def explain(service: Service, caller: Caller, request: Request) -> Explanation:
    """Why each tool is visible or hidden."""
    if caller.is_bound:
        raise AccessDeniedError(
            "A token that is bound to profiles cannot explain, which would name hidden tools."
        )
    snapshot = snapshot_for(service, caller, request)
    return explanation(decide(snapshot, request), snapshot.revision, snapshot.unrecorded)


def check(service: Service, caller: Caller, request: CheckRequest) -> Check:
    """Whether a run may call a tool."""
    snapshot = snapshot_for(service, caller, request)
    decision = decide(snapshot, request)
    answer, verdict = judged(snapshot, decision, request)
    if request.run in snapshot.stopped:
        answer = refused(answer, RUN_STOPPED)
    elif verdict.needs_admit:  # a runtime would run it uncounted, or ask its own user
        answer = refused(answer, *answer.reasons, ADMIT_REQUIRED)
    service.recorder.record(caller, request, decision, answer)
    return scope.as_told(caller, request, answer, verdict.visible)


def snapshot_for(service: Service, caller: Caller, request: Request) -> Snapshot:
    """The policy that the request is about, if the caller may ask it."""
    if caller.profiles is not None:
        scope.require_within(caller.profiles, request)
    return service.reader.at(request.at, caller.stamp)


def decide(snapshot: Snapshot, request: Request) -> Decision:
    if (name := request.bare_profile) is None:
        return request.decide(snapshot.policy)
    return snapshot.decisions.get(name) or snapshot.decision(snapshot.policy.find(Profile, name, "profile"))


def judged(snapshot: Snapshot, decision: Decision, request: CheckRequest) -> tuple[Check, CallVerdict]:
    """The policy's answer for a call, whatever its run has done."""
    is_reusable = request.arguments is None and request.bare_profile
    key = (decision, request.tool, request.source)
    known: tuple[Check, CallVerdict] | None = snapshot.answers.get(key) if is_reusable else None
    if known is None:
        verdict = judge(decision, request.tool_call)
        known = check_of(verdict, snapshot.revision), verdict
        if is_reusable and snapshot.policy.catalog.get(verdict.tool):
            snapshot.keep(key, known)
    return known
