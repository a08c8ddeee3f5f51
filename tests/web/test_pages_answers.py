"""The matrix, the look-up, the payload and the hidden tools say what the resolver says."""

import csv
import io
import json
import re
from collections import Counter

import pytest

from toolpolicy.policy.decide.gates import GATES
from toolpolicy.web.admin.words import GATE_WORDS

from ..data import shared


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def look_up(visitor, text):
    """For each tool found, the profiles listed under each action."""
    page = visitor.get("/admin/").press("Find", {"q": text})
    return {
        row.select_one(".tool code").text: {
            line.select_one(".tag").text.split()[-1]: [link.text for link in line.select("a")]
            for line in row.select(".users")
        }
        for row in page.soup.select("#look-up .rows > li")
    }


def test_every_gate_has_words():
    assert set(GATE_WORDS) == {gate.code for gate in GATES}


@pytest.fixture
def runtime_tools(demo):
    contexts = {
        "named": {"runtime_tools": [{"name": "open_editor"}], "allow_only": ["open_editor"]},
        "unnamed": {"runtime_tools": [{"name": "open_editor"}, {"name": "web_search"}]},
        "other case": {"runtime_tools": [{"name": "Open_Editor"}], "allow_only": ["Open_Editor"]},
    }
    demo.apply({"profiles": [{"name": name, "context": context} for name, context in contexts.items()]})


def test_each_cell_of_the_csv_is_what_check_says_for_runtime_tools_too(viewer, runtime_tools, resolver):
    text = viewer.client.get("/admin/matrix/export.csv").data.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["tool"] for row in rows[-2:]] == ["Open_Editor", "open_editor"]
    for profile in ("named", "unnamed", "other case"):
        for row in rows:
            check = resolver.check(row["tool"], profile=profile)
            visible = row["tool"] in resolver.resolve(profile=profile)
            assert row[profile] == (check.action if visible else check.reasons[0].code)


def test_the_matrix_and_the_look_up_have_runtime_tools(viewer, runtime_tools):
    page = viewer.get("/admin/matrix/", profile=["named", "unnamed", "admin chat"], differ=1)
    assert page.texts(".matrix tbody tr")[-2:] == [
        "Runtime tools",
        "open_editor runtime usable by 1 of 3 ✓ direct Not opted in Not among its tools",
    ]
    assert look_up(viewer, "open_editor") == {
        "Open_Editor": {"direct": ["other case"]},
        "open_editor": {"direct": ["named"]},
    }


def test_the_look_up_lists_every_profile_that_it_counts_and_counts_no_forbidden_tool(viewer, demo):
    names = [f"p{n:02}" for n in range(30)]
    demo.apply(
        {
            "abilities": [{"name": "a/zap"}],
            "projections": [{"name": "zap", "ability": "a/zap", "modes": ["own"]}],
            "agents": [{"name": "strict", "action_policy": {"tools": {"zap": "forbidden"}}}],
            "profiles": [
                *({"name": name, "context": {"modes": ["own"]}} for name in names),
                {"name": "barred", "context": {"modes": ["own"], "agent": "strict"}},
            ],
        }
    )
    assert look_up(viewer, "zap") == {"zap": {"direct": names, "forbidden": ["barred"]}}
    assert "30 of 36 profiles can use it" in viewer.get("/admin/matrix/").follow("usable by 30 of 36").text


def test_the_look_up_takes_patterns_finds_former_names_and_suggests_a_name(viewer, demo):
    demo.apply({"projections": [{"name": "zap", "ability": "web/search", "former_names": ["old_finder"]}]})
    assert list(look_up(viewer, "workspace_GIT_*")) == [
        name
        for name in viewer.get("/admin/matrix/").texts(".matrix code")
        if name.startswith("workspace_git_")
    ]
    assert set(look_up(viewer, "web/s*")) == {"web_search", "zap"}
    assert list(look_up(viewer, "old_finder")) == list(look_up(viewer, "*_finder")) == ["zap"]
    assert "Formerly old_finder" in viewer.get("/admin/matrix/", q="old_finder").text
    assert "Did you mean web_search?" in viewer.get("/admin/matrix/", q="web_saerch").text


def test_guarded_tools_are_marked_and_count_as_a_difference(viewer):
    page = viewer.get("/admin/matrix/", profile=["guarded sandbox", "codebox sandbox"], differ=1, q="*_write")
    assert page.texts(".matrix td") == ["✓ direct ◈ guarded", "✓ direct"]
    assert page.texts("#look-up .users") == ["✓ direct guarded sandbox ◈ guarded, codebox sandbox"]


def test_many_hidden_tools_are_folded_by_reason_with_counts(viewer, cli, resolver):
    assert cli("import", shared("catalogs/github.json")).exit_code == 0
    page = viewer.resolve("codebox sandbox")
    counts = Counter(reasons[0].code for _, reasons in resolver.explain(profile="codebox sandbox").hidden)
    groups = page.soup.select("#hidden details")
    assert {group["id"]: int(group.select_one("summary .tag").text) for group in groups} == {
        f"hidden-{code}": count for code, count in counts.items()
    }
    assert not page.soup.select("#hidden details[open]")
    assert not page.press("Filter", {"q": "issue"}).soup.select("#hidden details:not([open])")


def test_a_payloads_cost_is_that_of_its_own_format(viewer, resolver):
    costs = set()
    for format in ("names", "openai", "anthropic", "mcp"):
        page = viewer.get("/admin/resolve/payload", profile="admin chat", format=format)
        cost = int(re.search(r"about ([\d,]+) tokens", page.text)[1].replace(",", ""))
        compact = json.dumps(resolver.resolve(profile="admin chat").to(format), separators=(",", ":"))
        assert cost == pytest.approx(len(compact) / 4, abs=1)
        costs.add(cost)
    assert len(costs) == 4


def test_a_payload_from_an_old_revision_says_so(editor):
    editor.resolve("admin chat").press("Hide web_search").confirm()
    old = editor.resolve("admin chat", at=1).follow("Payload").follow("names")
    assert "as of revision 1" in old.texts("h1")[0] and "web_search" in old.texts("#payload")[0]
    today = old.follow("See today's payload")
    assert "as of revision" not in today.text and "web_search" not in today.texts("#payload")[0]
