"""Tries the hooks and starter policies with the real clients, against a scripted model. Run it by hand:

    npm install --prefix FOLDER @anthropic-ai/claude-code @openai/codex @google/gemini-cli
    unshare --net python -m tests.hooks.real_clients FOLDER

The clients are too large to install for each test run. It refuses to start where there is any network but
loopback, and each client gets an empty home folder, a made-up key, and its telemetry switched off.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from ..data import ROOT
from .scripted_model import ScriptedModel

SERVER = Path(__file__).parents[1] / "mcp_tests/small_server.py"


def claude_code(project, home, settings, model, server):
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(settings)
    model.calls = [
        *(
            ("Write", {"file_path": str(project / name), "content": "x"})
            for name in ("ok.txt", "key.pem", "../out.txt")
        ),
        *(("Bash", {"command": command}) for command in ("pwd", "touch unasked")),
        *((f"mcp__my-notes__{name}", {}) for name in ("peek", "drop")),
    ]
    options = [
        "--allowedTools",
        "Write,Bash,mcp__my-notes",
        "--mcp-config",
        json.dumps({"mcpServers": server}),
    ]
    return ["claude", "-p", "Go.", *options], {
        "ANTHROPIC_BASE_URL": model.address,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
    }


def codex(project, home, settings, model, server):
    (home / ".codex").mkdir()
    own = "\n".join(f"{key} = {json.dumps(value)}" for key, value in server["my-notes"].items())
    (home / ".codex/config.toml").write_text(
        'model = "gpt-5.5"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n'
        "[analytics]\nenabled = false\n"
        f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{model.address}"\n'
        f"[mcp_servers.my-notes]\n{own}\n{settings}"
    )
    patch = "*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch"
    model.calls = [
        *(("apply_patch", patch.format(name)) for name in ("ok.txt", "key.pem", "../out.txt")),
        *(("exec_command", {"cmd": command}) for command in ("pwd", "touch unasked")),
        *((f"mcp__my_notes.{name}", {}) for name in ("peek", "drop")),
    ]
    # With the client's own guards off, whatever is refused is refused by the hook.
    options = ["--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"]
    return ["codex", "exec", "--skip-git-repo-check", *options, "Go."], {}


def gemini_cli(project, home, settings, model, server):
    (home / ".gemini").mkdir()
    own = {
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "mcpServers": server,
    }
    own["security"] = {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}}
    (home / ".gemini/settings.json").write_text(json.dumps(json.loads(settings) | own))
    model.calls = [
        *(
            ("write_file", {"file_path": name, "content": "x"})
            for name in ("ok.txt", "key.pem", "../out.txt")
        ),
        *(("run_shell_command", {"command": command}) for command in ("pwd", "touch unasked")),
        *((f"mcp_my-notes_{name}", {}) for name in ("peek", "drop")),
    ]
    settings = {"GOOGLE_GEMINI_BASE_URL": model.address, "GEMINI_API_KEY": "none"}
    return ["gemini", "--yolo", "--model", "gemini-2.5-flash", "-p", "Go."], settings


def run(client, prepare, programs, folder):
    def toolpolicy(*words, input=None):
        command = [sys.executable, "-m", "toolpolicy", "--db", folder / "policy.db", *words]
        return subprocess.run(command, input=input, capture_output=True, text=True, check=True).stdout

    project, home, plan = folder / "project", folder / "home", folder / "notes.plan"
    project.mkdir()
    home.mkdir()
    tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("peek", "drop")]
    plan.write_text(json.dumps({"modern": False, "tools": tools}))
    server = {"my-notes": {"command": sys.executable, "args": [str(SERVER), str(plan)]}}
    toolpolicy("import", "--client", client)
    toolpolicy("import", "-", "--source", "my-notes", input=json.dumps(tools))
    starter = (ROOT / f"examples/{client}.yaml").read_text().replace("allow_only: [", "allow_only: [peek, ")
    toolpolicy("apply", "-", input=starter.replace("categories: [", "categories: [my-notes, "))

    with ScriptedModel([]) as model:
        (program, *words), settings = prepare(
            project, home, toolpolicy("hook", client, client, "--print-settings"), model, server
        )
        settings |= {"HOME": str(home), **{key: os.environ.get(key, "") for key in ("PATH", "PYTHONPATH")}}
        options = {"cwd": project, "env": settings, "stdin": subprocess.DEVNULL, "timeout": 180}
        done = subprocess.run([programs / program, *words], capture_output=True, text=True, **options)

    decided = [(row["tool"], row["action"]) for row in json.loads(toolpolicy("activity", "--json"))[::-1]]
    made = [name for name in ("ok.txt", "key.pem", "../out.txt", "unasked") if (project / name).exists()]
    heard = map(json.loads, plan.with_suffix(".journal").read_text().splitlines())
    called = [entry["params"]["name"] for entry in heard if entry["method"] == "tools/call"]
    print(f"{client}: the hook said {decided}; files made: {made}; MCP tools called: {called}")
    assert (made, called) == (["ok.txt"], ["peek"]), (model.results, done.stdout, done.stderr[-2000:])
    assert "must not" in model.results[1], model.results[1]


if __name__ == "__main__":
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Run this under `unshare --net`.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    clients = {"claude-code": claude_code, "codex": codex, "gemini-cli": gemini_cli}
    for name in sys.argv[2:] or clients:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
            run(name, clients[name], Path(sys.argv[1], "node_modules/.bin").absolute(), Path(scratch))
