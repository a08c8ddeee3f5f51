"""Reading a permission file, whichever client's it is."""

from ...base.errors import invalid
from ...base.text import decode
from ..files import is_codex_rules, load_file, permissions_key
from ..servers import has_servers
from .claude import read_claude
from .codex import read_codex
from .entries import Permissions
from .gemini import read_gemini

_LARGEST = 1024 * 1024
_EXPECTED = "Claude Code's settings with `permissions`, Codex's .rules, or Gemini CLI's policy TOML"


def read_permissions(content: bytes | str, name: str) -> Permissions:
    if len(content) > _LARGEST:
        raise invalid("", "the file is over the size limit of 1 MiB for permissions; split it")
    text = decode(content)
    if is_codex_rules(text, name):
        return read_codex(text)
    data = load_file(text, name)
    if not (key := permissions_key(data)):
        raise invalid("", f"only a permission file is imported for a profile: expected {_EXPECTED}")
    found = read_claude(data[key]) if key == "permissions" else read_gemini(data)
    if has_servers(data):
        found.notes.append("The file's MCP servers are not imported. For those, import it with no profile.")
    return found
