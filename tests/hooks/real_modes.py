"""Sees what Claude Code does with a hook's `ask` in each permission mode. Run it as `real_clients` is run.

It needs tmux, for a terminal. Claude Code does not run as root in every mode, so root runs it as nobody.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from toolpolicy.adapters.hooks.clients import ASKING_MODES, answer, settings

from .real_clients import claude_environment, keep_to_loopback, write
from .scripted_model import ScriptedModel

REASON = "A person must approve it."


def outcome(program, mode, has_terminal, folder):
    """Of a command that the user's own settings allow."""
    project, home = folder / "project", folder / "home"
    hook = f"cat >/dev/null; echo {shlex.quote(answer({}, 'claude-code', 'ask', REASON))}"
    own = json.loads(settings("claude-code", hook, 30)) | {"permissions": {"allow": ["Bash(touch *)"]}}
    write(project / ".claude/settings.json", json.dumps(own))
    answered = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["none"]}}
    answered["projects"] = {str(project): {"hasTrustDialogAccepted": True}}
    write(home / ".claude.json", json.dumps(answered))
    write(home / ".claude/settings.json", json.dumps({"skipDangerousModePermissionPrompt": True}))
    user = {"user": "nobody"} if os.getuid() == 0 else {}
    for path in (folder, *folder.rglob("*")) if user else ():
        shutil.chown(path, **user)

    with ScriptedModel([("Bash", {"command": "touch made"})]) as model:
        environment = claude_environment(model) | {"HOME": str(home), "TMPDIR": str(folder)}
        environment |= {"PATH": os.environ["PATH"], "SHELL": "/bin/bash", "TERM": "xterm"}

        def run(*words):
            options = {"cwd": project, "env": environment, "stdin": subprocess.DEVNULL, "timeout": 60}
            return subprocess.run(words, capture_output=True, text=True, **options, **user).stdout

        screen, tmux, words = "", ("tmux", "-S", folder / "tmux"), (program, "--permission-mode", mode, "Go.")
        if has_terminal:
            run(*tmux, "new", "-d", "-x", "120", "-y", "40", *words)
            deadline = time.monotonic() + 60
            while not model.results and "Do you want" not in screen and time.monotonic() < deadline:
                time.sleep(0.5)
                screen = run(*tmux, "capture-pane", "-p")
            run(*tmux, "kill-server")
        else:
            run(*words, "-p")
    if (project / "made").exists():
        return "ran"
    return "refused" if REASON in str(model.results) else "asked" if REASON in screen else "did not start"


if __name__ == "__main__":
    keep_to_loopback()
    claude = Path(sys.argv[1], "node_modules/.bin/claude").absolute()
    for mode in ASKING_MODES:
        for has_terminal, expected in ((True, "asked"), (False, "refused")):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                seen = outcome(claude, mode, has_terminal, Path(scratch))
            print(f"{mode}, {'with' if has_terminal else 'without'} a terminal: {seen}")
            assert seen == expected
