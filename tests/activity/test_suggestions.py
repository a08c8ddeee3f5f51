"""A suggestion only narrows, keeps every allowed call, and leaves room for tomorrow's."""

import cProfile
import json

import pytest

from toolpolicy.activity.question import Asked, Question
from toolpolicy.activity.suggesting.suggestion import suggest
from toolpolicy.policy.edit.document import Document
from toolpolicy.policy.model.records import Profile
from toolpolicy.service import suggest as suggesting
from toolpolicy.store.activity import evidence

from ..data import shared
from ..policy.policies import tools

TEXT = {"type": "string"}
CODING = tools("read", "write", "shell", "fetch", "mail", "unused", plumbing={"mandatory": True})
CODING["profiles"] = [{"name": "run", "record_arguments": True}]
COMMANDS = [
    "git status",
    "git diff --stat",
    "python -m pytest -q tests/test_{}.py",
    "npm run lint",
    "ls src | wc -l",
]


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture
def enforce(cli, store):
    """Takes the suggestion, and enforces its guardrail. Returns the document."""

    def enforce():
        document = json.loads(cli("suggest", "run", "--json").stdout)
        assert not any(effect.gained for effect in store.apply(document).impact)
        store.apply({"guardrails": [found | {"enforce": True} for found in document.get("guardrails", ())]})
        return document

    return enforce


def coding_day(day):
    for number in range(10):
        yield "read", {"path": f"/work/shop/{('src', 'tests', 'docs')[number % 3]}/f{day}{number}.py"}
        yield "write", {"path": f"/work/shop/src/f{day}{number}.py", "content": "pass"}
        yield "shell", {"command": COMMANDS[number % 5].format(f"{day}{number}")}
        yield "fetch", {"url": f"https://docs.example.org/{day}/{number}"}
        yield "mail", {"to": f"person{day}{number}@example.com"}


def test_on_coding_traffic_it_finds_the_folder_the_commands_and_the_hosts(store, record, enforce, resolver):
    store.apply(CODING | {"profiles": [CODING["profiles"][0] | {"context": {"deny": ["unused"]}}]})
    record([("unused", {"path": "/etc/passwd"})])
    store.apply(CODING)
    record(coding_day(1))

    [guardrail] = enforce()["guardrails"]
    assert guardrail["enforce"] is False
    assert {rule["kind"]: rule["only"] for rule in guardrail["rules"]} == {
        "path": ["/work/shop"],
        "command": ["git diff *", "git status *", "ls *", "npm run lint *", "python -m pytest *", "wc *"],
        "url": ["docs.example.org"],
        "email": ["*@example.com"],
    }
    assert resolver.resolve(profile="run").names == ("fetch", "mail", "plumbing", "read", "shell", "write")
    assert all(record([*coding_day(1), *coding_day(2)]))
    assert not any(record([("write", {"path": "/etc/hosts"}), ("shell", {"command": "git push"})]))


def test_paths_inside_the_runtimes_folder_become_a_rule_for_any_such_folder(store, record, enforce):
    store.apply(CODING)
    record([("read", {"path": f"{start}{n}.py"}) for n in range(6) for start in ("", "/one/")], base="/one")
    enforce()

    assert [
        bool(c) for c in record([("read", {"path": p}) for p in ("/two/a", "b", "/one/a")], base="/two")
    ] == [1, 1, 0]


@pytest.mark.parametrize("odd", [{"command": "ls > out"}, {"command": "curl -u me:hunter2 x"}, None])
def test_no_rule_is_suggested_that_a_recorded_call_might_fail(store, record, cli, odd):
    store.apply(CODING)
    record([*(("shell", {"command": f"ls {number}"}) for number in range(20)), ("shell", odd)])

    said = cli("suggest", "run", "--json")
    assert "guardrails" not in json.loads(said.stdout) and "No rule for" in said.stderr


def test_a_stray_path_widens_only_the_rule_of_its_own_tool(store, record, enforce):
    store.apply(CODING)
    record([*coding_day(1), ("read", {"path": "/etc/hosts"})])

    rules = enforce()["guardrails"][0]["rules"]
    assert {rule["tools"][0]: rule["only"] for rule in rules if rule["kind"] == "path"} == {
        "read": ["/etc/hosts", "/work/shop"],
        "write": ["/work/shop"],
    }


