from functools import partial

import pytest

from ..releases import RELEASES, run_python

*EARLIER, LAST = RELEASES


@pytest.fixture(params=[*(pytest.param(release, marks=pytest.mark.full) for release in EARLIER), LAST])
def release(request):
    return request.param


@pytest.fixture
def released_tree(release, tree_of):
    return tree_of(release)


@pytest.fixture
def released(released_tree, url):
    """Runs Python with each release's code, on the test's database."""
    return partial(run_python, released_tree, url)
