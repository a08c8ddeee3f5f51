"""A database that an earlier release filled, before and after `db upgrade`."""

import json
import re
import shlex
from pathlib import Path

import pydantic_ai
import pytest

from toolpolicy import DatabaseUnavailableError, Store, ToolPolicyResolver, create_app

from ..data import ROOT
from ..releases import RELEASES
from ..server import Server
from ..store.dumping import DUMPS, dump_of, restore
from ..store.outside import path_of, sql
from ..web.pages import Visitor
from . import filling

SANDBOX = "codebox sandbox"
NEWEST_SCHEMA = max(file.name[:4] for file in ROOT.glob("migrations/versions/[0-9]*.py"))
OUTDATED = [release for release, schema in RELEASES.items() if schema < NEWEST_SCHEMA]
WITH_ACTIVITY = [release for release, schema in RELEASES.items() if schema >= "0003"]
ADDED_KEYS = {"guardrails", "base", "cwd"}
FILL = """
import os, runpy
from pathlib import Path
from toolpolicy import Store
with Store(os.environ["TOOLPOLICY_DB"]) as store:
    store.apply(Path("toolpolicy/cli/demo.yaml").read_text(), author="demo")
    store.apply({"agents": [{"name": "later"}]}, author="ci")
runpy.run_module("tests.released.filling", run_name="__main__")
"""


def as_released(readings):
    """Without the keys that the activity's rows and a replay have gained since."""
    for name in {"activity", "refused"} & readings.keys():
        readings[name] = [{key: row[key] for key in row.keys() - ADDED_KEYS} for row in readings[name]]
    readings.get("replay", {}).pop("questions", None)  # the proposal asks about a tool
    return readings


@pytest.fixture
def filled(released):
    """The release's demo, and all else that it can store. Gives its `tokens`, and the `readings` it took."""
    done = released("-c", FILL)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.full
def test_runtimes_go_first_then_the_database_and_nothing_is_lost(
    url, filled, release, released, released_tree, resolver, cli
):
    readme, readings = (released_tree / "README.md").read_text(), filled["readings"]
    app = create_app(url, record=False)
    operator, bearer = Visitor(app, "old"), {"Authorization": f"Bearer {filled['tokens']['runtime']}"}

    def everything_reads():
        assert as_released(filling.read(url, release in WITH_ACTIVITY)) == readings
        for profile, (tools, _) in readings["answers"].items():  # this resolver outlives the upgrade
            assert resolver.resolve(profile=profile).to_dict() == tools
        for command in re.findall(r"^toolpolicy (\w+ .*#.*)$", readme, re.MULTILINE):
            assert cli(*shlex.split(command, comments=True)).exit_code == ("exits with 1" in command)
        for program in re.findall(r"```python\n(.*?)```", readme, re.DOTALL):
            given = {"Agent": pydantic_ai.Agent, "model": "test", "tools": [], "TOKEN": "tp_any"}
            exec(re.sub(r'"(sqlite:///)?toolpolicy.db"', repr(url), program), given)
        assert [cli(command).exit_code for command in ("lint", "test", "export")] == [0, 0, 0]
        call = {"profile": SANDBOX, "tool": "workspace_write"}
        assert app.test_client().post("/api/v1/check", json=call, headers=bearer).json["allowed"]
        assert app.test_client().get("/api/v1/policy", headers=bearer).status_code == 403
        assert "workspace_write" in operator.resolve(SANDBOX).visible
        assert {operator.get(page).status for page in ("/admin/", "/admin/lint/", "/admin/history/")} == {200}

    everything_reads()
    if release not in WITH_ACTIVITY:
        with Store(url) as store, pytest.raises(DatabaseUnavailableError, match="db upgrade"):
            store.apply({"agents": [{"name": "too early"}]})
    assert (cli("db", "current").exit_code, cli("db", "upgrade").exit_code) == (2 * (release in OUTDATED), 0)
    everything_reads()

    saved = operator.edit("agent", "later").press("Save", {"description": "Kept"})
    assert f"Saved as revision {len(readings['history']) + 1}" in saved.text
    left_behind = released("-m", "toolpolicy", "check", "workspace_write", SANDBOX)
    expected = (2, "") if release in OUTDATED else (0, "workspace_write is allowed.\n")
    assert (left_behind.returncode, left_behind.stdout) == expected
    app.extensions["toolpolicy"].database.close()


@pytest.mark.full
@pytest.mark.parametrize("release", WITH_ACTIVITY)
def test_before_the_upgrade_it_records_and_takes_changes_which_the_release_reads(url, release, released):
    restore(url, release)

    with Store(url) as store, ToolPolicyResolver(url, record=True, caller="newer") as resolver:
        store.apply({"guardrails": [{"name": "stop", "always": True, "deny": ["tick"]}]}, author="newer")
        assert not (answer := resolver.check("tick", {"modes": ["chat"]}))

    assert sql(url, "SELECT version_num FROM alembic_version") == [(RELEASES[release],)]
    (row,) = json.loads(released("-m", "toolpolicy", "activity", "--caller", "newer", "--json").stdout)
    assert (row["tool"], row["action"], row["context"]) == ("tick", "forbidden", {"modes": ["chat"]})
    assert row["reasons"] == [reason.code for reason in answer.reasons]
    newest = json.loads(released("-m", "toolpolicy", "history", "--json").stdout)[0]
    assert (newest["author"], newest["revision"]) == ("newer", row["revision"])


