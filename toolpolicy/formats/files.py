"""Parsing a file that is offered for import, and telling when it is something else altogether."""

import re
import tomllib
from typing import Any

from ..base.errors import invalid
from ..base.jsondata import MAX_BYTES, MAX_DEPTH, TOO_DEEP, TOO_LARGE
from ..base.read_json import require_within_limits
from ..base.text import decode, load

_TOML = re.compile(
    r"^[ \t]*(?:\[\[?[ \t]*mcp_servers[ \t.\]]|mcp_servers[\w.\" -]*=|\[\[[ \t]*rule[ \t]*\]\])", re.MULTILINE
)
# tomllib takes quadratic time and memory over a key with very many dots.
_DEEP_TOML_KEY = re.compile(
    r"""(?:^|[\[{,])(?:[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.)""" f"{{{MAX_DEPTH + 1}}}",
    re.MULTILINE,
)
_PREFIX_RULE = re.compile(r"^prefix_rule[ \t]*\(", re.MULTILINE)
NEEDS_A_PROFILE = (
    "this is a coding agent's permission file; import it as permissions, for a profile"
    " (in a terminal, with --profile)"
)
_FROM_A_SERVER = "serve it with an MCP server, and import that server"
_POLICY = ("a toolpolicy policy", "in a terminal, use `toolpolicy apply`")
# The keys that mark a document, what it is, and what to do instead.
_OTHER_DOCUMENTS = (
    ({"openapi"}, "an OpenAPI document", _FROM_A_SERVER),
    ({"swagger"}, "an OpenAPI (Swagger) document", _FROM_A_SERVER),
    ({"asyncapi"}, "an AsyncAPI document", _FROM_A_SERVER),
    ({"info", "item"}, "a Postman collection", _FROM_A_SERVER),
    ({"version", "abilities"}, *_POLICY),
    (
        {"name", "packages"},
        "a registry entry or a lock file",
        "import the file of a client that runs the server",
    ),
    ({"name", "remotes"}, "an MCP registry entry", "import the file of a client that uses the server"),
    ({"name", "skills", "capabilities"}, "an A2A agent card", _FROM_A_SERVER),
    ({"name", "dependencies"}, "a package manifest", "import the file of a client that runs the server"),
    ({"namespaces", "routes"}, "the index of a WordPress REST API", "save /wp-abilities/v1/abilities"),
    ({"code", "message", "data"}, "an error from a WordPress site", "fetch the listing again, signed in"),
)


def load_file(content: bytes | str, name: str = "") -> Any:
    """Read JSON, YAML or TOML. TOML is known by the file's name, or by a table of servers or rules."""
    if len(content) > MAX_BYTES:
        raise invalid("", f"the file {TOO_LARGE}")
    text = decode(content)
    if re.match(r"\s*<(?:!doctype|html|\?xml)", text, re.IGNORECASE):
        raise invalid("", "this is a web page or XML, not a list of tools or servers; save the raw JSON")
    if is_codex_rules(text, name):
        raise invalid("", NEEDS_A_PROFILE)
    if not (name.lower().endswith(".toml") or _TOML.search(text)):
        return load(text)
    if _DEEP_TOML_KEY.search(text):
        raise invalid("", f"the document {TOO_DEEP}")
    try:
        data = tomllib.loads(text)
    except ValueError as error:
        raise invalid("", f"not valid TOML: {error}") from None
    except RecursionError:
        raise invalid("", f"the document {TOO_DEEP}") from None
    require_within_limits(data)
    return data


def is_codex_rules(text: str, name: str) -> bool:
    return name.lower().endswith(".rules") or bool(_PREFIX_RULE.search(text))


def permissions_key(data: object) -> str | None:
    """Where a file has Claude Code's permissions or Gemini CLI's rules, if it does."""
    if not isinstance(data, dict):
        return None
    return "permissions" if isinstance(data.get("permissions"), dict) else "rule" if "rule" in data else None


def refuse_other_documents(data: object) -> None:
    if not isinstance(data, dict) or data.keys() & {"tools", "mcpServers", "mcp_servers", "tool_projections"}:
        return
    # Clients' settings have some of these keys too, but not as lists.
    sections = [
        key for key in ("projections", "guardrails", "agents", "profiles") if isinstance(data.get(key), list)
    ]
    for keys, what, advice in (*(({key}, *_POLICY) for key in sections), *_OTHER_DOCUMENTS):
        if keys <= data.keys():
            raise invalid("", f"this is {what}, not a list of tools or servers; {advice}")
