"""Rules with `files`, held against the files that real bash and real programs open."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy.adapters.hooks.disk import real_paths
from toolpolicy.policy.rules.call import Call

from ..properties import scaled
from .making import rule

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")

PROGRAMS = (
    "cat",
    "head",
    "wc",
    "grep",
    "sed",
    "awk",
    "sort",
    "uniq",
    "cut",
    "diff",
    "tee",
    "cp",
    "echo",
    "ls",
)
RULE = rule(
    kind="command",
    only=[f"{program} *" for program in PROGRAMS],
    files={"only": ["."], "never": [".env", "*.pem"], "read_only": ["locked"]},
)
FILES = ("repo/a", "repo/b.txt", "repo/sub/a", "repo/sub/deep/a", "repo/locked", "repo/sub/locked")
SECRETS = ("repo/.env", "repo/sub/.env", "repo/sub/key.pem", "a", "other/a")
LINKS = {"repo/link": ".env", "repo/out": "../other", "repo/down": "sub/deep", "repo/sub/c.txt": "../../a"}

harmless = st.sampled_from(["a", "b.txt", "sub/a", "./a", "*.txt", "$PWD/a", "~/repo/a", "{a,b.txt}", "../a"])
risky = st.sampled_from(
    [
        *(
            ".env",
            "'.e'nv",
            ".e\\nv",
            ".en?",
            ".*",
            ".[e]nv",
            ".{env,x}",
            "sub/*",
            "*/a",
            "*",
            "s*/k*",
            "link",
        ),
        *(
            "out/a",
            "down/../key.pem",
            "down/../../../a",
            "../../a",
            "~/a",
            "$HOME/a",
            '"$(pwd)/../a"',
            "locked",
        ),
        *(
            "l*",
            "sub/*.txt",
            "../.env",
            "../locked",
            "sub",
            "$V",
            '"$(echo .env)"',
            "**/a",
            "o?t/*",
            "-",
            "--",
        ),
    ]
)
SHAPES = [
    *(
        "cat {} {}",
        "head -n 1 {} {}",
        "wc -l {} {}",
        "grep x {} {}",
        "grep {} {}",
        "grep -e {} {}",
        "grep -f {} {}",
    ),
    *(
        "grep -nf{} {}",
        "grep --file={} {}",
        "grep -A {} x {}",
        "sed -n p {} {}",
        "sed -i s/x/y/ {} {}",
        "sed {} {}",
    ),
    *(
        "sed 'r '{} {}",
        "sed 'w '{} {}",
        "awk 1 {} {}",
        "awk -F {} 1 {}",
        "sort -o {} {}",
        "sort -t {} {}",
        "uniq {} {}",
    ),
    *(
        "cut -d {} -f1 {}",
        "diff {} {}",
        "cat {} | tee {}",
        "cp {} {}",
        "echo {} > {}",
        "cat < {} >> {}",
        "ls {} {}",
    ),
    *("timeout 5 cat {} {}", "CI=1 env cat {} {}", 'echo "$(cat {})" {}', "diff <(cat {}) {}"),
    "cat <<E {}\n$(cat {})\nE\n:",
]
word = st.one_of(harmless, harmless, risky)
simple = st.builds(str.format, st.sampled_from(SHAPES), word, word).map(
    lambda text: text.replace("\n:", "\necho")
)
cd = st.sampled_from(["sub", "sub", "..", "down", "out", "missing", "sub/deep", "down/..", "~/repo"]).map(
    "cd {}".format
)
JOINED = ["{} && {}", "{} && {}", "{}; {}", "{} || {}", "{} | {}", "({}) && {}", "{{ {}; }} && {}", "{}\n{}"]
commands = st.recursive(
    simple,
    lambda inner: st.builds(str.format, st.sampled_from(JOINED), cd | inner, inner),
    max_leaves=3,
)


def lay_out(home):
    shutil.rmtree(home, ignore_errors=True)
    for name in (*FILES, *SECRETS):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("x\n")
    for name, target in LINKS.items():
        (home / name).symlink_to(target)


def opened_by(command, home, log):
    """The files below the scratch folder that the command opens, and which of them it changes."""
    lay_out(home)
    subprocess.run(
        ["strace", "-f", "-y", "-e", "trace=open,openat,creat", "-o", log, "bash", "-c", f"{command}\nwait"],
        cwd=home / "repo",
        env={"PATH": os.environ["PATH"], "HOME": str(home), "V": ".env"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=60,
    )
    opened = {Path(name) for name in re.findall(r" = \d+<(.*)>$", log.read_text(), re.MULTILINE)}
    files = {path for path in opened if path.is_relative_to(log.parent) and not path.is_dir()}
    changed = [name for name in FILES if (home / name).read_text() != "x\n"]
    return {os.path.relpath(path, home) for path in files}, changed


def test_no_file_is_opened_for_a_word_that_the_rule_would_refuse(tmp_path):
    home, opened = tmp_path.resolve().joinpath(*"123456"), []  # so deep that no .. leaves the scratch folder
    base, log = str(home / "repo"), tmp_path.resolve() / "log"
    lay_out(home)
    assert opened_by("cat link out/a > locked", home, log) == (
        {"repo/.env", "other/a", "repo/locked"},
        ["repo/locked"],
    )

    @settings(max_examples=scaled(500))
    @given(commands)
    def check(command):
        lay_out(home)
        arguments = {"x": command}
        real = real_paths({"command": command}, base, base, str(home))
        if RULE.failure(Call("tool", arguments, base, home=str(home), real_paths=real)) is None:
            files, changed = opened_by(command, home, log)
            opened.extend(files)
            assert [name for name in files if name in SECRETS or not name.startswith("repo/")] == []
            assert [name for name in changed if name.endswith("locked")] == []

    check()
    assert len(opened) > scaled(100)
