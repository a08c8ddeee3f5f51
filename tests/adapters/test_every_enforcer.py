"""The gateway, the four adapters and the hook run the same calls, and leave the same activity."""

import json
import subprocess
import sys
import uuid
from collections import Counter
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import anyio
import pytest
from mcp import MCPError, types

from toolpolicy import ToolPolicyResolver
from toolpolicy.service import runs
from toolpolicy.service.caller import Caller
from toolpolicy.service.service import Service

from ..approver import PATIENCE, Approver
from ..cases import with_quick
from ..mcp_tests.rig import NEW, OLD, Rig, text_of, tool
from .frameworks import DRIVERS, USER_SPEAKS, Script

RULE = {"tools": ["write"], "arguments": ["path"], "kind": "path"}
POLICY = {
    "guardrails": [
        {
            "name": "notes",
            "preview": ["send"],
            "rules": [
                RULE | {"only": ["/notes"], "action": "preview", "message": "Ask first."},
                RULE | {"never": [".env"], "message": "Never that."},
            ],
        }
    ],
    "profiles": [
        {"name": "agent", "context": {"modes": ["chat"], "guardrails": ["notes"]}, "record_arguments": True}
    ],
}
READ, SEND, OTHER = ("read", {"path": "a"}), ("send", {"to": "a"}), ("send", {"to": "b"})
ALLOWED, ASKED = ("read", "direct", None, []), ("send", "preview", None, ["needs_approval"])
APPROVED, DECLINED = ("send", "direct", "approved", []), ("send", "forbidden", "declined", ["declined"])

ADAPTERS = list(DRIVERS)
HEARING_THE_ANSWER = [*ADAPTERS, "gateway", "gateway-handshake"]  # a hook is never told what the person said
EVERY = [*HEARING_THE_ANSWER, "hook"]
WITH_A_CONVERSATION = [name for name in EVERY if name not in ("fastmcp", "openai-agents-untraced")]
RESUMABLE = ["pydantic-ai", "langchain", "openai-agents", "openai-agents-untraced"]

IN_PROCESS = ["pydantic-ai", "langchain", "openai-agents", "fastmcp", "gateway"]  # each in one of its forms


def each_of(enforcers, *quick):
    """The quick run has only the `quick` ones. A hook is slow, and has quick tests of its own."""
    return pytest.mark.parametrize("enforcer", with_quick(enforcers, *quick))


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture
def site(tmp_path, url, store, cli):
    """Three tools, as functions and on an MCP server, and `drive` to call them through an enforcer."""
    rig, ran = Rig(tmp_path, url, store, cli), []
    server = rig.server("notes", tool("read"), tool("write"), tool("send"))
    rig.import_()
    store.apply(POLICY)

    def read(path: str) -> str:
        """Read a note."""
        ran.append(("read", {"path": path}))
        return "read"

    def write(path: str) -> str:
        """Write a note."""
        ran.append(("write", {"path": path}))
        return "write"

    def send(to: str) -> str:
        """Send a note."""
        ran.append(("send", {"to": to}))
        return "send"

    def drive(enforcer, *calls, options=None, **script):
        script, options = Script(list(calls), **script), options or {}
        if enforcer in DRIVERS:
            with ToolPolicyResolver(url, record=True) as resolver:
                DRIVERS[enforcer](resolver, {"profile": "agent", **options}, [read, write, send], script)
        elif enforcer == "hook":
            ran.extend(through_hook(url, script, **options))
        else:
            anyio.run(through_gateway, rig, OLD if "handshake" in enforcer else NEW, script, options)
            ran[:] = server.calls
        return script

    def rows(*flags):
        """The calls on record, oldest first."""
        found = reversed(json.loads(cli("activity", "--json", *flags).stdout))
        return [row for row in found for _ in range(row["count"]) if row["kind"] == "check"]

    return SimpleNamespace(drive=drive, ran=ran, rows=rows, server=server)


