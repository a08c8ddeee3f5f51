"""Lint: things in a policy that are legal, and probably not what was meant."""

from collections import defaultdict
from collections.abc import Iterator

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ...base.fields import BUILT_IN_MODES
from ...base.words import some
from ..model.bits import select
from ..model.catalog import Catalog, union
from ..model.policy import Policy
from ..model.records import Agent, Profile
from .contracts import breaches
from .decision import Decision
from .finding import Finding, from_notices
from .gates import GATES, Evaluation, denied, run_policy
from .lint_guardrails import lint_guardrails
from .notices import Spelling, context_notices
from .reasons import Place, Reason


def lint(policy: Policy) -> list[Finding]:
    """Every finding, errors first."""
    findings = [f for p in policy.sorted(Profile) for f in _profile(p, Decision.of_profile(policy, p))]
    spelling = Spelling.of_policy(policy)
    findings += [f for agent in policy.sorted(Agent) for f in _agent(agent, spelling)]
    findings += lint_guardrails(policy, spelling)
    findings += [*_tools(policy), *_mode_typos(policy)]
    return sorted(findings, key=lambda finding: finding.severity != "error")


def _from_reasons(code: str, place: Place, statement: str, reasons: tuple[Reason, ...]) -> Finding:
    message = " ".join([statement, *(reason.message for reason in reasons)])
    return Finding(code, place, message, " ".join(dict.fromkeys(reason.fix for reason in reasons)))


def _profile(profile: Profile, decision: Decision) -> Iterator[Finding]:
    spelling, context = Spelling.of(decision), Place.of(profile, "context")
    for found in breaches(profile, decision):
        place = Place.of(profile, "expect")
        yield _from_reasons("broken_contract", place, f"It {found.term}.", found.reasons)
    yield from _unusable(profile, decision, spelling)
    for evaluation in decision.evaluations:
        catalog = evaluation.catalog
        opt_in = catalog.opt_in | catalog.pipeline_opt_in | evaluation.located["control_plane"]
        for name in select(catalog.names, evaluation.named & opt_in & ~evaluation.visible):
            verdict = decision.verdict(name)
            assert verdict
            yield _from_reasons(
                "cancelled_opt_in", context, f"{name!r} is opted in, yet hidden.", verdict.reasons
            )
    yield from _other_names(
        decision.policy.catalog, _denied(decision.stored), decision.stored.visible, context
    )
    yield from from_notices(context_notices(decision, spelling))
    hidden = Place.of(profile, "expect.hidden")
    yield from from_notices(spelling.entries(profile.expect.hidden, hidden, removing=True))
    # A tool that does not exist counts as forbidden, so a misspelt name here would hold for ever.
    forbidden = [name for name, action in profile.expect.actions.items() if action == "forbidden"]
    yield from from_notices(spelling.entries(forbidden, Place.of(profile, "expect.actions")))
    refused = [call.tool for call in profile.expect.calls if call.action == "forbidden"]
    called = [name for call in profile.expect.calls for name in call.after]
    yield from from_notices(spelling.entries(refused + called, Place.of(profile, "expect.calls")))


def _unusable(profile: Profile, decision: Decision, spelling: Spelling) -> Iterator[Finding]:
    """The tools that the profile needs or is given, and that its runtime cannot use."""
    delivered, required = decision.delivered, Place.in_context(profile.name, "required_tools")
    for name in delivered.missing_required:
        reasons = spelling.why_missing(delivered, name)
        yield _from_reasons("missing_required", required, f"The required tool {name!r} is missing.", reasons)
    for verdict in delivered.required_but_unattended:
        message = f"The run is autonomous, so nobody can approve its required tool {verdict.tool.name!r}."
        remedy = f"{verdict.reasons[0].fix} Or name approvers, or turn off autonomous if a person is there."
        yield Finding("required_needs_approval", required, f"{message} {verdict.reasons[0].message}", remedy)
    for verdict in decision.undelivered:
        message = f"The runtime cannot use {verdict.tool.name!r}."
        yield _from_reasons("not_delivered", Place.of(profile, "format"), message, verdict.reasons)
    context = Place.of(profile, "context")
    if len(delivered.names) == len(delivered.with_action("forbidden")):
        remedy = "See what hides each tool in the profile's explanation."
        yield Finding("no_tools", context, "The profile has no tool that it can use.", remedy)
    elif delivered is not decision and all(one.location != "runner" for one in delivered.usable_tools()):
        message = f"The format {profile.format} needs a usable tool at the runner, and the profile has none."
        yield Finding("no_tools", context, message, "Locate one of its tools at 'runner'.")


