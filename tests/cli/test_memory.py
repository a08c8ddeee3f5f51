"""`--fact`, and `run stop` and `run resume`."""

import pytest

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
