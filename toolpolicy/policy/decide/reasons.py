"""The words for each decision: what is at fault, and which record and field would change it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

from ...base.shapes import Internal, Shaped
from ...base.words import some
from ..model.catalog import CatalogTool
from ..model.context import ToolPolicy
from ..model.exceptions import in_words
from ..model.records import Guardrail, Record
from .loosening import applied
from .matched_run import MatchedRun


class Place(NamedTuple):
    """A field of a stored record, or of the request when `kind` is empty."""

    kind: str
    name: str
    field: str

    @classmethod
    def of(cls, record: Record, field: str) -> Place:
        return cls(record.kind, record.name, field)

    @classmethod
    def in_context(cls, profile: str | None, field: str) -> Place:
        return cls("profile" if profile else "", profile or "", f"context.{field}")

    def __str__(self) -> str:
        return f"{self.field} of {self.kind} {self.name!r}" if self.kind else f"{self.field} of the request"


class Why(NamedTuple):
    message: str
    remedy: str  # the start of a sentence that the place ends, such as "Remove 'x' from"
    place: Place


@dataclass(frozen=True, slots=True)
class Reason(Shaped):
    """Why a tool is hidden or may not be called, and what would change that."""

    code: str
    message: str
    fix: str
    place: Annotated[Place | None, Internal] = field(default=None, compare=False)  # what `fix` names
    # Whether a person's approval would meet it.
    only_asks: Annotated[bool, Internal] = field(default=False, compare=False, repr=False)

    @classmethod
    def of(cls, code: str, why: Why, *, only_asks: bool = False) -> Reason:
        return cls(code, why.message, f"{why.remedy} {why.place}.", why.place, only_asks)


def _context(run: MatchedRun, field: str) -> Place:
    return Place.in_context(run.profile, field)


def _opt_in(run: MatchedRun, tool: CatalogTool, message: str) -> Why:
    policy = run.context.tool_policy
    if run.context.has_allow_list:
        return Why(message, f"Add {tool.name!r} to", _context(run, "allow_only"))
    if policy and policy.mode == "allow":
        return Why(message, f"Add {tool.name!r} to", _context(run, "tool_policy.tools"))
    return Why(message, f"Add '*' (the usual tools) and {tool.name!r} to", _context(run, "allow_only"))


def _rejected(run: MatchedRun, tool: CatalogTool, who: str, policy: ToolPolicy, place: Place) -> Why:
    tools, categories = (place._replace(field=f"{place.field}.{name}") for name in ("tools", "categories"))
    if policy.mode == "allow":
        return Why(f"{who} allows only what it lists, and not {tool.name!r}.", f"Add {tool.name!r} to", tools)
    if entry := run.first_match(policy.tools, tool, removing=True):
        return Why(f"{who} denies {entry!r}.", f"Remove {entry!r} from", tools)
    name = tool.ability.category
    return Why(f"{who} denies the category {name!r}.", f"Remove {name!r} from", categories)


def denied(run: MatchedRun, tool: CatalogTool) -> Why:
    entry = run.first_match(run.context.deny, tool, removing=True)
    return Why(f"The deny list has {entry!r}.", f"Remove {entry!r} from", _context(run, "deny"))


AFTER_A_CALL = "Since this run has called"  # how a reason starts if its guardrail has `after`


def place_of_memory(guardrail: Guardrail) -> Place:
    """The field that makes the guardrail go by what a run has done."""
    return Place.of(guardrail, "after" if guardrail.after else "limits")


def named(run: MatchedRun, guardrail: Guardrail) -> str:
    """The start of a sentence about what a guardrail does."""
    if tool := run.woken.get(guardrail.name):
        return f"{AFTER_A_CALL} {tool!r}, the guardrail {guardrail.name!r}"
    return f"The guardrail {guardrail.name!r}"


def _listing(
    run: MatchedRun, tool: CatalogTool, guardrails: list[Guardrail], field: Literal["deny", "preview"]
) -> Iterator[Why]:
    """One explanation for each of the guardrails that has the tool in its `deny` or its `preview`."""
    does, would = ("denies", "deny") if field == "deny" else ("has", "have")
    for found in guardrails:
        if run.spared(found) >> tool.index & 1:
            continue
        if entry := run.first_match(getattr(found, field), tool, removing=True):
            what = repr(entry) if field == "deny" else f"a person approve each call of {entry!r}"
            says = f"{does} {what}" if found.enforce else f"would {would} {what}, but only watches"
            yield Why(f"{named(run, found)} {says}.", f"Remove {entry!r} from", Place.of(found, field))


def guardrail(run: MatchedRun, tool: CatalogTool) -> Why:
    return next(_listing(run, tool, run.enforced, "deny"))


def watched(run: MatchedRun, tool: CatalogTool) -> Iterator[Reason]:
    """What the lists of the watching guardrails would do to a visible tool."""
    yield from (Reason.of("guardrail", why) for why in _listing(run, tool, run.watching, "deny"))
    if run.action(tool) == "direct":
        yield from (Reason.of("needs_approval", why) for why in _listing(run, tool, run.watching, "preview"))


def disabled(run: MatchedRun, tool: CatalogTool) -> Why:
    off = [record for record in (tool.projection, tool.ability) if not record.enabled]
    subject = " and ".join(f"{record.kind} {record.name!r}" for record in off)
    verb = "is" if len(off) == 1 else "are"
    return Why(f"The {subject} {verb} switched off.", "Turn on", Place.of(off[0], "enabled"))


def unavailable(run: MatchedRun, tool: CatalogTool) -> Why:
    message = f"The ability {tool.ability.name!r} is not set up, or its source no longer offers it."
    return Why(message, "Once it works, turn on", Place.of(tool.ability, "available"))


def mode_mismatch(run: MatchedRun, tool: CatalogTool) -> Why:
    modes = run.context.run_modes
    message = f"It is offered in {some(tool.projection.modes)}, and the run's modes are {some(modes)}."
    return Why(message, f"Add {run.main_mode!r} to", Place.of(tool.projection, "modes"))


def host_policy(run: MatchedRun, tool: CatalogTool) -> Why:
    place = _context(run, "host_tool_policy.tools")
    return Why("The host policy locates it at 'disabled'.", f"Locate {tool.name!r} at 'runner' in", place)


def access_level(run: MatchedRun, tool: CatalogTool) -> Why:
    needed, given = tool.ability.access_level, run.context.access_level or "public"
    message = f"It needs the access level {needed!r}, and the caller has {given!r}."
    return Why(message, f"Run as {needed!r}, or lower", Place.of(tool.ability, "access_level"))


def not_opted_in(run: MatchedRun, tool: CatalogTool) -> Why:
    what = "is opt-in" if tool.projection.requires_opt_in else "runs at 'control_plane'"
    return _opt_in(run, tool, f"It {what}, and no allow list names {tool.name!r}.")


def agent_policy(run: MatchedRun, tool: CatalogTool) -> Why:
    agent = run.agent
    assert agent and agent.tool_policy
    return _rejected(
        run, tool, f"The agent {agent.name!r}", agent.tool_policy, Place.of(agent, "tool_policy")
    )


def run_policy(run: MatchedRun, tool: CatalogTool) -> Why:
    assert run.context.tool_policy
    return _rejected(
        run, tool, "The run's tool policy", run.context.tool_policy, _context(run, "tool_policy")
    )


def category(run: MatchedRun, tool: CatalogTool) -> Why:
    kept, place = f"the run keeps only {some(run.context.categories)}", _context(run, "categories")
    if not tool.is_stored:
        return Why(f"A runtime tool has no category, and {kept}.", "Empty", place)
    name = tool.ability.category
    return Why(f"Its category is {name!r}, and {kept}.", f"Add {name!r} to", place)


def allow_only(run: MatchedRun, tool: CatalogTool) -> Why:
    listed = f"does not include {tool.name!r}" if run.context.allow_only else "is empty on purpose"
    return Why(f"The allow list {listed}.", f"Add {tool.name!r} to", _context(run, "allow_only"))


def autonomous_write(run: MatchedRun, tool: CatalogTool) -> Why:
    return _opt_in(run, tool, f"It writes, the run is autonomous, and no allow list names {tool.name!r}.")


def pipeline_opt_in(run: MatchedRun, tool: CatalogTool) -> Why:
    return _opt_in(run, tool, f"It is opt-in for pipelines, and no allow list names {tool.name!r}.")


def narrowed(run: MatchedRun, tool: CatalogTool) -> Why:
    if entry := run.first_match(run.without, tool, removing=True):
        return Why(f"The request leaves out {entry!r}.", f"Remove {entry!r} from", Place("", "", "without"))
    message = f"The request keeps only some tools, and not {tool.name!r}."
    return Why(message, f"Add {tool.name!r} to", Place("", "", "only"))


def action_rule(run: MatchedRun, tool: CatalogTool) -> Why:
    """The rule that gives a visible tool its action."""
    action, agent, projection = run.asked_action(tool), run.agent, tool.projection
    if not run.own_actions[action] >> tool.index & 1:
        return next(_listing(run, tool, run.enforced, "deny" if action == "forbidden" else "preview"))
    if agent and run.ruled_by_name >> tool.index & 1:
        who, place = f"The agent {agent.name!r}", Place.of(agent, "action_policy.tools")
    elif agent and tool.is_stored and tool.ability.category in agent.action_policy.categories:
        who = f"For the category {tool.ability.category!r}, the agent {agent.name!r}"
        place = Place.of(agent, "action_policy.categories")
    elif modes := [m for m, a in projection.action_policy_by_mode.items() if a == action and m in run.modes]:
        who, place = f"In the {modes[0]} mode, its projection", Place.of(projection, "action_policy_by_mode")
    else:
        who, place = "Its projection", Place.of(projection, "action_policy")
    meaning = ": a person approves each call" if action == "preview" else ""
    return Why(f"{who} sets the action {action!r}{meaning}.", "Change", place)


def not_in_fixed_list(run: MatchedRun, tool: CatalogTool) -> Reason:
    """Why the profile's format does not allow a tool that a runtime which asks about each call could use."""
    start = f"The profile is delivered as {run.fixed_list}, which"
    if run.asked_action(tool) == "preview":
        why = action_rule(run, tool)
        message = f"{start} cannot ask for an approval. {why.message}"
        return Reason.of("approval_unsupported", why._replace(message=message))
    for found in run.remembered_by(tool):
        if found.enforce:
            message = (
                f"{start} cannot tell of a run's calls. The guardrail {found.name!r} must know of these."
            )
            place = place_of_memory(found)
            return Reason.of("rules_unsupported", Why(message, f"Take {tool.name!r} out of", place))
    ruling = next(guardrail for guardrail, _ in run.rules(tool) if guardrail.enforce)
    message = f"{start} cannot enforce a rule. The guardrail {ruling.name!r} has one on this tool."
    return Reason.of(
        "rules_unsupported", Why(message, f"Take {tool.name!r} out of", Place.of(ruling, "rules"))
    )


