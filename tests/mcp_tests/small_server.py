"""A small MCP server that does as its plan says: `small_server.py PLAN`.

It reads the plan again for each message, and notes what it hears in a journal beside it. It is written
without the SDK, so that it starts quickly and can break the protocol's rules.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

PLAN = Path(sys.argv[1])
subscriptions = []


def note(**entry):
    with PLAN.with_suffix(".journal").open("a") as journal:
        journal.write(json.dumps(entry) + "\n")


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def announce(*_):
    for params in subscriptions if json.loads(PLAN.read_text())["modern"] else [{}]:
        send(method="notifications/tools/list_changed", params=params)


def call(params, request_id):
    """The arguments say what to do."""
    arguments = params.get("arguments") or {}
    print("called with", arguments, file=sys.stderr, flush=True)
    for step in range(arguments.get("steps", 0)):
        progress = {"progress": step + 1, "total": arguments["steps"], "message": f"step {step + 1}"}
        token = params["_meta"]["progressToken"]
        send(method="notifications/progress", params={"progressToken": token, **progress})
    if arguments.get("die"):
        os._exit(3)
    if arguments.get("freeze"):
        time.sleep(60)
    while "until" in arguments and not Path(arguments["until"]).exists():
        time.sleep(0.02)
    if "raw" in arguments:
        return print(arguments["raw"].replace("ID", json.dumps(request_id)), flush=True)
    if arguments.get("wait"):
        return None
    if "error" in arguments:
        return {"error": arguments["error"]}
    return {"result": arguments.get("result", {"content": [{"type": "text", "text": params["name"]}]})}


def answer(plan, request):
    method, params = request["method"], request.get("params", {})
    capabilities = {"tools": {"listChanged": True}} if plan["tools"] is not None else {}
    if method == "server/discover" and plan.get("initialize_first"):
        sys.exit(1)
    if method == "server/discover" and plan["modern"]:
        return {"result": {"supportedVersions": ["2026-07-28"], "capabilities": capabilities}}
    if method == "initialize":
        info = {"name": "small", "version": "1"}
        return {"result": {"protocolVersion": "2025-11-25", "capabilities": capabilities, "serverInfo": info}}
    if method == "subscriptions/listen":
        subscriptions.append({"_meta": {"io.modelcontextprotocol/subscriptionId": request["id"]}})
        send(method="notifications/subscriptions/acknowledged", params=params | subscriptions[-1])
        return None
    if method == "tools/list" and plan["tools"] is not None:
        if "list_error" in plan:
            return {"error": {"code": -32000, "message": plan["list_error"]}}
        pages = plan.get("pages", {"first": {"tools": plan["tools"]}})
        if (cursor := params.get("cursor", "first")) not in pages:
            return {"error": {"code": -32602, "message": "No such cursor"}}
        return {"result": pages[cursor]}
    return (
        call(params, request["id"])
        if method == "tools/call"
        else {"error": {"code": -32601, "message": "No such method"}}
    )


def main():
    plan = json.loads(PLAN.read_text())
    signal.signal(signal.SIGUSR1, announce)
    pids = [os.getpid()]
    if plan.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        pids += [os.getppid(), subprocess.Popen(["sleep", "60"]).pid]
    note(method="start", pids=pids, env=dict(os.environ), cwd=str(Path.cwd()))
    if "crash" in plan:
        sys.exit(plan["crash"])
    print(plan.get("banner", ""), end="", flush=True)
    while "wait_for" in plan and not Path(plan["wait_for"]).exists():
        time.sleep(0.02)
    for line in sys.stdin:
        request, plan = json.loads(line), json.loads(PLAN.read_text())
        note(**request)
        if "id" in request and not plan.get("mute") and (reply := answer(plan, request)):
            if plan["modern"] and "result" in reply:
                reply["result"] |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
            send(id=request["id"], **reply)
    if plan.get("stubborn"):
        time.sleep(60)


if __name__ == "__main__":
    main()
