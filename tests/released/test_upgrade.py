"""A database that the last release filled, before and after `db upgrade`."""

import json
import re
import shlex
from pathlib import Path

import pytest

from toolpolicy import DatabaseUnavailableError, Store, create_app

from ..server import PASSWORD, Server
from ..store.outside import path_of, sql
from ..web.pages import Visitor

PROFILES = ("codebox sandbox", "codebox sandbox, no opt-in", "admin chat", "nightly pipeline")
FILL = f"""
import json, os
from pathlib import Path
from toolpolicy import Store, ToolPolicyResolver
url = os.environ["TOOLPOLICY_DB"]
store, resolver = Store(url), ToolPolicyResolver(url)
store.apply(Path("toolpolicy/cli/demo.yaml").read_text(), author="demo")
store.apply({{"agents": [{{"name": "later"}}]}}, author="ci")
asks = (resolver.resolve, resolver.explain)
answers = {{p: [ask(profile=p).to_dict() for ask in asks] for p in {PROFILES}}}
print(json.dumps([store.export(), store.export(at=1), answers]))
"""


@pytest.fixture
def filled(released):
    """What the release said of the database: its export, its export at revision 1, and its answers."""
    done = released("-c", FILL)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def as_we_read_it(url, resolver):
    answers = {
        p: [ask(profile=p).to_dict() for ask in (resolver.resolve, resolver.explain)] for p in PROFILES
    }
    with Store(url) as store:
        return [store.export(), store.export(at=1), answers]


def test_runtimes_go_first_then_the_database_and_nothing_is_lost(
    url, filled, released, released_tree, resolver, cli
):
    released("-m", "toolpolicy", "user", "add", "old", "--role", "editor", input=PASSWORD)
    token = released("-m", "toolpolicy", "token", "create", "runtime").stdout.strip()
    history = json.loads(released("-m", "toolpolicy", "history", "--json").stdout)
    readme = (released_tree / "README.md").read_text()
    app = create_app(url)
    operator, bearer = Visitor(app, "old"), {"Authorization": f"Bearer {token}"}

    def everything_reads():
        assert as_we_read_it(url, resolver) == filled
        assert json.loads(cli("history", "--json").stdout) == history
        for command in re.findall(r"^toolpolicy (\w+ .*#.*)$", readme, re.MULTILINE):
            assert cli(*shlex.split(command, comments=True)).exit_code == ("exits with 1" in command)
        program = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
        exec(re.sub(r'"(sqlite:///)?toolpolicy.db"', repr(url), program), {})
        assert [cli(command).exit_code for command in ("lint", "test", "export")] == [0, 0, 0]
        call = {"profile": PROFILES[0], "tool": "workspace_write"}
        assert app.test_client().post("/api/v1/check", json=call, headers=bearer).json["allowed"]
        assert app.test_client().get("/api/v1/policy", headers=bearer).status_code == 403
        assert "workspace_write" in operator.resolve(PROFILES[0]).visible
        assert {operator.get(page).status for page in ("/admin/", "/admin/lint/", "/admin/history/")} == {200}

    everything_reads()
    with Store(url) as store, pytest.raises(DatabaseUnavailableError, match="db upgrade"):
        store.apply({"agents": [{"name": "too early"}]})
    assert (cli("db", "current").exit_code, cli("db", "upgrade").exit_code) == (2, 0)
    everything_reads()

    assert (
        "Saved as revision 3" in operator.edit("agent", "later").press("Save", {"description": "Kept"}).text
    )
    left_behind = released("-m", "toolpolicy", "check", "workspace_write", PROFILES[0])
    assert (left_behind.returncode, left_behind.stdout) == (2, "")
    app.extensions["toolpolicy"].database.close()


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_the_released_read_only_role_reads_the_new_tables(url, filled, released_tree, cli):
    grants = re.search(r"```sql\n(.*?)```", (released_tree / "docs/deployment.md").read_text(), re.DOTALL)[1]
    sql(url, grants.replace("toolpolicy_reader", "old_reader"))
    cli("db", "upgrade")
    with Store(url) as store:
        store.apply({"guardrails": [{"name": "all", "always": True, "deny": ["workspace_grep"]}]})

    asked = cli("check", "workspace_grep", PROFILES[0], "--db", url.replace("postgres@", "old_reader@"))
    assert (asked.exit_code, "The guardrail 'all' denies" in asked.stdout) == (1, True)


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_the_demo_is_backed_up_and_upgraded_by_serving_it(url, filled, resolver, cli):
    with Server(url, "--demo") as server:
        backup = re.search(r"Upgraded the demo's database. It was first backed up to (.*)", server.log)[1]

    assert cli("db", "current").exit_code == 0
    assert as_we_read_it(url, resolver) == filled
    assert sql(f"sqlite:///{backup}", "SELECT version_num FROM alembic_version") == [("0001",)]
    assert Path(backup).stat().st_mode == Path(path_of(url)).stat().st_mode
