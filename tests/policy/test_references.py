"""Every field that names a tool or a record says so, and renames and forms all go by that."""

from typing import get_args

import pytest

from toolpolicy.base.fields import AbilityName, Entry, Model, Name, ToolName, Word, model_in
from toolpolicy.base.references import declared, references
from toolpolicy.policy.edit.change import Plan
from toolpolicy.policy.model.records import KINDS, Profile

from .policies import policy_of, tools

NAME_TYPES = [get_args(kind)[1] for kind in (ToolName, AbilityName, Entry, Name, Word)]
# These hold a name, but no other record's.
OWN_NAMES = {
    "name",
    "former_names",
    "members",
    "modes",
    "mode",
    "source",
    "arguments",
    "approvers",
    "sum",
    "facts",
    "only_facts",
}
RULE = {"tools": ["old"], "arguments": ["x"], "only": ["y"]}
EXCEPTION = {"profiles": ["run"], "tools": ["old", "x/old"], "reason": "Why."}
LISTS = {"tool_policy": {"mode": "deny", "tools": ["old", "x/old"]}, "guardrails": ["old"]}
HOST = {"default_location": "runner", "tools": {"old": {"execution_location": "disabled"}}}
EVERY_REFERENCE = tools("old") | {
    "guardrails": [
        {
            "name": "old",
            "deny": ["old"],
            "preview": ["x/old"],
            "rules": [RULE],
            "exceptions": [EXCEPTION],
            "limits": [{"tools": ["old", "x/old"], "max": 1, "per": "1h"}],
            "after": ["old", "x/old"],
        }
    ],
    "agents": [{"name": "old", "action_policy": {"tools": {"old": "preview"}}, **LISTS}],
    "profiles": [
        {
            "name": "run",
            "context": {
                **LISTS,
                **dict.fromkeys(("agent", "allow_only", "deny", "required_tools"), "old"),
                "host_tool_policy": HOST,
            },
            "expect": {
                **dict.fromkeys(("visible", "hidden"), "old"),
                "actions": {"old": "direct"},
                "abilities": {"old": "x/old"},
                "locations": {"old": "runner"},
                "calls": [{"tool": "old", "after": ["old"], "action": "direct"}],
            },
        }
    ],
}


def fields(model):
    for name, field in model.model_fields.items():
        yield model, name, field
        if inner := model_in(field.annotation):
            yield from fields(inner)


def holds_names(part):
    if isinstance(part, type) and issubclass(part, Model):
        return False
    return any(part is kind for kind in NAME_TYPES) or any(map(holds_names, get_args(part)))


EVERY_FIELD = {(model, name): field for kind in KINDS.values() for model, name, field in fields(kind)}


def test_no_field_holds_names_without_saying_whose():
    naming = [
        key
        for key, field in EVERY_FIELD.items()
        if any(map(holds_names, [field.annotation, *field.metadata]))
    ]

    assert len(naming) > 25
    assert [key for key in naming if not declared(*key) and key[1] not in OWN_NAMES] == []


def test_the_example_below_uses_every_declared_field():
    records = [r for of_kind in policy_of(EVERY_REFERENCE).by_kind.values() for r in of_kind.values()]
    used = {(id(found.refers), found.path[-1]) for record in records for found in references(record)}

    wanted = {key for key in EVERY_FIELD if declared(*key) and declared(*key).source != "categories"}
    assert [key for key in wanted if (id(declared(*key)), key[1]) not in used] == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_rename_leaves_the_old_name_in_no_field(order):
    def rename(draft):
        for model in [model for model in KINDS.values() if model is not Profile][::order]:
            prefix = "x/" * (model.kind == "ability")
            draft.rename(model, {f"{prefix}old": f"{prefix}new"})

    document = Plan(policy_of(EVERY_REFERENCE), rename).after.to_document()
    for record in (*document["abilities"], *document["projections"]):
        del record["former_names"]
    assert "old" not in repr(document)
