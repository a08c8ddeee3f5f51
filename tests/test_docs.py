import re
import shlex

import pytest

from .data import ROOT

README = (ROOT / "README.md").read_text()


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/toolpolicy.db"


def test_the_readmes_examples_run_on_the_demo(demo, cli):
    commands = re.findall(r"^toolpolicy (\w+ .*#.*)$", README, re.MULTILINE)
    assert len(commands) == 3
    for command in commands:
        result = cli(*shlex.split(command, comments=True))
        assert result.exit_code == ("exits with 1" in command) and "workspace_write" in result.stdout
    exec(re.search(r"```python\n(.*?)```", README, re.DOTALL)[1], {})


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name)
def test_every_link_leads_somewhere(page):
    assert page.name == "README.md" or f"(docs/{page.name})" in README
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