async def through_gateway(rig, revision, script, options):
    async def person(context, params):
        return types.ElicitResult(action="accept" if script.approves(params.message) else "decline")

    async with rig.gateway(revision, elicitation_callback=script.person and person, **options) as agent:
        for name, arguments in script.each_call():
            try:
                script.results.append(text_of(await agent.call(name, arguments)))
            except MCPError as error:
                script.results.append(error.message)


def through_hook(url, script, wait=0, facts=()):
    """As Claude Code where there is a person to ask, and otherwise as Codex. Yields the calls that run."""
    command = [sys.executable, "-m", "toolpolicy", "hook", "claude-code" if script.person else "codex"]
    command += [f"--fact={name}={json.dumps(value)}" for name, value in dict(facts).items()]
    session = str(uuid.uuid4())
    for name, arguments in script.each_call():
        event = {
            "tool_name": f"mcp__notes__{name}",
            "tool_input": arguments,
            "cwd": "/",
            "session_id": session,
        }
        printed = subprocess.check_output(
            [*command, "agent", "--db", url, "--wait", str(wait)], input=json.dumps(event), text=True
        )
        said = json.loads(printed or "{}").get("hookSpecificOutput", {})
        script.results.append(said.get("permissionDecisionReason", name))
        if not said or (said["permissionDecision"] == "ask" and script.approves(script.results[-1])):
            yield name, arguments


def brief(rows):
    return [(row["tool"], row["action"], row.get("approval"), row["reasons"]) for row in rows]


def answers(*said):
    return partial(next, iter(said))


@pytest.mark.parametrize("enforcer", EVERY)
def test_each_call_and_each_answer_is_recorded_once_in_one_run(site, store, enforcer):
    refused = ("write", {"path": "/etc/.env"})

    script = site.drive(enforcer, READ, SEND, OTHER, refused, person=answers(True, False))

    rows, refusal = site.rows(), ("write", "forbidden", None, ["rule_failed"])
    assert site.ran == [READ, SEND]
    if enforcer in HEARING_THE_ANSWER:
        assert brief(rows) == [ALLOWED, ASKED, APPROVED, ASKED, DECLINED, refusal]
        assert [row["arguments"] for row in rows[1:5]] == [SEND[1], SEND[1], OTHER[1], OTHER[1]]
    else:
        asked = (*ASKED[:3], [*ASKED[3], "answer_unreported"]) if enforcer == "hook" else ASKED
        assert brief(rows) == [ALLOWED, asked, asked, refusal]
    [run] = {row["run"] for row in rows}
    assert bool(run) == (enforcer != "fastmcp")  # its client has no session, and names no run
    # The refused call also fails a rule that asks for an approval, which would be of no use.
    assert "Never that." in script.results[-1] and "Ask first." not in script.results[-1]
    replay = store.apply({"guardrails": [{"name": "notes", "deny": ["send"]}]}, dry_run=True).replay
    assert (replay["calls"], sum(row["count"] for row in replay["changed"] if row["tool"] == "send")) == (
        4,
        2,
    )


@each_of(
    [name for name in EVERY if "langchain" not in name and "openai" not in name],
    "pydantic-ai",
    "fastmcp",
    "gateway",
)
def test_with_nobody_to_ask_the_call_is_refused_and_recorded_so(site, cli, enforcer):
    script = site.drive(enforcer, SEND, READ)

    assert site.ran == [READ] and "approv" in script.results[0]
    assert brief(site.rows("--refused")) == [("send", "forbidden", None, ["needs_approval", "nobody_to_ask"])]
    assert brief(site.rows("--outcome", "asked")) == []


def suggested(site, url, cli):
    with ToolPolicyResolver(url, record=True) as resolver:
        for _ in range(10):
            resolver.admit("read", profile="agent", arguments=READ[1])
    return json.loads(cli("suggest", "agent", "--json").stdout)["profiles"][0]["context"]["allow_only"]


