"""The policy as of one moment."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from ..base.lazy import lazy
from ..formats.refusals import refusals
from ..policy.decide.contracts import Breach, all_breaches
from ..policy.decide.decision import Decision
from ..policy.decide.finding import Finding
from ..policy.decide.reasons import Place
from ..policy.model.policy import Policy
from ..policy.model.records import Profile

MOST_ANSWERS_KEPT = 20_000


class Snapshot:
    """One revision of the policy, and what has been worked out from it.

    The caches are kept here so that none outlives its revision, or an exception that has since ended.
    """

    def __init__(
        self,
        policy: Policy,
        revision: int,
        stamp: str = "",
        unrecorded: bool = False,
        stopped: frozenset[str] = frozenset(),
    ) -> None:
        self.policy = policy
        self.revision = revision
        self.stamp = stamp
        self.unrecorded = unrecorded  # it has been changed by hand since that revision
        self.stopped = stopped  # the ids of the runs that an operator has stopped
        self.earlier: Snapshot | None = None  # the last one that `at` asked for
        self.decisions: dict[str, Decision] = {}
        self.answers: dict[object, Any] = {}  # kept here by the service
        self._later: Snapshot | None = None

    def as_of(self, now: datetime) -> "Snapshot":
        """This one, or a new one with empty caches if an exception has ended since it was made."""
        if not self.policy.endings or now < self.policy.endings[0]:
            return self
        if self._later is None:
            self._later = Snapshot(
                self.policy.at(now), self.revision, self.stamp, self.unrecorded, self.stopped
            )
        self._later = self._later.as_of(now)
        return self._later

    def keep(self, key: object, answer: object) -> None:
        if len(self.answers) >= MOST_ANSWERS_KEPT:
            self.answers = {}
        self.answers[key] = answer

    def is_first_time(self, key: object) -> bool:
        """For work that need not be repeated until the policy changes. A full cache forgets sooner."""
        if key in self.answers:
            return False
        self.keep(key, True)
        return True

    def decision(self, profile: Profile) -> Decision:
        if profile.name not in self.decisions:
            self.decisions[profile.name] = Decision.of_profile(self.policy, profile)
        return self.decisions[profile.name]

    @lazy
    def breaches(self) -> list[Breach]:
        return all_breaches(self.policy)

    @lazy
    def findings(self) -> list[Finding]:
        from ..policy.decide.lint import lint  # slow to import, and a runtime never needs it

        return [*lint(self.policy), *self._refusals()]

    def _refusals(self) -> Iterator[Finding]:
        for tool in self.policy.catalog:
            for message in refusals(tool.name, tool.input_schema, tool.ability.output_schema):
                remedy = (
                    "Have its source mend it, or give the projection a name or an input schema of its own."
                )
                yield Finding("provider_refuses", Place.of(tool.projection, "input_schema"), message, remedy)
