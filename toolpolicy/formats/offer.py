"""What a source offers, in whichever format it came."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated

from pydantic import StringConstraints

from ..base.errors import invalid
from ..base.fields import ANY_OBJECT, InputSchema, JsonObject, Model, OutputSchema, Text
from ..base.jsondata import JsonText
from ..base.words import quoted, slug
from ..policy.model.records import Projection
from .schemas import in_order

HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")


class Offer(Model):
    """A tool as its source defines it."""

    name: Annotated[Text, StringConstraints(min_length=1, max_length=1000)]
    label: Text = ""
    description: Text = ""
    category: Text = ""
    input_schema: InputSchema = ANY_OBJECT
    output_schema: OutputSchema | None = None
    annotations: JsonObject | None = None

    @property
    def read_only(self) -> bool:
        return self.annotations is not None and self.annotations.value.get("readOnlyHint") is True

    @property
    def fingerprint(self) -> str:
        """A hash of what an operator approves: description, schemas and hints.

        It ignores the order of keys, `required`, `enum` and `type`, which some servers build from sets.
        """
        return self._hashes()[0]

    def matches(self, fingerprint: str) -> bool:
        """Whether this is that definition. Stores also hold fingerprints of unsorted lists."""
        return fingerprint in self._hashes()

    def _hashes(self) -> tuple[str, ...]:
        return _hashes(self.description, self.input_schema, self.output_schema, self.annotations)


@lru_cache(maxsize=4096)
def _hashes(description: str, *texts: JsonText | None) -> tuple[str, ...]:
    *schemas, hints = (text and text.value for text in texts)
    definitions = (
        [description, *form, [(hints or {}).get(hint) for hint in HINTS]]
        for form in (map(in_order, schemas), schemas)
    )
    return tuple(hashlib.sha256(json.dumps(d, sort_keys=True).encode()).hexdigest()[:32] for d in definitions)


@dataclass
class Listing:
    """What one source offers."""

    source: str
    offers: list[Offer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    partial: bool = False  # one page of several, so a tool that it lacks may still exist
    wordpress: bool = False
    remembered: bool = False  # from an earlier import, so it does not show that a tool is still offered
    left_out: set[str] = field(default_factory=set)  # by a live server, which still has them
    not_for_models: dict[str, str] = field(default_factory=dict)  # some of the offers' names, with why
    # Only where the source says which tools there are, by the name of their ability. Otherwise each is one.
    declared: dict[str, "Declared"] | None = None


@dataclass
class Declared:
    """The tools that a source makes of one ability, and the level that a caller needs for them."""

    projections: list[Projection] = field(default_factory=list)
    access_level: str = "public"


def source_name(text: str) -> str:
    """The name under which a source's tools are filed. It is also their category."""
    if not (name := slug(text)):
        raise invalid("source", f"{quoted(text)} has no letter from a to z or digit; give the source a name")
    return name
