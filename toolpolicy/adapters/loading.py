"""Finding the tools that a Python program defines, for `toolpolicy import --python`."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ..base.errors import invalid

# The adapter for each package that a framework's classes come from.
_ADAPTERS = {
    "agents": "openai_agents",
    "fastmcp": "fastmcp",
    "langchain_core": "langchain",
    "langgraph": "langchain",
    "pydantic_ai": "pydantic_ai",
}


def tools_at(reference: str) -> dict[str, Any]:
    """The tools of `module:name` as an MCP `tools/list` result. Importing the module runs it."""
    module, _, name = reference.partition(":")
    if not module or not name or module.endswith(".py"):
        raise invalid("--python", f"must look like `my_app.agent:tools`, not {reference!r}")
    sys.path.insert(0, str(Path.cwd()))  # as `python -m` does
    try:
        with redirect_stdout(sys.stderr):  # what the module prints is no part of the command's result
            holder = resolve_name(reference)
    except (Exception, SystemExit) as error:
        raise invalid(reference, f"could not be loaded: {type(error).__name__}: {error}") from error
    tools = [{key: value for key, value in tool.items() if value} for tool in _definitions(holder, reference)]
    if not tools:
        raise invalid(reference, "holds no tools")
    return {"tools": tools}


def _definitions(holder: object, place: str) -> Iterator[dict[str, Any]]:
    if isinstance(holder, list | tuple):
        for index, item in enumerate(holder):
            yield from _definitions(item, f"{place}[{index}]")
        return
    packages = (kind.__module__.partition(".")[0] for kind in type(holder).__mro__)
    adapter = next(filter(None, map(_ADAPTERS.get, packages)), None)
    if adapter is None:
        frameworks = "Pydantic AI, LangChain, the OpenAI Agents SDK or FastMCP"
        raise invalid(
            place, f"is a {type(holder).__name__}; name an agent, a server or tool objects of {frameworks}"
        )
    try:
        definitions = import_module(f".{adapter}", __package__).definitions
    except ImportError as error:
        extra = adapter.replace("_", "-")
        raise invalid(place, f"needs `pip install 'toolpolicy[{extra}]'`: {error}") from error
    yield from definitions(holder)
