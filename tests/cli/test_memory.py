"""`--fact`, and `run stop` and `run resume`."""

import json

import pytest

from toolpolicy.store.events import audit

POLICY = """
abilities:
  - {name: crm/refund}
projections:
  - {name: refund, ability: crm/refund, requires_opt_in: true}
profiles:
  - {name: support, context: {modes: [chat], allow_only: [refund]}}
guardrails:
  - name: own customer
    always: true
    rules: [{tools: [refund], arguments: [customer], only_facts: [customer]}]
  - name: own order
    always: true
    rules: [{tools: [refund], arguments: [order], kind: number, only_facts: [order], optional: true}]
"""


@pytest.fixture(autouse=True)
def policy(store):
    store.apply(POLICY)


@pytest.mark.parametrize("command", ["check", "admit"])
@pytest.mark.parametrize(
    ("facts", "arguments", "status", "text"),
    [
        (["customer=c42"], '{"customer": "c42"}', 0, "is allowed"),
        (["customer=c42"], '{"customer": "c43"}', 1, "must equal the fact 'customer'"),
        ([], '{"customer": "c42"}', 1, "gave no fact 'customer'"),
        (["customer="], '{"customer": ""}', 1, "gave no fact 'customer'"),
        (["customer=a=b"], '{"customer": "a=b"}', 0, "is allowed"),
        (['customer=["c1", "c2"]'], '{"customer": "c2"}', 0, "is allowed"),
        (['customer="[c1]"'], '{"customer": "[c1]"}', 0, "is allowed"),
        (["customer=42", "order=7"], '{"customer": "42", "order": 7}', 0, "is allowed"),
        (["customer=12e4"], '{"customer": "12e4"}', 0, "is allowed"),
        (["customer=1.10"], '{"customer": "1.1"}', 1, "must equal"),
        (["customer=null"], '{"customer": "null"}', 0, "is allowed"),
        (["customer"], "{}", 2, "--fact: must be NAME=VALUE"),
        (["=c42"], "{}", 2, "--fact: must be NAME=VALUE"),
        (["customer=c1", "customer=c2"], "{}", 2, "'customer' is given twice"),
        (["customer=[c1, c2]"], "{}", 2, "--fact customer: line 1, column 2: not valid JSON"),
        (["customer=[{}]"], "{}", 2, "facts.customer: must be text"),
    ],
)
def test_facts_are_text_unless_they_are_json(cli, command, facts, arguments, status, text):
    result = cli(command, "refund", "support", "--arguments", arguments, *(f"--fact={one}" for one in facts))

    assert result.exit_code == status and text in result.output, result.output


CALL = ("refund", "support", "--arguments", '{"customer": "c42"}', "--fact", "customer=c42")


def test_a_stopped_run_is_refused_until_it_is_resumed(cli, database):
    assert cli("run", "stop", "ticket 7", "--author", "ops").stderr == "Stopped the run 'ticket 7'.\n"
    assert cli("run", "stop", "ticket 7").stderr == "The run 'ticket 7' was stopped already.\n"
    for command in ("check", "admit"):
        refused = cli(command, *CALL, "--run", "ticket 7")
        assert refused.exit_code == 1 and "run_stopped:" in refused.stdout
        assert cli(command, *CALL, "--run", "ticket 8").exit_code == 0

    resumed = json.loads(cli("run", "resume", "ticket 7", "--author", "dev", "--json").stdout)
    assert resumed == {"run": "ticket 7", "stopped": False, "changed": True, "cancelled_requests": 0}
    assert cli("admit", *CALL, "--run", "ticket 7").exit_code == 0
    assert cli("run", "resume", "ticket 7").stderr == "The run 'ticket 7' is not stopped.\n"
    with database.reading() as connection:
        events = [(one.kind, one.actor, one.details) for one in audit.newest(connection)]
    assert events == [("run.resumed", "dev", {}), ("run.stopped", "ops", {})]


def test_a_request_shows_its_facts_and_is_cancelled_with_its_run(cli, store):
    store.apply("guardrails: [{name: ask, always: true, preview: [refund], approvers: [managers]}]")
    cli("admit", *CALL, "--run", "r")

    assert 'facts: {"customer": "c42"}' in cli("approvals", "list").stdout
    assert json.loads(cli("approvals", "list", "--json").stdout)[0]["facts"] == {"customer": "c42"}
    assert "Cancelled 1 request for approval." in cli("run", "stop", "r").stderr
    assert json.loads(cli("approvals", "list", "--json").stdout) == []


@pytest.mark.parametrize("run", ["", "a\nb", "r" * 201, "\udcff"])
def test_what_is_no_run_s_id_is_refused(cli, run):
    result = cli("run", "stop", run)

    assert (result.exit_code, result.stdout) == (2, "") and result.stderr.startswith("Error: run: ")
