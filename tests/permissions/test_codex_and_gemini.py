"""Codex's and Gemini CLI's rules, judged by the calls that they then stop or let run."""

import json

import pytest

from toolpolicy import InvalidInputError

GEMINI = "gemini-cli"


def toml(*rules):
    lines = ("".join(f"{key} = {json.dumps(value)}\n" for key, value in rule.items()) for rule in rules)
    return "".join(f"[[rule]]\n{table}" for table in lines)


def rule(decision, priority=1, tool="run_shell_command", **more):
    return {"toolName": tool, "decision": decision, "priority": priority, **more}


def test_codex_takes_choices_and_exact_words_and_the_strictest_wins(agents):
    text = """
prefix_rule([["npm", "pnpm"], "run"], match = ["npm run a"])
prefix_rule(pattern = ["npm", "run", "ship it"], decision = "forbidden", justification = "Use the pipeline.")
prefix_rule(pattern = ["rm", "*"])
host_executable(name = "git", paths = ["/usr/bin/git"])
network_rule(host = "a.test", protocol = "https", decision = "allow")
"""
    assert agents.bring(text, "codex").count("not carried over") == 3
    found = [agents.run(command, "codex") for command in ("pnpm run a", "npm run ship it", "rm a")]
    assert found == ["direct", "direct", "preview"]
    assert "Use the pipeline." in str(agents.check("Bash", "codex", command="npm run 'ship it'").reasons)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('prefix_rule(pattern = GIT, decision = "forbidden")', "line 1: cannot be carried over"),
        ('\nopen("ran", "w")', "line 2: cannot be carried over"),
        ('prefix_rule(["a"], decision = "deny")', "must be allow, prompt or forbidden"),
        ('prefix_rule(["a"], decison = "forbidden")', "takes no 'decison'"),
        ("prefix_rule([])", "must be a list"),
        ("\n\0", "line 2: not valid Starlark"),
        ('prefix_rule(["a"', "line 1: not valid Starlark"),
        (f"prefix_rule({[['a', 'b']] * 40}, 'prompt')", "more than 256 commands"),
    ],
)
def test_codex_rules_that_cannot_be_read_stop_the_import(agents, tmp_path, text, words):
    with pytest.raises(InvalidInputError, match=words):
        agents.bring(text, "codex", "a.rules")
    assert not (tmp_path / "ran").exists()


def test_gemini_takes_prefixes_and_plain_regular_expressions(agents):
    text = toml(
        rule("allow", commandPrefix=["git", "npm"]),
        rule("ask_user", 2, commandRegex=r"git\s+push(\s|$)"),
        rule("deny", 3, argsPattern='"command":"npm publish', denyMessage="Use the pipeline."),
        rule("deny", 3, commandRegex=r".*prod\.yaml"),
        rule("allow", commandPrefix="curl", modes=["yolo"]),
    )
    assert "holds only with its 'modes'" in agents.bring(text, GEMINI)
    commands = ("git pushed", "git push", "npm publish", "cat prod.yaml", "curl a")
    assert [agents.run(one, GEMINI) for one in commands] == [
        "direct",
        "preview",
        *["forbidden"] * 2,
        "preview",
    ]


def test_a_rule_on_every_tool_spares_only_what_a_higher_priority_decides(agents):
    text = toml(
        rule("deny", 5, "*"),
        rule("allow", 9, "read_file"),
        rule("ask_user", 9, "write_file"),
        rule("allow", 9, commandPrefix="make"),
        rule("allow", 1, commandPrefix="curl"),
        rule("allow", 5, "glob"),
    )
    agents.bring(text, GEMINI)
    tools = [agents.call(tool, GEMINI) for tool in ("read_file", "write_file", "glob", "replace")]
    assert tools == ["direct", "preview", "forbidden", "forbidden"]
    assert [agents.run(one, GEMINI) for one in ("make", "curl a", "ls")] == ["direct", *["forbidden"] * 2]


@pytest.mark.parametrize(
    "names", [{"tool": "*", "mcpName": "my notes"}, {"tool": "mcp_my_notes_add"}, {"tool": "mcp_*"}]
)
def test_gemini_denies_a_servers_tools(agents, names):
    agents.bring(toml(rule("deny", **names)), GEMINI)
    assert (agents.call("add", GEMINI, "my-notes"), agents.run("ls", GEMINI)) == ("forbidden", "direct")


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (rule("deny", commandRegex="rm -[rf]+"), "more than text"),
        (rule("deny", tool="read_file", argsPattern=r"\.env"), "on all the arguments"),
        (rule("deny", tool="write_file", modes=["plan"]), "holds only with its 'modes'"),
        (rule("block"), r"rule\[0\].decision: must be allow"),
        (rule("deny", "high"), "priority: must be a number"),
        (rule("deny", commandPrefix=[]), "commandPrefix: must be some text"),
    ],
)
def test_gemini_rules_that_cannot_be_read_stop_the_import(agents, table, words):
    with pytest.raises(InvalidInputError, match=words):
        agents.bring(toml(table), GEMINI)
