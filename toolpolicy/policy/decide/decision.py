"""The gates' verdict on every tool for one question. Resolve, check, explain and impact all read it."""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from ...base.lazy import lazy
from ..model.bits import select
from ..model.catalog import Catalog, CatalogTool
from ..model.context import Context
from ..model.policy import Policy
from ..model.records import Agent, Profile
from . import reasons
from .gates import GATES, Gate, blocked
from .reasons import Reason
from .run import Question, Run


class Outcome:
    """What the gates make of one catalog."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.blocked = blocked(run)
        self.visible = run.catalog.all ^ reduce(or_, self.blocked)


class Verdict(NamedTuple):
    """One tool in one run."""

    tool: CatalogTool
    run: Run
    gates: tuple[Gate, ...]  # those that block it

    @property
    def visible(self) -> bool:
        return not self.gates

    @property
    def action(self) -> str:
        return "forbidden" if self.gates else self.run.action(self.tool)

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """Why it may not simply be called. Empty when it may."""
        if self.gates:
            return tuple(Reason.of(gate.code, gate.explain(self.run, self.tool)) for gate in self.gates)
        code = {"preview": "needs_approval", "forbidden": "action_forbidden"}.get(self.action)
        return (Reason.of(code, reasons.action_rule(self.run, self.tool)),) if code else ()

    @property
    def because(self) -> tuple[str, ...]:
        return reasons.because(self.run, self.tool)


class Decision:
    def __init__(self, policy: Policy, question: Question) -> None:
        self.policy = policy
        self.question = question
        self.stored = Outcome(Run(policy.catalog, question))
        self.outcomes = [self.stored]
        context = question.context
        if context.runtime_tools:
            # The client's tools pass the same gates, as a small catalog of their own.
            own = [tool for tool in context.runtime_tools if not policy.catalog.get(tool.name)]
            self.outcomes.append(Outcome(Run(Catalog.of_runtime_tools(own, context.run_modes), question)))
        self.names = self._names(outcome.visible for outcome in self.outcomes)

    @classmethod
    def of(
        cls,
        policy: Policy,
        context: Context,
        profile: str | None = None,
        only: tuple[str, ...] | None = None,
        without: tuple[str, ...] = (),
    ) -> "Decision":
        agent = policy.find(Agent, context.agent, "context.agent") if context.agent else None
        return cls(policy, Question(context, agent, profile, only, without))

    @classmethod
    def of_profile(cls, policy: Policy, profile: Profile) -> "Decision":
        return cls.of(policy, profile.context, profile.name)

    def _names(self, sets: Iterable[int]) -> tuple[str, ...]:
        names: list[str] = []
        for outcome, bits in zip(self.outcomes, sets, strict=True):
            names += select(outcome.run.catalog.names, bits)
        return tuple(names if len(self.outcomes) == 1 else sorted(names))

    def with_action(self, action: str) -> tuple[str, ...]:
        """The names of the visible tools that have this action."""
        return self._names(outcome.visible & outcome.run.actions[action] for outcome in self.outcomes)

    def visible_matching(self, entries: tuple[str, ...]) -> tuple[str, ...]:
        """The names of the visible tools that these entries would remove."""
        return self._names(o.visible & o.run.catalog.matching(entries, removing=True) for o in self.outcomes)

    @lazy
    def actions(self) -> dict[str, str]:
        """Each visible tool's action, in order of name."""
        actions = dict.fromkeys(self.names, "direct")
        for action in ("preview", "forbidden"):
            actions.update(dict.fromkeys(self.with_action(action), action))
        return actions

    @property
    def write_count(self) -> int:
        return (self.stored.visible & self.policy.catalog.writes).bit_count()

    def verdict(self, name: str) -> Verdict | None:
        """The verdict on the tool of that name, ignoring letter case, if there is one."""
        for outcome in self.outcomes:
            if tool := outcome.run.catalog.get(name):
                bit = 1 << tool.index
                gates = () if outcome.visible & bit else _holding(outcome.blocked, bit)
                return Verdict(tool, outcome.run, gates)
        return None

    def verdicts(self) -> list[Verdict]:
        """The verdict on every tool, in order of name."""
        verdicts = (verdict for outcome in self.outcomes for verdict in _verdicts(outcome))
        return sorted(verdicts, key=lambda verdict: verdict.tool.name)

    def visible_tools(self) -> list[Verdict]:
        verdicts = (
            Verdict(tool, outcome.run, ())
            for outcome in self.outcomes
            for tool in select(outcome.run.catalog.tools, outcome.visible)
        )
        return sorted(verdicts, key=lambda verdict: verdict.tool.name)

    def usable_tools(self) -> list[Verdict]:
        """The visible tools that are not forbidden."""
        return [verdict for verdict in self.visible_tools() if verdict.action != "forbidden"]

    @lazy
    def missing_required(self) -> tuple[str, ...]:
        missing = {}
        for name in self.question.context.required_tools:
            verdict = self.verdict(name)
            if not verdict or verdict.action == "forbidden":
                missing[name.lower()] = verdict.tool.name if verdict else name
        return tuple(sorted(missing.values()))

    @property
    def modes(self) -> list[tuple[str, int]]:
        """The run's modes, each with the number of stored tools that list it."""
        by_mode = self.policy.catalog.by_mode
        return [(mode, by_mode.get(mode, 0).bit_count()) for mode in self.question.context.run_modes]


def _holding(sets: list[int], bit: int) -> tuple[Gate, ...]:
    return tuple(gate for gate, bits in zip(GATES, sets, strict=True) if bits & bit)


def _verdicts(outcome: Outcome) -> Iterator[Verdict]:
    tools = outcome.run.catalog.tools
    gates: list[tuple[Gate, ...]] = [()] * len(tools)
    for gate, bits in zip(GATES, outcome.blocked, strict=True):
        for tool in select(tools, bits):
            gates[tool.index] += (gate,)
    return (Verdict(tool, outcome.run, gates[tool.index]) for tool in tools)
