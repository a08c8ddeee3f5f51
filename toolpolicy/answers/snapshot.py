"""The policy as of one moment, and the answers that it gives."""

from ..base.errors import invalid
from ..base.jsondata import text_fault
from ..base.lazy import lazy
from ..base.words import quoted
from ..policy.decide.contracts import Breach, all_breaches
from ..policy.decide.decision import Decision
from ..policy.decide.lint import Finding, lint
from ..policy.decide.request import Request
from ..policy.model.policy import Policy
from ..policy.model.records import Profile
from . import values as answers
from .values import Check, Explanation, ToolSet

MOST_CHECKS_KEPT = 20_000


class Snapshot:
    """Immutable, but for caches. Only answers for stored profiles are cached, so they stay bounded."""

    def __init__(self, policy: Policy, revision: int, stamp: str = "", unrecorded: bool = False) -> None:
        self.policy = policy
        self.revision = revision
        self.stamp = stamp
        self.unrecorded = unrecorded
        self.earlier: Snapshot | None = None  # the last one that `at` asked for
        self._decisions: dict[str, Decision] = {}
        self._tool_sets: dict[str, ToolSet] = {}
        self._checks: dict[tuple[str, str], Check] = {}

    def decision(self, profile: Profile) -> Decision:
        if profile.name not in self._decisions:
            self._decisions[profile.name] = Decision.of_profile(self.policy, profile)
        return self._decisions[profile.name]

    def tools(self, decision: Decision) -> ToolSet:
        return ToolSet(self.revision, decision, self.unrecorded)

    def resolve(self, request: Request) -> ToolSet:
        name = request.bare_profile
        return self.resolve_profile(name) if name else self.tools(request.decide(self.policy))

    def explain(self, request: Request) -> Explanation:
        return Explanation(self.revision, self._decide(request), self.unrecorded)

    def check(self, tool: str, request: Request) -> Check:
        return answers.check(self.revision, self._decide(request), _tool_name(tool))

    def resolve_profile(self, name: str) -> ToolSet:
        """`resolve` for a stored profile with no other argument."""
        tools = self._tool_sets.get(name)
        if tools is None:
            profile = self._profile(name)
            tools = self._tool_sets.setdefault(profile.name, self.tools(self.decision(profile)))
        return tools

    def check_profile(self, tool: str, name: str) -> Check:
        """`check` for a stored profile with no other argument."""
        check = self._checks.get((tool, name))
        if check is None:
            profile = self._profile(name)
            check = answers.check(self.revision, self.decision(profile), _tool_name(tool))
            if self.policy.catalog.get(tool):
                if len(self._checks) >= MOST_CHECKS_KEPT:
                    self._checks = {}
                self._checks[tool, profile.name] = check
        return check

    def _decide(self, request: Request) -> Decision:
        name = request.bare_profile
        return self.decision(self._profile(name)) if name else request.decide(self.policy)

    def _profile(self, name: str) -> Profile:
        return self.policy.find(Profile, name, "profile")

    @lazy
    def breaches(self) -> list[Breach]:
        return all_breaches(self.policy)

    @lazy
    def findings(self) -> list[Finding]:
        return lint(self.policy)


def _tool_name(tool: object) -> str:
    if not isinstance(tool, str):
        raise invalid("tool", f"must be text, not {quoted(tool)}")
    if fault := text_fault(tool):
        raise invalid("tool", fault)
    return tool