def test_a_command_keeps_its_subcommand_and_one_that_runs_anything_is_named(store, record, cli):
    store.apply(CODING)
    commands = ["git -C /a status", "npm --prefix web test", "gh pr view 1", "python -c 'print(1)'"]
    record([("shell", {"command": command}) for command in commands * 3])

    said = cli("suggest", "run", "--json")
    [rule] = json.loads(said.stdout)["guardrails"][0]["rules"]
    assert rule["only"] == ["gh pr view *", "git -C /a status *", "npm --prefix web test *", "python -c *"]
    assert "narrow 'python -c *', which can run any program" in said.stderr


def test_an_argument_that_people_are_asked_about_gets_no_rule_that_would_refuse(store, record, enforce):
    rule = {"tools": ["shell"], "arguments": ["command"], "kind": "command", "action": "preview"}
    listed = rule | {"only": ["ls *", "pytest *"]}
    store.apply(CODING | {"guardrails": [{"name": "asks", "always": True, "rules": [listed]}]})
    record([("shell", {"command": f"ls {number}"}) for number in range(12)])

    assert "guardrails" not in enforce()
    later = record([("shell", {"command": command}) for command in ("pytest", "dbt run")])
    assert [check.action for check in later] == ["direct", "preview"]


def test_one_word_that_is_repeated_is_not_pinned(store, record, enforce):
    store.apply(CODING)
    record([("read", {"what": "login"}) for _ in range(20)], run="one")
    record([("read", {"what": "login"}) for _ in range(20)], run="two")

    assert "guardrails" not in enforce()


def test_a_runtime_tool_that_only_the_agent_names_stays(store, record, enforce):
    agent = {"name": "bot", "tool_policy": {"mode": "allow", "tools": ["own", "read"]}}
    profile = {"name": "run", "context": {"agent": "bot", "allow_only": ["*"]}}
    store.apply(CODING | {"agents": [agent], "profiles": [profile]})
    calls, own = [("own", {}), ("read", {})] * 5, [{"name": "own"}]
    assert all(record(calls, runtime_tools=own))
    enforce()

    assert all(record(calls, runtime_tools=own))


def test_a_forbidden_call_teaches_nothing_even_if_a_person_approved_it(store, record, cli, listed):
    store.apply(CODING | {"profiles": [{"name": "run", "context": {"deny": ["shell"]}}]})
    record([("shell", {"command": "rm x"})] * 10, approval="approved")

    assert sum(row["count"] for row in listed("--refused")) == 10
    assert "has 0 allowed calls" in cli("suggest", "run").stderr


def test_it_refuses_to_guess_from_too_little(store, record, cli):
    store.apply(CODING)
    record([("read", {"path": "a.py"})] * 3)

    said = cli("suggest", "run")
    assert (said.exit_code, said.stdout, "too little to go by" in said.stderr) == (1, "", True)


def test_required_tools_and_those_in_the_contract_stay(store, record, enforce, resolver):
    promised = {"context": {"required_tools": ["mail"]}, "expect": {"visible": ["fetch"]}}
    store.apply(CODING | {"profiles": [{"name": "run", **promised}]})
    record([("read", {})] * 10)
    enforce()

    assert resolver.resolve(profile="run").names == ("fetch", "mail", "plumbing", "read")


def rules_of(said):
    guardrails = json.loads(said.stdout).get("guardrails", ())
    return {tool: rule["only"] for found in guardrails for rule in found["rules"] for tool in rule["tools"]}


@pytest.mark.parametrize("enforced", [False, True])
def test_a_second_suggestion_leaves_the_first_as_it_is_and_admits_nothing_that_it_flagged(
    store, record, cli, enforced
):
    store.apply(CODING)
    record([*(call for call in coding_day(1) if call[0] != "write"), ("write", {})])
    first = json.loads(cli("suggest", "run", "--json").stdout)
    first["guardrails"][0]["rules"].append({"tools": ["shell"], "arguments": ["command"], "never": ["*rm *"]})
    store.apply(first)
    strays = [("read", {"path": "/work/secrets/key"}), ("shell", {"command": "git push"})]
    assert all(check.watched for check in record(strays * 6))
    record(coding_day(2))
    store.apply({"guardrails": [first["guardrails"][0] | {"enforce": enforced}]})
    before = store.export()["guardrails"]

    said = cli("suggest", "run", "--json")
    store.apply(said.stdout)
    assert rules_of(said) == {"write": ["/work/shop"]}
    assert "Nothing is learnt from 12 calls of read, shell" in said.stderr
    assert [found for found in store.export()["guardrails"] if found["name"] != "run (suggested 2)"] == before
    assert all(check.watched or not check for check in record(strays))
    assert not store.apply(cli("suggest", "run", "--json").stdout).changes


