"""A FastMCP server, with a scripted client: python examples/with_fastmcp.py"""

import asyncio

import notes
from fastmcp import Client, FastMCP

from toolpolicy.adapters.fastmcp import ToolPolicyMiddleware

server = FastMCP("notes", tools=[notes.write_note, notes.erase_notes])
server.add_middleware(ToolPolicyMiddleware(notes.resolver(), profile="writer"))


async def main() -> None:
    async with Client(server) as client:
        for name, arguments in notes.CALLS:
            print((await client.call_tool_mcp(name, arguments)).content[0].text)


if __name__ == "__main__":
    asyncio.run(main())
