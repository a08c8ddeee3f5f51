"""The three commands, with the SDK's client and the reference git and time servers."""

import json
import subprocess
import sys

import pytest
from mcp import MCPError

from ..data import shared
from .rig import NEW, OLD, text_of


@pytest.fixture
def git(rig):
    repository = rig.folder / "repository"
    repository.mkdir()

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=repository, check=True, capture_output=True, text=True)

    git("init")
    git("config", "user.name", "Test")
    git("config", "user.email", "test@example.com")
    git("commit", "--allow-empty", "-m", "Start")
    (repository / "notes.txt").write_text("hello")
    git("add", "notes.txt")
    arguments = ["-m", "mcp_server_git", "--repository", str(repository)]
    rig.entries["git"] = {"command": sys.executable, "args": arguments}
    return git


@pytest.mark.anyio
@pytest.mark.parametrize(("revision", "url"), [(OLD, "sqlite"), (NEW, "postgres")], indirect=["url"])
@pytest.mark.full
async def test_git_commit_is_possible_only_while_the_profile_names_it(rig, git, revision):
    rig.entries["time"] = {"command": sys.executable, "args": ["-m", "mcp_server_time"]}
    where = {"repo_path": str(rig.folder / "repository")}
    await rig.set_up()

    async with rig.gateway_process(revision) as agent:
        assert "notes.txt" in text_of(await agent.call("git_status", where))
        assert "UTC" in text_of(await agent.call("get_current_time", {"timezone": "UTC"}))
        names = await agent.names()
        assert {"git_status", "get_current_time"} <= set(names) and "git_commit" not in names
        with pytest.raises(MCPError, match="Unknown tool: git_commit"):
            await agent.call("git_commit", where | {"message": "Too early"})

        async with agent.told_of_a_change():
            rig.profile(allow_only=["*", "git_commit"])
        assert "git_commit" in await agent.names()
        assert not (await agent.call("git_commit", where | {"message": "In time"})).is_error

        rig.profile(allow_only=["*", "git_commit"], deny=["git_commit"])
        with pytest.raises(MCPError, match="Unknown tool: git_commit"):
            await agent.call("git_commit", where | {"message": "Too late"})

    assert git("log", "--format=%s").stdout.splitlines() == ["In time", "Start"]
    assert rig.logged(("allowed", "refused")) == [
        "allowed 'git_status' (server git, revision 2)",
        "allowed 'get_current_time' (server time, revision 2)",
        "refused 'git_commit': not_opted_in, autonomous_write (revision 2)",
        "allowed 'git_commit' (server git, revision 3)",
        "refused 'git_commit': denied (revision 4)",
    ]
    assert not [line for line in rig.log if "In time" in line or where["repo_path"] in line]


@pytest.mark.full
def test_the_live_git_server_matches_its_saved_catalog(rig, git):
    assert rig.cli("import", shared("catalogs/git.json")).exit_code == 0

    result = rig.import_("--accept-changes", "--json")

    assert result.exit_code == 0
    assert json.loads(result.stdout)["changes"] == []
