import os
import subprocess
import sys

import pytest

from ..data import ABSENT, RELEASED, ROOT


@pytest.fixture(scope="session")
def released_tree(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(ABSENT[1])
    tree = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=tree, check=True)
    return tree


@pytest.fixture
def released(released_tree, url):
    """Runs Python with the last release's code, on the test's database."""

    def run(*arguments, input=None):
        environment = {**os.environ, "PYTHONPATH": str(released_tree), "TOOLPOLICY_DB": url}
        options = {"cwd": released_tree, "env": environment, "capture_output": True, "text": True}
        return subprocess.run([sys.executable, *map(str, arguments)], input=input, **options)

    return run
