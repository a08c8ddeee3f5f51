import json

import pytest

from toolpolicy import ToolPolicyResolver


@pytest.fixture
def record(url, store):
    """Makes some checks, each a tool and its arguments, and waits until they are written."""

    def record(calls, profile="run", **more):
        with ToolPolicyResolver(url, record=True, caller="test") as resolver:
            return [resolver.check(tool, profile=profile, arguments=given, **more) for tool, given in calls]

    return record


@pytest.fixture
def listed(cli):
    return lambda *flags: json.loads(cli("activity", "--json", *flags).stdout)
