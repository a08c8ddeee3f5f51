"""What a failed rule tells the model to do."""

import pytest

from toolpolicy.policy.rules.call import Call

from .making import rule


@pytest.mark.parametrize(
    ("only", "value", "ending"),
    [
        ("/repo", "a.py", "; give an absolute path."),
        ("/repo", "/etc/passwd", "'/etc/passwd' does not."),
        ("src", "/repo/src/a.py", "; give a relative path."),
        ("src", "a.py", "'a.py' does not."),
    ],
)
def test_another_form_of_path_is_advised_only_if_the_value_lacks_it(only, value, ending):
    assert rule(kind="path", only=[only]).failure(Call("tool", {"x": value})).message.endswith(ending)
