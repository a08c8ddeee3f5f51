"""Follows docs/start/tutorial.md as a reader would."""

import os
import re
import subprocess

from .data import ROOT


def follow_tutorial(programs, folder):
    """`programs` is the folder that has `toolpolicy` and `python`."""
    page = (ROOT / "docs/start/tutorial.md").read_text()
    script, promised = (re.findall(rf"```{kind}\n(.*?)```", page, re.DOTALL) for kind in ("sh", "text"))
    settings = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-ec", "".join(script)], cwd=folder, env=settings, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    for words in (*promised, "coder loses deploy", "'/etc/passwd' does not", "run is allowed."):
        assert words.strip() in done.stdout
