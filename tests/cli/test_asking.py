"""`resolve`, `explain` and `check`."""

import json

import pytest

from toolpolicy.base.targets import FORMATS

pytestmark = pytest.mark.usefixtures("demo")
SANDBOX = "codebox sandbox"


def test_resolve_prints_a_line_for_each_tool_and_its_count_as_a_message(cli, resolver):
    result, names = cli("resolve", SANDBOX), resolver.resolve(profile=SANDBOX).names

    assert result.exit_code == 0
    assert tuple(line.split()[0] for line in result.stdout.splitlines()) == names
    assert result.stderr == f"{len(names)} tools, at revision 1.\n"


def test_json_is_the_librarys_answer(cli, resolver):
    for arguments, answer in {
        ("resolve",): resolver.resolve(profile=SANDBOX),
        ("explain",): resolver.explain(profile=SANDBOX),
        ("check", "workspace_git_push"): resolver.check("workspace_git_push", profile=SANDBOX),
    }.items():
        result = cli(*arguments, SANDBOX, "--json")
        assert (json.loads(result.stdout), result.stderr) == (answer.to_dict(), "")


def test_a_format_prints_the_bare_value_or_with_json_the_whole_answer(cli, resolver):
    tools = resolver.resolve(profile=SANDBOX)

    for format in FORMATS:
        assert json.loads(cli("resolve", SANDBOX, "--format", format).stdout) == tools.to(format)
        assert json.loads(cli("resolve", SANDBOX, "--format", format, "--json").stdout) == tools.to_dict(
            format
        )


def test_a_context_comes_from_a_file_or_standard_input(cli, file, resolver):
    context = {"modes": ["sandbox", "chat"], "allow_only": ["workspace_write"]}
    as_yaml = file("run.yaml", "modes: [sandbox, chat]\nallow_only: workspace_write")

    from_file = cli("resolve", "--context", as_yaml, "--json")
    from_pipe = cli("resolve", "--context", "-", "--json", input=json.dumps(context).encode("utf-16"))
    assert json.loads(from_file.stdout) == json.loads(from_pipe.stdout) == resolver.resolve(context).to_dict()


def test_warnings_stay_out_of_the_piped_value(cli):
    result = cli("resolve", "--context", "-", "--format", "names", input="deny: [workspace_wirte]")

    assert result.exit_code == 0
    assert "workspace_read" in json.loads(result.stdout)
    assert result.stderr.startswith("Warning") and "'workspace_write'" in result.stderr


@pytest.mark.parametrize("command", ["resolve", "explain"])
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_missing_required_tool_exits_with_1(cli, command, flags):
    result = cli(command, "--context", "-", *flags, input="{deny: web_search, required_tools: web_search}")

    assert result.exit_code == 1
    assert "Missing required tools: web_search" in result.stderr


def test_explain_gives_each_reason_and_its_fix(cli, resolver):
    shown = cli("explain", SANDBOX).stdout

    assert "sandbox (carries no tools)" in shown and "  workspace_write [direct]" in shown
    for reason in resolver.check("workspace_git_push", profile=SANDBOX).reasons:
        assert f"{reason.code}: {reason.message}\n      Fix: {reason.fix}" in shown


@pytest.mark.parametrize(
    ("tool", "profile", "status", "text"),
    [
        ("workspace_write", SANDBOX, 0, "workspace_write is allowed."),
        ("workspace_git_push", SANDBOX, 1, "not_opted_in:"),
        ("github_merge_pull_request", "admin chat", 1, "needs_approval:"),
        ("nothing", SANDBOX, 1, "unknown_tool:"),
    ],
)
def test_check_exits_with_0_only_when_the_call_is_allowed(cli, tool, profile, status, text):
    result = cli("check", tool, profile)

    assert result.exit_code == status
    assert text in result.stdout


