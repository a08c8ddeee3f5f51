import pytest

from toolpolicy import InvalidInputError
from toolpolicy.client.fact_flags import fact_flag, read_facts

TEXT = ["a b=c", "", "1.10", "12e4", "007", "null", "NaN", "Infinity", "{}", "9" * 400]
JSON = {"7": 7, "-1.5": -1.5, "true": True, '"true"': "true", '"7"': "7", '"[a"': "[a", '["a", 1]': ["a", 1]}


@pytest.mark.parametrize(
    ("text", "value"), [*zip(TEXT, TEXT, strict=True), *JSON.items()], ids=lambda v: str(v)[:9]
)
def test_a_fact_is_text_unless_it_is_plainly_json_and_is_written_as_it_was_read(text, value):
    assert repr(read_facts([f"a={text}"])) == repr({"a": value})
    assert fact_flag("a", value) == f"a={text}"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["a"], "NAME=VALUE"),
        (["=a"], "NAME=VALUE"),
        (["a=b", "a=c"], "twice"),
        (["a=[b"], "--fact a: line 1"),
    ],
)
def test_a_mistake_is_named(flags, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_facts(flags)
