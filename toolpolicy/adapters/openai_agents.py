"""The adapter for the OpenAI Agents SDK."""

import copy
import inspect
import json
import uuid
from asyncio import to_thread
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    RunContextWrapper,
    TContext,
    Tool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    get_current_trace,
)
from agents.tool_context import ToolContext

from ..client.resolver import RunContext
from .enforcer import Enforcer, Resolver, RunFacts, RunId, log, refusal

__all__ = ["ToolPolicyAgent"]

_ASKED = "asked "  # starts the key of the note about one question


@dataclass
class ToolPolicyAgent(Agent[TContext]):
    """An `Agent` whose tools follow the policy, those of its MCP servers too.

    It is an agent, not a setting on each tool, because `is_enabled` does not reach a server's tools and
    ends the run when a tool is revoked in mid-turn.
    """

    _: KW_ONLY
    resolver: Resolver
    profile: str | None = None
    context: RunContext | None = None
    source: str | None = None
    base: str | PathLike[str] | None = None
    run: RunId | None = None
    facts: RunFacts | None = None
    wait: float = 0

    def __post_init__(self) -> None:
        super().__post_init__()  # type: ignore[no-untyped-call]
        self._enforcer = Enforcer(
            self.resolver,
            profile=self.profile,
            context=self.context,
            source=self.source,
            base=self.base,
            run=self.run,
            facts=self.facts,
            wait=self.wait,
        )

    async def get_all_tools(self, run_context: RunContextWrapper[TContext]) -> list[Tool]:
        tools, saved = await super().get_all_tools(run_context), _SavedState(run_context)
        run = self._enforcer.run_of(run_context, saved.run)
        for name, arguments in saved.take_declined(self.name):
            await self._enforcer.admit_async(name, arguments, run, run_context, approval="declined")
        functions = [tool.name for tool in tools if isinstance(tool, FunctionTool)]
        others = [tool.name for tool in tools if not isinstance(tool, FunctionTool)]
        offered = await to_thread(self._enforcer.offered, functions, run, others)
        return [
            _guarded(tool, self._enforcer, run, self.name) if isinstance(tool, FunctionTool) else tool
            for tool in tools
            if tool.name in offered
        ]


def _guarded(tool: FunctionTool, enforcer: Enforcer, run: str | None, agent: str) -> FunctionTool:
    """A copy that admits each call. The tool's own guardrails and approval step still hold."""

    async def run_for(arguments: dict[str, Any] | str, context: RunContextWrapper[Any]) -> str | None:
        """An id that began after its conversation did would hide the earlier turns from the policy."""
        is_late = run == _SavedState(context).late_run
        if run and is_late and await to_thread(enforcer.needs_run, tool.name, arguments, context):
            log.warning("The policy needs to know which conversation this is. Give ToolPolicyAgent `run`.")
            return None
        return run

    async def needs_approval(
        context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        saved = _SavedState(context)
        if saved.is_waiting(call_id):  # the run was resumed with this call still unanswered
            return True
        if await to_thread(
            enforcer.question, tool.name, arguments, await run_for(arguments, context), context
        ):
            saved.note_question(call_id, agent, tool.name, arguments)
            return True
        own = tool.needs_approval
        wanted = own(context, arguments, call_id) if callable(own) else own
        return await wanted if inspect.isawaitable(wanted) else wanted

    async def admit(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        call, saved = data.context, _SavedState(data.context)
        if _is_before_approval(call):
            return ToolGuardrailFunctionOutput.allow()
        check = await enforcer.admit_async(
            tool.name,
            call.tool_arguments,
            await run_for(call.tool_arguments, call),
            call,
            approval="approved" if saved.is_approved(call.tool_call_id) else None,
            call=f"{saved.id} {call.tool_call_id}",
        )
        if check:
            return ToolGuardrailFunctionOutput.allow()
        return ToolGuardrailFunctionOutput.reject_content(refusal(check, asks_first=True))

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        return await tool.on_invoke_tool(context, arguments)

    guarded = copy.copy(tool)
    guarded.needs_approval = needs_approval
    guarded.tool_input_guardrails = [
        *(tool.tool_input_guardrails or ()),
        ToolInputGuardrail(admit, "toolpolicy"),
    ]
    if not callable(tool.needs_approval):
        # With its own invoker, the SDK would ask a person about every call whose defaults it fills in.
        guarded.on_invoke_tool = invoke
    return guarded


def _is_before_approval(call: ToolContext[Any]) -> bool:
    """The SDK can be set to run a tool's guardrails before it asks a person, as well as afterwards."""
    settings = call.run_config and call.run_config.tool_execution
    if not (settings and settings.pre_approval_tool_input_guardrails):
        return False
    invocation = call._tool_invocations.get(call.tool_call_id)
    return invocation is not None and not invocation.executed


class _SavedState:
    """What must last while a run waits for a person, perhaps as text and in another process.

    The SDK has no id for a run, no hook for a declined call, and no public place for notes. It does save each
    tool's record of approvals, so the notes go into the messages of a record that belongs to no tool.
    """

    def __init__(self, context: RunContextWrapper[Any]) -> None:
        self._records, self._input = context._approvals, context.turn_input
        self._notes = context._get_or_create_approval_entry("toolpolicy notes").rejection_messages
        self.id = self._notes.setdefault("id", f"run_{uuid.uuid4().hex}")

    @property
    def run(self) -> str:
        """The first of the trace's group, the trace's id and our own. With tracing off there is no trace."""
        if "run" not in self._notes:
            trace = get_current_trace()
            traced = (trace and trace.export()) or {}
            self._notes["run"] = traced.get("group_id") or traced.get("id") or self.id
            has_history = any(item.get("role") not in ("user", "system", "developer") for item in self._input)
            if has_history and not traced.get("group_id"):
                self._notes["late run"] = self._notes["run"]
        return self._notes["run"]

    @property
    def late_run(self) -> str | None:
        """`run`, if it was made for a later turn of a conversation that has no id."""
        return self._notes.get("late run")

    def note_question(self, call_id: str, agent: str, tool: str, arguments: dict[str, Any]) -> None:
        self._notes[_ASKED + call_id] = json.dumps([agent, tool, arguments])

    def is_waiting(self, call_id: str) -> bool:
        return _ASKED + call_id in self._notes

    def is_approved(self, call_id: str) -> bool:
        """Whether a person approved this very call. `is_tool_approved` also counts an `always_approve`."""
        return any(call_id in record.approved for record in self._records.values())

    def take_declined(self, agent: str) -> list[tuple[str, dict[str, Any]]]:
        """Forget the agent's questions that have been answered, and return the calls that were declined."""
        declined = []
        for record in list(self._records.values()):
            for call_id in filter(self.is_waiting, (*record.approved, *record.rejected)):
                asker, tool, arguments = json.loads(self._notes[_ASKED + call_id])
                if asker != agent:
                    continue
                del self._notes[_ASKED + call_id]
                if call_id in record.rejected:
                    declined.append((tool, arguments))
                else:  # after an `always_approve`, the SDK would not ask about the tool's next call
                    record.default_decision = None
        return declined


def definitions(holder: object) -> Iterator[dict[str, Any]]:
    """The tools of an agent, or one tool, as MCP would list them."""
    if isinstance(holder, FunctionTool):
        yield {
            "name": holder.name,
            "description": holder.description,
            "inputSchema": holder.params_json_schema,
        }
    elif isinstance(holder, Agent):
        for tool in holder.tools:
            yield from definitions(tool)
    elif name := getattr(holder, "name", None):  # a hosted tool, such as web search
        yield {"name": name, "inputSchema": {"type": "object", "properties": {}}}
