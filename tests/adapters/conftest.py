import shutil

import pytest


@pytest.fixture
def sqlite_url(request, tmp_path, original):
    """Already set up, since no test here is about an empty database."""
    copy = shutil.copy(original("sqlite", "demo" in request.fixturenames), tmp_path / "policy.db")
    return f"sqlite:///{copy}"
