import json
import re
import shlex
import subprocess

import pytest
import yaml

from .data import ROOT

README = (ROOT / "README.md").read_text()
DOCS = ROOT / "docs"


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/toolpolicy.db"


def commands(page, heading):
    """The toolpolicy commands under a heading, each as its words and the text of its here-document."""
    section = page.split(f"# {heading}\n")[1].split("\n## ")[0]
    found = re.findall(r"(?m)^toolpolicy (.*?)(?: <<'END'\n((?s:.*?))END)?$", section)
    return [(shlex.split(command, comments=True), text) for command, text in found]


def test_the_readmes_first_screen_shows_real_answers(demo, cli):
    blocks = re.findall(r"```console\n\$ toolpolicy (.*?)\n\.\.\.\n```", README, re.DOTALL)

    assert len(blocks) == 2
    for command, *shown in map(str.splitlines, blocks):
        assert set(shown) <= set(cli(*shlex.split(command)).stdout.splitlines())


def test_the_readmes_python_runs_on_the_demo(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", README, re.DOTALL)[1], {})


def test_the_readmes_call_is_allowed_once_it_is_approved(demo, cli):
    (apply, policy), (waiting, _) = commands(README, "Approve a call")
    admit = waiting[: waiting.index("--wait")]
    cli(*apply, input=policy)
    request = json.loads(cli(*admit, "--json").stdout)["approval"]
    cli("approvals", "approve", request["id"])

    assert f"`{cli(*admit).stdout.splitlines()[0]}`" in README
    assert cli(*admit).exit_code == 1


def test_the_readmes_coding_agent_is_refused_a_secret(cli, tmp_path):
    init, activity = (
        [word.replace("~", str(tmp_path)) for word in words]
        for words, _ in commands(README, "Govern a coding agent")
    )
    hook = json.loads(cli(*init).stdout)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    call = {"tool_name": "Read", "tool_input": {"file_path": f"{tmp_path}/.env"}}
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(tmp_path), **call}
    subprocess.run(hook, shell=True, input=json.dumps(event), text=True, capture_output=True)

    assert "rule_failed" in cli(*activity).stdout


def test_the_guardrails_guide_works_on_the_demo(demo, cli, tmp_path):
    page = (DOCS / "guides/guardrails.md").read_text()
    (tmp_path / "box.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])

    assert [cli(*words).exit_code for words, _ in commands(page, "Restrict calls with guardrails")] == [
        0,
        0,
        1,
    ]


def test_the_page_on_budgets_shows_the_examples_guardrails_and_their_real_answers(store, cli):
    page, example = (
        (ROOT / "docs/guides/budgets.md").read_text(),
        (ROOT / "examples/support.yaml").read_text(),
    )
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


def test_the_files_that_the_architecture_names_exist():
    page = (DOCS / "architecture.md").read_text()
    files = [path.as_posix() for top in ("toolpolicy", "tests") for path in (ROOT / top).rglob("*.*")]
    named = re.findall(r"`([\w/]+\.(?:py|yaml))`", page)

    assert named and [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []
