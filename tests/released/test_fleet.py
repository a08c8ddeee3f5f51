"""A release's whole fleet is upgraded by the manual's steps, while each part of it goes on calling."""

import json
import re
from contextlib import ExitStack
from functools import partial

import pytest

from toolpolicy import ToolPolicyResolver

from ..api.client import Balancer, Remote, wait_until
from ..data import ROOT
from ..mcp_tests.rig import SmallServer, tool
from ..receiver import Receiver
from ..server import PASSWORD, Server
from ..store.outside import connect, sql
from ..web.pages import Visitor
from . import fleet
from .test_upgrade import FILL, WITH_ACTIVITY

pytestmark = pytest.mark.full

SEEN = "SELECT name FROM tokens WHERE last_seen_at IS NOT NULL"
AGENT = {"name": "agent", "context": {"modes": ["chat"]}}
PAYMENTS = {
    "name": "payments",
    "always": True,
    "preview": ["pay"],
    "approvers": ["guest"],
    "limits": [{"tools": ["pay"], "max": 1, "per": "1h"}],
}


def add_roles(url, release, tree):
    """Returns each role's URL. Only the reader's grants were in the release's manual."""
    if url.startswith("sqlite"):
        return dict.fromkeys(("reader", "gateway", "server"), url)
    reading = re.search(r"```sql\n(.*?)```", (tree / "docs/deployment.md").read_text(), re.DOTALL)[1]
    reader, gateway, server = (f"fleet_{role}_{release}" for role in ("reader", "gateway", "server"))
    for role in (reader, gateway, server):
        sql(url, reading.replace("toolpolicy_reader", role))
    sql(url, f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {server}")
    sql(url, f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO {server}")
    sql(url, f"GRANT SELECT ON tokens TO {gateway}")
    if release in WITH_ACTIVITY:
        recording = "activity, activity_requests, activity_totals, activity_uses"
        sql(url, f"GRANT SELECT, INSERT, UPDATE, DELETE ON {recording} TO {gateway}")
    roles = {"reader": reader, "gateway": gateway, "server": server}
    return {name: url.replace("postgres@", f"{role}@") for name, role in roles.items()}


def back_up(url, request, folder):
    if url.startswith("sqlite"):
        with connect(url) as source, connect(f"sqlite:///{folder}/backup.db") as target:
            source.backup(target)
    else:
        request.getfixturevalue("postgres").run("pg_dump", "--format", "custom", "--file", "fleet.dump", url)


def test_no_call_fails_during_the_upgrade_and_the_roles_can_use_what_is_new(
    url, release, released_tree, released, cli, tmp_path, request
):
    bank = SmallServer(tmp_path / "bank.plan", {"tools": [tool("look"), tool("pay")], "modern": False})
    (servers := tmp_path / "servers.json").write_text(json.dumps({"mcpServers": {"bank": bank.entry}}))
    token = json.loads(released("-c", FILL).stdout)["tokens"]["runtime"]
    records = release in WITH_ACTIVITY
    for command in [("import", servers), ("apply", "-"), *[("import", "--client", "claude-code")] * records]:
        done = released("-m", "toolpolicy", *command, "--force", input=json.dumps({"profiles": [AGENT]}))
        assert done.returncode == 0, done.stderr
    role = add_roles(url, release, released_tree)
    recorded = "SELECT coalesce(sum(count), 0) FROM activity WHERE tool IN ('look', 'Read')"

    with ExitStack() as everything:
        receiver = everything.enter_context(Receiver())

        def serve(tree, stack):
            return stack.enter_context(Server(role["server"], PYTHONPATH=str(tree), **receiver.settings))

        def start_callers(tree, stack):
            def api():
                body = {"profile": "agent", "tool": "look"}
                return Remote(server, token).post("check", **body).json.get("action", "no answer")

            callers = {
                "library": fleet.runtime(tree, lambda: role["reader"]),
                "gateway": fleet.stdio_gateway(tree, role["server"], servers),
            }
            if records:  # the release before had none of these
                callers["remote library"] = fleet.runtime(tree, lambda: server.address, token=token)
                callers["hook"] = fleet.hook(tree, lambda: server.address, token)
                callers["HTTP gateway"] = fleet.http_gateway(tree, role["gateway"], servers, token)
            return {"API": api} | {name: stack.enter_context(one) for name, one in callers.items()}

        old_server, old_callers, new_parts = (everything.enter_context(ExitStack()) for _ in range(3))
        server = left_behind = serve(released_tree, old_server)
        with fleet.Traffic(start_callers(released_tree, old_callers)) as traffic:
            traffic.go_round()
            signed_in = Visitor(balancer := Balancer(Remote(server)), "guest")
            assert signed_in.get("/admin/").path == "/admin/"

            # Step 1, in an order in which each release's callers meet the other's server.
            server = upgraded = serve(ROOT, new_parts)
            traffic.go_round()
            server = left_behind
            traffic.callers.update(start_callers(ROOT, new_parts))
            traffic.go_round()
            server, balancer.turn = upgraded, Remote(upgraded)
            traffic.go_round()
            old_callers.close()
            old_server.close()

            # Steps 2 and 3.
            back_up(url, request, tmp_path)
            done = cli("db", "upgrade")
            assert done.exit_code == 0, done.stderr
            traffic.go_round()
        traffic.require_no_failure()

        calls = {name: outcomes.total() for name, outcomes in traffic.outcomes.items()}
        print(calls)  # pytest shows it with a failure
        assert len(bank.calls) == calls["gateway"] + calls.get("HTTP gateway", 0)
        if records:  # every caller but the one with the read-only role, and each call once
            wait_until(lambda: sql(url, recorded) == [(sum(calls.values()) - calls["library"],)])
            assert ("runtime",) in sql(url, SEEN)

        wait_until(lambda: sql(url, "SELECT 1 FROM webhook_sender"))
        as_server = partial(run_as, cli, role["server"])
        use_limits_and_approvals(as_server, server, token, signed_in, receiver)
        use_members(as_server, url, balancer, traffic.callers.get("HTTP gateway"))
        assert traffic.callers["library"]() == "direct"
        assert "Traceback" not in server.log


def run_as(cli, url, *arguments, input=None):
    done = cli(*arguments, "--db", url, input=input)
    assert done.exit_code == 0, done.stderr
    return done.stdout


def use_limits_and_approvals(command, server, token, approver, receiver):
    """The approver signed in to the release's server."""
    command("apply", "-", "--force", input=json.dumps({"guardrails": [PAYMENTS]}))
    with ToolPolicyResolver(server.address, token=token, timeout=60) as resolver:
        pay = partial(resolver.admit, "pay", profile="agent", run="r1")
        approver.get(pay().approval.url).press("Approve")
        assert pay() and "limit_reached" in [reason.code for reason in pay().reasons]
        command("run", "stop", "r1")
        assert [reason.code for reason in pay().reasons] == ["run_stopped"]
    told = [receiver.next()["type"] for _ in range(4)]
    assert told == ["policy.changed", "approval.requested", "limit.reached", "run.stopped"]


def use_members(command, url, site, http_gateway):
    command("user", "add", "mia", "--role", "member", input=PASSWORD)
    command("apply", "-", input=json.dumps({"profiles": [AGENT | {"members": ["mia"]}]}))
    Visitor(site).get("/login").press("Sign in", {"username": "mia", "password": "not her password"})
    page = Visitor(site, "mia").get("/admin/my-tokens/").press("Make token", {"label": "laptop"})
    [secret] = page.texts("#secret")

    if http_gateway:
        assert http_gateway(secret) == "direct"
    else:
        assert Remote(site.turn.server, secret).post("check", profile="agent", tool="look").json["allowed"]

    wait_until(lambda: ("mia/laptop",) in sql(url, SEEN))
    logged = {row["kind"] for row in json.loads(command("audit", "--json"))}
    assert logged >= {"approval.answered", "run.stopped", "user.sign_in_failed", "token.created"}
