"""Tries `init CLIENT --approvers` with the real clients. Run it by hand, as `real_clients` says:

unshare --net python -m tests.hooks.real_approvers FOLDER
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ..approver import Approver
from .real_clients import claude_code, codex, gemini_cli, keep_to_loopback
from .scripted_model import ScriptedModel

THINKING = 70  # seconds, which is longer than the time limit that the settings have without a wait
CLIENTS = {
    "claude-code": (claude_code, lambda command: ("Bash", {"command": command})),
    "codex": (codex, lambda command: ("exec", f"text(await tools.exec_command({{cmd: {command!r}}}))")),
    "gemini-cli": (gemini_cli, lambda command: ("run_shell_command", {"command": command})),
}


def run(client, programs, folder):
    (prepare, shell), project, home = CLIENTS[client], folder / "project", folder / "home"
    project.mkdir()
    url = f"sqlite:///{folder}/policy.db"
    init = [sys.executable, "-m", "toolpolicy", "init", client, "--approvers", "ana", "--db", url]
    settings, approver = subprocess.check_output(init, text=True), Approver(url)
    calls = [shell("ln -s a declined"), shell("ln -s a approved")]
    if client == "codex":  # after 30 seconds it tells the model that the script is still running
        calls.append(("wait", {"cell_id": "2", "yield_time_ms": 120_000}))
    with ScriptedModel(calls) as model:
        servers = {"my-notes": {"command": "false"}}
        (program, *words), environment, _ = prepare(project, home, settings, model, servers)
        environment |= {key: os.environ.get(key, "") for key in ("PATH", "PYTHONPATH")} | {"HOME": str(home)}
        options = {"cwd": project, "env": environment, "stdin": subprocess.DEVNULL}
        with subprocess.Popen([programs / program, *words], **options):
            approver.answer("declined", "Use a copy.")
            approver.pending()
            time.sleep(THINKING)
            assert not (project / "approved").is_symlink()
            approver.answer()
    made = [path.name for path in project.iterdir() if path.is_symlink()]
    assert (made, approver.states()) == (["approved"], ["declined", "used"]), (made, model.results)
    assert "Use a copy" in model.results[0], model.results
    print(client, "waited for its approver.")


if __name__ == "__main__":
    keep_to_loopback()
    installed = Path(sys.argv[1]).resolve()
    for name in sys.argv[2:] or CLIENTS:
        with tempfile.TemporaryDirectory(dir=installed) as scratch:
            run(name, installed / "node_modules/.bin", Path(scratch))
