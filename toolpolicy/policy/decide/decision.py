"""What the gates make of every tool for one run."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache

from ...base.lazy import lazy
from ...base.targets import FIXED_LISTS
from ..model.bits import select
from ..model.catalog import Catalog
from ..model.context import Context
from ..model.exceptions import GuardrailException
from ..model.policy import Policy
from ..model.records import Agent, Guardrail, Profile
from .approvers import lists_for
from .gates import Evaluation
from .past import Mark, any_matches
from .verdict import ToolVerdict, all_verdicts, verdict_on


@dataclass(eq=False, repr=False)
class Decision:
    """What a policy says about every tool, for one run. Resolve, check, explain and impact all read it.

    `stored` holds the run against the policy's tools. The client's own tools pass the same gates as a
    small catalog of their own, which makes a second entry in `evaluations`.
    """

    policy: Policy
    context: Context
    profile: str | None = None  # None for a context that is not stored
    only: tuple[str, ...] | None = None
    without: tuple[str, ...] = ()
    format: str | None = None  # how the profile is delivered, which changes actions only in `delivered`
    fixed_list: str | None = None  # set by `delivered`, for a format that cannot ask about a call
    exceptions_of: str | None = None  # for a what-if, the stored profile whose exceptions it has
    # The guardrails with `after` that apply, each with the tool whose call woke it. A new run has none.
    woken: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        policy, context = self.policy, self.context
        self.agent = policy.find(Agent, context.agent, "context.agent") if context.agent else None
        guardrails = policy.guardrails_of(context, self.agent)
        exceptions = {one.name: self._open_exceptions(one) for one in guardrails if one.exceptions}
        catalogs = [policy.catalog]
        if context.runtime_tools:
            own = [tool for tool in context.runtime_tools if not policy.catalog.get(tool.name)]
            catalogs.append(Catalog.of_runtime_tools(own, context.run_modes))
        self.evaluations = [
            Evaluation(
                catalog,
                context,
                self.agent,
                guardrails,
                exceptions,
                self.profile,
                self.only,
                self.without,
                self.fixed_list,
                self.woken,
            )
            for catalog in catalogs
        ]
        self.stored = self.evaluations[0]
        self.names = self.names_of(lambda run: run.visible)

    def _open_exceptions(self, guardrail: Guardrail) -> tuple[GuardrailException, ...]:
        profile, now = self.exceptions_of or self.profile, self.policy.now
        return tuple(one for one in guardrail.exceptions if one.is_for(profile) and one.is_open(now))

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
        return replace(self, format=None, fixed_list=self.format)

    def at(self, moment: datetime) -> "Decision":
        """The same run, without the exceptions that will have ended by then."""
        return replace(self, policy=self.policy.at(moment))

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
        return self._with_woken(tuple(sorted({**self.woken, **woken}.items())))

    @lazy
    def _with_woken(self) -> Callable[[tuple[tuple[str, str], ...]], "Decision"]:
        """Cached, because each later call of a run wakes the same guardrails again."""
        return lru_cache(maxsize=64)(lambda pairs: replace(self, woken=dict(pairs)))

    @lazy
    def remembers_runs(self) -> bool:
        """Whether anything is kept of a run for as long as it lasts."""
        return any(one.after or any(not limit.per for limit in one.limits) for one in self.stored.guardrails)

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

    def names_of(self, tools: Callable[[Evaluation], int]) -> tuple[str, ...]:
        """The names, in order, of the set of tools that `tools` picks from each evaluation."""
        names: list[str] = []
        for run in self.evaluations:
            names += select(run.catalog.names, tools(run))
        return tuple(names if len(self.evaluations) == 1 else sorted(names))

    def with_action(self, action: str) -> tuple[str, ...]:
        """The names of the visible tools that have this action."""
        return self.names_of(lambda run: run.visible & run.actions[action])

    @property
    def at_control_plane(self) -> tuple[str, ...]:
        """The names of the visible tools that run at the control plane."""
        return self.names_of(lambda run: run.visible & run.located["control_plane"])

    def visible_matching(self, entries: tuple[str, ...]) -> tuple[str, ...]:
        """The names of the visible tools that these entries would remove."""
        return self.names_of(lambda run: run.visible & run.catalog.matching(entries, removing=True))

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
                return verdict_on(tool, evaluation)
        return None

    def verdicts(self) -> list[ToolVerdict]:
        """The verdict on every tool, in order of name."""
        verdicts = (verdict for evaluation in self.evaluations for verdict in all_verdicts(evaluation))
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
