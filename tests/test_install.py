"""Installed outside the checkout, toolpolicy brings its migrations, templates, static files and demo."""

import json
import re
import shutil
import site
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from .api.client import SANDBOX, Remote
from .data import ROOT
from .server import Server
from .tutorial import follow_tutorial


def test_every_package_that_the_core_imports_is_a_dependency():
    """The installs below borrow the tests' packages, and so would not miss one."""
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    with_those = ["itsdangerous", "markupsafe", "pydantic-core"]
    known = {re.match(r"[\w-]+", line)[0] for line in declared + with_those}
    extras = re.compile(r"/mcp/|/web/provider|/adapters/(pydantic_ai|langchain|openai_agents|fastmcp)")
    code = "".join(
        file.read_text() for file in ROOT.glob("toolpolicy/**/*.py") if not extras.search(str(file))
    )
    imported = set(re.findall(r"(?m)^(?:from|import) (\w+)", code)) - sys.stdlib_module_names
    packages = packages_distributions()

    assert {packages[name][0].lower().replace("_", "-") for name in imported} - known == set()


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def built_wheel(folder):
    """By way of the source distribution, so that both are known to be whole."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT, cwd=folder)
    return next(folder.glob("dist/*.whl"))


def git_url(folder):
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.full
@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_an_installed_copy_runs_the_tutorial_and_serves(tmp_path, source, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    home = tmp_path / "venv"
    python, toolpolicy = home / "bin/python", home / "bin/toolpolicy"
    venv.create(home, symlinks=True)
    # It borrows the dependencies. A folder added this way has its own .pth files ignored, the checkout's too.
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    run(python, "-m", "pip", "install", *options, source(tmp_path), cwd=tmp_path)

    where = "import toolpolicy, json, sys; print(json.dumps([toolpolicy.__file__, sys.path]))"
    imported, search_path = json.loads(run(python, "-c", where, cwd=tmp_path))
    assert Path(imported).is_relative_to(home) and str(ROOT) not in search_path

    (tmp_path / "tutorial").mkdir()
    follow_tutorial(home / "bin", tmp_path / "tutorial")
    with Server(str(tmp_path / "toolpolicy.db"), "--demo", program=[toolpolicy]) as server:
        api = Remote(server, run(toolpolicy, "token", "create", "runtime", cwd=tmp_path).strip())
        files = re.findall(r'"(/static/[^"]+)"', api.send("GET", "/login").data.decode())

        assert {Path(file).suffix for file in files} >= {".css", ".js"}
        assert {api.send("GET", file).status_code for file in files} == {200}
        assert api.post("check", profile=SANDBOX, tool="workspace_write").json["allowed"]
        assert api.send("GET", "/api/v1/openapi.json").status_code == 200
