import json

import pytest

from toolpolicy.formats.clients import CLIENTS

SHELLS = {"claude-code": "Bash", "codex": "Bash", "gemini-cli": "run_shell_command"}
FILE_TOOLS = [f"claude-code/{name}" for name in ("Read", "Edit", "Write")]
NOTES = [{"name": name, "inputSchema": {"type": "object"}} for name in ("add", "files.read")]
ON_COMMANDS = {"tools": [f"{c}/{s}" for c, s in SHELLS.items()], "arguments": "command", "kind": "command"}
ON_FILES = {"tools": FILE_TOOLS, "arguments": "file_path", "kind": "path"}
TEAM = {
    "name": "team",
    "preview": ["claude-code/WebFetch", "claude-code/WebSearch", "my-notes/add", "gemini-cli/web_fetch"],
    "rules": [
        ON_COMMANDS | {"only": ["ls *", "cat *", "tee *"], "files": {"only": ["."]}, "action": "preview"},
        ON_COMMANDS | {"never": ["shred"], "if_unsure": "preview"},
        ON_FILES | {"only": ["."], "action": "preview"},
        ON_FILES | {"never": [".env"]},
    ],
}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


class Agents:
    """A profile for each client, under its name, and `other` with Claude Code's tools."""

    def __init__(self, store, resolver):
        self.store, self.resolver = store, resolver

    def bring(self, text, profile="claude-code", source="file", **more):
        change = self.store.import_permissions(text, profile=profile, source=source, **more)
        return "\n".join(change.cautions)

    def claude(self, source="file", **lists):
        return self.bring(json.dumps({"permissions": lists}), source=source)

    def check(self, tool, profile="claude-code", source=None, **arguments):
        where = {"source": source or profile, "base": "/work/app", "home": "/home/kim"}
        return self.resolver.check(tool, profile=profile, arguments=arguments, **where)

    def call(self, *tool, **arguments):
        return self.check(*tool, **arguments).action

    def run(self, command, client="claude-code"):
        return self.call(SHELLS[client], client, command=command)


@pytest.fixture
def agents(store, resolver, cli):
    for client in CLIENTS:
        assert cli("import", "--client", client).exit_code == 0
    assert cli("import", "-", "--source", "my notes", input=json.dumps(NOTES)).exit_code == 0
    tools = store.export()["projections"]

    def profile(name, client):
        own = [tool["name"] for tool in tools if tool["ability"].startswith((f"{client}/", "my-notes/"))]
        return {"name": name, "context": {"modes": ["chat"], "allow_only": own, "guardrails": ["team"]}}

    profiles = [*(profile(client, client) for client in CLIENTS), profile("other", "claude-code")]
    store.apply({"version": 1, "guardrails": [TEAM], "profiles": profiles})
    return Agents(store, resolver)
