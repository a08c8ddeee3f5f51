"""A planted secret is nowhere in the database's files, the log or the pages."""

import io
import json
from pathlib import Path

import pytest
import yaml

from toolpolicy import ToolPolicyResolver, create_app
from toolpolicy.activity.masking.arguments import MASKED, masked
from toolpolicy.activity.masking.credentials import holds_credential
from toolpolicy.activity.masking.schema_marks import marks_of
from toolpolicy.base.jsondata import JsonText, walk
from toolpolicy.store.accounts import users
from toolpolicy.store.activity import trimming

from ..api.client import new_token
from ..data import CATALOGS, shared
from ..server import PASSWORD
from ..store.outside import connect, path_of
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
EXAMPLES = yaml.safe_load(Path(__file__).with_name("secrets.yaml").read_text())
HIDDEN = {"type": "string", "writeOnly": True}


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


@pytest.mark.parametrize("value", EXAMPLES["masked"], ids=str)
def test_a_secret_is_masked_however_it_is_written(value):
    assert "hunter2" in str(value) and "hunter2" not in masked({"given": value})


@pytest.mark.parametrize("value", EXAMPLES["kept"], ids=str)
def test_what_only_resembles_a_secret_is_kept(value):
    assert json.loads(masked({"given": value})) == {"given": value}


def test_each_kind_of_secret_name_counts_in_text_too():
    names = "PASSPHRASE DB_PW SECRETS CREDS AUTHORIZATION COOKIE API_TOKENS HMACKEY CARD_NUMBER SECURITY_CODE"
    names += " CONNECTION_STRING SESSION_ID TOTP PAT CVV SSN MNEMONIC PIN BEARER JWT DSN"

    assert [name for name in names.split() if CORE in masked({name: CORE, "a": f"{name}={CORE}"})] == []


@pytest.mark.parametrize("before", ["", "key ", "x_", r"line\n", "Bearer%20", "a%3D"])
def test_a_prefixed_key_is_found_wherever_a_word_starts(before):
    assert masked({"given": f"{before}rk_test_{CORE}"}) == f'{{"given":"{MASKED}"}}'


def with_x(schema, **more):
    return {"properties": {"x": schema, "plain": {}}, **more}


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (with_x({"prefixItems": [{}, HIDDEN]}), ["me", CORE]),
        (with_x({"items": [{}], "additionalItems": HIDDEN}), ["me", CORE]),
        (with_x({"contains": HIDDEN}), [CORE]),
        (with_x({"patternProperties": {"^db": HIDDEN}}), {"db1": CORE}),
        (with_x({"unevaluatedProperties": HIDDEN}), {"db1": CORE}),
        (with_x({"if": {}, "then": HIDDEN}), CORE),
        ({"patternProperties": {"^x$": HIDDEN}}, CORE),
        ({"properties": {"plain": {}}, "additionalProperties": HIDDEN}, CORE),
        ({"allOf": [{"properties": {"plain": {}}, "additionalProperties": {"items": HIDDEN}}]}, [CORE]),
        (with_x({"$ref": "#pw"}, **{"$defs": {"a": {"$anchor": "pw", **HIDDEN}}}), CORE),
        (with_x({"$dynamicRef": "#pw"}, **{"$defs": {"a": {"$dynamicAnchor": "pw", **HIDDEN}}}), CORE),
        (with_x({"$ref": "pw.json"}, definitions={"a": {"$id": "https://a.test/pw.json", **HIDDEN}}), CORE),
        (with_x({"$ref": "#/definitions/a~1%20b/anyOf/0"}, definitions={"a/ b": {"anyOf": [HIDDEN]}}), CORE),
        (with_x({"anyOf": [{"$ref": "#/properties/x"}, HIDDEN]}), CORE),
    ],
)
def test_a_schemas_mark_is_found_by_any_road(schema, value):
    kept = masked({"x": value, "plain": "kept"}, marks_of(JsonText.of(schema)))

    assert CORE not in kept and json.loads(kept)["plain"] == "kept"


