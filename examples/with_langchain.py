"""LangChain, with a scripted model: python examples/with_langchain.py"""

from typing import Any, Self

import notes
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from toolpolicy.adapters.langchain import ToolPolicyMiddleware


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools: Any, **settings: Any) -> Self:
        return self


calls = [{"name": name, "args": arguments, "id": str(n)} for n, (name, arguments) in enumerate(notes.CALLS)]
script = [*(AIMessage("", tool_calls=[call]) for call in calls), AIMessage("Done.")]

agent = create_agent(
    Scripted(messages=iter(script)),
    [notes.write_note, notes.erase_notes],
    middleware=[ToolPolicyMiddleware(notes.resolver(), profile="writer")],
)

if __name__ == "__main__":
    for message in agent.invoke({"messages": ["Tidy my notes."]})["messages"]:
        if message.type == "tool":
            print(message.content)
