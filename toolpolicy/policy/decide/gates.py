"""The gate table. A tool is visible exactly when no gate blocks it.

Each gate returns the set of tools that it blocks. A set may be negative (`~x`), meaning all but `x`.
"""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import NamedTuple

from ...base.fields import ACCESS_LEVELS
from ..model.catalog import CatalogTool, union
from . import reasons
from .matched_run import MatchedRun


def denied(run: MatchedRun) -> int:
    return run.catalog.matching(run.context.deny, removing=True)


def guardrail(run: MatchedRun) -> int:
    return run.listed_by((one for one in run.enforced if not one.after), "deny") if run.guardrails else 0


def disabled(run: MatchedRun) -> int:
    return run.catalog.disabled


def unavailable(run: MatchedRun) -> int:
    return run.catalog.unavailable


def mode_mismatch(run: MatchedRun) -> int:
    return ~union(run.catalog.by_mode, run.context.run_modes)


def host_policy(run: MatchedRun) -> int:
    return run.located["disabled"]


def access_level(run: MatchedRun) -> int:
    if not run.context.is_interactive:
        return 0
    rank = ACCESS_LEVELS.index(run.context.access_level or "public")
    return union(run.catalog.by_access_level, ACCESS_LEVELS[rank + 1 :])


def not_opted_in(run: MatchedRun) -> int:
    return (run.catalog.opt_in | run.located["control_plane"]) & ~run.named


def agent_policy(run: MatchedRun) -> int:
    return run.rejected_by_agent


def run_policy(run: MatchedRun) -> int:
    return run.rejected_by_run


def category(run: MatchedRun) -> int:
    return ~run.catalog.in_categories(run.context.categories) if run.context.categories else 0


def allow_only(run: MatchedRun) -> int:
    return ~run.on_allow_list if run.context.has_allow_list else 0


def autonomous_write(run: MatchedRun) -> int:
    if not run.context.autonomous or run.context.allow_write_tools:
        return 0
    return run.catalog.writes & ~(run.named | run.in_allowed_category)


def pipeline_opt_in(run: MatchedRun) -> int:
    return run.catalog.pipeline_opt_in & ~run.named if "pipeline" in run.context.run_modes else 0


def narrowed(run: MatchedRun) -> int:
    only, without = run.only, run.without
    outside = 0 if only is None else ~run.catalog.matching(only)
    return outside | run.catalog.matching(without, removing=True)


class Gate(NamedTuple):
    blocks: Callable[[MatchedRun], int]
    explain: Callable[[MatchedRun, CatalogTool], reasons.Why]
    spares_mandatory: bool = False

    @property
    def code(self) -> str:
        return self.blocks.__name__


# The order is only the order in which reasons are reported.
GATES = (
    Gate(denied, reasons.denied),
    Gate(guardrail, reasons.guardrail),
    Gate(disabled, reasons.disabled),
    Gate(unavailable, reasons.unavailable),
    Gate(mode_mismatch, reasons.mode_mismatch),
    Gate(host_policy, reasons.host_policy),
    Gate(access_level, reasons.access_level),
    Gate(not_opted_in, reasons.not_opted_in),
    Gate(agent_policy, reasons.agent_policy, spares_mandatory=True),
    Gate(run_policy, reasons.run_policy, spares_mandatory=True),
    Gate(category, reasons.category, spares_mandatory=True),
    Gate(allow_only, reasons.allow_only, spares_mandatory=True),
    Gate(autonomous_write, reasons.autonomous_write, spares_mandatory=True),
    Gate(pipeline_opt_in, reasons.pipeline_opt_in, spares_mandatory=True),
    Gate(narrowed, reasons.narrowed),
)


class Evaluation(MatchedRun):
    """A matched run that has been put through every gate."""

    def __post_init__(self) -> None:
        super().__post_init__()
        everything, optional = self.catalog.all, self.catalog.optional
        # The tools that each gate blocks, in the order of `GATES`.
        self.blocked = [blocks(self) & (optional if spares else everything) for blocks, _, spares in GATES]
        self.visible = everything ^ reduce(or_, self.blocked)
