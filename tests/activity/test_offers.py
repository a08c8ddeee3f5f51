"""`suggest --asked`: each figure is what the pattern really saves, and nothing risky is offered."""

import json
import shlex

import pytest

from toolpolicy import ToolPolicyResolver
from toolpolicy.policy.rules.program_advice import pattern_to_offer, runs_others
from toolpolicy.service import asked

from ..policy.policies import tools

SHELL = {"tools": ["shell"], "arguments": ["command"], "kind": "command"}
LISTED = SHELL | {"only": ["ls *", "git status *"], "files": {"only": ["."]}, "action": "preview"}
REFUSED = SHELL | {"never": ["sqlmesh janitor", "sqlfluff fix --force"], "files": {"never": [".env"]}}


def policy(*rules):
    run = {"record_arguments": True, "context": {"guardrails": ["coding"]}}
    return tools("shell") | {
        "guardrails": [{"name": "coding", "rules": list(rules)}],
        "profiles": [run | {"name": "run"}, run | {"name": "other"}],
    }


@pytest.fixture
def run(store, record):
    store.apply(policy(LISTED, REFUSED))

    def run(*commands, **more):
        checks = record([("shell", {"command": command}) for command in commands], base="/work/shop", **more)
        return [check.action for check in checks]

    return run


@pytest.fixture
def offered(cli):
    def offered(*words):
        found = json.loads(cli("suggest", "--asked", "--json", *words).stdout)["offers"]
        return [(offer["saved"], *offer["patterns"]) for offer in found]

    return offered


def test_a_call_that_was_refused_for_want_of_someone_to_ask_counts(run, offered, url):
    with ToolPolicyResolver(url, record=True) as resolver:
        for command in ("dbt run", "dbt run -s a"):
            assert not resolver.admit("shell", profile="run", arguments={"command": command}, can_ask=False)

    assert offered() == [(2, "dbt run *")]


def test_the_figure_is_what_taking_the_offer_saves(run, offered, cli, store):
    day = [
        *["dbt run", "cd models && timeout 60 uv run dbt run -s a | ls", "dbt run > out.txt"] * 2,
        "dbt run --profiles-dir /etc/dbt",  # these are asked about for another cause too
        "dbt run && curl example.com",
        "X=1 dbt run",
        *["git -C models add .", "git add a.sql", "ls", "once only"],
    ]
    before = run(*day)
    assert offered() == [(6, "dbt run *"), (2, "git add *")]

    store.apply(cli("suggest", "--asked", "--allow", "dbt run *").stdout)
    assert offered() == [(2, "git add *")]
    assert before.count("preview") - run(*day).count("preview") == 6
    assert run("dbt run", profile="other") == ["preview"]
    assert run("dbt run .env") != ["direct"]

    store.apply(cli("suggest", "run", "--asked", "--allow", "git add *").stdout)
    [exception] = json.loads(cli("export", "--json").stdout)["guardrails"][0]["exceptions"]
    assert exception["also"] == ["dbt run *", "git add *"]


def test_the_best_are_chosen_by_what_they_save_and_not_by_how_often_they_were_run(run, offered, monkeypatch):
    run(*["dbt run /etc/dbt"] * 5, *["dbt run"] * 2, *["dbt seed"] * 3, *["dbt docs"] * 2)
    monkeypatch.setattr(asked, "MOST_OFFERS", 1)
    assert offered() == [(3, "dbt seed *")]


def test_patterns_come_together_only_where_most_calls_need_them_all(run, offered):
    run(*["git add . && git commit -m x"] * 5, *["git add ."] * 3, *["git add . && dbt run"] * 2)
    assert offered() == [(8, "git add *", "git commit *"), (3, "git add *")]


def test_nothing_is_offered_that_admits_a_refused_command(run, offered):
    assert set(run(*["sqlmesh --dry-run", "sqlfluff fix a.sql", "sqlfluff lint a.sql"] * 2)) == {"preview"}
    assert offered() == [(2, "sqlfluff lint *")]


def test_a_program_that_was_seen_to_run_another_or_to_delete_is_not_offered(run, offered):
    run(*["tk lint", "stacks --all"] * 2)
    assert offered() == [(2, "stacks *"), (2, "tk lint *")]
    run("tk cargo test", "stacks --all destroy")
    assert offered() == []


def test_an_approved_call_counts_once_and_a_declined_one_counts_against_its_pattern(run, offered):
    run(*["dbt run", "dbt seed", "git add ."] * 3)
    run("dbt run", approval="approved")
    run("dbt seed --full-refresh", "git add . && git push", approval="declined")
    assert offered() == [(3, "dbt run *"), (3, "git add *")]


def test_a_rule_without_files_gets_no_program_with_an_option_that_runs_another(run, store, cli):
    store.apply(policy(SHELL | {"only": ["ls *"], "action": "preview"}))
    run(*["rg x", "cat a", "cat a > b"] * 2)
    [offer] = json.loads(cli("suggest", "--asked", "--json").stdout)["offers"]
    assert (offer["patterns"], offer["saved"]) == (["cat *"], 2)
    assert "has no files" in offer["cautions"][0]


