"""The permission files of coding agents, as guardrails and exceptions for one profile."""

from .reading import read_permissions
from .storing import PermissionImport

__all__ = ["PermissionImport", "read_permissions"]
