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
    tested = rule(**group["rule"], if_unsure="preview")
    folders = {name: group.get(name) for name in ("base", "cwd", "home", "real_paths")}

    def failure(item):
        arguments = item if "arguments" in group["rule"] else {"x": item}
        return tested.failure(Call("tool", arguments, **folders))

    failing = group["fail"] + group.get("unsure", [])
    assert [item for item in failing if not failure(item)] == []
    assert [(item, failure(item).message) for item in group["pass"] if failure(item)] == []
    assert [item for item in failing if "could not be read (" in failure(item).message] == []
    if "unsure" in group:
        assert [item for item in group["fail"] if failure(item).action != tested.action] == []
        assert [item for item in group["unsure"] if failure(item).action != "preview"] == []