def test_no_rule_is_suggested_that_refuses_a_call_which_a_guardrail_only_watches(store, record, cli):
    rules = [{"tools": ["read"], "arguments": ["path"], "kind": "path", "never": [".env"]}]
    store.apply(
        CODING | {"guardrails": [{"name": "trial", "always": True, "enforce": False, "rules": rules}]}
    )
    record([*coding_day(1), ("read", {"path": "/elsewhere/.env"})])

    said = cli("suggest", "run", "--json")

    assert "read" not in rules_of(said) and "No rule for path of read: no such rule admits" in said.stderr


def test_rules_come_from_the_calls_since_record_arguments_was_turned_on(store, record, cli):
    store.apply(CODING | {"profiles": [{"name": "run"}]})
    record([*coding_day(1), ("unused", {})])
    assert "Turn on record_arguments" in cli("suggest", "run").stderr
    store.apply(CODING)
    record(coding_day(2))

    said = cli("suggest", "run", "--json")
    assert set(rules_of(said)) == {"read", "write", "shell", "fetch", "mail"}
    assert "The arguments of 51 calls" in said.stderr and "Turn on" not in said.stderr
    assert "unused" in json.loads(said.stdout)["profiles"][0]["context"]["allow_only"]


@pytest.mark.parametrize("bound", [(evidence, "MOST_ROWS_READ", 40), (suggesting, "MOST_READ", 1500)])
def test_past_a_bound_rules_come_from_the_newest_calls_and_every_tool_stays(
    store, record, cli, monkeypatch, bound
):
    monkeypatch.setattr(*bound)
    store.apply(CODING)
    record([("unused", {})])
    record(coding_day(1))

    said = cli("suggest", "run", "--json")
    assert rules_of(said)["read"] == ["/work/shop"] and "only the newest calls" in said.stderr
    assert "unused" in json.loads(said.stdout)["profiles"][0]["context"]["allow_only"]


@pytest.mark.parametrize(
    ("name", "words", "is_pinned"),
    [
        ("priority", ["high", "low"], False),
        ("status", ["completed", "pending"], False),
        ("sort", ["asc", "desc"], False),
        ("output_mode", ["content", "count"], False),
        ("status", ["draft", "private"], True),
        ("action", ["get", "list"], True),
        ("targetEnvironment", ["dev", "staging"], True),
    ],
)
def test_words_are_pinned_only_where_they_choose_what_a_call_can_do(
    store, record, cli, name, words, is_pinned
):
    store.apply(CODING)
    record([("write", {name: word}) for word in words * 20])
    record([("mail", {"items": [{name: word}]}) for word in words * 20])

    assert rules_of(cli("suggest", "run", "--json")) == ({"write": words, "mail": words} if is_pinned else {})


def test_its_work_grows_in_step_with_the_tools():
    def steps(size):
        names = [f"t{number}" for number in range(size)]
        policy = Document(tools(*names) | {"profiles": CODING["profiles"]}).to_policy()
        calls = [
            Asked(
                Question("run", "", name, json.dumps({"path": f"/{name}/{n}", "url": f"http://{name}.test"})),
                2,
                0,
            )
            for name in names
            for n in range(3)
        ]
        with cProfile.Profile() as profiler:
            found = suggest(policy, policy.find(Profile, "run"), calls, names, rules=True)
        assert len(found.guardrail.rules) == 2 * size
        return sum(entry.callcount for entry in profiler.getstats())

    steps(2)  # what is done only once
    assert steps(80) < 4.5 * steps(20)


@pytest.mark.parametrize("half", [range(25), range(25, 50), range(0, 50, 2), range(1, 50, 2)], ids=str)
def test_a_suggestion_from_half_of_the_airline_tasks_passes_the_other_half(cli, store, record, enforce, half):
    cli("import", shared("traffic/airline-tools.json"))
    names = [tool["name"] for tool in store.export()["projections"]]
    store.apply({"profiles": [{"name": "run", "context": {"allow_only": names}, "record_arguments": True}]})
    seen, unseen = [], []
    for run in map(json.loads, shared("traffic/airline-runs.jsonl").read_text().splitlines()):
        (seen if run["task"] in half else unseen).extend(
            (call["tool"], call["arguments"]) for call in run["calls"]
        )
    record(seen)
    document = enforce()

    passed = sum(map(bool, record(unseen)))
    kept, rules = (
        document["profiles"][0]["context"]["allow_only"],
        document.get("guardrails", [{}])[0].get("rules"),
    )
    print(
        f"{half}: {passed} of {len(unseen)} pass; {len(names) - len(kept)} tools closed off; rules: {rules}"
    )
    assert all(record(seen)) and passed >= 0.97 * len(unseen)
