"""One suite for every way to reach a policy: SQLite, Postgres and HTTP, each with and without asyncio."""

import asyncio
import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import PurePosixPath
from types import MappingProxyType, SimpleNamespace

import pytest

from toolpolicy import (
    AsyncToolPolicyResolver,
    InvalidInputError,
    Store,
    ToolPolicyError,
    ToolPolicyResolver,
    UnknownRecordError,
)
from toolpolicy.base.targets import FORMATS

from ..api.client import SANDBOX, new_token
from ..data import DEMO
from ..server import Server

EXTRA = """
abilities:
  - {name: k8s/projects, label: Projects, origin: {source: kubernetes, name: projects_list, fingerprint: a},
     output_schema: {type: object}, annotations: {idempotentHint: true}, description: "Lists … 项目"}
  - {name: jira/projects, origin: {source: jira, name: projects_list, fingerprint: b}}
projections:
  - {name: kubernetes_projects_list, ability: k8s/projects, modes: [chat], former_names: [k8s_list]}
  - {name: projects_list, ability: jira/projects, modes: [chat], action_policy: forbidden}
guardrails:
  - {name: short, rules: [{tools: [web_search], arguments: [query.text], only: ["ok *"]}]}
  - {name: home, rules: [{tools: [web_search], arguments: [file], kind: path, only: [~/notes]}]}
  - {name: watch, enforce: false, deny: [web_search]}
"""
GUARDED = {"modes": ["chat"], "guardrails": ["short", "watch"]}
RUNS = [
    {"profile": SANDBOX},
    {
        "profile": " Admin Chat",
        "access_level": "public",
        "required_tools": {"read_server_logs"},
        "run": "r-1",
    },
    {"profile": "admin chat", "only": [], "without": "web_*"},
    {"profile": "admin chat", "only": ("web_*",), "at": 1},
    {"context": {}},
    {"context": GUARDED},
    {
        "context": {
            "mode": "Chat",
            "modes": None,
            "allow_only": [],
            "deny": ["nosuch"],
            "access_level": "admin",
        }
    },
    {"context": {"modes": ["chat", " "], "allow_only": [], "allow_only_explicit": True}},
    {"context": {"modes": ["chat"], "tool_policy": {"mode": "allow"}, "host_tool_policy": {"tools": {}}}},
    {
        "context": {
            "allow_only": ["mine"],
            "runtime_tools": [{"name": "mine", "input_schema": {"z": 1, "a": 2}}],
        }
    },
]
MISTAKES = [
    (UnknownRecordError, {"profile": "admin caht"}),
    (UnknownRecordError, {"context": {"agent": "nobody's"}}),
    (InvalidInputError, {}),
    (InvalidInputError, {"profile": SANDBOX, "context": {}}),
    (InvalidInputError, {"context": {"denny": []}}),
    (InvalidInputError, {"context": {}, "access_level": "admin"}),
    (InvalidInputError, {"profile": SANDBOX, "onyl": []}),
]


def filled(url):
    store = Store(url)
    store.apply(DEMO)
    store.apply(EXTRA)
    return store


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    path = tmp_path_factory.mktemp("reference") / "policy.db"
    with filled(path), ToolPolicyResolver(path) as resolver:
        yield resolver


@pytest.fixture(scope="module", params=["sqlite", "postgres", "http"])
def site(request, tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('site')}/policy.db"
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").new_database()
    with ExitStack() as stack:
        site = SimpleNamespace(store=stack.enter_context(filled(url)), target=url, token=None)
        if request.param == "http":
            site.target, site.token = stack.enter_context(Server(url)).address, new_token(url, "runtime")
        yield site


class Awaited:
    """Calls an async resolver from a test that is not async."""

    def __init__(self, resolver):
        self.resolver = resolver

    def __getattr__(self, name):
        return lambda *given, **more: asyncio.run(getattr(self.resolver, name)(*given, **more))


@pytest.fixture(params=["sync", "async"])
def connect(request, site):
    with ExitStack() as stack:

        def connect(**settings):
            kind = ToolPolicyResolver if request.param == "sync" else AsyncToolPolicyResolver
            made = kind(site.target, token=site.token, **settings)
            resolver = made if request.param == "sync" else Awaited(made)
            stack.callback(resolver.close)
            return resolver

        yield connect


def outcome(ask, *given, **more):
    """The answer's JSON without its revision, which other tests move, or the error."""
    try:
        return json.dumps(ask(*given, **more) | {"revision": None})
    except ToolPolicyError as error:
        return type(error), error.args


