"""Tells an AI agent's runtime which tools a run may see and call, and why."""

from .answers.values import Check, Explanation, Tool, ToolSet
from .base.errors import (
    ConflictError,
    DatabaseUnavailableError,
    InvalidInputError,
    ToolPolicyError,
    UnknownRecordError,
)
from .client.resolver import ToolPolicyResolver
from .policy.edit.change import BrokenContractError, Change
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
