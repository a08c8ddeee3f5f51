"""Requests to named approvers, in the activity, in replays and in suggestions."""

import csv
import json
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy import Engine, event

from toolpolicy import ToolPolicyResolver
from toolpolicy.activity.replay.words import sentences
from toolpolicy.activity.suggesting.lasting import lasting
from toolpolicy.policy.rules.call import Call
from toolpolicy.service import approvals
from toolpolicy.service.activity import ActivityRequest, activity
from toolpolicy.service.caller import Caller
from toolpolicy.service.service import Service

from ..store.outside import sql


def policy(only=("ls",), approvers=("leads",), never=("rm",), **context):
    rule = {"tools": ["shell"], "arguments": ["command"], "kind": "command"}
    rules = [rule | {"only": list(only), "action": "preview"}, rule | {"never": list(never)}]
    context = {"modes": ["chat"], "guardrails": ["g"], **context}
    return {
        "abilities": [{"name": "x/shell"}],
        "projections": [{"name": "shell", "ability": "x/shell", "modes": ["chat"]}],
        "guardrails": [{"name": "g", "approvers": list(approvers), "rules": rules}],
        "profiles": [{"name": "run", "record_arguments": True, "context": context}],
    }


@pytest.fixture
def admit(url, store):
    store.apply(policy())

    def admit(command, run="r", how="admit", **more):
        with ToolPolicyResolver(url, record=True, caller="test") as resolver:
            return getattr(resolver, how)(
                "shell", profile="run", arguments={"command": command}, run=run, **more
            )

    return admit


@pytest.fixture
def answered(admit, cli):
    """Asks, tries again while it waits, and has it answered. Then it tries so many times more."""

    def answered(command, verb="approve", tries=1, run="r"):
        id = admit(command, run).approval.id
        admit(command, run)
        assert cli("approvals", verb, id, "--author", "ana", "-m", "private-note").exit_code == 0
        for _ in range(tries):
            admit(command, run)
        return id

    return answered


def test_an_approvers_answer_is_told_from_a_runtimes_word(admit, answered, listed, cli):
    used, declined = answered("dbt run"), answered("dbt seed", "decline")
    admit("dbt test", approval="declined")
    waiting = admit("dbt docs", approval="approved", call="c").approval.id

    rows = listed()[::-1]
    assert [(row["action"], row.get("approval"), row.get("request", {}).get("id")) for row in rows] == [
        ("preview", None, used),
        ("direct", "approved", used),
        ("preview", None, declined),
        ("forbidden", "declined", declined),
        ("forbidden", "declined", None),
        ("preview", None, waiting),
    ]
    life = rows[0]["request"]
    assert (life["state"], life["by"], list(life["times"])) == ("used", "ana", ["asked", "approved", "used"])
    assert (rows[1]["reasons"], rows[3]["reasons"]) == ([], ["declined"])
    assert listed("--refused") == [] and len(listed("--outcome", "declined")) == 2

    table = cli("activity", "--run", "r").stdout
    for words in (f"{used}: approved by ana, used", f"{declined}: declined by ana", f"{waiting}: pending"):
        assert words in table
    assert table.count("the runtime's word") == 1
    lines = list(csv.DictReader(cli("activity", "--format", "csv").stdout.splitlines()))
    assert [lines[-1][key] for key in ("request", "request_state", "answered_by")] == [used, "used", "ana"]


def test_a_life_goes_on_with_no_further_row(admit, answered, url, store, listed):
    answered("dbt run", tries=0)
    store.apply(policy(approvers=["others"]), force=True)
    admit("dbt run")
    with closing(Service(url, clock=lambda: datetime.now(UTC) + timedelta(days=2))) as service:
        rows = activity(service, Caller("v", "viewer"), ActivityRequest()).rows

    lives = [list(row["request"]["times"]) for row in rows]
    assert lives == [["asked", "expired"], ["asked", "approved", "cancelled"]]
    sql(url, "DELETE FROM approval_requests")
    assert [list(row["request"]) for row in listed()] == [["id"], ["id"]]