def grounds(run: MatchedRun, tool: CatalogTool) -> tuple[str, ...]:
    """Why a visible tool is there."""
    if tool.is_stored:
        modes = [mode for mode in tool.projection.modes if mode in run.modes]
        lines = [f"It is offered in the {' and '.join(modes)} mode{'s' if len(modes) > 1 else ''}."]
    else:
        lines = ["The client runs it."]
    if tool.projection.mandatory:
        lines.append("It is mandatory, so allow lists need not mention it.")
    lists: list[tuple[str, tuple[str, ...], tuple[str, ...]]]
    lists = [("The allow list", run.context.allow_only or (), ())]
    for who, policy in (("The run's policy", run.context.tool_policy), ("The agent", run.agent_policy)):
        if policy and policy.mode == "allow":
            lists.append((who, policy.tools, policy.categories))
    for who, entries, categories in lists:
        entry = run.first_match(entries, tool, removing=False)
        if entry and entry.lower() == tool.name.lower():
            lines.append(f"{who} names it.")
        elif entry:
            lines.append(f"{who} covers it with {entry!r}.")
        elif tool.is_stored and tool.ability.category in categories:
            lines.append(f"{who} allows the category {tool.ability.category!r}.")
    if run.asked_action(tool) != "direct":
        lines.append(action_rule(run, tool).message)
    return (*lines, *_exceptions_said(run, tool))


def _exceptions_said(run: MatchedRun, tool: CatalogTool) -> Iterator[str]:
    """The exceptions without which an enforced guardrail would be stricter about the tool."""
    for found in run.guardrails if run.excepted >> tool.index & 1 else ():
        rules = [rule for rule in found.rules if run.removed_by([rule.tools]) >> tool.index & 1]
        is_listed = run.removed_by([found.listed]) >> tool.index & 1
        for one in run.exceptions_on(found, tool) if found.enforce else ():
            lifts_list = is_listed and not (one.adds or one.arguments)
            if lifts_list or applied(rules, (one,)) != applied(rules, ()):
                until = f" until {in_words(one.ends)}" if one.ends else ""
                yield f"By an exception, the guardrail {found.name!r} {one.effect}{until} ({one.reason})."


def rules_said(run: MatchedRun, tool: CatalogTool) -> tuple[str, ...]:
    return tuple(
        f"The guardrail {found.name!r} has a rule: {rule.sentence}"
        for found, rules in run.rules(tool)
        for rule in rules
        if found.enforce
    )
