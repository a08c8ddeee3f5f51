from ..api.conftest import live  # noqa: F401