@pytest.mark.parametrize(
    ("change", "questions", "words"),
    [
        ({"only": ["ls", "dbt *"]}, (0, 3, 0), "People would be asked 3 fewer questions."),
        ({"only": ["pwd"]}, (1, 0, 0), "People would be asked 1 more question."),
        ({"only": ["dbt *"]}, (1, 3, 0), "2 fewer questions: 1 would be new, and 3 would go."),
        ({"only": ["dbt run"]}, (1, 1, 0), "as many questions: 1 would be new, and 1 would go."),
        ({"never": ["rm", "dbt seed"]}, (0, 1, 0), "1 fewer question."),
        ({"approvers": ["others"]}, (0, 0, 3), "For 3 questions, who may answer would change."),
        ({"approvers": []}, (0, 0, 3), "For 3 questions, who may answer would change."),
        ({"never": ["rm", "ls"]}, None, "1 of 4 calls would now be refused."),
        ({"never": ["rm", "curl"]}, None, "None of the 4 calls"),
    ],
)
def test_a_replay_counts_each_call_as_one_question(admit, answered, store, change, questions, words):
    admit("ls")
    answered("dbt run")
    answered("dbt seed", "decline", tries=3)
    admit("dbt test", how="check")

    found = store.apply(policy(**change), dry_run=True, force=True).to_dict()["replay"]
    assert found["calls"] == 4 and words in " ".join(sentence for sentence, _ in sentences(found))
    assert found.get("questions") == (
        questions and dict(zip(("more", "fewer", "reassigned"), questions, strict=True))
    )


def test_a_replay_sees_a_change_of_the_runs_own_approvers(admit, store):
    store.apply(policy(approvers=[]), force=True)
    admit("dbt run")
    changed = policy(approvers=[])
    changed["profiles"][0]["context"]["approvers"] = ["leads"]

    found = store.apply(changed, dry_run=True).to_dict()["replay"]
    assert (found["changed"], found["questions"]["reassigned"]) == ([], 1)


def test_fewer_questions_counts_them_and_heeds_a_decline_that_no_row_has(admit, answered, cli):
    answered("dbt run")
    answered("dbt run -s a")
    admit("dbt run -s b", how="check")

    found = json.loads(cli("suggest", "--asked", "--json").stdout)
    assert found["questions"] == 3
    assert [(offer["patterns"], offer["saved"]) for offer in found["offers"]] == [(["dbt run *"], 3)]
    answered("dbt run -s c", "decline", tries=0)
    assert json.loads(cli("suggest", "--asked", "--json").stdout)["offers"] == []


def test_erasing_takes_the_values_out_of_closed_requests(admit, answered, cli, url):
    answered("dbt used-value")
    answered("dbt declined-value", "decline")
    answered("dbt open-value", tries=0)
    answered("dbt other-value", run="other")
    sql(url, "UPDATE approval_requests SET note = NULL WHERE run = 'other' OR state = 'approved'")

    done = cli("activity", "erase", "--run", "r", "--profile", "RUN", "--tool", "shell")
    assert "in 2 closed requests" in done.stderr and "in 1 open request " in done.stderr
    kept = cli("approvals", "list", "--all", "--json").stdout
    assert "open-value" in kept and "other-value" in kept and kept.count('"ana"') == 4
    if not url.startswith("postgres"):
        path = Path(url.removeprefix("sqlite:///"))
        kept += "".join(file.read_text("latin-1") for file in path.parent.glob(f"{path.name}*"))
    assert not any(value in kept for value in ("used-value", "declined-value", "private-note"))
    assert admit("dbt declined-value").action == "forbidden" and admit("dbt open-value")


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_cancelling_a_request_leaves_no_copy_that_an_erase_would_miss(admit, cli, url, request):
    def as_most_builds_start(opened, _):  # Debian's SQLite overwrites freed space by default
        opened.execute("PRAGMA secure_delete = OFF")

    event.listen(Engine, "connect", as_most_builds_start)
    request.addfinalizer(lambda: event.remove(Engine, "connect", as_most_builds_start))
    for number in range(3):
        admit(f"dbt private-value{number}" + " x" * 200, run=f"r{number}")
    cli("run", "stop", "r1")
    cli("activity", "erase", "--run", "r1")

    path = Path(url.removeprefix("sqlite:///"))
    kept = "".join(file.read_text("latin-1") for file in path.parent.glob(f"{path.name}*"))
    assert "private-value0" in kept and "private-value1" not in kept


def test_no_exception_is_made_from_an_erased_call(answered, cli, url):
    answered("dbt run")
    cli("activity", "erase", "--all")

    with closing(Service(url)) as service:
        [one] = approvals.listed(service)
        found = lasting(service.reader.current().policy, "run", Call("shell", one.call["arguments"]))
    assert not found.exceptions and "erased" in found.obstacle


def test_erasing_reaches_a_request_that_was_never_recorded(admit, cli):
    cli("approvals", "decline", admit("dbt run", record=False).approval.id)

    assert "closed request" not in cli("activity", "erase", "--until", "1h").stderr
    assert (
        "in 1 closed request" in cli("activity", "erase", "--profile", "run", "--until", "9999-12-31").stderr
    )
