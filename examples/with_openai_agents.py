"""The OpenAI Agents SDK, with a scripted model: python examples/with_openai_agents.py"""

import json
from typing import Any

import notes
from agents import Model, ModelResponse, RunConfig, Runner, Usage, function_tool
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

from toolpolicy.adapters.openai_agents import ToolPolicyAgent

script = enumerate(notes.CALLS)


class Scripted(Model):
    stream_response: Any = None

    async def get_response(self, *given: Any, **settings: Any) -> ModelResponse:
        for number, (name, arguments) in script:
            call = {"name": name, "arguments": json.dumps(arguments), "call_id": str(number)}
            return ModelResponse([ResponseFunctionToolCall(type="function_call", **call)], Usage(), None)
        text = ResponseOutputText(type="output_text", text="Done.", annotations=[])
        done = ResponseOutputMessage(
            type="message", id="m", role="assistant", status="completed", content=[text]
        )
        return ModelResponse([done], Usage(), None)


agent = ToolPolicyAgent(
    name="writer",
    model=Scripted(),
    tools=[function_tool(notes.write_note), function_tool(notes.erase_notes)],
    resolver=notes.resolver(),
    profile="writer",
)

if __name__ == "__main__":
    config = RunConfig(tool_not_found_behavior="return_error_to_model", tracing_disabled=True)
    for item in Runner.run_sync(agent, "Tidy my notes.", run_config=config).new_items:
        if item.type == "tool_call_output_item":
            print(item.output)