def test_every_answer_and_format_is_the_same(connect, reference):
    resolver = connect()
    for run in RUNS:
        ours, theirs = resolver.resolve(**run), reference.resolve(**run)
        assert list(ours) == list(theirs) and pickle.loads(pickle.dumps(ours)) == ours
        for format in (None, *FORMATS):
            assert outcome(ours.to_dict, format) == outcome(theirs.to_dict, format), (run, format)
        assert outcome(resolver.explain(**run).to_dict) == outcome(reference.explain(**run).to_dict)
        for tool in ("web_search", "publish_post", "workspace_write", "mine", "no such"):
            assert outcome(resolver.check(tool, **run).to_dict) == outcome(
                reference.check(tool, **run).to_dict
            )


def test_a_call_is_judged_with_its_home_and_real_paths(connect):
    resolver, run = connect(max_staleness=1000), {"modes": ["chat"], "guardrails": ["home"]}
    call = {"arguments": {"file": "/me/notes/a"}, "home": PurePosixPath("/me")}

    for ask in (resolver.check, resolver.admit):
        assert ask("web_search", run, **call)
        assert not ask("web_search", run, **call | {"home": "/you"})
        assert not ask("web_search", run, **call, real_paths={"/me/notes/a": ["/etc/hosts"]})


def test_answers_are_equal_as_values(connect, reference):
    run = {"profile": "admin chat", "at": 2}
    resolver = connect()

    assert resolver.resolve(**run) == reference.resolve(**run)
    assert resolver.explain(**run) == reference.explain(**run)
    assert resolver.check("publish_post", **run) == reference.check("publish_post", **run)


@pytest.mark.parametrize(
    ("arguments", "codes"),
    [
        ({"query": {"text": "ok then"}}, []),
        (MappingProxyType({"query": (MappingProxyType({"text": "ok 項"}),), "other": "\ud800\0"}), []),
        ({"query": {"text": "no"}}, ["rule_failed"]),
        ({}, ["rule_failed"]),
        (None, ["arguments_required"]),
    ],
)
def test_a_call_is_judged_by_its_arguments(connect, arguments, codes):
    check = connect().check("web_search", GUARDED, arguments=arguments, base=PurePosixPath("/repo"))

    assert ([reason.code for reason in check.reasons], check.allowed) == (codes, not codes)
    assert check.watched


def test_a_tool_is_found_by_its_source_s_own_name(connect):
    resolver, chat = connect(), {"modes": ["chat"]}
    check = resolver.check("projects_list", chat, source="kubernetes")

    assert (check.tool, check.allowed) == ("kubernetes_projects_list", True)
    assert not resolver.check("projects_list", chat, source="jira")
    assert resolver.check("projects_list", chat, source="other").reasons[0].code == "unknown_tool"


def test_every_mistake_is_the_same_error(connect, site, reference):
    resolver = connect()
    for kind, run in MISTAKES:
        for method, given in (("resolve", ()), ("explain", ()), ("check", ("web_search",))):
            errors = []
            for asked in (resolver, reference):
                with pytest.raises(kind) as raised:
                    getattr(asked, method)(*given, **run)
                errors.append(
                    [(p.place, p.cause.partition("; the")[0], p.suggestion) for p in raised.value.problems]
                )
            assert errors[0] == errors[1]


def allow(site, tool):
    site.store.apply({"profiles": [{"name": "moving", "context": {"allow_only": [tool]}}]})


def test_an_edit_is_in_the_next_answer_unless_staleness_is_allowed(connect, site):
    fresh, brief, patient = connect(), connect(max_staleness=1e-9), connect(max_staleness=3600)
    allow(site, "workspace_read")
    assert all(resolver.check("workspace_read", profile="moving") for resolver in (fresh, brief, patient))

    allow(site, "workspace_list")

    assert patient.check("workspace_read", profile="moving")
    assert not any(resolver.check("workspace_read", profile="moving") for resolver in (fresh, brief))


def test_threads_each_get_their_own_answer(connect):
    resolver, tools = connect(), [f"tool_{number}" for number in range(60)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda tool: resolver.check(tool, profile=SANDBOX).tool, tools)) == tools


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_and_its_parent_ask_side_by_side(connect):
    resolver = connect()

    def ask(tool):
        return all(resolver.check(tool, profile=SANDBOX).tool == tool for _ in range(20))

    assert ask("before")
    if not (child := os.fork()):
        try:
            os._exit(0 if ask("child") else 1)
        finally:
            os._exit(2)
    assert ask("parent") and os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("value", [0, -1, "5", True, float("nan"), float("inf")])
def test_a_timeout_must_be_a_span_of_time(value):
    for target in ("policy.db", "https://127.0.0.1"):
        with pytest.raises(InvalidInputError, match="timeout"):
            ToolPolicyResolver(target, token="tp_a", timeout=value)
