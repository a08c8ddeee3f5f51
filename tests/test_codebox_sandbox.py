"""The case that started it: a coding agent in a sandbox could not edit files, and nobody could see why."""

import pytest

from .data import ROOT

SANDBOX = {
    "modes": ["sandbox", "chat"],
    "interactive": True,
    "allow_only": ["workspace_write"],
    "tool_policy": {"mode": "allow", "tools": ["workspace_write"]},
}


@pytest.fixture(autouse=True)
def an_opt_in_projection(store):
    store.apply(
        {
            "abilities": [{"name": "code/workspace-write"}],
            "projections": [
                {"name": "workspace_write", "ability": "code/workspace-write", "requires_opt_in": True}
            ],
        }
    )


def test_workspace_write_resolves_for_the_sandbox_context(resolver):
    assert "workspace_write" in resolver.resolve(SANDBOX)
    assert resolver.check("workspace_write", SANDBOX)


def test_it_is_hidden_without_the_opt_in(resolver):
    context = {**SANDBOX, "allow_only": [], "tool_policy": None}

    assert "workspace_write" not in resolver.resolve(context)
    assert [reason.code for reason in resolver.check("workspace_write", context).reasons] == ["not_opted_in"]


def test_chat_carries_the_tools_and_sandbox_carries_none(resolver):
    assert resolver.explain(SANDBOX).modes == (("sandbox", 0), ("chat", 1))
    assert resolver.resolve({**SANDBOX, "modes": ["sandbox"]}).names == ()


def test_the_resolver_knows_nothing_of_sandboxes():
    code = "".join(path.read_text().lower() for path in (ROOT / "toolpolicy/policy").rglob("*.py"))

    assert "def not_opted_in" in code
    assert "sandbox" not in code and "codebox" not in code
