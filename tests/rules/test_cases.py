from pathlib import Path

import pytest
import yaml

from toolpolicy.policy.rules.call import Call

from .making import rule

GROUPS = [
    pytest.param(group, id=f"{file.stem}-{number}")
    for file in sorted(Path(__file__).parent.glob("*.yaml"))
    for number, group in enumerate(yaml.safe_load(file.read_text(encoding="utf-8")))
]


@pytest.mark.parametrize("group", GROUPS)
def test_each_value_passes_or_fails_as_labelled(group):
    tested = rule(**group["rule"])

    def failure(item):
        arguments = item if "arguments" in group["rule"] else {"x": item}
        return tested.failure(Call("tool", arguments, group.get("base"), group.get("cwd")))

    assert [item for item in group["fail"] if not failure(item)] == []
    assert [(item, failure(item).message) for item in group["pass"] if failure(item)] == []
    assert [item for item in group["fail"] if "could not be read (" in failure(item).message] == []
