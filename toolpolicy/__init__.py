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
    from .client.resolver import ToolPolicyResolver
    from .formats.tool import Tool
    from .policy.edit.change import BrokenContractError, Change
    from .store.store import Store
    from .web.app import create_app

__all__ = [
    "AccessDeniedError",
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

# Each name is imported on first use, so that a program pays only for what it needs. Lightest first.
_MODULES = (
    ".base.errors",
    ".formats.tool",
    ".answers.values",
    ".policy.edit.change",
    ".client.resolver",
    ".store.store",
    ".web.app",
)


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in __all__:
        for module in _MODULES:
            if found := getattr(import_module(module, __name__), name, None):
                globals()[name] = found
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
