"""Pydantic AI, with a scripted model: python examples/with_pydantic_ai.py"""

import notes
from pydantic_ai import Agent, DeferredToolRequests, ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from toolpolicy.adapters.pydantic_ai import ToolPolicyCapability

script = iter(notes.CALLS)


def model(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
    call = next(script, None)
    return ModelResponse(parts=[ToolCallPart(*call) if call else TextPart("Done.")])


agent = Agent(
    FunctionModel(model),
    tools=[notes.write_note, notes.erase_notes],
    capabilities=[ToolPolicyCapability(notes.resolver(), profile="writer")],
    output_type=[str, DeferredToolRequests],  # so that a call can wait for a person
)

if __name__ == "__main__":
    for message in agent.run_sync("Tidy my notes.").all_messages():
        for part in message.parts:
            if part.part_kind == "tool-return":
                print(part.content)