def test_a_name_that_the_policy_knows_is_never_taken_for_a_key(store, url, listed):
    name = f"sk_test_{CORE.lower()}"
    store.apply({"abilities": [{"name": "a/b"}], "projections": [{"name": name, "ability": "a/b"}]})
    with ToolPolicyResolver(url, record=True) as resolver:
        for tool in (name, "network_test_connectivity"):
            resolver.check(tool, {"modes": ["chat"], "deny": [tool]})

    names = [(row["tool"], *row["context"]["deny"]) for row in listed()]
    assert names == [("network_test_connectivity",) * 2, (name, name)]


@pytest.mark.full
def test_real_traffic_and_real_tools_names_raise_few_false_alarms():
    calls = [json.loads(line)["input"] for line in shared("traffic/coding.jsonl").read_text().splitlines()]
    for line in shared("traffic/airline-runs.jsonl").read_text().splitlines():
        calls += [call["arguments"] for call in json.loads(line)["calls"]]
    catalogs = [json.loads(shared(f"catalogs/{name}.json").read_text()) for name in CATALOGS]
    names = [value for path, value in walk(catalogs) if path[-1:] == ("name",) and isinstance(value, str)]

    assert sum(MASKED in masked({"given": call}) for call in calls) < len(calls) / 200
    assert names and [name for name in names if MASKED in masked({"given": name})] == []


@pytest.mark.full
def test_an_erase_says_so_while_an_open_read_keeps_the_value_in_the_file(demo, url, record, cli, monkeypatch):
    def is_in_the_files():
        return any(b"unrecognised" in file.read_bytes() for file in Path(path_of(url)).parent.glob("*.db*"))

    monkeypatch.setattr(trimming, "PATIENCE", 0)
    record([("workspace_read", {"path": "unrecognised"})], "guarded sandbox")
    with connect(url) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM activity").fetchall()
        held = cli("activity", "erase", "--all")
        assert held.exit_code == 2 and "still in the files" in held.stderr and "Erased 1 " in held.stderr
        reader.execute("COMMIT")

        assert cli("activity", "erase", "--all").exit_code == 0 and not is_in_the_files()


@pytest.mark.full
def test_an_erase_waits_for_a_read_to_end(demo, url, record, cli, monkeypatch):
    record([("workspace_read", {"path": "unrecognised"})], "guarded sandbox")
    with connect(url) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM activity").fetchall()
        pauses = iter([lambda: None, reader.commit])  # after the one batch, and after the first try
        monkeypatch.setattr(trimming, "sleep", lambda _: next(pauses)())

        assert cli("activity", "erase", "--all").exit_code == 0
        assert not any(
            b"unrecognised" in file.read_bytes() for file in Path(path_of(url)).parent.glob("*.db*")
        )


def test_a_long_secret_on_standard_input_is_masked():
    assert CORE not in masked({"given": f"echo {'a.' * 800}{CORE} | docker login --password-stdin"})


@pytest.mark.parametrize("secret", [f"{'a ' * 900}PASSWORD=x", ["curl", "-u", "a:b", *["a " * 100] * 9]])
def test_only_so_much_of_a_call_is_searched_for_secrets(secret):
    def last_after(count):
        return json.loads(masked({"first": [[secret]] * count, "last": "plain"}))["last"]

    assert (last_after(10), last_after(100)) == ("plain", MASKED)


@pytest.mark.full
@pytest.mark.parametrize("piece", ["aeyj", "name-", "value-a-key-", "echo '", "-u a "])
def test_a_text_that_nearly_holds_a_secret_is_searched_in_linear_time(piece):
    assert not holds_credential("kinit| pat " + piece * (1_000_000 // len(piece)))  # else it takes hours


def test_a_call_keeps_at_most_16_kib():
    kept = masked({f"part{number}": "é" * 1500 for number in range(100)})

    assert len(kept.encode()) <= 16 * 1024 and MASKED in kept
