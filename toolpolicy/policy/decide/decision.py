"""What the gates make of every tool for one run."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache, partial
from typing import NamedTuple

from ...base.lazy import lazy
from ...base.targets import FIXED_LISTS
from ..model.bits import select
from ..model.catalog import Catalog, CatalogTool
from ..model.context import Context
from ..model.exceptions import GuardrailException
from ..model.policy import Policy
from ..model.records import Agent, Guardrail, Profile
from ..rules.rule import Rule
from . import reasons
from .approvers import approvers_said, lists_for
from .gates import GATES, Evaluation, Gate
from .memory_words import memory_said
from .past import Mark, any_matches
from .reasons import Reason


class ToolVerdict(NamedTuple):
    """The part of a decision that is about one tool."""

    tool: CatalogTool
    evaluation: Evaluation
    gates: tuple[Gate, ...]  # those that block it

    @property
    def visible(self) -> bool:
        return not self.gates

    @property
    def action(self) -> str:
        return "forbidden" if self.gates else self.evaluation.action(self.tool)

    @property
    def location(self) -> str:
        return self.evaluation.location(self.tool)

    @property
    def guarded(self) -> bool:
        """Whether each call must be asked about, for an enforced rule, limit or `after`, or approvers."""
        if (self.evaluation.guarded | self.evaluation.remembered) >> self.tool.index & 1:
            return True
        return self.action == "preview" and bool(lists_for(self.evaluation, self.tool))

    @property
    def enforced_rules(self) -> list[Rule]:
        return [
            rule
            for guardrail, rules in self.evaluation.rules(self.tool)
            if guardrail.enforce
            for rule in rules
        ]

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """Why it may not simply be called. Empty when it may."""
        if self.gates:
            return tuple(
                Reason.of(gate.code, gate.explain(self.evaluation, self.tool)) for gate in self.gates
            )
        if self.action == "direct":
            return ()
        if self.action != self.evaluation.asked_action(self.tool):
            return (reasons.not_in_fixed_list(self.evaluation, self.tool),)
        why = reasons.action_rule(self.evaluation, self.tool)
        if self.action == "preview":
            return (Reason.of("needs_approval", why, only_asks=True),)
        return (Reason.of("guardrail" if why.place.kind == "guardrail" else "action_forbidden", why),)

    @property
    def grounds(self) -> tuple[str, ...]:
        """Why a visible tool is there, and who approves its calls."""
        return (*reasons.grounds(self.evaluation, self.tool), *approvers_said(self.evaluation, self.tool))

    @property
    def memory(self) -> list[tuple[Guardrail, tuple[str, ...]]]:
        """What limits and `after` do to its calls, in sentences for each guardrail, watching ones too."""
        return list(memory_said(self.evaluation, self.tool))

    @property
    def because(self) -> tuple[str, ...]:
        """Its grounds, and its enforced rules, limits and `after`."""
        remembered = (line for guardrail, lines in self.memory if guardrail.enforce for line in lines)
        return (*self.grounds, *reasons.rules_said(self.evaluation, self.tool), *remembered)


class Decision:
    """What a policy says about every tool, for one run. Resolve, check, explain and impact all read it.

    `stored` holds the run against the policy's tools. The client's own tools pass the same gates as a
    small catalog of their own, which makes a second entry in `evaluations`.

    `format` is how the profile is delivered, and changes no action. Only `delivered` gives a `fixed_list`.
    A what-if of a profile is not stored, but has that profile's exceptions: it names it in `exceptions_of`.
    The run has no past, so no guardrail with `after` applies, unless `after` or `waking` made the decision.
    """

    def __init__(
        self,
        policy: Policy,
        context: Context,
        profile: str | None = None,
        only: tuple[str, ...] | None = None,
        without: tuple[str, ...] = (),
        format: str | None = None,
        fixed_list: str | None = None,
        exceptions_of: str | None = None,
        woken: Mapping[str, str] | None = None,
    ) -> None:
        self._exceptions_of = owner = exceptions_of or profile
        self.policy, self.context, self.profile, self.format = policy, context, profile, format
        self.agent = agent = policy.find(Agent, context.agent, "context.agent") if context.agent else None
        guardrails = policy.guardrails_of(context, agent)
        catalogs = [policy.catalog]
        if context.runtime_tools:
            own = [tool for tool in context.runtime_tools if not policy.catalog.get(tool.name)]
            catalogs.append(Catalog.of_runtime_tools(own, context.run_modes))
        exceptions = {
            guardrail.name: tuple(
                e for e in guardrail.exceptions if e.is_for(owner) and e.is_open(policy.now)
            )
            for guardrail in guardrails
            if guardrail.exceptions
        }
        run = (context, agent, guardrails, exceptions, profile, only, without, fixed_list, woken or {})
        self.evaluations = [Evaluation(catalog, *run) for catalog in catalogs]
        self.stored = self.evaluations[0]
        self.names = self._names(evaluation.visible for evaluation in self.evaluations)

    @classmethod
    def of_profile(cls, policy: Policy, profile: Profile) -> "Decision":
        return cls(policy, profile.context, profile.name, format=profile.format)

    @lazy
    def delivered(self) -> "Decision":
        """What the runtime really gets in its format. Contracts, impact and lint judge this.

        A runtime with a fixed list cannot use a tool that needs an approval or has a rule.
        """
        if self.format not in FIXED_LISTS:
            return self
        return self._again(self.policy, None, self.format)

    def at(self, moment: datetime) -> "Decision":
        """The same run, without the exceptions that will have ended by then."""
        return self._again(self.policy.at(moment), self.format, self.stored.fixed_list)

    def after(self, marks: Iterable[Mark]) -> "Decision":
        """The same run, once it has called these tools. One that an exception spares does not count."""
        woken: dict[str, str] = {}
        for mark in marks if self.stored.dormant else ():
            names = mark.names(self.policy.catalog)
            for guardrail in self.stored.dormant:
                if any_matches(guardrail.after, names) and not self._is_spared(guardrail, mark):
                    woken.setdefault(guardrail.name, mark.tool)
        return self.waking(woken) if woken else self

    def _is_spared(self, guardrail: Guardrail, mark: Mark) -> bool:
        verdict = self.verdict(mark.tool)
        return verdict is not None and bool(verdict.evaluation.spared(guardrail) >> verdict.tool.index & 1)

    def waking(self, woken: Mapping[str, str]) -> "Decision":
        """The same run, with these guardrails applying too. Each comes with the tool that made it apply."""
        return self._woken(tuple(sorted({**self.stored.woken, **woken}.items())))

    @lazy
    def _woken(self) -> Callable[[tuple[tuple[str, str], ...]], "Decision"]:
        again = partial(self._again, self.policy, self.format, self.stored.fixed_list)
        return lru_cache(maxsize=64)(lambda pairs: again(dict(pairs)))

    @lazy
    def remembers_runs(self) -> bool:
        """Whether anything is kept of a run for as long as it lasts."""
        return any(one.after or any(not limit.per for limit in one.limits) for one in self.stored.guardrails)

    def _again(
        self,
        policy: Policy,
        format: str | None,
        fixed_list: str | None,
        woken: Mapping[str, str] | None = None,
    ) -> "Decision":
        run = (self.context, self.profile, self.stored.only, self.stored.without, format, fixed_list)
        return Decision(policy, *run, self._exceptions_of, woken or self.stored.woken)

    @property
    def temporary_exceptions(self) -> set[GuardrailException]:
        """Those of the run's open exceptions that will end."""
        return {one for exceptions in self.stored.exceptions.values() for one in exceptions if one.until}

    @property
    def undelivered(self) -> list[ToolVerdict]:
        """The tools that only the format keeps from the runtime."""
        if self.format not in FIXED_LISTS:
            return []
        forbidden = set(self.delivered.with_action("forbidden")).difference(self.with_action("forbidden"))
        return [verdict for name in sorted(forbidden) if (verdict := self.delivered.verdict(name))]

    def _names(self, sets: Iterable[int]) -> tuple[str, ...]:
        names: list[str] = []
        for evaluation, bits in zip(self.evaluations, sets, strict=True):
            names += select(evaluation.catalog.names, bits)
        return tuple(names if len(self.evaluations) == 1 else sorted(names))

    def with_action(self, action: str) -> tuple[str, ...]:
        """The names of the visible tools that have this action."""
        return self._names(evaluation.visible & evaluation.actions[action] for evaluation in self.evaluations)

    @property
    def at_control_plane(self) -> tuple[str, ...]:
        """The names of the visible tools that run there."""
        return self._names(one.visible & one.located["control_plane"] for one in self.evaluations)

    def visible_matching(self, entries: tuple[str, ...]) -> tuple[str, ...]:
        """The names of the visible tools that these entries would remove."""
        return self._names(
            evaluation.visible & evaluation.catalog.matching(entries, removing=True)
            for evaluation in self.evaluations
        )

    @lazy
    def actions(self) -> dict[str, str]:
        """Each visible tool's action, in order of name."""
        actions = dict.fromkeys(self.names, "direct")
        for action in ("preview", "forbidden"):
            actions.update(dict.fromkeys(self.with_action(action), action))
        return actions

    @lazy
    def records_arguments(self) -> bool:
        """Whether the activity may keep the values of this run's arguments."""
        profile = self.policy.get(Profile, self.profile) if self.profile else None
        return any(record.record_arguments for record in (profile, self.agent) if record)

    @property
    def write_count(self) -> int:
        """How many of the stored tools that the run can call are able to write."""
        evaluation = self.delivered.stored
        return (evaluation.visible & ~evaluation.actions["forbidden"] & evaluation.catalog.writes).bit_count()

    def verdict(self, name: str) -> ToolVerdict | None:
        """The verdict on the tool of that name, ignoring letter case, if there is one."""
        for evaluation in self.evaluations:
            if tool := evaluation.catalog.get(name):
                bit = 1 << tool.index
                gates = () if evaluation.visible & bit else _holding(evaluation.blocked, bit)
                return ToolVerdict(tool, evaluation, gates)
        return None

    def verdicts(self) -> list[ToolVerdict]:
        """The verdict on every tool, in order of name."""
        verdicts = (verdict for evaluation in self.evaluations for verdict in _verdicts(evaluation))
        return sorted(verdicts, key=lambda verdict: verdict.tool.name)

    def visible_tools(self) -> list[ToolVerdict]:
        verdicts = (
            ToolVerdict(tool, evaluation, ())
            for evaluation in self.evaluations
            for tool in select(evaluation.catalog.tools, evaluation.visible)
        )
        return sorted(verdicts, key=lambda verdict: verdict.tool.name)

    def usable_tools(self) -> list[ToolVerdict]:
        """The visible tools that are not forbidden."""
        return [verdict for verdict in self.visible_tools() if verdict.action != "forbidden"]

    @lazy
    def missing_required(self) -> tuple[str, ...]:
        missing = {}
        for name in self.context.required_tools:
            verdict = self.verdict(name)
            if not verdict or verdict.action == "forbidden":
                missing[name.lower()] = verdict.tool.name if verdict else name
        return tuple(sorted(missing.values()))

    @property
    def required_but_unattended(self) -> list[ToolVerdict]:
        """The required tools that need an approval, when the run has no person and no approvers to ask."""
        if not self.context.autonomous:
            return []
        required = (self.verdict(name) for name in dict.fromkeys(map(str.lower, self.context.required_tools)))
        asking = (verdict for verdict in required if verdict and verdict.action == "preview")
        return [verdict for verdict in asking if not lists_for(verdict.evaluation, verdict.tool)]

    @property
    def client_tool_count(self) -> int:
        """How many tools the client runs itself. Nothing says whether those can write."""
        own = self.delivered.evaluations[1:]
        return sum((one.visible & ~one.actions["forbidden"]).bit_count() for one in own)

    @property
    def modes(self) -> list[tuple[str, int]]:
        """The run's modes, each with the number of stored tools that list it."""
        by_mode = self.policy.catalog.by_mode
        return [(mode, by_mode.get(mode, 0).bit_count()) for mode in self.context.run_modes]


def _holding(sets: list[int], bit: int) -> tuple[Gate, ...]:
    return tuple(gate for gate, bits in zip(GATES, sets, strict=True) if bits & bit)


def _verdicts(evaluation: Evaluation) -> Iterator[ToolVerdict]:
    tools = evaluation.catalog.tools
    gates: list[tuple[Gate, ...]] = [()] * len(tools)
    for gate, bits in zip(GATES, evaluation.blocked, strict=True):
        for tool in select(tools, bits):
            gates[tool.index] += (gate,)
    return (ToolVerdict(tool, evaluation, gates[tool.index]) for tool in tools)
