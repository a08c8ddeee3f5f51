from contextlib import closing

import pytest

from .striking import Crash, Cut, Kill


@pytest.fixture
def fault(request, url, store):
    if request.param == "kill":
        yield Kill(url)
        return
    kind = Cut if request.param == "cut" else Crash
    with closing(kind(url, request.getfixturevalue("postgres"))) as fault:
        yield fault
