"""Fills a database with all that a release can store, and reads it back.

It uses only public names, so the same code runs on each release and on this one. As a program it fills the
database in TOOLPOLICY_DB, and prints the tokens and the readings.
"""

import json
import os
from pathlib import Path

from click.testing import CliRunner

from toolpolicy import Store, ToolPolicyResolver
from toolpolicy.cli import main

from ..server import PASSWORD

POLICY = Path(__file__).with_name("policy.yaml")
USERS = {"root": "admin", "old": "editor", "guest": "viewer"}
HAS_ACTIVITY = "activity" in main.list_commands(None)  # false for 92702fa, which has no guardrails either

# It takes a tool from some runs, changes an action and widens a rule, so that a replay has much to say.
PROPOSAL = {
    "guardrails": [{"name": "notes only", "preview": ["note_run"]}],
    "abilities": [{"name": "notes/read", "category": "notes", "enabled": False}],
}
CONTEXT = {"modes": ["chat"], "agent": "clerk", "deny": ["note_run"], "runtime_tools": [{"name": "ask_user"}]}
NOTE = {"to": "ann@example.com", "pin": "1234", "password": "hunter2"}
CALLS = [
    *(("note_read", {"arguments": {"path": f"2026/{n}.md"}, "base": "/notes"}) for n in range(10)),
    ("note_read", {"arguments": {"path": "draft.md"}, "base": "/notes", "cwd": "/notes/2026"}),
    ("note_read", {"arguments": {"path": ".env"}}),
    ("open-note", {"arguments": {"path": "é.md"}, "source": "notebook"}),
    ("note_run", {"arguments": {"command": "ls -l"}, "only": ["note_run"], "without": ["note_read"]}),
    ("note_run", {"access_level": "author", "required_tools": ["note_run"]}),
    ("note_send", {"arguments": NOTE}),
    ("note_send", {"arguments": NOTE, "approval": "approved"}),
    ("note_run", {"arguments": {"command": "make"}}),
    ("note_run", {"arguments": {"command": "make"}, "approval": "declined"}),
    ("no_such_tool", {}),
]


def command(url, *arguments, input=None):
    result = CliRunner().invoke(main, ["--db", url, *arguments], input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def printed(url, *arguments):
    return json.loads(command(url, *arguments, "--json"))


def fill_policy(url):
    """Revisions with a rename, a widened rule, a forced change and reverts, and two changed definitions."""
    with Store(url) as store:
        store.apply(POLICY.read_text("utf-8"), author="ci", message="Add the notes")
        forced = store.apply(PROPOSAL, author="ci", message="Try it", force=True)
        command(url, "revert", str(forced.revision), "--author", "ann")
        renamed = {"name": "note_old", "ability": "notes/retired", "former_names": ["note_retired"]}
        store.apply({"projections": [renamed]}, author="ci")
    for description in ("As approved.", "Changed at the source."):
        tools = [{"name": name, "description": description, "inputSchema": {}} for name in ("tick", "tock")]
        options = ("--source", "clock", "--author", "ci")
        command(url, "import", "-", *options, input=json.dumps({"tools": tools}))
    command(url, "waiting", "reject", "tock")


def fill_activity(url):
    with ToolPolicyResolver(url, record=True, caller="nightly") as resolver:
        resolver.resolve(profile="desk", run="first")
        for tool, more in CALLS:
            resolver.check(tool, profile="desk", run="first", **more)
        resolver.resolve(CONTEXT, run="second")
        resolver.check("note_read", CONTEXT, arguments={"path": "a.md"}, run="second")
        for _ in range(3):  # they share a row, and this profile keeps no arguments
            resolver.check("note_read", profile="night shift", arguments={"path": "a.md"})


def fill_accounts(url):
    """Returns each token's secret by its name."""
    for name, role in USERS.items():
        command(url, "user", "add", name, "--role", role, input=PASSWORD)
    tokens = {"runtime": ()}
    if HAS_ACTIVITY:
        tokens |= {role: ("--role", role) for role in ("viewer", "editor")}
        tokens["bound"] = ("--profile", "desk", "--expires", "2126-01-01")
    return {name: command(url, "token", "create", name, *flags).strip() for name, flags in tokens.items()}


def read_policy(url):
    with Store(url) as store, ToolPolicyResolver(url) as resolver:
        asks, policy = (resolver.resolve, resolver.explain), store.export()
        profiles = [profile["name"] for profile in policy["profiles"]]
        return {
            "export": policy,
            "first export": store.export(at=1),
            "history": printed(url, "history"),
            "answers": {name: [ask(profile=name).to_dict() for ask in asks] for name in profiles},
            "users": command(url, "user", "list"),
        }


def read_activity(url):
    return {
        "activity": printed(url, "activity"),
        "refused": printed(url, "activity", "--refused", "--run", "first"),
        "waiting": printed(url, "waiting", "list"),
        "tokens": command(url, "token", "list"),
    }


def read_recent_activity(url):
    """What is made of the last days' activity, and so cannot be read from an old dump."""
    with Store(url) as store:
        replay = store.apply(PROPOSAL, dry_run=True).to_dict()["replay"]
    return {"replay": replay | {"since": None}, "suggestion": printed(url, "suggest", "desk")}


def read(url, with_activity):
    return read_policy(url) | (read_activity(url) | read_recent_activity(url) if with_activity else {})


if __name__ == "__main__":
    url = os.environ["TOOLPOLICY_DB"]
    if HAS_ACTIVITY:
        fill_policy(url)
        fill_activity(url)
    print(json.dumps({"tokens": fill_accounts(url), "readings": read(url, HAS_ACTIVITY)}))
