"""What the four example programs share: two tools, a policy for them, and the calls that a model will try."""

import tempfile
from pathlib import Path

from toolpolicy import Store, ToolPolicyResolver

CALLS = [
    ("write_note", {"path": "/notes/today.md"}),
    ("write_note", {"path": "/etc/passwd"}),
    ("erase_notes", {}),
]
_folder = tempfile.TemporaryDirectory()


def write_note(path: str) -> str:
    """Write a note."""
    return f"Wrote {path}."


def erase_notes() -> str:
    """Erase every note."""
    return "Erased."


def resolver() -> ToolPolicyResolver:
    """In real use: ToolPolicyResolver("https://policy.example.com", token=...)."""
    database = Path(_folder.name, "policy.db")
    with Store(database) as store:
        store.apply(Path(__file__).with_name("notes.yaml").read_text())
    return ToolPolicyResolver(database)
