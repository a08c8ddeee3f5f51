"""Tells an AI agent's runtime which tools a run may see and call, and why."""

TYPE_CHECKING = False  # importing `typing` for this would add to every run of a hook
if TYPE_CHECKING:
    from .answers.values import Check, Explanation, ToolSet
    from .base.errors import (
        AccessDeniedError,
        ConflictError,
        DatabaseUnavailableError,
        InvalidInputError,
        ToolPolicyError,
        UnknownRecordError,
    )
    from .client.async_resolver import AsyncToolPolicyResolver
    from .client.resolver import ToolPolicyResolver
    from .client.store import Store
    from .formats.tool import Tool
    from .policy.edit.change import BrokenContractError, Change
    from .web.app import create_app

__all__ = [
    "AccessDeniedError",
    "AsyncToolPolicyResolver",
    "BrokenContractError",
    "Change",
    "Check",
    "ConflictError",
    "DatabaseUnavailableError",
    "Explanation",
    "InvalidInputError",
    "Store",
    "Tool",
    "ToolPolicyError",
    "ToolPolicyResolver",
    "ToolSet",
    "UnknownRecordError",
    "create_app",
]

# Each name is imported on first use, so that a program pays only for what it needs.
_MODULES = {
    "AsyncToolPolicyResolver": ".client.async_resolver",
    "BrokenContractError": ".policy.edit.change",
    "Change": ".policy.edit.change",
    "Check": ".answers.values",
    "Explanation": ".answers.values",
    "Store": ".client.store",
    "Tool": ".formats.tool",
    "ToolPolicyResolver": ".client.resolver",
    "ToolSet": ".answers.values",
    "create_app": ".web.app",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(_MODULES.get(name, ".base.errors"), __name__), name)
    return found


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
