"""Writes the dumps for the newest schema: `python -m tests.store.dumping`.

They are the first release's dumps, upgraded, with what the later schemas can hold applied on top.

With a release's commit as its argument, it writes that release's dumps instead, with its own code. Those hold
all that it can store. Beside them go the policy that it exported, and as JSON its tokens and what it read.
"""

import json
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

from toolpolicy import Store, ToolPolicyResolver
from toolpolicy.base.text import dump_yaml
from toolpolicy.store.sql import schema
from toolpolicy.store.sql.database import Database
from toolpolicy.store.sql.versions import FIRST_VERSION, SCHEMA_VERSION

from ..postgres import Postgres
from ..releases import run_python, unpack
from .outside import connect

DUMPS = Path(__file__).parent / "dumps"
RULE = {"tools": ["save"], "arguments": ["path"], "kind": "path", "only": ["/repo"], "never": [".env"]}
EXCEPTION = {"tools": ["save"], "also": ["/notes"], "until": "2999-01-01T00:00:00Z", "reason": "Notes."}
LATER = {
    "guardrails": [{"name": "here", "rules": [RULE], "exceptions": [EXCEPTION]}],
    "agents": [{"name": "guarded", "guardrails": ["here"], "record_arguments": True}],
}


def dump_of(url, version):
    return DUMPS / f"{version}.{'sqlite' if url.startswith('sqlite') else 'postgres'}.sql"


def restore(url, version):
    with connect(url) as connection:
        run = connection.executescript if url.startswith("sqlite") else connection.execute
        run(dump_of(url, version).read_text("utf-8"))


def fill(url):
    restore(url, FIRST_VERSION)
    schema.upgrade(database := Database(url))
    database.close()
    with Store(url) as store, ToolPolicyResolver(url, record=True) as resolver:
        store.apply(LATER, author="ci")
        resolver.check("read", {"agent": "guarded"}, arguments={"path": "a"})
        (DUMPS / f"{SCHEMA_VERSION}.yaml").write_text(dump_yaml(store.export()), "utf-8")


def fill_as(release, url):
    with tempfile.TemporaryDirectory() as tree:
        assert unpack(release, tree), f"git does not have {release}"
        done = run_python(tree, url, "-m", "tests.released.filling")
        assert done.returncode == 0, done.stderr
        (DUMPS / f"{release}.yaml").write_text(
            run_python(tree, url, "-m", "toolpolicy", "export").stdout, "utf-8"
        )
    filled = json.loads(done.stdout)
    del filled["readings"]["replay"], filled["readings"]["suggestion"]  # they change as the dump gets old
    dump_of(url, release).with_suffix(".json").write_text(json.dumps(filled) + "\n", "utf-8")


def main(release=None):
    name, fill_in = (release, partial(fill_as, release)) if release else (SCHEMA_VERSION, fill)
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        fill_in(url := f"sqlite:///{folder}/dump.db")
        with connect(url) as connection:
            dump_of(url, name).write_text("\n".join(connection.iterdump()) + "\n", "utf-8")
        fill_in(url := postgres.new_database())
        text = postgres.run("pg_dump", "--inserts", "--no-owner", "--no-privileges", url)
        dump_of(url, name).write_text(re.sub(r"(?m)^(--.*|\\.*|)\n", "", text), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
