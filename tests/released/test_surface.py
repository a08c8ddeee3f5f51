"""What each earlier release offered and accepted, this one does too."""

import json
from pathlib import Path

import pytest

from toolpolicy.policy.model.records import KINDS

from ..releases import RELEASES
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
PATTERNS = [
    "/a/**",
    "../a",
    "~/.ssh",
    "git push *",
    "a | b",
    "https://*.a.com:8/b",
    "[::1]",
    "*@a.com",
    1.5,
    -1,
]
OTHERS = [True, False, [], [f"t{n}" for n in range(10_000)], *SCHEMAS, *([{"name": text}] for text in TEXTS)]
MAPS = [{text: value} for text in TEXTS for value in ("direct", {"execution_location": "runner"})]
VALUES = [*TEXTS, *([text] for text in TEXTS), *OTHERS, *MAPS, *PATTERNS]

ACCEPTED = """
import json, sys, typing
from toolpolicy import InvalidInputError
from pydantic import BaseModel as Model
try:
    from toolpolicy.policy.model.records import KINDS
except ImportError:
    from toolpolicy.policy.records import KINDS

LEAST = {"name": "a", "ability": "a/b", "mode": "allow", "source": "s"}
LEAST |= {"tool": "a", "action": "direct", "tools": ["a"], "arguments": ["a"]}
RULES = [{"kind": kind, "only": []} for kind in ("text", "path", "command", "url", "email")]
RULES += [{"kind": "number", "min": -5}]

def parts(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return list(documents(annotation))
    if typing.get_origin(annotation) is dict:
        return []
    found = [part for inner in typing.get_args(annotation) for part in parts(inner)]
    return [[part] for part in found] if typing.get_origin(annotation) is tuple else found

def documents(model):
    least = {name: LEAST[name] for name, field in model.model_fields.items() if field.is_required()}
    least |= {"name": "a/b"} if getattr(model, "kind", "") == "ability" else {}
    for start in RULES if model.__name__ == "Rule" else [{}]:
        for name, field in model.model_fields.items():
            yield from (least | start | {name: value} for value in parts(field.annotation) or values)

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


def promised_by(release):
    name = "surface.txt" if release == "92702fa" else f"surface-{release}.txt"
    return set(Path(__file__).with_name(name).read_text().splitlines())


def test_no_released_name_argument_flag_route_or_key_has_gone():
    offered = set(surface())

    for release in RELEASES:
        assert len(promised_by(release)) > 400
        assert sorted(promised_by(release) - offered) == [], release


@pytest.mark.full
def test_a_release_offers_all_that_its_file_says(release, released):
    """So the files promise nothing that was never released, and surface.py still runs on each release."""
    done = released("-m", "tests.released.surface")

    assert done.returncode == 0, done.stderr
    assert promised_by(release) - set(done.stdout.splitlines()) == set()


@pytest.mark.full
def test_every_record_that_the_release_could_store_is_read_back_the_same(released):
    """History holds such records for good, so no field may become stricter."""
    done = released("-c", ACCEPTED, input=json.dumps(VALUES))
    stored = [json.loads(line) for line in done.stdout.splitlines()]

    assert len(stored) > 1000, done.stderr
    for kind, document in stored:
        assert KINDS[kind].parse(document).to_document() == document
