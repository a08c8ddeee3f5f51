"""Limits, `after`, facts and stopped runs, beside a release that knows none of them."""

import json
import re

import pytest

from toolpolicy import DatabaseUnavailableError, ToolPolicyResolver

from ..api.client import examples, new_token
from ..data import ROOT
from ..server import Server
from ..store.dumping import restore
from ..store.outside import sql

pytestmark = pytest.mark.parametrize("release", ["170732e"])

ASK = """
import json, sys
from toolpolicy import ToolPolicyResolver
with ToolPolicyResolver(sys.argv[1], token=sys.argv[2]) as resolver:
    for tool, arguments, run in json.load(sys.stdin):
        answer = resolver.check(tool, profile="support", arguments=arguments, run=run)
        print(answer.action, *(reason.code for reason in answer.reasons))
"""
POLICY = """
abilities: [{name: shop/anything}]
projections:
  - {name: counted, ability: shop/anything}
  - {name: marking, ability: shop/anything}
  - {name: held, ability: shop/anything}
  - {name: own, ability: shop/anything}
  - {name: free, ability: shop/anything}
guardrails:
  - {name: budget, always: true, limits: [{tools: [counted], max: 20, per: 1h}]}
  - {name: careful, always: true, after: [marking], deny: [held]}
  - {name: own, always: true, rules: [{tools: [own], arguments: [customer], only_facts: [customer]}]}
profiles: [{name: support, context: {modes: [chat]}}]
"""


@pytest.mark.full
@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_its_client_is_refused_whatever_this_server_would_have_to_remember(url, store, released, cli):
    store.apply(POLICY)
    cli("run", "stop", "stopped")
    calls = [(tool, {"customer": "c42"}, "r") for tool in ("counted", "marking", "held", "own", "free")]
    calls.append(("free", {}, "stopped"))
    with Server(url) as server:
        done = released("-c", ASK, server.address, new_token(url, "older"), input=json.dumps(calls))

    assert done.stdout.splitlines() == [
        *["forbidden admit_required"] * 3,
        "forbidden rule_failed",
        "direct",
        "forbidden run_stopped",
    ], done.stderr


def test_its_database_takes_facts_and_asks_for_an_upgrade_before_it_remembers(url, release, cli):
    restore(url, release)
    before = cli("export").stdout
    with ToolPolicyResolver(url, record=True) as resolver:
        assert resolver.admit(
            "tick", {"modes": ["chat"], "allow_only": ["tick"]}, run="r", facts={"customer": "c42"}
        )

    commands = [("run", "stop", "r"), ("run", "resume", "r"), ("apply", ROOT / "examples/support.yaml")]
    for command in commands:
        refused = cli(*command)
        assert refused.exit_code == 2 and "toolpolicy db upgrade" in refused.stderr, command
    assert cli("export").stdout == before

    cli("db", "upgrade")
    assert [cli(*command).exit_code for command in commands] == [0, 0, 0]


def grants_to(job, role):
    """The statements in the manual's table of grants, from the rows that name this job."""
    page = (ROOT / "docs/running/deployment.md").read_text()
    return " ".join(f"GRANT {grant} TO {role};" for grant in re.findall(rf"{job}[^|\n]*\| `(.*?)`", page))


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
@pytest.mark.parametrize("granted_by", ["upgrade", "docs"])
def test_a_runtime_s_role_spends_and_a_server_s_role_stops(url, release, cli, granted_by):
    runtime, server = f"{granted_by}_runtime", f"{granted_by}_server"
    reading = examples("running/deployment.md", "sql")[0].replace("toolpolicy_reader", runtime)
    restore(url, release)
    sql(url, f"{reading} CREATE ROLE {server} LOGIN; GRANT ALL ON ALL TABLES IN SCHEMA public TO {server}")
    if granted_by == "upgrade":
        sql(url, f"GRANT INSERT ON activity TO {runtime}")
    cli("db", "upgrade")
    cli("apply", "-", input=POLICY.replace("max: 20", "max: 1"))
    as_runtime, as_server = (url.replace("postgres@", f"{role}@") for role in (runtime, server))

    with ToolPolicyResolver(as_runtime) as resolver:

        def refusals(tool):
            return [reason.code for reason in resolver.admit(tool, profile="support", run="r").reasons]

        if granted_by == "docs":
            assert refusals("free") == []
            with pytest.raises(DatabaseUnavailableError, match="permission denied"):
                refusals("counted")
            sql(url, f"{grants_to('meet a limit', runtime)} {grants_to('[Ss]top runs', server)}")
        assert [refusals("counted"), refusals("counted")] == [[], ["limit_reached"]]
        assert [refusals("marking"), refusals("held")] == [[], ["guardrail"]]
        assert [cli("run", "stop", "r", "--db", role).exit_code for role in (as_runtime, as_server)] == [2, 0]
        assert refusals("free") == ["run_stopped"]
