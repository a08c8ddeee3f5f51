"""Grant and Hide: the smallest edit to a profile that changes one tool and no other."""

from collections.abc import Callable

from ...base.errors import ConflictError, UnknownRecordError, no_such
from ..decide.contracts import tried
from ..decide.decision import Decision
from ..decide.verdict import ToolVerdict
from ..model.bits import select
from ..model.context import Context, HostTool, ToolPolicy
from ..model.policy import Policy
from ..model.records import Contract, Profile
from .future import opened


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
        return Decision(self.policy, context, self.profile.name)

    def sparing(self, entries: tuple[str, ...], category: str | None = None) -> tuple[str, ...]:
        """Entries that remove what these and the category do, but not the tool.

        A pattern or a category gives way to the names of the other tools that it covers.
        """
        own, bit = self.verdict.evaluation.catalog, 1 << self.verdict.tool.index
        kept = tuple(entry for entry in entries if not own.matching([entry], removing=True) & bit)
        names = []
        for catalog in (evaluation.catalog for evaluation in self.before.evaluations):
            removed = catalog.matching(entries, removing=True)
            removed |= catalog.in_categories([category] if category else [])
            removed &= ~bit if catalog is own else catalog.all
            for name in select(catalog.names, removed & ~catalog.matching(kept, removing=True)):
                # One tool's name may be another's former name, and would remove that one too.
                if not catalog.matching([name], removing=True) & ~removed:
                    names.append(name)
        return (*kept, *names)

    def first_exact(self, *contexts: Context) -> Profile:
        """The profile with the first of the contexts that changes the tool and no other."""
        wanted = set(self.before.names) ^ {self.name}
        # The last resort, for when no deny can tell two tools apart: list all that the profile keeps.
        listed = contexts[0].but(allow_only=tuple(sorted(wanted)), allow_only_explicit=True)
        for context in (*contexts, listed):
            if set(self.decide(context).names) == wanted:
                return Profile.parse(self.profile.but(context=context).to_document())
        raise ConflictError(f"No edit to the profile changes {self.name!r} alone. Edit its lists by hand.")


Lift = Callable[[Context, _Trial], Context]


def _adding(entries: tuple[str, ...], name: str) -> tuple[str, ...]:
    return entries if name.lower() in map(str.lower, entries) else (*entries, name)


def _dropping(entries: tuple[str, ...], name: str) -> tuple[str, ...]:
    return tuple(entry for entry in entries if entry.lower() != name.lower())


def _undeny(context: Context, trial: _Trial) -> Context:
    return context.but(deny=trial.sparing(context.deny))


def _locate(context: Context, trial: _Trial) -> Context:
    host = context.host_tool_policy
    assert host
    tools = {key: host.tools[key] for key in _dropping(tuple(host.tools), trial.name)}
    tools[trial.name] = HostTool(execution_location="runner")
    return context.but(host_tool_policy=host.but(tools=tools))


def _pass_policy(context: Context, trial: _Trial) -> Context:
    policy, category = context.tool_policy, trial.verdict.tool.ability.category
    assert policy
    if policy.mode == "allow":
        return context.but(tool_policy=policy.but(tools=_adding(policy.tools, trial.name)))
    tools = trial.sparing(policy.tools, category if category in policy.categories else None)
    return context.but(tool_policy=policy.but(tools=tools, categories=_dropping(policy.categories, category)))


def _opt_in(context: Context, trial: _Trial) -> Context:
    if context.has_allow_list:
        return context.but(allow_only=_adding(context.allow_only or (), trial.name))
    if context.tool_policy and context.tool_policy.mode == "allow":
        return _pass_policy(context, trial)
    # As the only entry of a new allow list, the name would hide every other tool.
    return context.but(allow_only=("*", trial.name))


def _add_category(context: Context, trial: _Trial) -> Context:
    tool = trial.verdict.tool
    return context.but(categories=(*context.categories, tool.ability.category) if tool.is_stored else ())


# The gates that a profile can lift for one tool, in an order in which one edit often lifts the later ones
# too. Modes and the access level say what the run is, so they are not changed for a tool's sake.
LIFTS: dict[str, Lift] = {
    "denied": _undeny,
    "host_policy": _locate,
    "run_policy": _pass_policy,
    "category": _add_category,
    "allow_only": _opt_in,
    "not_opted_in": _opt_in,
    "autonomous_write": _opt_in,
    "pipeline_opt_in": _opt_in,
}


def can_grant(verdict: ToolVerdict) -> bool:
    return bool(verdict.gates) and all(gate.code in LIFTS for gate in verdict.gates)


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
            context = lift(context, trial)
            verdict = trial.decide(context).verdict(name) or verdict
    # Adding a category also lets its other tools in, so they may have to be denied.
    others = sorted(set(trial.decide(context).names).difference(trial.before.names, [trial.name]))
    plain = (context, context.but(deny=(*context.deny, *others)))
    if profile.context.categories != context.categories and not context.tool_policy:
        # The category would also let in tools that are added to it later. An allow policy keeps those out.
        only = ToolPolicy(mode="allow", tools=(trial.name,), categories=profile.context.categories)
        closed = context.but(tool_policy=only)
        if opened(policy, profile.context, context) and not opened(policy, profile.context, closed):
            return trial.first_exact(closed, *plain)
    return trial.first_exact(*plain)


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
    entries = filter(None, (trial.name, trial.verdict.tool.ability.name))
    return trial.first_exact(unnamed, *(context.but(deny=(*context.deny, entry)) for entry in entries))


def amended(policy: Policy, profile: Profile, name: str) -> Profile:
    """The profile with its contract's terms about one tool brought into line with its answer."""
    trial, expect = _Trial(policy, profile, name), profile.expect
    name, decision = trial.name, trial.before.delivered
    verdict = decision.verdict(name) or trial.verdict
    action, is_usable = verdict.action, verdict.action != "forbidden"
    hidden = trial.sparing(expect.hidden) if verdict.visible else expect.hidden
    visible = expect.visible
    if not is_usable:
        visible = _dropping(visible, name)
    elif expect.exact or hidden != expect.hidden:
        visible = _adding(visible, name)
    actions, abilities, locations = (
        {key: pinned for key, pinned in terms.items() if key.lower() != name.lower()}
        for terms in (expect.actions, expect.abilities, expect.locations)
    )
    # A locked contract pins the newcomer as it pins every other tool.
    was = next((pinned for key, pinned in expect.actions.items() if key.lower() == name.lower()), None)
    if (verdict.visible and (expect.exact or was)) or was == action:
        actions[name] = action
    if is_usable and verdict.tool.is_stored and (expect.exact or abilities != expect.abilities):
        abilities[name] = verdict.tool.ability.name
    if is_usable and expect.locations and (expect.exact or locations != expect.locations):
        locations[name] = verdict.location
    calls = [
        term.but(action=tried(name, term, decision).action) if term.tool.lower() == name.lower() else term
        for term in expect.calls
    ]
    pinned = {"actions": actions, "abilities": abilities, "locations": locations}
    terms = {"visible": visible, "hidden": hidden, **pinned, "calls": calls, "exact": expect.exact}
    return profile.but(expect=Contract.parse(terms, "expect"))
