"""The run that the resolve view, its payload and its buttons are about."""

from typing import Any

from flask import request, url_for

from ...answers.from_decision import tool_set
from ...answers.values import ToolSet
from ...base.lazy import lazy
from ...policy.decide.decision import Decision
from ...policy.model.context import Context
from ...policy.model.records import Profile
from ...store.snapshot import Snapshot
from ..state import service, snapshot
from .search import FILTERS
from .what_if import WhatIf, revision_number


def past_snapshot() -> Snapshot | None:
    """The revision that the request's `at` asks for."""
    at = request.args.get("at")
    return service().reader.at(revision_number(at, "at")) if at else None


class Subject:
    """A stored profile or a what-if, now or as of a revision.

    A what-if's answer depends only on its own context, and on the exceptions for its `stored` profile.
    That is what it is compared with and may be saved to, and is None when it started from no profile or
    that profile has gone.
    """

    def __init__(self, tried: Context | None = None, opened_at: int | None = None) -> None:
        past = past_snapshot()
        self.snapshot, self.at = past or snapshot(), past.revision if past else None
        policy, name = self.snapshot.policy, request.values.get("profile", "")
        self.stored = policy.get(Profile, name)
        requested = WhatIf.requested(self.stored)
        self.opened_at = self._opened_at(requested) if opened_at is None else opened_at
        context = requested.context if requested and tried is None else tried
        self.what_if = None if context is None else WhatIf(context, self.opened_at if name else None)
        if self.what_if:
            self.profile = (self.stored or Profile(name="A run context")).but(context=self.what_if.context)
        else:
            self.profile = policy.find(Profile, name)

    def _opened_at(self, requested: WhatIf | None) -> int:
        """The revision at which the person saw the stored profile. A what-if hands it from page to page."""
        if requested and requested.opened_at is not None:
            number = requested.opened_at
        else:
            number = revision_number(request.form.get("opened_at", str(self.snapshot.revision)), "opened_at")
        return min(number, snapshot().revision)  # a backup may have been restored since

    @lazy
    def decision(self) -> Decision:
        if self.what_if:
            return Decision(
                self.snapshot.policy,
                self.what_if.context,
                format=self.profile.format,
                exceptions_of=self.name,
            )
        return self.snapshot.decision(self.profile)

    @lazy
    def answer(self) -> ToolSet:
        return tool_set(self.decision, self.snapshot.revision, self.snapshot.unrecorded)

    @lazy
    def opened(self) -> Profile | None:
        """The stored profile as the what-if found it, if it existed then."""
        if self.stored is None or self.opened_at == self.snapshot.revision:
            return self.stored
        return service().reader.at(self.opened_at).policy.get(Profile, self.stored.name)

    @property
    def is_behind(self) -> bool:
        """Whether the stored profile's context has changed since the what-if started from it."""
        return bool(
            self.at is None and self.stored and self.opened and self.opened.context != self.stored.context
        )

    @property
    def name(self) -> str | None:
        return self.stored.name if self.stored else None

    @property
    def fields(self) -> dict[str, str | None]:
        """What a form must send to be about this run."""
        if self.what_if:
            return {"profile": self.name, "context": self.what_if.text}
        return {"profile": self.name, "opened_at": str(self.opened_at)}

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