@pytest.mark.full
@pytest.mark.parametrize("release", WITH_ACTIVITY)
def test_the_release_lists_and_replays_a_call_that_gave_home_and_real_paths(url, release, released, cli):
    restore(url, release)
    profile = {
        "name": "keeps",
        "context": {"modes": ["chat"], "allow_only": ["tick"]},
        "record_arguments": True,
    }
    place = {"base": "/repo", "home": "/home/me", "real_paths": {"/repo": ["/disk/repo"]}}
    with Store(url) as store, ToolPolicyResolver(url, record=True, caller="newer") as resolver:
        store.apply({"profiles": [profile]})
        assert resolver.check("tick", profile="keeps", arguments={}, **place)

    (row,) = json.loads(cli("activity", "--caller", "newer", "--json").stdout)
    assert row.items() >= place.items() and "cwd" not in row
    (row,) = json.loads(released("-m", "toolpolicy", "activity", "--caller", "newer", "--json").stdout)
    assert (row["action"], row["context"]) == ("direct", None)
    stop = json.dumps({"profiles": [{"name": "keeps"}]})
    plan = released("-m", "toolpolicy", "apply", "-", "--dry-run", "--json", input=stop)
    assert "keeps" in [row["profile"] for row in json.loads(plan.stdout)["replay"]["changed"]]


@pytest.mark.parametrize("release", WITH_ACTIVITY)
def test_a_releases_dump_reads_as_it_did_before_and_after_the_upgrade(url, release, cli):
    """This one needs no git history."""
    restore(url, release)
    then = json.loads(dump_of(url, release).with_suffix(".json").read_text("utf-8"))
    app = create_app(url, record=False)

    def status(token, route):
        bearer = {"Authorization": f"Bearer {then['tokens'][token]}"}
        return app.test_client().get(f"/api/v1/{route}", headers=bearer).status_code

    def everything_reads():
        assert as_released(filling.read_policy(url) | filling.read_activity(url)) == then["readings"]
        assert cli("export").stdout == (DUMPS / f"{release}.yaml").read_text("utf-8")
        assert filling.printed(url, "apply", str(DUMPS / f"{release}.yaml"), "--prune")["changes"] == []
        assert [status(token, "policy") for token in ("runtime", "viewer", "editor")] == [403, 200, 200]
        assert [status("bound", f"profiles/{name}/tools") for name in ("desk", "night shift")] == [200, 403]
        assert [Visitor(app, name).get("/admin/users/").status for name in ("root", "old")] == [200, 403]
        assert "Nothing is waiting for you" in Visitor(app, "guest").get("/admin/approvals/").text
        assert "no_such_tool" in Visitor(app, "guest").get("/admin/activity/", since="2020-01-01").text

    everything_reads()
    assert cli("db", "upgrade").exit_code == 0
    everything_reads()
    app.extensions["toolpolicy"].database.close()


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_the_released_read_only_role_reads_the_new_tables(url, filled, release, released_tree, cli):
    grants = re.search(r"```sql\n(.*?)```", (released_tree / "docs/deployment.md").read_text(), re.DOTALL)[1]
    sql(url, grants.replace("toolpolicy_reader", f"reader_{release}"))
    cli("db", "upgrade")
    with Store(url) as store:
        store.apply({"guardrails": [{"name": "all", "always": True, "deny": ["workspace_grep"]}]})

    asked = cli("check", "workspace_grep", SANDBOX, "--db", url.replace("postgres@", f"reader_{release}@"))
    assert (asked.exit_code, "The guardrail 'all' denies" in asked.stdout) == (1, True)


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("release", OUTDATED)
@pytest.mark.full
def test_the_demo_is_backed_up_and_upgraded_by_serving_it(url, filled, release, cli):
    with Server(url, "--demo") as server:
        backup = re.search(r"Upgraded the demo's database. It was first backed up to (.*)", server.log)[1]

    assert cli("db", "current").exit_code == 0
    assert as_released(filling.read(url, release in WITH_ACTIVITY)) == filled["readings"]
    assert sql(f"sqlite:///{backup}", "SELECT version_num FROM alembic_version") == [(RELEASES[release],)]
    assert Path(backup).stat().st_mode == Path(path_of(url)).stat().st_mode


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_a_role_that_checked_tokens_can_check_members_and_notes_their_use_if_it_recorded(url, cli):
    restore(url, "170732e")
    for role in ("old_reader", "old_gateway", "old_recorder"):
        sql(url, f"CREATE ROLE {role}; GRANT SELECT ON profiles TO {role}")
    sql(url, "GRANT SELECT ON tokens TO old_gateway, old_recorder; GRANT INSERT ON activity TO old_recorder")

    cli("db", "upgrade")

    granted = (
        "SELECT grantee, privilege_type, column_name FROM information_schema.column_privileges WHERE"
        " starts_with(grantee, 'old_') AND table_name IN ('users', 'tokens')"
        " AND (table_name, privilege_type) != ('tokens', 'SELECT')"
    )
    assert set(sql(url, granted)) == {
        *((role, "SELECT", name) for role in ("old_gateway", "old_recorder") for name in ("name", "groups")),
        ("old_recorder", "UPDATE", "last_seen_at"),
    }
