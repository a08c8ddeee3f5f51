"""Tells an AI agent's runtime which tools a run may see and call, and why."""

from .policy.change import BrokenContractError, Change
from .policy.errors import (
    ConflictError,
    DatabaseUnavailableError,
    InvalidInputError,
    ToolPolicyError,
    UnknownRecordError,
)
from .store.answers import Check, Explanation, Tool, ToolSet
from .store.resolver import ToolPolicyResolver
from .store.store import Store

__all__ = [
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
]