@each_of(EVERY, "langchain")
def test_a_suggestion_keeps_a_tool_that_ran_on_an_approval(site, url, cli, enforcer):
    site.drive(enforcer, SEND, person=answers(True))

    assert suggested(site, url, cli) == ["read", "send"]


@pytest.mark.parametrize(("enforcer", "person"), with_quick([("langchain", lambda: False), ("hook", None)]))
def test_a_suggestion_learns_nothing_from_a_call_that_did_not_run(site, url, cli, enforcer, person):
    site.drive(enforcer, SEND, person=person)

    assert suggested(site, url, cli) == ["read"]


@each_of(RESUMABLE, *RESUMABLE[:3])
def test_an_approved_call_that_is_resumed_twice_runs_once(site, enforcer):
    script = site.drive(enforcer, SEND, person=answers(True), resumes=2)

    assert site.ran == [SEND] and "already run" in script.results[0]
    assert brief(site.rows()) == [ASKED, APPROVED, ("send", "forbidden", None, ["already_admitted"])]


def test_always_approve_covers_only_the_call_that_was_shown(site):
    site.drive("openai-agents", SEND, OTHER, person=answers(True, False), always=True)

    assert (site.ran, brief(site.rows())) == ([SEND], [ASKED, APPROVED, ASKED, DECLINED])


def test_a_call_that_the_gateway_withholds_is_recorded_as_refused(site):
    site.server.change(tools=[tool("read", "Another description"), tool("write"), tool("send")])

    [result] = site.drive("gateway", READ).results

    assert site.ran == [] and "withheld" in result
    assert brief(site.rows()) == brief(site.rows("--refused")) == [("read", "forbidden", None, ["withheld"])]


@each_of([*RESUMABLE, "fastmcp-handshake", "gateway"], "openai-agents")
def test_another_conversation_is_another_run_with_approvals_of_its_own(site, enforcer):
    for _ in range(2):
        site.drive(enforcer, SEND, person=answers(True))

    runs = [row["run"] for row in site.rows()]
    assert site.ran == [SEND, SEND] and runs[0] == runs[1] != runs[2] == runs[3]


@each_of(ADAPTERS, "pydantic-ai", "fastmcp")
def test_the_option_run_is_a_value_or_a_function_of_the_frameworks_context(site, enforcer):
    for run in ("ticket-42", lambda context: type(context).__name__):
        site.drive(enforcer, SEND, options={"run": run}, person=answers(True))

    contexts = {"pydantic": "RunContext", "langchain": "Runtime", "openai": "RunContextWrapper"}
    context = contexts.get(enforcer.partition("-")[0], "Context")
    assert site.ran == [SEND, SEND]
    assert [row["run"] for row in site.rows()] == ["ticket-42", "ticket-42", context, context]


@pytest.fixture
def approver(site, store, url):
    store.apply({"guardrails": [POLICY["guardrails"][0] | {"approvers": ["ana"]}]})
    return Approver(url)


@each_of(EVERY, *IN_PROCESS)
def test_a_call_waits_for_its_approver_and_the_runtimes_user_is_never_asked(site, approver, enforcer):
    with approver.answering(["approved"], ["declined", "Once is enough."]):
        script = site.drive(enforcer, SEND, SEND, SEND, READ, options={"wait": PATIENCE}, person=lambda: True)

    assert (site.ran, script.questions, approver.states()) == ([SEND, READ], [], ["used", "declined"])
    assert "Once is enough." in script.results[1] and "Once is enough." in script.results[2]
    assert Counter(row["action"] for row in site.rows()) == {"preview": 2, "direct": 2, "forbidden": 2}


