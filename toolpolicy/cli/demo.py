"""The demo's database: loading it, and keeping it current across releases."""

import os
import sqlite3
from contextlib import closing, suppress
from importlib.resources import files

from ..base import text
from ..base.errors import ConflictError
from ..policy.decide.request import AdmitRequest, CheckRequest, Request
from ..policy.edit.document import Document
from ..service.admit import admit
from ..service.asking import check, resolve
from ..service.caller import Caller
from ..service.changes import ChangeRequest, commit
from ..service.runs import RunRequest, stop
from ..service.service import Service
from ..store.revisions import history
from ..store.sql import schema
from ..store.sql.database import Database
from ..store.sql.versions import is_older

DEMO = Caller("demo", "owner")
_WAITING = {
    "run": "demo-announce",
    "context": {
        "modes": ["chat"],
        "access_level": "editor",
        "allow_only": ["publish_post"],
        "approvers": ["admin"],
    },
    "tool": "publish_post",
    "arguments": {"post_id": 42},
}


def load(service: Service) -> bool:
    """Returns whether it was loaded, which it is only into a store that has never been written to."""
    document = Document.of_files({name: _read(name) for name in ("demo.yaml", "demo_memory.yaml")})
    with suppress(ConflictError):
        if service.reader.current().revision == 0:
            commit(service, DEMO, ChangeRequest(message="Load the demo", if_revision=0), document.apply_to)
            _make_activity(service)
            return True
    return False


def _make_activity(service: Service) -> None:
    """Really ask the resolver, so that the pages about activity and approvals have something to show."""
    for run in text.load(_read("demo_runs.yaml")):
        asked = {key: run.get(key) for key in ("run", "profile", "context")}
        resolve(service, DEMO, Request.parse(asked))
        for tool, arguments in run["calls"]:
            call = {**asked, "tool": tool, "arguments": arguments, "facts": run.get("facts")}
            if run.get("admit"):
                admit(service, DEMO, AdmitRequest.parse(call))
            else:
                check(service, DEMO, CheckRequest.parse(call))
        if run.get("stop"):
            stop(service, DEMO, RunRequest(run=run["run"]))
    admit(service, DEMO, AdmitRequest.parse(_WAITING))


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def upgrade(database: Database) -> str | None:
    """Back up and migrate a file that began as an earlier release's demo. Returns the backup's path.

    Any other database waits for `db upgrade`, because runtimes that are not yet upgraded may be reading it.
    """
    if not database.path or schema.is_empty(database) or not is_older(schema.current_version(database) or ""):
        return None
    with database.reading() as connection:
        first = history.find(connection, history.Search(number=1), rows=range(0))
    if not first or first[0].author != DEMO.name:
        return None
    backup = f"{database.path}.{database.now():%Y%m%d-%H%M%S}.bak"
    try:
        os.close(os.open(backup, os.O_CREAT | os.O_EXCL, 0o600))  # it holds password hashes
        with closing(sqlite3.connect(database.path)) as source, closing(sqlite3.connect(backup)) as copy:
            source.backup(copy)
    except (OSError, sqlite3.Error) as error:
        raise database.unavailable(
            f"it needs an upgrade, and could not be backed up first ({error})"
        ) from None
    schema.upgrade(database)
    return backup
