"""A recorded question in today's names. Under a name that has since changed, it would reach nothing."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from pydantic_core import to_json

from ..base.errors import InvalidInputError
from ..base.fields import key_of
from ..policy.edit.renames import Rename, Renamer, composed
from ..policy.model.context import Context
from ..policy.model.policy import Policy
from ..policy.model.records import Profile, Projection
from .question import Question

# The lists that a request has beside its context, each with a context's field that is renamed the same way.
_LISTS = {"only": "allow_only", "without": "deny", "required_tools": "required_tools"}


class Renaming:
    """The renames that came after one revision, taken together."""

    def __init__(self, renames: Iterable[Rename], revision: int, policy: Policy) -> None:
        later = [rename for rename in renames if rename.revision > revision]
        self._names = composed(later)
        self._follow = Renamer(self._names, policy) if later else None
        self._run_keys = lru_cache(maxsize=64)(self._rewritten)

    def of(self, question: Question) -> Question:
        if self._follow is None:
            return question
        return question._replace(
            profile=self._today(Profile.kind, question.profile),
            tool=self._today(Projection.kind, question.tool),
            run_keys=question.run_keys and self._run_keys(question.run_keys),
        )

    def _today(self, kind: str, name: str) -> str:
        return self._names[kind].get(key_of(name), name)

    def _rewritten(self, run_keys: str) -> str:
        keys = json.loads(run_keys)
        with suppress(InvalidInputError):  # masking can leave a context that does not parse
            if "context" in keys:
                keys["context"] = self._context(keys["context"])
            for key, field in _LISTS.items():
                if keys.get(key):
                    keys[key] = self._context({field: keys[key]})[field]
        return to_json(keys).decode()

    def _context(self, given: object) -> dict[str, object]:
        assert self._follow
        return self._follow(Context.parse(given)).model_dump(mode="json", exclude_defaults=True)
