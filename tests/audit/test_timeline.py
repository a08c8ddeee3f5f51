"""The page and the command."""

import csv
import json
import re
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

import toolpolicy
from toolpolicy.base.errors import AccessDeniedError
from toolpolicy.service import audit, runs
from toolpolicy.service.audit_words import TOPICS
from toolpolicy.service.caller import Caller
from toolpolicy.service.service import Service
from toolpolicy.store.accounts import signins, tokens, users
from toolpolicy.store.events import audit as events
from toolpolicy.store.events.timeline import Selection
from toolpolicy.store.reader import Reader

from ..server import PASSWORD
from ..store.dumping import restore
from ..web.conftest import admin, app, cheap_password_hashes  # noqa: F401

HOSTILE = "=1+1\n2031-01-01  admin \x1b[2J\u202e<blink>"


def log(cli, *options):
    return json.loads(cli("audit", "--json", *options).stdout)


def note(database, *names, at=None, kind="user.removed"):
    with database.writing() as connection:
        for name in names:
            events.note(connection, at or database.now(), name, kind, name)


def test_events_and_revisions_are_one_timeline_of_sentences(demo, database, url, cli):
    users.add(database, "ana", PASSWORD, "viewer", by="root")
    signins.sign_in(database, "ana", "a wrong one", "127.0.0.1")
    signins.sign_in(database, "ana", PASSWORD, "127.0.0.1")
    demo.apply({"agents": [{"name": "new"}]}, author="ana", message="For a trial")
    users.set_role(database, "ana", "editor", by="root")
    users.set_groups(database, "ana", ["finance"], by="root")
    users.set_password(database, "ana", PASSWORD, by="ana")
    tokens.create(Reader(database), "laptop", ["admin chat"], owner="ana", audited=True, by="root")
    with closing(Service(url)) as service:
        runs.stop(service, Caller("ci", "editor", is_token=True), runs.RunRequest(run="r1", author="ben"))
    users.remove(database, "ana", by="root")

    assert [re.split("  +", line)[1:] for line in cli("audit").stdout.splitlines()[-2:0:-1]] == [
        ["root", "Added the user 'ana' as viewer."],
        ["toolpolicy", "Refused a sign-in as 'ana' with a password, from '127.0.0.1': wrong password."],
        ["ana", "Signed in with a password, from '127.0.0.1'."],
        ["ana", "Stored revision 2, with 1 change: 'For a trial'."],
        ["root", "Changed the role of 'ana' from viewer to editor."],
        ["root", "Changed the groups of 'ana' from none to 'finance'."],
        ["ana", "Set the password of 'ana'."],
        ["root", "Made the runtime token 'laptop' for 'admin chat', owned by 'ana', audited."],
        ["ci (token)", "Stopped the run 'r1' on behalf of 'ben'."],
        ["root", "Removed the user 'ana'."],
        ["root", "Revoked the token 'laptop'."],
    ]


def test_every_kind_that_is_written_has_a_topic_a_sentence_and_a_row_in_the_docs():
    package = Path(toolpolicy.__file__).parent
    writers = [
        text for file in package.rglob("*.py") if re.search(r"audit\.(note|add)\(", text := file.read_text())
    ]
    written = set(re.findall(r'"((?:user|token|run|approval|activity)\.[a-z_]+)"', "".join(writers)))

    assert written | {"policy.changed"} == {kind for kinds in TOPICS.values() for kind in kinds}
    for kind in written:
        assert re.search(f'case .*"{kind}"', (package / "service/audit_words.py").read_text())
        assert f"`{kind}`" in (package.parent / "docs/running/team.md").read_text()


def test_pages_and_exports_miss_nothing_though_entries_share_a_moment(admin, database, cli, monkeypatch):  # noqa: F811
    monkeypatch.setattr(audit, "READ_AT_ONCE", 7)
    with database.reading() as connection:
        revision_time = audit.timeline.newest(connection, Selection(), 100)[-1].event.at
    note(database, *(f"u{n}" for n in range(110)), at=revision_time)
    actors = [one["actor"] for one in log(cli)]
    assert actors[-111:] == [*(f"u{n}" for n in reversed(range(110))), "demo"]

    first = admin.get("/admin/audit/")
    second = first.follow("Older entries →")
    exported = second.follow("JSON lines").response.text.splitlines()
    note(database, "meanwhile")
    third = second.follow("Older entries →")

    assert [name for page in (first, second, third) for name in page.texts(".audit bdi")] == actors
    assert [json.loads(line)["actor"] for line in exported] == actors
    table = cli("audit")
    assert len(table.stdout.splitlines()) == 51 and "older entries" in table.stderr


def test_filters(admin, database, cli):  # noqa: F811
    note(database, "Old", at=database.now() - timedelta(days=9))

    def actors(**query):
        return admin.get("/admin/audit/", **query).texts(".audit bdi")

    assert actors(name="old") == actors(until="8d") == actors(about="users", until="8d") == ["Old"]
    assert actors(name="demo") == actors(about="policy") == ["demo"]
    assert "Old" not in actors(since="8d") and len(log(cli, "--since", "8d")) == len(log(cli)) - 1
    refused = admin.get("/admin/audit/", since="soon")
    assert refused.status == 422 and "since: 'soon' is not a span" in refused.text
    assert cli("audit", "--since", "soon").exit_code == 2


@pytest.mark.parametrize("kind", ["user.removed", "of a later release", "token.created"])
def test_a_name_is_only_text_on_the_page_in_the_terminal_and_in_a_spreadsheet(admin, database, cli, kind):  # noqa: F811
    note(database, HOSTILE, kind=kind)

    page, table = admin.get("/admin/audit/"), cli("audit").stdout
    assert not page.soup.select("blink") and "\u202e" not in page.text
    assert len(table.splitlines()) == len(log(cli)) + 1 and table.replace("\n", "").isprintable()
    assert log(cli)[0]["actor"] == HOSTILE
    for text in (page.follow("CSV").response.text, cli("audit", "--format", "csv").stdout):
        row = next(csv.DictReader(text.splitlines(keepends=True)))
        assert row["actor"].startswith("'=1+1") and row["subject"].startswith("'=1+1")


@pytest.mark.parametrize("version", ["0001", "0003"])
def test_an_earlier_schema_shows_its_revisions(url, cli, version):
    restore(url, version)

    assert {one["kind"] for one in log(cli)} == {"policy.changed"}


def test_no_token_and_no_editor_may_read_it(store, url, cli):
    with closing(Service(url)) as service:
        for caller in (Caller("ci", "admin", is_token=True), Caller("ana", "editor")):
            with pytest.raises(AccessDeniedError):
                audit.every(service, caller, Selection())
    assert "needs the database itself" in cli("audit", "--db", "http://127.0.0.1:1").stderr
