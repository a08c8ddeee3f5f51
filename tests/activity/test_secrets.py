"""A planted secret is nowhere in the database's files, the log or the pages."""

import io
import json
from pathlib import Path

import pytest

from toolpolicy import create_app
from toolpolicy.activity.masking import MASKED, masked
from toolpolicy.store.accounts import users

from ..api.client import new_token
from ..server import PASSWORD
from ..store.outside import path_of
from ..web.pages import Visitor
from ..web.test_every_page import crawl

CORE = "Q7ZK4XW9PL2MV8TN"  # every planted secret holds it. They are put together here, so no scanner trips.
PREFIXES = [
    "ghp_",
    "github_pat_",
    "sk-",
    "sk-ant-api03-",
    "sk_live_",
    "xoxb-1-",
    "glpat-",
    "AIza",
    "hf_",
    "npm_",
]
IN_TEXT = [
    *(f"{prefix}{CORE}{'a1' * 12}" for prefix in PREFIXES),
    f"AKIA{CORE}",
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{CORE}",
    f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{CORE}",
    f"postgres://app:{CORE}@db/x",
    f"https://example.com/?access_token={CORE}",
    f"curl -H 'Authorization: Bearer {CORE}' example.com",
    f"curl -u me:{CORE} example.com",
    f"DB_PASSWORD={CORE} make",
    f"deploy --api-key {CORE}",
    f'{{"client_secret": "{CORE}"}}',
    f"export STRIPE_KEY={CORE}",
    f"SECRET_KEY_BASE={CORE}",
    f"aws configure set aws_secret_access_key {CORE}",
    f"mc --secret-key {CORE}",
    f"redis-cli -a {CORE}",
    f"curl example.com \\\n  -su me:{CORE}",
    f'password       := "{CORE}"',
    f'os.environ["API_KEY"] = "{CORE}"',
    f"<password>{CORE}</password>",
    f"PASSWORD='${CORE}'",
    f"https://{CORE}@example.com/a.git",
    "x" * 2001 + CORE,
]
NAMED = [{name: CORE} for name in ("password", "apiKey", "X-Auth-Token", "private_key", "unlock")]
NAMED += [{"env": [{"name": "DB_PASSWORD", "value": CORE}]}, {"args": ["--token", CORE]}]
NAMED += [{"env": {"OPENAI_KEY": CORE}}, {"selector": "#password", "value": CORE}]
NAMED += [{"args": ["curl", "-u", f"me:{CORE}"]}, {"args": ["mysql", f"-p{CORE}"]}]


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def test_no_planted_secret_is_kept_or_shown(demo, url, database, capfd):
    schema = {"properties": {"unlock": {"type": "string", "writeOnly": True}}}
    demo.apply({"abilities": [{"name": "code/shell", "input_schema": schema}]})
    users.add(database, "admin", PASSWORD, "admin")
    app, bearer = create_app(url, decision_log=(log := io.StringIO())), f"Bearer {new_token(url, 'runtime')}"
    calls = [{"profile": "guarded sandbox", "arguments": given} for given in NAMED]
    for text in IN_TEXT:
        calls.append({"profile": "guarded sandbox", "arguments": {"command": text, text: 1}, "base": text})
        calls.append({"context": {"runtime_tools": [{"name": "own", "description": text}]}})
    calls.append(
        {"context": {"modes": [IN_TEXT[0]], "deny": [IN_TEXT[0]]}, "run": IN_TEXT[0], "tool": IN_TEXT[0]}
    )
    for call in calls:
        sent = {"json": {"tool": "shell", **call}, "headers": {"Authorization": bearer}}
        assert app.test_client().post("/api/v1/check", **sent).status_code == 200
    app.extensions["toolpolicy"].close()

    admin = Visitor(app, "admin")
    places = [page.response.text for _, page in crawl(admin, "/admin/activity/", 1)]
    places += [admin.get(f"/admin/activity/{number}").response.text for number in range(1, 30)]
    places += [file.read_bytes().decode("latin-1") for file in Path(path_of(url)).parent.glob("policy.db*")]
    assert len(log.getvalue().splitlines()) == len(calls)
    assert [
        text for text in (*places, log.getvalue(), *capfd.readouterr()) if CORE.lower() in text.lower()
    ] == []


def test_ordinary_values_are_kept():
    given = {
        "path": "/repo/src/AuthTokenProviderFactory.java",
        "max_tokens": 5,
        "author": "a",
        "sha": "0f" * 20,
        "more": ["cat login.py && mkdir -p out", "/repo/MyApp/Views/HomeView/ListRowView.swift"],
        "page": "http://localhost:3000/@vite/client",
        "content": "sort_key = name",
    }
    given |= {"command": "git commit -m 'Fix the password form'", "url": "https://example.com/a?page=2"}

    assert json.loads(masked(given)) == given


def test_a_call_keeps_at_most_16_kib():
    kept = masked({f"part{number}": "é" * 1500 for number in range(100)})

    assert len(kept.encode()) <= 16 * 1024 and MASKED in kept