@pytest.mark.parametrize("person", with_quick([lambda: True, None]), ids=["with a user", "alone"])
@each_of(EVERY, "langchain", "gateway")
def test_when_the_time_runs_out_the_same_call_can_be_tried_again(site, approver, enforcer, person):
    turns = iter([list, list, approver.answer, list])

    script = site.drive(
        enforcer,
        SEND,
        SEND,
        OTHER,
        SEND,
        options={"wait": 0.1},
        person=person,
        while_thinking=lambda: next(turns)(),
    )

    used, other = approver.requests()
    assert (site.ran, script.questions, used.state, other.state) == ([SEND], [], "used", "pending")
    for told, request in zip(script.results, (used, used, other), strict=False):
        assert "Try it again unchanged" in told and request.id in told


@each_of(["pydantic-ai", "gateway", "hook"], "gateway")
def test_the_model_is_given_the_link_where_there_is_one(site, approver, enforcer, monkeypatch):
    monkeypatch.setenv("TOOLPOLICY_PUBLIC_URL", "https://policy.example.com")

    [told] = site.drive(enforcer, SEND).results

    assert told.endswith(f" https://policy.example.com/admin/approvals/{approver.pending().id}")


@each_of(HEARING_THE_ANSWER, "openai-agents", "gateway")
def test_a_users_yes_counts_for_nothing_once_the_call_has_approvers(site, store, url, enforcer):
    def person():
        store.apply({"guardrails": [POLICY["guardrails"][0] | {"approvers": ["ana"]}]})
        return True

    script = site.drive(enforcer, SEND, person=person)

    assert (site.ran, len(script.questions), Approver(url).states()) == ([], 1, ["pending"])


def add_guardrail(store, **fields):
    store.apply({"guardrails": [{"name": "memory", "always": True, **fields}]})


WRITE, OTHER_WRITE = ("write", {"path": "/notes/a"}), ("write", {"path": "/notes/b"})
ONLY_ITS_NOTE = {"tools": ["write"], "arguments": ["path"], "only_facts": ["note"]}


@each_of(WITH_A_CONVERSATION, "pydantic-ai", "langchain", "openai-agents", "gateway")
def test_a_mark_lasts_into_the_next_turn_and_reaches_no_other_conversation(site, store, enforcer):
    add_guardrail(store, after=["read"], deny=["write"])

    marked = site.drive(enforcer, WRITE, READ, USER_SPEAKS, OTHER_WRITE)
    site.drive(enforcer, WRITE)

    assert site.ran == [WRITE, READ, WRITE]
    assert "Since this run has called 'read'" in marked.results[2]
    assert enforcer not in ADAPTERS or all("write" in names for names in marked.offered)


@each_of(WITH_A_CONVERSATION, "pydantic-ai")
def test_a_call_that_ran_on_an_approval_marks_its_run_and_the_next_question_says_so(site, store, enforcer):
    add_guardrail(store, after=["send"], preview=["write"])

    script = site.drive(enforcer, SEND, WRITE, person=answers(True, False))

    assert site.ran == [SEND] and len(script.questions) == 2
    assert "openai" in enforcer or "Since this run has called 'send'" in script.questions[1]


@each_of(EVERY, "langchain", "openai-agents", "gateway")
def test_a_call_is_counted_once_though_a_person_is_asked_past_the_limit(site, store, enforcer):
    limit = {"tools": ["read"], "per": "1h"}
    add_guardrail(
        store, limits=[limit | {"max": 1, "action": "preview"}, limit | {"max": 3, "each": "caller"}]
    )

    script = site.drive(enforcer, READ, READ, READ, READ, person=lambda: True)

    assert site.ran == [READ] * 3 and len(script.questions) == 2
    assert "openai" in enforcer or "This call would make it 2." in script.questions[0]
    assert "This call would make it 4. There will be room at" in script.results[3]
    assert "must approve" not in script.results[3]
    assert site.rows()[-1]["reasons"] == ["limit_reached"]


