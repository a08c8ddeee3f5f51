"""The formats in which a run's tools can be delivered, and what a runtime can do with each."""

from typing import TYPE_CHECKING, Annotated, Literal

from .fields import Keyword

FORMATS = ("names", "mcp", "openai", "openai-responses", "anthropic", "gemini", "codebox")
# Their runtime gets a fixed list and never asks about a call. So it cannot ask a person, or enforce a rule.
FIXED_LISTS = ("codebox",)

if TYPE_CHECKING:  # a type checker cannot read a Literal that is made from a tuple
    Format = str
else:
    Format = Annotated[Literal[FORMATS], Keyword]