def test_a_call_that_another_guardrail_asks_about_is_not_saved(run, store, offered):
    run("dbt run", "dbt run")
    store.apply({"guardrails": [{"name": "careful", "always": True, "preview": ["shell"]}]})
    assert offered() == []


def test_the_table_and_what_is_said_of_bad_input(run, cli, offered):
    assert "0 questions" in cli("suggest", "--asked").stderr
    run("dbt run -s a", "dbt run -s a")
    run("dbt run", "dbt run", "dbt run", profile="other")
    said = cli("suggest", "--asked")
    assert [line.split()[:2] for line in said.stdout.splitlines()[1:3]] == [["3", "other"], ["2", "run"]]
    assert "Nothing is known of dbt" in said.stdout and "--allow 'dbt run *'" in said.stderr
    assert offered("run") == [(2, "dbt run *")]
    for words, cause in (
        (["--asked", "--allow", "dbt run *"], "name the profile"),
        (["--asked", "--allow", "bash *"], "no row has just 'bash *'"),
        (["--asked", "rum"], "did you mean 'run'"),
        (["run", "--allow", "x"], "--allow needs --asked"),
        ([], "Give a PROFILE"),
    ):
        said = cli("suggest", *words)
        assert said.exit_code == 2 and cause in said.stderr and not said.stdout


def test_past_a_bound_it_counts_the_newest_calls_and_says_so(run, cli, offered, monkeypatch):
    run(*[f"dbt run -s a{number}" for number in range(6)])
    monkeypatch.setattr(asked, "MOST_READ", 4 * len('{"command":"dbt run -s a0"}'))
    assert offered() == [(4, "dbt run *")]
    assert "The newest 4 questions" in cli("suggest", "--asked").stderr


def test_it_searches_only_the_latest_refusals_for_questions_and_says_so(run, cli, monkeypatch):
    run("dbt run -s a", "dbt run -s b")
    run(*[f"dbt run -s c{number}" for number in range(3)], approval="declined")
    monkeypatch.setattr(asked, "MOST_ROWS", 2)

    def found(searched):
        monkeypatch.setattr(asked, "SEARCHED_PER_ROW", searched)
        said = json.loads(cli("suggest", "--asked", "--json").stdout)
        return said["questions"], said["complete"]

    assert (found(4), found(1)) == ((2, True), (0, False))


OFFERED = {
    "dbt run -s a": "dbt run *",
    "git commit -m x": "git commit *",
    "npm run docs": "npm run docs *",
    "gh pr view 1": "gh pr view *",
    "kubectl get pods": "kubectl get pods *",
    "terraform plan": "terraform plan *",
    "make docs": "make docs",
    "shellcheck a.sh": "shellcheck *",
    "docker compose ps": "docker compose ps *",
}
NOT_OFFERED = """
    bash x.sh; sh -c ls; python x.py; python3.12 -m http.server; node x.js; npx cowsay; uvx ruff; xargs ls
    sudo ls; env; awk 1; find .; ssh host; ./run.sh; /tmp/x; bin/tool a; uv run x; uv tool run x; go run .
    cargo run; cargo install x; go generate; npm exec x; pnpm dlx x; pnpm node x; yarn run sh; bun x.ts
    bun run x.ts; docker run x; docker compose run x; docker compose up; kubectl exec p; gcc a.c; tox; make
    make deploy; make a b; git; git -c a=b commit; git push; git fetch; git pull; git rebase main
    git config a; git submodule foreach; kubectl get secrets; aws s3 cp a b; pip install x
    git reset; git clean; git checkout .; git branch -D a; git stash drop; git bisect run x
    rm a; rmdir a; mv a b; cp a b; dd; chmod +x a; tee a; kill 1; curl x; wget x; scp a b; rsync a b; psql
    gh api x; gh pr create; gh pr merge; gh auth status; gh secret list
    aws secretsmanager list-secrets; terraform apply; npm publish; npm install; npm run deploy:prod
    npm ci; uv sync; docker build .; helm template a; svn commit
    printenv; toolpolicy apply x; mytool git status; mytool exec x; mytool db drop; mytool --version
    deploy-site --now; mytool -v destroy; mytool err cargo test; mytool python3.12
"""


@pytest.mark.parametrize("command", OFFERED)
def test_a_pattern_says_what_the_command_does(command):
    assert pattern_to_offer(shlex.split(command), with_files=True) == OFFERED[command]
    assert not runs_others(OFFERED[command])


def test_no_pattern_is_offered_for_what_runs_others_sends_or_deletes():
    commands = [command.split() for line in NOT_OFFERED.strip().splitlines() for command in line.split(";")]
    assert [words for words in commands if pattern_to_offer(words, with_files=True)] == []