def _denied(evaluation: Evaluation) -> int:
    """The tools that the profile's own deny list, or its deny policy, blocks."""
    policy = evaluation.context.tool_policy
    blocked = {gate.blocks: bits for gate, bits in zip(GATES, evaluation.blocked, strict=True)}
    return blocked[denied] | (blocked[run_policy] if policy and policy.mode == "deny" else 0)


def _other_names(catalog: Catalog, denied: int, visible: int, place: Place) -> Iterator[Finding]:
    names = defaultdict(list)
    for tool in select(catalog.tools, denied):
        names[tool.ability.name].append(tool.name)
    for ability, blocked in names.items():
        if others := select(catalog.names, catalog.matching([ability]) & visible):
            message = f"The ability {ability!r} is denied as {some(blocked)}, but not as {some(others)}."
            remedy = f"Deny {ability!r}, which covers every projection of it."
            yield Finding("denied_under_one_name", place, message, remedy)


def _agent(agent: Agent, spelling: Spelling) -> Iterator[Finding]:
    place, catalog = Place.of(agent, "tool_policy"), spelling.policy.catalog
    if agent.restricts_nothing:
        message = "The agent restricts nothing: it gets whatever its run allows."
        yield Finding("unrestricted_agent", place, message, "Give it an allow or deny policy.")
    if agent.tool_policy and agent.tool_policy.mode == "deny":
        rejected = catalog.matching(agent.tool_policy.tools, removing=True)
        rejected |= catalog.in_categories(agent.tool_policy.categories)
        others = catalog.all & ~(rejected | catalog.disabled)
        yield from _other_names(catalog, rejected, others, place)
    yield from _loosened(agent, catalog)
    yield from from_notices(spelling.record(agent))


def _loosened(agent: Agent, catalog: Catalog) -> Iterator[Finding]:
    """An agent's action comes before the projection's, so it can lift a `forbidden`."""
    rules = agent.action_policy
    by_name = {name.lower(): action for name, action in rules.tools.items()}
    in_a_mode = union(
        catalog.by_mode_action, [key for key in catalog.by_mode_action if key[1] == "forbidden"]
    )
    for tool in select(catalog.tools, catalog.by_action.get("forbidden", 0) | in_a_mode):
        action = by_name.get(tool.name.lower()) or rules.categories.get(tool.ability.category)
        if action not in (None, "forbidden"):
            field = "action_policy.tools" if tool.name.lower() in by_name else "action_policy.categories"
            message = f"The projection {tool.name!r} is forbidden, and the agent makes it {action}."
            remedy = f"If that is not meant, give {tool.name!r} the action forbidden on the agent."
            yield Finding("forbidden_loosened", Place.of(agent, field), message, remedy)


def _tools(policy: Policy) -> Iterator[Finding]:
    catalog = policy.catalog
    for tool in select(catalog.tools, catalog.writes & ~catalog.opt_in):
        message = f"{tool.name!r} writes, and a run can get it without naming it."
        place = Place.of(tool.projection, "requires_opt_in")
        yield Finding("write_without_opt_in", place, message, "Turn on requires_opt_in.")
    for ability in policy.unprojected:
        message = "The ability has no projection, so no run can see it."
        place = Place.of(ability, "name")
        yield Finding("unprojected_ability", place, message, "Create a projection of it, or delete it.")


def _mode_typos(policy: Policy) -> Iterator[Finding]:
    """A mode is suspect when it is a slip away from a built-in one, or from one that more tools list."""
    counts = {mode: bits.bit_count() for mode, bits in policy.catalog.by_mode.items()}
    uses = [(Place.in_context(p.name, "modes"), p.context.modes) for p in policy.sorted(Profile)]
    for tool in policy.catalog:
        uses.append((Place.of(tool.projection, "modes"), tool.projection.modes))
        if by_mode := tool.projection.action_policy_by_mode:
            uses.append((Place.of(tool.projection, "action_policy_by_mode"), tuple(by_mode)))
    meant = {}
    likelier = {
        count: [*BUILT_IN_MODES, *(mode for mode, n in counts.items() if n > count)]
        for count in {0, *counts.values()}
    }
    for mode in {mode for _, modes in uses for mode in modes}.difference(BUILT_IN_MODES):
        others = likelier[counts.get(mode, 0)]
        if best := process.extractOne(mode, others, scorer=OSA.distance, score_cutoff=1 + len(mode) // 7):
            meant[mode] = best[0]
    for place, modes in uses:
        for mode in filter(meant.__contains__, modes):
            message = f"The mode {mode!r} looks like a typo for {meant[mode]!r}."
            yield Finding("mode_typo", place, message, f"Change it to {meant[mode]!r}.")
