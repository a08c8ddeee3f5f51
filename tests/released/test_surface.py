"""What the last release offered and accepted, this one does too."""

import json
from pathlib import Path

import pytest

from toolpolicy.policy.model.records import KINDS

from .surface import surface

# Values at and past the edges of what any field takes. Each is tried in every field of every record.
TEXTS = [
    "",
    " ",
    "a",
    "A",
    "a b",
    "a/b",
    "a/b/c/d",
    "a.b",
    "*",
    "a*",
    "*/*",
    "-",
    "_",
    "1",
    "é",
    "İ",
    "🙂",
    "a\nb",
]
TEXTS += [
    "\t",
    "a" * 64,
    "a" * 200,
    "a/" + "b" * 198,
    "x" * 5000,
    "chat",
    "preview",
    "admin",
    "runner",
    "deny",
]
SCHEMAS = [{}, {"type": "object"}, {"$ref": "#/nowhere"}, {"type": ["object", "null"], "x": [1.5, None]}]
OTHERS = [True, False, [], [f"t{n}" for n in range(10_000)], *SCHEMAS, *([{"name": text}] for text in TEXTS)]
MAPS = [{text: value} for text in TEXTS for value in ("direct", {"execution_location": "runner"})]
VALUES = [*TEXTS, *([text] for text in TEXTS), *OTHERS, *MAPS]

ACCEPTED = """
import json, sys, typing
from toolpolicy import InvalidInputError
from pydantic import BaseModel as Model
from toolpolicy.policy.records import KINDS

LEAST = {"name": "a", "ability": "a/b", "mode": "allow", "source": "s"}

def inner(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return annotation
    return None if typing.get_origin(annotation) in (tuple, dict) else next(
        filter(None, map(inner, typing.get_args(annotation))), None
    )

def documents(model):
    least = {name: LEAST[name] for name, field in model.model_fields.items() if field.is_required()}
    least |= {"name": "a/b"} if getattr(model, "kind", "") == "ability" else {}
    for name, field in model.model_fields.items():
        part = inner(field.annotation)
        yield from (least | {name: value} for value in (documents(part) if part else values))

values = json.load(sys.stdin)
for kind, model in KINDS.items():
    for document in documents(model):
        try:
            print(json.dumps([kind, model.parse(document).to_document()]))
        except InvalidInputError:
            pass
"""


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def test_no_released_name_argument_flag_route_or_key_has_gone():
    promised = (Path(__file__).parent / "surface.txt").read_text().splitlines()

    assert len(promised) > 400
    assert sorted(set(promised) - set(surface())) == []


def test_every_record_that_the_release_could_store_is_read_back_the_same(released):
    """History holds such records for good, so no field may become stricter."""
    done = released("-c", ACCEPTED, input=json.dumps(VALUES))
    stored = [json.loads(line) for line in done.stdout.splitlines()]

    assert len(stored) > 1000, done.stderr
    for kind, document in stored:
        assert KINDS[kind].parse(document).to_document() == document
