"""Any permission file gets a clear error, or imports as a policy that allows no more than it says."""

import json
import re
import shlex
from fnmatch import fnmatchcase
from functools import cache

from hypothesis import example, given, settings
from hypothesis import strategies as st

from toolpolicy import InvalidInputError
from toolpolicy.base.fields import ACTIONS
from toolpolicy.formats.clients import CLIENTS, catalog_of
from toolpolicy.formats.importing import Import
from toolpolicy.formats.incoming import read_catalog
from toolpolicy.formats.permissions import PermissionImport, read_permissions
from toolpolicy.policy.decide.calls import judge
from toolpolicy.policy.decide.decision import Decision
from toolpolicy.policy.edit.document import Document
from toolpolicy.policy.edit.draft import Draft
from toolpolicy.policy.model.policy import Policy
from toolpolicy.policy.model.records import Guardrail, Profile, Projection
from toolpolicy.policy.rules.call import Call

from ..properties import scaled
from .conftest import NOTES, SHELLS, TEAM
from .test_codex_and_gemini import rule, toml
from .test_command import INPUTS, SAMPLES

COMMANDS = [
    "git",
    "git push",
    "git push -f",
    "git pushed",
    "gitk",
    "make -f",
    "push",
    "git a push",
    "shred a",
]
PATHS = ["/etc/hosts", "/home/kim/notes/a", "/work/notes", "/work/app/notes/a", "/work/app/.env"]
# The calls that each import is tried with. Each is a source, a tool there, and its arguments.
PROBES = {
    client: [(client, SHELLS[client], {"command": command}) for command in COMMANDS] for client in CLIENTS
}
PROBES["claude-code"] += [
    *(("claude-code", tool, {"file_path": path}) for tool in ("Read", "Write") for path in PATHS),
    *(("claude-code", "WebFetch", {"url": f"https://{host}/"}) for host in ("a.test", "b.a.test", "ba.test")),
    ("claude-code", "WebSearch", {}),
    ("my-notes", "add", {}),
]
PROBES["gemini-cli"] += [("gemini-cli", "web_fetch", {}), ("gemini-cli", "glob", {}), ("my-notes", "add", {})]


@cache
def stored():
    draft = Draft(Policy())
    Import([*(read_catalog(catalog_of(c), c) for c in CLIENTS), read_catalog(NOTES, "my notes")])(draft)
    draft.put(Guardrail.parse(TEAM))
    context = {"modes": ["chat"], "allow_only": list(draft.of(Projection)), "guardrails": ["team"]}
    for name in ("mine", "other"):
        draft.put(Profile.parse({"name": name, "context": context}))
    return draft.finish()


def actions(policy, profile, client):
    decision = Decision.of_profile(policy, policy.find(Profile, profile))
    calls = (
        Call(tool, given, "/work/app", None, source, "/home/kim") for source, tool, given in PROBES[client]
    )
    return [judge(decision, call).action for call in calls]


before = cache(lambda client: actions(stored(), "mine", client))


def imported(content, name):
    """What was read and each probe's action afterwards, or None if the file was refused."""
    try:
        permissions = read_permissions(content, name)
    except InvalidInputError as error:
        assert str(error).encode()
        assert all(
            one.place or re.search(r"\b(file|line|document|page)\b", one.cause) for one in error.problems
        )
        return None
    PermissionImport(permissions, "mine", "file", skip_unsupported=True)(draft := Draft(stored()))
    policy, client = draft.finish(), permissions.client
    assert all(caution.encode() for caution in draft.cautions)
    written = {"guardrails": [one.to_document() for one in policy.sorted(Guardrail)]}
    Document(json.dumps(written)).apply_to(again := Draft(stored()))
    assert again.sorted(Guardrail) == draft.sorted(Guardrail)

    after = actions(policy, "mine", client)
    assert all(
        now == "forbidden" for was, now in zip(before(client), after, strict=True) if was == "forbidden"
    )
    assert actions(policy, "other", client) == before(client)
    return permissions, after


