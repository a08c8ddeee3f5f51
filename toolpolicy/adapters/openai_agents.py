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
from weakref import WeakKeyDictionary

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
from .enforcer import Enforcer, Resolver, Ruling

__all__ = ["ToolPolicyAgent"]

_untraced_runs: WeakKeyDictionary[RunContextWrapper[Any], str] = WeakKeyDictionary()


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

    def __post_init__(self) -> None:
        super().__post_init__()  # type: ignore[no-untyped-call]
        self._enforcer = Enforcer(
            self.resolver, profile=self.profile, context=self.context, source=self.source, base=self.base
        )

    async def get_all_tools(self, run_context: RunContextWrapper[TContext]) -> list[Tool]:
        tools, run = await super().get_all_tools(run_context), _run(run_context)
        functions = [tool.name for tool in tools if isinstance(tool, FunctionTool)]
        others = [tool.name for tool in tools if not isinstance(tool, FunctionTool)]
        offered = await to_thread(self._enforcer.offered, functions, run, others)
        return [
            _guarded(tool, self._enforcer, run) if isinstance(tool, FunctionTool) else tool
            for tool in tools
            if tool.name in offered
        ]


def _guarded(tool: FunctionTool, enforcer: Enforcer, run: str) -> FunctionTool:
    """A copy that checks each call. The tool's own guardrails and approval step still hold."""

    async def needs_approval(
        context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        ruling = await to_thread(enforcer.judge, tool.name, arguments, run, record=False)
        if ruling.action == "preview":  # recorded now, since a declined call never comes back
            await to_thread(enforcer.judge, tool.name, arguments, run)
            return True
        own = tool.needs_approval
        wanted = own(context, arguments, call_id) if callable(own) else own
        return await wanted if inspect.isawaitable(wanted) else wanted

    async def admit(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        call = data.context
        approved = call.is_tool_approved(tool.qualified_name, call.tool_call_id) is True
        try:
            arguments = json.loads(call.tool_arguments or "{}")
        except ValueError:
            ruling = Ruling("forbidden", "Its arguments must be one JSON object.")
        else:
            ruling = await to_thread(
                enforcer.judge, tool.name, arguments, run, "approved" if approved else None
            )
        if refusal := ruling.refusal(approved):
            return ToolGuardrailFunctionOutput.reject_content(refusal)
        return ToolGuardrailFunctionOutput.allow()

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


def _run(context: RunContextWrapper[Any]) -> str:
    """The trace's id. With tracing off the SDK has no id for a run, so one is made."""
    trace = get_current_trace()
    if trace and trace.export():
        return trace.trace_id
    return _untraced_runs.setdefault(context, f"run_{uuid.uuid4().hex}")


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
