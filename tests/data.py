"""Test data: the demo, and the outside data that is kept beside the checkout."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DEMO = (ROOT / "toolpolicy/cli/demo.yaml").read_text()
CATALOGS = ("antv-chart", "filesystem", "git", "github", "hackernews", "kubernetes")
OUTSIDE = ROOT.parent / "shared"
# The reasons for a skip that CI accepts: what a bare copy of the repository cannot have.
ABSENT = ("the outside test data is not beside this checkout", "this copy has no git history of the release")


def shared(name):
    """The path of an outside file, such as `catalogs/git.json`. Skips the test where the folder is absent."""
    if not OUTSIDE.exists():
        pytest.skip(ABSENT[0])
    return OUTSIDE / name
