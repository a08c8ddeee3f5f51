"""The readers, held against what bash and the file system really do. And fed anything at all."""

import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy.policy.rules.call import Call

from ..properties import scaled
from .making import rule
from .strategies import PATTERNS

ONLY, NEVER = (
    rule(kind="command", only=["ok *", "vcs status"]),
    rule(kind="command", never=["bad", "vcs push"]),
)
word = st.sampled_from(
    ["ok", "ok", "ok", "bad", "vcs", "status", "push", "a", "$V", "b\\ad", "'bad'", "{bad,a}"]
)
WRAPPED = [
    "$({})",
    "`{}`",
    '"{}"',
    "'{}'",
    '"$({})"',
    '"`{}`"',
    "<({})",
    "${{V:-{}}}",
    "${{V:-$({})}}",
    "$'{}'",
]
WRAPPED += ["$(( $({}) ))", "\\`{}\\`", "# {}", "#\n{}", "<<E\n{}\nE\n", "<<E\n`{}`\nE\n", "<<'E'\n{}\nE\n"]
WRAPPED += [
    "<<E\n$({})\nE\n",
    "<<<{}",
    "2>&1 {}",
    ">/dev/null {}",
    "\\\n{}",
    "\r{}",
    "a[$({})]",
    '"${{a[{}]}}"',
]
JOINED = ["{}; {}", "{} && {}", "{} || {}", "{} | {}", "{}\n{}", "{} & {}", "({}) {}", "({}); {}", "{} |& {}"]
JOINED += ["{}; 0000000001>/dev/null {}", "{}; <&-{}", "{}; a[1 + 1]=2 {}"]
commands = st.recursive(
    st.lists(word, min_size=1, max_size=3).map(" ".join),
    lambda inner: (
        st.builds(str.format, st.sampled_from(JOINED), inner, inner)
        | st.builds(str.format, st.sampled_from([f"ok {shape}" for shape in WRAPPED]), inner)
    ),
    max_leaves=3,
)
scraps = st.lists(
    st.sampled_from([*" \n;|&()'\"`\\#$<{}", "ok ", "ok ", "bad", "$(", "<<E", "E"]), max_size=9
)


@pytest.fixture(scope="module")
def bash(tmp_path_factory):
    """Runs a command in a scratch folder, with only stubs on its PATH. Returns what the stubs were given."""
    folder = tmp_path_factory.mktemp("bash")
    for name in ("ok", "bad", "vcs"):
        (folder / name).write_text(f'#!/bin/sh\nprintf "%s\\t%s\\t%s\\0" {name} "$#" "$1" >> {folder}/log\n')
        (folder / name).chmod(0o755)

    def run(command):
        (folder / "log").write_text("")
        options = {"cwd": folder, "env": {"PATH": str(folder), "V": "bad"}, "stdin": subprocess.DEVNULL}
        subprocess.run([shutil.which("bash"), "-c", command], capture_output=True, timeout=20, **options)
        return [entry.split("\t") for entry in (folder / "log").read_text().split("\0") if entry]

    return run


def test_bash_runs_nothing_that_a_rule_did_not_admit(bash):
    ran = []

    @settings(max_examples=scaled(1200))
    @given(commands | scraps.map(lambda parts: "ok " + "".join(parts)))
    def check(command):
        admitted, not_ruled_out = (
            found.failure(Call("tool", {"x": command})) is None for found in (ONLY, NEVER)
        )
        for program, *rest in bash(command) if admitted or not_ruled_out else ():
            ran.append(program)
            assert program != "bad"
            if program == "vcs":
                assert rest == ["1", "status"] if admitted else rest[1:] != ["push"]

    check()
    assert ran.count("ok") > scaled(100)


def test_a_path_that_passes_opens_a_file_inside_the_allowed_folder(tmp_path):
    top = tmp_path.joinpath(*"12345678")  # deep enough that no number of .. leaves the scratch folder
    for folder in ("repo/a/a", "repo/repo", "repo2/a", "a/repo", "repo/.git"):
        (top / folder).mkdir(parents=True)
    inside, opened = rule(kind="path", only=[f"{top}/repo"], never=[".git"]), []
    segments = st.lists(
        st.sampled_from(["a", "repo", "repo2", "..", "..", ".", "", ".git", "a\\..", "..\\a"]), max_size=6
    )

    @settings(max_examples=scaled(1000))
    @given(
        st.sampled_from(["", f"{top}/", f"{top}/repo/", f"/{top}/repo"]), segments, st.sampled_from(["", "a"])
    )
    def check(start, parts, below):
        value, cwd = start + "/".join([*parts, "file"]), top / "repo" / below
        if (
            inside.failure(Call("tool", {"x": value}, f"{top}/repo", str(cwd))) is None
            and (cwd / value).parent.is_dir()
        ):
            with (cwd / value).open("w") as file:
                opened.append(real := os.path.realpath(f"/dev/fd/{file.fileno()}"))
            assert real.startswith(f"{top}/repo/") and "/.git/" not in real

    check()
    assert len(opened) > scaled(50)


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()) | st.binary()
    | st.text("/\\.:@*~$`'\"()[]{}<>|&;#%, \n\0\ud800aA1"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["x", "X", "y"]), inner),
    max_leaves=4,
)  # fmt: skip
EVERY_KIND = [rule(kind=kind, **{field: PATTERNS[kind]}) for kind in PATTERNS for field in ("only", "never")]


@settings(max_examples=scaled(500))
@given(anything, st.none() | st.text(max_size=5))
def test_no_reader_trips_over_any_value(value, base):
    for found in (*EVERY_KIND, rule(kind="number", min=0)):
        failure = found.failure(Call("tool", {"x": value}, base))
        assert failure is None or "could not be read (" not in failure.message


@pytest.mark.parametrize("found", EVERY_KIND, ids=lambda found: found.kind)
def test_a_value_past_a_limit_fails_with_the_limit_as_its_reason(found):
    deep = "a"
    for _ in range(1000):
        deep = [deep]

    for value in ("a" * 1_000_001, deep, [[]] * 10_001):
        assert "limit of" in found.failure(Call("tool", {"x": value})).message
