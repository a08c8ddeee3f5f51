"""Where the migrations and templates are."""

from pathlib import Path


def folder(name: str) -> Path:
    """Inside the package when it is installed, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
