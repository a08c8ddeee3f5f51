"""A message that can reach a page does not take its reader to be at a command line."""

import ast
import re

from toolpolicy.cli import main

from ..data import ROOT

# Their text goes only to a terminal, a log or an API client, or is about other programs' commands.
NEVER_ON_A_PAGE = (
    *("cli/", "adapters/", "client/", "mcp/", "web/api/", "web/server.py", "store/sql/", "formats/servers/"),
    *("policy/rules/", "activity/masking/secret_patterns.py"),
    "web/admin/my_tokens.py",  # it builds the lines to paste into a terminal
)
COMMAND_LINE = re.compile(rf"(?<!\S)--[a-z]{{2}}|toolpolicy ({'|'.join(main.commands)})\b|`(since|check)`")


def messages():
    for path in (ROOT / "templates").rglob("*.html"):
        yield from ((path.name, line) for line in path.read_text().splitlines())
    for path in (ROOT / "toolpolicy").rglob("*.py"):
        if not path.relative_to(ROOT / "toolpolicy").as_posix().startswith(NEVER_ON_A_PAGE):
            nodes = list(ast.walk(ast.parse(path.read_text())))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            constants = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
            yield from ((path.name, text) for text in constants if isinstance(text, str))


def test_a_command_or_a_flag_is_named_only_as_something_for_a_terminal():
    advice = [(name, text) for name, text in messages() if COMMAND_LINE.search(text)]
    advice = [(name, text) for name, text in advice if "db upgrade" not in text]  # no page can do that
    assert advice and [(name, text) for name, text in advice if "in a terminal" not in text.lower()] == []
