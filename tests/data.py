"""Test data: the demo, and the outside data that is kept beside the checkout."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DEMO = (ROOT / "toolpolicy/cli/demo.yaml").read_text()
CATALOGS = ("antv-chart", "filesystem", "git", "github", "hackernews", "kubernetes")


def shared(name):
    """The path of an outside file, such as `catalogs/git.json`. Skips the test where it is absent."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"the outside test data {name} is not beside this checkout")
    return path
