"""An MCP server that has the workload's tools and does no work: `python -m benchmarks.mcp_server SIZE`."""

import json
import sys

from .workload import Workload


def main(size: int) -> None:
    tools = [
        {
            "name": ability["name"].partition("/")[2],
            "description": ability["description"],
            "inputSchema": ability["input_schema"],
            "annotations": {"readOnlyHint": True},
        }
        for ability in Workload(max(size, 100)).document()["abilities"][:size]
    ]
    hello = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
    results = {
        "initialize": hello | {"serverInfo": {"name": "many", "version": "1"}},
        "tools/list": {"tools": tools},
        "tools/call": {"content": []},
    }
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = results.get(request["method"])
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
