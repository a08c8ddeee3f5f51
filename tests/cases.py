"""Leaving the repeats of a feature to the full run."""

import pytest


def with_quick(cases, *quick):
    """All the cases, for `parametrize`. The quick run has only those named, or else only the first."""
    cases = list(cases)
    quick = quick or cases[:1]
    assert all(case in cases for case in quick)
    return [_param(case, () if case in quick else pytest.mark.full) for case in cases]


def _param(case, marks):
    return pytest.param(*(case if isinstance(case, tuple) else [case]), marks=marks)