@each_of(["pydantic-ai", "gateway", "hook"], "gateway")
def test_with_nobody_to_ask_past_a_limit_the_model_is_told_of_the_limit(site, store, enforcer):
    add_guardrail(store, limits=[{"tools": ["read"], "max": 1, "each": "run", "action": "preview"}])

    script = site.drive(enforcer, READ, READ, READ)

    assert site.ran == [READ] and "This call would make it 2." in script.results[2]


@each_of(EVERY, "fastmcp")
def test_a_call_that_waits_for_its_approver_is_counted_once_with_its_facts(site, store, approver, enforcer):
    rule = {"tools": ["send"], "arguments": ["to"], "only_facts": ["people"]}
    add_guardrail(store, limits=[{"tools": ["send"], "max": 2, "per": "1h"}], rules=[rule])

    with approver.answering(["approved"], ["approved"]):
        options = {"wait": PATIENCE, "facts": {"people": ["a", "b"]}}
        script = site.drive(enforcer, SEND, OTHER, SEND, options=options)

    assert (site.ran, approver.states()) == ([SEND, OTHER], ["used", "used"])
    assert "This call would make it 3." in script.results[2]


@each_of(EVERY, "pydantic-ai", "gateway")
def test_a_value_must_be_one_of_the_runs_facts_which_no_argument_can_set(site, store, enforcer):
    add_guardrail(store, rules=[ONLY_ITS_NOTE])

    script = site.drive(enforcer, WRITE, OTHER_WRITE, options={"facts": {"note": "/notes/a"}})
    without = site.drive(enforcer, WRITE)

    assert site.ran == [WRITE] and "'/notes/b'" in script.results[1]
    assert "the runtime gave no fact 'note'" in without.results[0]


@each_of(ADAPTERS, "langchain", "openai-agents")
def test_the_option_facts_may_be_a_function_of_the_frameworks_context(site, store, enforcer):
    add_guardrail(store, rules=[ONLY_ITS_NOTE], preview=["write"])
    given = []

    def facts(context):
        given.append(type(context).__name__)
        return {"note": "/notes/a"}

    site.drive(enforcer, WRITE, OTHER_WRITE, options={"facts": facts}, person=answers(True))

    contexts = {"pydantic": "RunContext", "langchain": "Runtime", "openai": "RunContextWrapper"}
    assert site.ran == [WRITE] and given[0] == contexts.get(enforcer.partition("-")[0], "Context")


@pytest.mark.parametrize("facts", [lambda _: {}["secret"], lambda _: "secret"], ids=["raises", "no mapping"])
@each_of(ADAPTERS, "fastmcp")
def test_a_call_is_refused_if_its_facts_cannot_be_had(site, enforcer, facts, caplog):
    [told] = site.drive(enforcer, READ, options={"facts": facts}).results

    assert site.ran == [] and "could not be checked" in told and "secret" not in told
    assert "The function given as `facts` failed" in caplog.text


@each_of(WITH_A_CONVERSATION, "pydantic-ai", "gateway")
def test_a_stopped_run_calls_nothing_until_it_is_resumed(site, url, approver, enforcer):
    def change(use_case):
        [run] = {request.run for request in approver.requests()}
        with closing(Service(url)) as service:
            use_case(service, Caller("ana", "owner"), runs.RunRequest(run=run))

    turns = iter([list, partial(change, runs.stop), list, partial(change, runs.resume)])
    script = site.drive(enforcer, SEND, READ, SEND, READ, while_thinking=lambda: next(turns)(), person=list)

    assert (site.ran, script.questions, approver.states()) == ([READ], [], ["cancelled"])
    assert all("An operator has stopped this run" in told for told in script.results[1:3])


def test_a_client_with_no_session_is_told_that_it_must_name_its_run(site, store):
    add_guardrail(store, after=["read"], deny=["write"])

    [told] = site.drive("fastmcp", READ).results

    assert site.ran == [] and "the request names no run" in told
