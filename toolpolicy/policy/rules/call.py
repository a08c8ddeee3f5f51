"""One call of a tool."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Call(NamedTuple):
    """`tool` is a projection's exact name, or with `source` the name that the tool has at that source."""

    tool: str
    arguments: Mapping[str, Any] | None = None  # None when the runtime gave none
    base: str | None = None  # where relative patterns and paths start
    cwd: str | None = None  # where relative paths start, if not at `base`
    source: str | None = None
    home: str | None = None  # what `~` stands for
    # For an absolute path or glob as the call names it, the files that it stands for on the machine.
    real_paths: Mapping[str, Sequence[str]] | None = None
    facts: Mapping[str, object] | None = None  # what the runtime knows of the run