def assert_no_more_than(said, content, name):
    """`said` gives the action that the file's own client would take for a call, or None if it has no rule."""
    if found := imported(content, name):
        permissions, after = found
        for probe, was, now in zip(
            PROBES[permissions.client], before(permissions.client), after, strict=True
        ):
            if permissions.unsupported:  # a deny was left out, as the import said
                assert ACTIONS.index(now) >= ACTIONS.index(was) or said(*probe, only_allows=True), probe
            else:
                assert ACTIONS.index(now) >= ACTIONS.index(said(*probe) or was), probe


def strictest(found, only_allows):
    found = [action for action in found if action == "direct" or not only_allows]
    return max(found, key=ACTIONS.index, default=None)


def joined(*pieces, most=4):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=most).map("".join)


@st.composite
def damaged_samples(draw):
    name = draw(st.sampled_from(sorted(SAMPLES.values())))
    text = (INPUTS / name).read_text()
    marks = st.sampled_from(
        [*"[](){}:,=#*!|?~/.$\"'\\\n\t\0 ", "\\ud800", "\\u0000", "nan", "1e999", "true", "[]"]
    )
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(marks | st.text(max_size=4)) + text[at + draw(st.integers(0, 8)) :]
    return text.encode(), name


@settings(max_examples=scaled(150))
@given(damaged_samples() | st.tuples(st.binary(), st.sampled_from(["-", *SAMPLES.values()])))
def test_damaged_samples_and_any_bytes(file):
    imported(*file)


def glob_matches(pattern, text, star=".*"):
    pieces = re.split(r"(\*+)", pattern)
    expression = "".join(star if one == "*" else ".*" if "*" in one else re.escape(one) for one in pieces)
    return re.fullmatch(expression, text)


def claude_matches(entry, source, tool, given):
    name, _, inner = entry.removesuffix(")").partition("(")
    inner = inner.strip()
    if source != "claude-code":
        return name in ("*", "mcp__*", "mcp__my-notes", "mcp__my-notes__add")
    if not fnmatchcase({"Write": "Edit"}.get(tool, tool), name):
        return False
    if inner in ("", "*"):
        return True
    if tool == "Bash":
        inner = " ".join(re.sub(r":\*$", " *", inner).split())
        return any(glob_matches(one, given["command"]) for one in (inner, re.sub(r" \*+$", "", inner)))
    if tool == "WebFetch":
        return glob_matches(inner.removeprefix("domain:"), given["url"][len("https://") : -1])
    root, rest = re.fullmatch(r"(//|~/|~$|)(.*)", inner).groups()
    folder = {"//": "", "": "/work/app"}.get(root, "/home/kim")
    pattern = "/".join(
        [folder, *(part for part in rest.removesuffix("/**").split("/") if part not in ("", "."))]
    )
    names = given["file_path"].split("/")
    return any(glob_matches(pattern, "/".join(names[:end]), "[^/]*") for end in range(1, len(names) + 1))


CLAUDE_ENTRIES = st.one_of(
    joined("git", "make", "push", " push", " -f", " ", "*", " *", ":*").map("Bash({})".format),
    st.builds(
        "{}({}{})".format,
        st.sampled_from(["Read", "Edit"]),
        st.sampled_from(["//", "/", "./", "~/"]),
        st.sampled_from(["notes", "notes/**", "~", "~/notes", "etc/*", "*", "**", "home/*/notes", "*/hosts"]),
    ),
    st.sampled_from(["a.test", "*.a.test", "*", "test"]).map("WebFetch(domain:{})".format),
    st.sampled_from(["*", "Bash", "Read", "Edit", "WebFetch", "WebSearch", "Web*", "mcp__", "mcp__*"]),
    st.sampled_from(["mcp__my-notes", "mcp__my-notes__add", "mcp__other", "mcp__claude-code"]),
)
CLAUDE_LISTS = {"allow": "direct", "ask": "preview", "deny": "forbidden"}