def test_at_answers_as_of_a_revision(cli, demo):
    first = [cli(command, SANDBOX, "--json").stdout for command in ("resolve", "explain")]
    demo.apply({"profiles": [{"name": SANDBOX}]})

    assert [cli(command, SANDBOX, "--json", "--at", 1).stdout for command in ("resolve", "explain")] == first
    assert cli("resolve", SANDBOX, "--json").stdout not in first


def test_bad_input_exits_with_2_and_prints_only_a_message(cli):
    for arguments, message in {
        (): "give a PROFILE or --context FILE",
        (SANDBOX, "--context", "-"): "not both",
        ("codebox sandbx",): "did you mean 'codebox sandbox'?",
        ("\udcff",): "lone surrogate",
        ("--context", "absent.json"): "absent.json: cannot be read",
        ("--context", "."): ".: cannot be read",
        ("--context", "-"): "standard input: the file is empty",
        (SANDBOX, "--at", 9): "there is no revision 9",
        (SANDBOX, "--format", "xml"): "'xml' is not one of",
    }.items():
        result = cli("resolve", *arguments, input="")
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr


def test_the_mistakes_in_a_context_are_reported_together_at_their_places_in_the_file(cli, file):
    result = cli("explain", "--context", file("run.yaml", "deny: a\ndeny: b\nalow_only: c"))

    assert result.stderr.splitlines() == [
        "Error: run.yaml: line 2: the key 'deny' is given twice",
        "run.yaml: alow_only: is not a known key; did you mean 'allow_only'?",
    ]


def test_a_description_cannot_steer_the_terminal(cli, demo):
    demo.apply({"abilities": [{"name": "web/search", "description": "a\x1b[2J\rb\u202ec"}]})

    assert r"a\x1b[2J\rb\u202ec" in cli("resolve", "admin chat").stdout


GUARDS = """
guardrails:
  - {name: src, always: true, rules: [{tools: [workspace_write], arguments: [path], kind: path, only: [src]}]}
  - {name: trial, always: true, enforce: false, deny: [workspace_read]}
"""


@pytest.mark.parametrize(
    ("flags", "status", "text"),
    [
        (["--arguments", '{"path": "src/a"}'], 0, "is allowed"),
        (["--arguments", "@call.json", "--base", "/repo"], 0, "is allowed"),
        (["--arguments", "-", "--base", "/repo", "--cwd", "/repo/src"], 0, "is allowed"),
        (["--arguments", "-", "--base", "/repo"], 1, "rule_failed:"),
        (["--at", 1], 0, "is allowed"),
        ([], 1, "arguments_required:"),
        (["--arguments", "{path: a}"], 2, "--arguments: "),
        (["--arguments", '{"path": "src/a", "path": "b"}'], 2, "given twice"),
        (["--arguments", "null"], 2, "must be a JSON object"),
        (["--arguments", '["src/a"]'], 2, "must be a mapping"),
        (["--arguments", "@absent.json"], 2, "absent.json: cannot be read"),
    ],
)
def test_check_judges_a_call_s_arguments(cli, demo, file, flags, status, text):
    demo.apply(GUARDS, force=True, message="The sandbox cannot enforce a rule")
    file("call.json", '{"path": "/repo/src/a"}')
    result = cli("check", "workspace_write", SANDBOX, *flags, input='{"path": "a"}')

    assert result.exit_code == status and text in result.output


def test_check_says_what_a_watching_guardrail_would_do(cli, demo):
    demo.apply(GUARDS, force=True, message="The sandbox cannot enforce a rule")
    result = cli("check", "workspace_read", SANDBOX)

    assert result.exit_code == 0 and "only watch" in result.stdout and "'trial'" in result.stdout


def test_check_finds_a_tool_by_its_source_s_own_name(cli):
    cli("import", "-", "--source", "k8s", "--prefix", input='[{"name": "list"}]')
    result = cli("check", "list", "--source", "k8s", "--context", "-", input="allow_only: k8s_list")

    assert (result.exit_code, result.stdout) == (0, "list (stored as k8s_list) is allowed.\n")
