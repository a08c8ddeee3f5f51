"""Grant and Hide: the smallest edit to a profile that changes one tool and no other."""

from collections.abc import Callable

from .bits import select
from .context import Context, HostTool
from .decision import Decision, Verdict
from .errors import ConflictError, UnknownRecordError, no_such
from .policy import Policy
from .records import Contract, Profile

Lift = Callable[[Context, Verdict], Context]


def _without(entries: tuple[str, ...], verdict: Verdict) -> tuple[str, ...]:
    """Entries that remove the same tools as these do, but for one. A pattern gives way to the other names."""
    catalog, bit = verdict.run.catalog, 1 << verdict.tool.index
    kept = tuple(entry for entry in entries if not catalog.matching([entry], removing=True) & bit)
    uncovered = catalog.matching(entries, removing=True) & ~catalog.matching(kept, removing=True) & ~bit
    return (*kept, *select(catalog.names, uncovered))


def _adding(entries: tuple[str, ...], name: str) -> tuple[str, ...]:
    return entries if name.lower() in map(str.lower, entries) else (*entries, name)


def _dropping(entries: tuple[str, ...], name: str) -> tuple[str, ...]:
    return tuple(entry for entry in entries if entry.lower() != name.lower())


def _undeny(context: Context, verdict: Verdict) -> Context:
    return context.but(deny=_without(context.deny, verdict))


def _locate(context: Context, verdict: Verdict) -> Context:
    host, name = context.host_tool_policy, verdict.tool.name
    assert host
    tools = {key: host.tools[key] for key in _dropping(tuple(host.tools), name)}
    tools[name] = HostTool(execution_location="runner")
    return context.but(host_tool_policy=host.but(tools=tools))


def _pass_policy(context: Context, verdict: Verdict) -> Context:
    policy, tool, catalog = context.tool_policy, verdict.tool, verdict.run.catalog
    assert policy
    if policy.mode == "allow":
        return context.but(tool_policy=policy.but(tools=_adding(policy.tools, tool.name)))
    tools = _without(policy.tools, verdict)
    if tool.ability.category in policy.categories:
        rest = catalog.in_categories([tool.ability.category]) & ~catalog.matching(tools, removing=True)
        tools += _dropping(tuple(select(catalog.names, rest)), tool.name)
    categories = _dropping(policy.categories, tool.ability.category)
    return context.but(tool_policy=policy.but(tools=tools, categories=categories))


def _name(context: Context, verdict: Verdict) -> Context:
    name, policy = verdict.tool.name, context.tool_policy
    if context.has_allow_list:
        return context.but(allow_only=_adding(context.allow_only or (), name))
    if policy and policy.mode == "allow":
        return _pass_policy(context, verdict)
    # As the only entry of a new allow list, the name would hide every other tool.
    return context.but(allow_only=("*", name))


def _add_category(context: Context, verdict: Verdict) -> Context:
    if not verdict.tool.is_stored:
        return context.but(categories=())
    return context.but(categories=(*context.categories, verdict.tool.ability.category))


# The gates that a profile can lift for one tool, in an order in which one edit often lifts the later ones
# too. Modes and the access level say what the run is, so they are not changed for a tool's sake.
LIFTS: dict[str, Lift] = {
    "denied": _undeny,
    "host_policy": _locate,
    "run_policy": _pass_policy,
    "category": _add_category,
    "allow_only": _name,
    "not_opted_in": _name,
    "autonomous_write": _name,
    "pipeline_opt_in": _name,
}


def can_grant(verdict: Verdict) -> bool:
    return bool(verdict.gates) and all(gate.code in LIFTS for gate in verdict.gates)


class _Trial:
    """Tries contexts for one profile and one tool."""

    def __init__(self, policy: Policy, profile: Profile, name: str) -> None:
        self.policy, self.profile = policy, profile
        self.before = Decision.of_profile(policy, profile)
        verdict = self.before.verdict(name)
        if verdict is None:
            raise UnknownRecordError(no_such("tool", name, policy.catalog.names))
        self.verdict, self.name = verdict, verdict.tool.name

    def decide(self, context: Context) -> Decision:
        return Decision.of(self.policy, context, self.profile.name)

    def first_exact(self, *contexts: Context) -> Profile:
        for context in contexts:
            if set(self.decide(context).names).symmetric_difference(self.before.names) == {self.name}:
                return Profile.parse(self.profile.but(context=context).to_document())
        raise ConflictError(f"No edit to the profile changes {self.name!r} alone. Edit its lists by hand.")


def grant(policy: Policy, profile: Profile, name: str) -> Profile:
    trial = _Trial(policy, profile, name)
    verdict, context = trial.verdict, profile.context
    if verdict.visible:
        return profile
    if not can_grant(verdict):
        fixes = (f"{reason.message} {reason.fix}" for reason in verdict.reasons if reason.code not in LIFTS)
        raise ConflictError(" ".join([f"The profile cannot grant {verdict.tool.name!r}.", *fixes]))
    for code, lift in LIFTS.items():
        if any(gate.code == code for gate in verdict.gates):
            context = lift(context, verdict)
            verdict = trial.decide(context).verdict(name) or verdict
    # A new category brings its other tools along, and a dropped pattern may have covered runtime tools.
    others = sorted(set(trial.decide(context).names).difference(trial.before.names, [trial.name]))
    return trial.first_exact(context.but(deny=(*context.deny, *others)))


def hide(policy: Policy, profile: Profile, name: str) -> Profile:
    trial = _Trial(policy, profile, name)
    if not trial.verdict.visible:
        return profile
    context = unnamed = profile.context
    if context.allow_only and (rest := _dropping(context.allow_only, name)) != context.allow_only:
        # An allow list that lost its last entry would allow everything, unless it is marked explicit.
        explicit = context.allow_only_explicit or not rest
        no_list = rest == ("*",) and not explicit
        unnamed = unnamed.but(allow_only=None if no_list else rest, allow_only_explicit=explicit)
    if (rules := context.tool_policy) and rules.mode == "allow":
        unnamed = unnamed.but(tool_policy=rules.but(tools=_dropping(rules.tools, name)))
    return trial.first_exact(unnamed, context.but(deny=(*context.deny, trial.name)))


def amended(policy: Policy, profile: Profile, name: str) -> Profile:
    """The profile with its contract's terms about one tool brought into line with its answer."""
    verdict, expect = _Trial(policy, profile, name).verdict, profile.expect
    name = verdict.tool.name
    actions = {key: expect.actions[key] for key in _dropping(tuple(expect.actions), name)}
    visible, hidden = _dropping(expect.visible, name), expect.hidden
    if verdict.visible:
        hidden = _without(hidden, verdict)
        if verdict.action != "forbidden":
            visible += (name,)
    terms = {"visible": visible, "hidden": hidden, "actions": actions, "exact": expect.exact}
    return profile.but(expect=Contract.parse(terms, "expect"))
