"""Rules with `files`, fed any text and any command. None of these commands is ever run."""

from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy.policy.rules.call import Call
from toolpolicy.policy.rules.kind import UnreadableError
from toolpolicy.policy.rules.program_facts import PROGRAMS, WRAPPERS
from toolpolicy.policy.rules.shell import read_script

from ..properties import scaled
from .making import rule

SECRETS = {"never": [".env", "*.pem", "~/.ssh", "/etc/shadow", ".git/hooks"], "unless": ["public.pem"]}
KEEPS_SECRETS = rule(kind="command", files=SECRETS, if_unsure="preview")
RULES = [
    KEEPS_SECRETS,
    rule(kind="command", files={"only": [".", "~/notes"], "read_only": [".git", "~/notes"]}),
    rule(kind="command", only=["cat *", "git log *", "make a", "find *"], never=["rm -rf"], files=SECRETS),
]
machines = st.sampled_from(
    [
        {},
        {"base": "/repo", "home": "/home/me"},
        {"base": "/repo", "cwd": "/repo/src"},
        {"base": "C:\\repo", "home": "C:\\Users\\me"},
        {"base": "/repo", "real_paths": {"/repo": ["/real"], "/repo/a": ["/etc/a"], "/repo/*": ["/**"]}},
    ]
)

SIGNS = [*" \t\n;|&()<>{}[]'\"`\\$#!*?~=,-./:@%\0\ud800é", "$(", "${", "<<E\n", "\nE\n", "..", "**", "cd "]
NAMES = ["a", "src", ".env", ".git", "a.pem", "public.pem", ".ssh", "ENV~1", "/", "..", "~", "C:", "c/"]
EXPANSIONS = ["*", "**", "[a-z]", "{a,b}", "{,}", "$HOME", "$PWD", "$V", "$(pwd)", "''", "\\", "-", "=", ":"]
scraps = st.lists(st.sampled_from([*SIGNS, *NAMES, "cat ", "rm "]), max_size=12).map("".join)
bare = st.lists(st.sampled_from([*NAMES, *EXPANSIONS, "/", "/"]), min_size=1, max_size=4).map("".join)
words = bare | st.builds(str.format, st.sampled_from(["'{}'", '"{}"', ">{}", "<{}", "--to={}"]), bare)


@st.composite
def simple_commands(draw):
    """A program or a wrapper that is known, with some of its own options among any other words."""
    name = draw(st.sampled_from([*PROGRAMS, *WRAPPERS, "other"]) | st.sampled_from(["cd", "rm", "cp", "git"]))
    options = [*(PROGRAMS[name].options if name in PROGRAMS else ()), "--", "-c", "-xy", "cat"]
    return " ".join([name, *draw(st.lists(words | st.sampled_from(options), max_size=4))])


# In each of these, bash may run what stands at {0}.
SHAPES = [
    *(f"{{0}} {joint} {{1}}" for joint in (";", "&&", "||", "|", "&", "\n")),
    *(f"{{1}} {joint} {{0}}" for joint in (";", "&&", "||", "|", "&", "\n")),
    "( {0} ) > a",
    "{{ {0} ; }}",
    "if {1} ; then {0} ; fi",
    "for a in b c; do {0} ; done",
    "case a in a) {0} ;; esac",
    'echo "$( {0} )"',
    "diff <( {0} ) a",
    "cd src && {0}",
    "time {0}",
]


def lines(innermost):
    def around(inner):
        return st.builds(str.format, st.sampled_from(SHAPES), inner, simple_commands())

    return st.recursive(innermost, around, max_leaves=3)


@st.composite
def damaged(draw):
    line = draw(lines(simple_commands()))
    at = draw(st.integers(0, len(line)))
    return line[:at] + draw(scraps) + line[at + draw(st.integers(0, 3)) :]


def is_readable(command):
    try:
        read_script(command)
    except UnreadableError:
        return False
    return True


@settings(max_examples=scaled(500))
@given(st.text() | scraps | lines(simple_commands()) | damaged(), machines)
def test_every_command_gets_an_answer_and_one_that_cannot_be_read_fails(command, machine):
    for tested in RULES:
        failure = tested.failure(Call("tool", {"x": command}, **machine))

        assert failure or is_readable(command)
        assert not failure or "could not be read (" not in failure.message


reads_a_secret = st.sampled_from(
    ["cat .env", "cat < src/../.e''nv", "timeout 5 cat a.pem", "sh -c 'cat .en*'", "cp ~/.ssh/{a,b} ."]
)


@settings(max_examples=scaled(250))
@given(lines(reads_a_secret), machines)
def test_nothing_around_it_hides_a_command_that_reads_a_secret(command, machine):
    assert KEEPS_SECRETS.failure(Call("tool", {"x": command}, **machine))
