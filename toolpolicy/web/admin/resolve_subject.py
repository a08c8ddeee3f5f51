"""The run that the resolve view, its payload and its buttons are about."""

import re
from typing import Any

from flask import request, url_for

from ...answers.from_decision import tool_set
from ...answers.values import ToolSet
from ...base.errors import invalid
from ...base.lazy import lazy
from ...base.words import quoted
from ...policy.decide.decision import Decision
from ...policy.model.context import Context
from ...policy.model.records import Profile
from ...store.snapshot import Snapshot
from ..state import service, snapshot
from .search import FILTERS
from .what_if import WhatIf


def past_snapshot() -> Snapshot | None:
    """The revision that the request's `at` asks for."""
    if not (at := request.args.get("at")):
        return None
    if not re.fullmatch("[0-9]{1,9}", at):
        raise invalid("at", f"must be a revision's number, not {quoted(at)}")
    return service().reader.at(int(at))


class Subject:
    """A stored profile or a what-if, now or as of a revision.

    A what-if's answer depends only on its own context. Its `stored` profile is what it is compared with and
    may be saved to, and is None when it started from no profile or that profile has gone.
    """

    def __init__(self, tried: Context | None = None) -> None:
        past = past_snapshot()
        self.snapshot, self.at = past or snapshot(), past.revision if past else None
        policy, name = self.snapshot.policy, request.values.get("profile", "")
        self.stored = policy.get(Profile, name)
        self.what_if = WhatIf.requested(self.stored) if tried is None else WhatIf(tried)
        if self.what_if:
            self.profile = (self.stored or Profile(name="A run context")).but(context=self.what_if.context)
        else:
            self.profile = policy.find(Profile, name)

    @lazy
    def decision(self) -> Decision:
        if self.what_if:
            return Decision(self.snapshot.policy, self.what_if.context, format=self.profile.format)
        return self.snapshot.decision(self.profile)

    @lazy
    def answer(self) -> ToolSet:
        return tool_set(self.decision, self.snapshot.revision, self.snapshot.unrecorded)

    @property
    def name(self) -> str | None:
        return self.stored.name if self.stored else None

    @property
    def fields(self) -> dict[str, str | None]:
        """What a form must send to be about this run."""
        return {"profile": self.name, "context": self.what_if.text if self.what_if else None}

    @property
    def filters(self) -> dict[str, Any]:
        return {key: value for key in FILTERS if (value := request.args.get(key))}

    def url(self, endpoint: str = "resolve.index", **arguments: Any) -> str:
        """A page about this run. A what-if that does not fit is left out, and must be posted to it."""
        context = self.what_if.text if self.what_if and self.what_if.fits_a_url else None
        own: dict[str, Any] = {"profile": self.name, "at": self.at, "context": context}
        return url_for(endpoint, **own | arguments)

    def here(self, **changes: Any) -> str:
        """The resolve view with its present filters, and some other arguments."""
        return self.url(**self.filters | changes)