@settings(max_examples=scaled(100))
@given(st.fixed_dictionaries({key: st.lists(CLAUDE_ENTRIES, max_size=2) for key in CLAUDE_LISTS}))
@example({"allow": ["Read(./~/notes)", "mcp__claude-code"]})
def test_claude_codes_entries(lists):
    def said(*call, only_allows=False):
        found = [CLAUDE_LISTS[key] for key in lists for entry in lists[key] if claude_matches(entry, *call)]
        return strictest(found, only_allows)

    assert_no_more_than(said, json.dumps({"permissions": lists}), "settings.json")


CODEX_WORDS = st.sampled_from(
    ["git", "git", "make", "push", "-f", "git push", "*", "git*", "", "'", "#", "a=b"]
)
CODEX_DECISIONS = {"allow": "direct", "prompt": "preview", "forbidden": "forbidden"}
CODEX_PATTERNS = st.lists(st.lists(CODEX_WORDS, min_size=1, max_size=2), min_size=1, max_size=3)


@settings(max_examples=scaled(100))
@given(st.lists(st.tuples(CODEX_PATTERNS, st.sampled_from(list(CODEX_DECISIONS))), max_size=4))
def test_codexs_rules(rules):
    def said(source, tool, given, only_allows=False):
        words = shlex.split(given["command"])
        found = [
            CODEX_DECISIONS[decision]
            for pattern, decision in rules
            if len(words) >= len(pattern) and all(map(list.__contains__, pattern, words))
        ]
        return strictest(found, only_allows)

    text = "".join(f"prefix_rule({pattern}, {decision!r})\n" for pattern, decision in rules)
    assert_no_more_than(said, text, "a.rules")


def gemini_matches(table, source, tool, given):
    name = tool if source == "gemini-cli" else f"mcp_{source}_{tool}"
    if "mcpName" in table:
        return source != "gemini-cli" and table["mcpName"] in ("*", source)
    if not fnmatchcase(name, table["toolName"]):
        return False
    if "commandPrefix" in table:
        return f"{given.get('command')} ".startswith(f"{table['commandPrefix']} ")
    # The space stands for the quote that ends the command in the client's JSON.
    return "commandRegex" not in table or re.match(table["commandRegex"], f"{given.get('command')} ")


GEMINI_DECISIONS = {"allow": "direct", "ask_user": "preview", "deny": "forbidden"}
GEMINI_SUBJECTS = st.one_of(
    st.sampled_from(["*", "run_shell_command", "web_fetch", "glob", "mcp_*", "mcp_my-notes_add"]).map(
        lambda name: {"tool": name}
    ),
    st.sampled_from(["*", "my-notes", "gemini-cli"]).map(lambda name: {"tool": "*", "mcpName": name}),
    st.sampled_from(["git", "git push", "gi", "make -f", "*"]).map(lambda text: {"commandPrefix": text}),
    joined("git", "push", "make", r"\s+", " ", ".*", r"(\s|$)", "-f", "|").map(lambda r: {"commandRegex": r}),
)
GEMINI_RULES = st.builds(
    lambda decision, priority, subject: rule(decision, priority, **subject),
    st.sampled_from(list(GEMINI_DECISIONS)),
    st.integers(1, 3),
    GEMINI_SUBJECTS,
)


@settings(max_examples=scaled(100))
@given(st.lists(GEMINI_RULES, min_size=1, max_size=4))
@example([rule("allow", commandRegex=r"(\s|$)"), rule("allow", tool="*", mcpName="gemini-cli")])
def test_gemini_clis_rules(tables):
    def said(*call, only_allows=False):
        found = [table for table in tables if gemini_matches(table, *call)]
        highest = max((table["priority"] for table in found), default=0)
        deciding = [table for table in found if only_allows or table["priority"] == highest]
        return strictest([GEMINI_DECISIONS[table["decision"]] for table in deciding], only_allows)

    assert_no_more_than(said, toml(*tables), "policy.toml")
