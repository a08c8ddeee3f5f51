"""The policy as of one moment."""

from typing import Any

from ..base.lazy import lazy
from ..policy.decide.contracts import Breach, all_breaches
from ..policy.decide.decision import Decision
from ..policy.decide.finding import Finding
from ..policy.decide.lint import lint
from ..policy.model.policy import Policy
from ..policy.model.records import Profile


class Snapshot:
    """One revision of the policy, and what has been worked out from it. So no cache outlives its revision."""

    def __init__(self, policy: Policy, revision: int, stamp: str = "", unrecorded: bool = False) -> None:
        self.policy = policy
        self.revision = revision
        self.stamp = stamp
        self.unrecorded = unrecorded  # it has been changed by hand since that revision
        self.earlier: Snapshot | None = None  # the last one that `at` asked for
        self.decisions: dict[str, Decision] = {}
        self.answers: dict[object, Any] = {}  # kept here by the door

    def decision(self, profile: Profile) -> Decision:
        if profile.name not in self.decisions:
            self.decisions[profile.name] = Decision.of_profile(self.policy, profile)
        return self.decisions[profile.name]

    @lazy
    def breaches(self) -> list[Breach]:
        return all_breaches(self.policy)

    @lazy
    def findings(self) -> list[Finding]:
        return lint(self.policy)
