import pytest


@pytest.fixture
def url(sqlite_url):
    """The commands are thin, so one kind of database will do. test_process.py has a session on Postgres."""
    return sqlite_url


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return name

    return write
