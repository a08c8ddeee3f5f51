"""SQLite would take these and Postgres would not, so both refuse them first, in the same words."""

import pytest

from toolpolicy import InvalidInputError


def ability(**fields):
    return {"abilities": [{"name": "a/b", **fields}]}


def refusal(call, *arguments, **named):
    with pytest.raises(InvalidInputError) as caught:
        call(*arguments, **named)
    message = str(caught.value)
    assert message.isprintable()
    return message


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a\0b", "contains a NUL character"), ("a\ud800b", "contains a lone surrogate, which is not text")],
    ids=["nul", "surrogate"],
)
def test_text_that_cannot_be_stored_is_refused_wherever_it_stands(store, resolver, text, cause):
    key = f"[{text!r}]"
    documents = {
        "abilities[0].name:": ability(name=f"a/{text}"),
        "abilities[0].description:": ability(description=text),
        "abilities[0].origin.name:": ability(origin={"source": "s", "name": text}),
        "abilities[0].input_schema: enum[1]": ability(input_schema={"enum": ["", text]}),
        "abilities[0].input_schema: properties": ability(input_schema={"properties": {text: {}}}),
        "abilities[0].annotations:": ability(annotations={text: 1}),
        "agents[0].name:": {"agents": [{"name": text}]},
        "profiles[0].context.modes[0]:": {"profiles": [{"name": "p", "context": {"modes": [text]}}]},
    }
    for place, document in documents.items():
        assert refusal(store.apply, document) == f"{place} {cause}"
    by_category = {"agents": [{"name": "a", "action_policy": {"categories": {text: "direct"}}}]}
    assert refusal(store.apply, by_category).endswith(cause)
    assert refusal(store.apply, {text: []}) == f"{key}: is not a known section"
    assert refusal(store.apply, f"agents:\n- name: {text}") == f"line 2: {cause}"
    assert refusal(store.apply, ability(), author=text) == f"author: {cause}"
    assert refusal(store.apply, ability(), message=text) == f"message: {cause}"
    assert refusal(resolver.resolve, {"deny": [text]}) == f"context.deny[0]: {cause}"
    assert refusal(resolver.check, text, {}) == f"tool: {cause}"
    assert store.export() == {"version": 1}


def test_numbers_that_json_cannot_hold_are_refused(store):
    expected = "abilities[0].input_schema: default is NaN or infinite, which JSON cannot hold"
    for document in (
        ability(input_schema={"default": float("nan")}),
        "abilities: [{name: a/b, input_schema: {default: .nan}}]",
        "abilities: [{name: a/b, input_schema: {default: -.inf}}]",
        '{"abilities": [{"name": "a/b", "input_schema": {"default": NaN}}]}',
        '{"abilities": [{"name": "a/b", "input_schema": {"default": 1e999}}]}',
    ):
        assert refusal(store.apply, document) == expected
    assert refusal(store.apply, ability(input_schema={"default": 10**5000})).endswith("has too many digits")
    assert store.export() == {"version": 1}


def test_a_name_that_lower_casing_makes_too_long_is_refused_before_it_is_stored(store):
    document = {"profiles": [{"name": "p", "context": {"modes": ["İ" * 200]}}]}

    assert refusal(store.apply, document).endswith("modes[0]: is longer than the limit of 200 characters")
