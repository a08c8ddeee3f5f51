"""`test` and `lint`."""

import json

from ..data import DEMO

BROKEN = "profiles: [{name: p, context: {required_tools: [absent]}, expect: {visible: [absent]}}]"


def test_the_demo_passes_in_the_database(cli, demo):
    result = cli("test")

    assert (result.exit_code, result.stderr) == (0, "3 contracts, 0 broken.\n")
    assert result.stdout == (
        "ok    codebox sandbox\nok    codebox sandbox, no opt-in\nok    guarded sandbox (3 calls tried)\n"
    )
    assert cli("lint").exit_code == 0


def test_a_file_is_checked_with_no_database(cli, tmp_path):
    assert [cli(command, "-", input=DEMO).exit_code for command in ("test", "lint")] == [0, 0]
    assert list(tmp_path.iterdir()) == []


def test_a_broken_contract_exits_with_1_and_names_the_profile_and_the_tool(cli, file):
    result = cli("test", file("policy.yaml", BROKEN))

    assert result.exit_code == 1
    assert result.stdout.startswith("FAIL  p\n") and "absent" in result.stdout


def test_lint_exits_with_1_for_an_error_but_not_for_a_warning(cli):
    errors, warnings = (
        cli("lint", "-", "--json", input=BROKEN),
        cli("lint", "-", input="agents: [name: open]"),
    )

    assert errors.exit_code == 1
    assert "error" in {finding["severity"] for finding in json.loads(errors.stdout)}
    assert (warnings.exit_code, warnings.stderr) == (0, "0 errors, 1 warning.\n")
    assert "Remedy:" in warnings.stdout


def test_a_file_that_is_not_valid_exits_with_2(cli):
    assert [cli(command, "-", input="agents: 5").exit_code for command in ("test", "lint")] == [2, 2]
