"""The manual's tables and examples match the code."""

import re

from toolpolicy.policy.decide.finding import ERRORS
from toolpolicy.policy.decide.gates import GATES
from toolpolicy.policy.decide.lint import lint
from toolpolicy.policy.model.context import Context
from toolpolicy.policy.model.records import KINDS

from ..data import DEMO, ROOT
from .policies import applied, policy_of
from .test_lint import FINDINGS


def example(page, place=0):
    return re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[place]


def documented(heading):
    """The rows of the first table under a heading of decisions.md, by the code in their first cell."""
    section = (ROOT / "docs/reference/decisions.md").read_text().split(f"\n## {heading}\n")[1].split("\n#")[0]
    return {code: rest.split(" | ") for code, rest in re.findall(r"^\| `(\w+)` \| (.*) \|$", section, re.M)}


def test_the_docs_list_every_warning_and_lint_code():
    source = "".join(path.read_text() for path in (ROOT / "toolpolicy").rglob("*.py"))
    codes = set(re.findall(r'(?:Notice|Finding|Trap|_from_reasons)\(\s*"(\w+)"', source))
    table = documented("Warnings and lint")

    assert table.keys() == codes | {"not_projected", *(row[0] for row in FINDINGS)}
    assert {code for code, (where, _) in table.items() if "error" in where} == set(ERRORS)


def test_the_docs_list_the_gates_in_order():
    rows = [(code, spares == "yes") for code, (_, spares) in documented("The gates").items()]

    assert rows == [(gate.code, gate.spares_mandatory) for gate in GATES]


def test_the_docs_list_every_field():
    page = (ROOT / "docs/reference/policy.md").read_text()
    models = {model.section.title(): model for model in KINDS.values()} | {"The run context": Context}

    for heading, model in models.items():
        section = page.split(f"# {heading}\n")[1].split("\n#")[0]
        first_cells = " ".join(re.findall(r"^\| (.*?) \|", section, re.M))
        assert set(re.findall(r"`(\w+)`", first_cells)) == set(model.model_fields)


def test_the_example_policy_is_sound():
    assert lint(policy_of(example("start/concepts.md"))) == []


def test_the_example_contract_holds_on_the_demo():
    assert applied(policy_of(DEMO), example("guides/changes.md")).breaches == []


def test_the_example_rename_keeps_the_demo_contracts():
    plan = applied(policy_of(DEMO), example("reference/policy.md"))

    assert (plan.renamed_tools, plan.breaches) == ({"workspace_write": "workspace_save"}, [])
