"""The earlier releases, whose code the tests take from git."""

import os
import subprocess
import sys

from .data import ROOT

RELEASES = {"92702fa": "0001", "170732e": "0003"}  # each one's commit and schema, oldest first


def unpack(release, tree):
    """Put a release's files in a folder, without its tests. Returns false where git does not have them."""
    archive = subprocess.run(["git", "archive", release, ".", ":!tests"], cwd=ROOT, capture_output=True)
    if archive.returncode == 0:
        subprocess.run(["tar", "-x"], input=archive.stdout, cwd=tree, check=True)
    return archive.returncode == 0


def run_python(tree, url, *arguments, input=None):
    """Run Python on a database, with the `toolpolicy` of that tree and the `tests` of this checkout."""
    environment = {**os.environ, "PYTHONPATH": f"{tree}{os.pathsep}{ROOT}", "TOOLPOLICY_DB": url}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process would compile the release again
    options = {"cwd": tree, "env": environment, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, *map(str, arguments)], input=input, **options)
