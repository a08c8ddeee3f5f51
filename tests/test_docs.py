import re
import shlex

import pydantic_ai
import pytest
import yaml

from .data import ROOT

README = (ROOT / "README.md").read_text()
DOCS = ROOT / "docs"


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/toolpolicy.db"


def test_the_readmes_examples_run_on_the_demo(demo, cli):
    commands = re.findall(r"^toolpolicy (\w+ .*#.*)$", README, re.MULTILINE)
    assert len(commands) == 3
    for command in commands:
        result = cli(*shlex.split(command, comments=True))
        assert result.exit_code == ("exits with 1" in command) and "workspace_write" in result.stdout
    with_an_agent, alone = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    exec(alone, {})
    exec(with_an_agent, {"Agent": pydantic_ai.Agent, "model": "test", "tools": [], "TOKEN": "tp_any"})


def test_the_readmes_refusal_is_a_real_one(demo, cli):
    command, *shown = re.search(r"```console\n\$ toolpolicy (.*?)```", README, re.DOTALL)[1].splitlines()

    assert set(shown) <= set(cli(*shlex.split(command)).stdout.splitlines())


def test_the_guardrails_pages_example_keeps_its_own_contract(demo):
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/guides/guardrails.md").read_text(), re.DOTALL)[1]

    assert "box" not in [found.profile for found in demo.apply(example, dry_run=True).broken_contracts]


def test_the_page_on_memory_shows_the_examples_guardrails_and_their_real_answers(store, cli):
    page, example = (ROOT / "docs/guides/memory.md").read_text(), (ROOT / "examples/support.yaml").read_text()
    store.apply(example)
    stored = [one | {"description": ""} for one in yaml.safe_load(example)["guardrails"]]
    for shown in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL):
        assert yaml.safe_load(shown)[0] | {"description": ""} in stored

    steps = re.findall(r"^\$ toolpolicy (.*)\n((?:[^$`].*\n)*)", page, re.MULTILINE)
    for command, shown in steps:
        assert cli(*shlex.split(command)).stdout.startswith(shown)
    fourth = [cli(*shlex.split(steps[0][0])).stdout for _ in range(3)][-1]
    assert re.search(r"```text\n(.*)", page)[1] in fourth


def test_the_manuals_first_page_lists_every_other():
    listed = re.findall(r"\]\(([\w/-]+\.md)", (DOCS / "README.md").read_text())

    assert {DOCS / path for path in listed} == set(DOCS.rglob("*.md")) - {DOCS / "README.md"}


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))], ids=lambda p: p.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
