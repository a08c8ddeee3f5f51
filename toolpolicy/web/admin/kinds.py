"""What differs between the kinds of record: columns, filters, bulk actions and who reaches them."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...base.fields import ACCESS_LEVELS, ACTIONS
from ...base.words import some
from ...policy.model.bits import select
from ...policy.model.exceptions import GuardrailException
from ...policy.model.limits import Limit
from ...policy.model.records import Ability, Agent, Guardrail, Profile, Projection, Record
from ...policy.rules.rule import Rule
from ...store.activity.reading import last_used
from ..access import needs
from ..forms.records import AbilityForm, AgentForm, ProfileForm, ProjectionForm
from ..state import recorded, snapshot
from .links import Page
from .records import Caveat, Cell, Filter, RecordView

_SWITCH = {"Enable": {"enabled": True}, "Disable": {"enabled": False}}


def _ability(projection: Projection) -> Ability:
    return snapshot().policy.find(Ability, projection.ability)


def _is_on(projection: Projection) -> bool:
    ability = _ability(projection)
    return projection.enabled and ability.enabled and ability.available


def _held_back(projection: Projection) -> str | None:
    """Why a projection is off although its own switch is on."""
    if not projection.enabled or _is_on(projection):
        return None
    return f"No: its ability is {'unavailable' if _ability(projection).enabled else 'disabled'}"


class Guarding(NamedTuple):
    """What one guardrail does to one tool."""

    guardrail: Guardrail
    hides: bool
    asks: bool
    starts: bool  # a call of the tool starts the guardrail
    rules: list[Rule]
    limits: list[Limit]
    exceptions: list[GuardrailException]


def _guarding(projection: Projection) -> Iterator[Guarding]:
    policy = snapshot().policy
    bit = policy.catalog.matching([projection.name])

    def covered_by(entries: tuple[str, ...], removing: bool = True) -> bool:
        return bool(bit & policy.catalog.matching(entries, removing=removing))

    for guardrail in policy.sorted(Guardrail):
        open_exceptions = [one for one in guardrail.exceptions if one.is_open(policy.now)]
        found = Guarding(
            guardrail,
            hides=covered_by(guardrail.deny),
            asks=covered_by(guardrail.preview),
            starts=covered_by(guardrail.after),
            rules=[rule for rule in guardrail.rules if covered_by(rule.tools)],
            limits=[limit for limit in guardrail.limits if covered_by(limit.tools)],
            exceptions=[one for one in open_exceptions if covered_by(one.tools, removing=False)],
        )
        if found.hides or found.asks or found.starts or found.rules or found.limits:
            yield found


def _broken(profile: Profile) -> str | None:
    return "Broken" if any(breach.profile == profile.name for breach in snapshot().breaches) else None


def _categories() -> list[str]:
    return sorted({ability.category for ability in snapshot().policy.of(Ability).values()})[:500]


def _modes() -> list[str]:
    return sorted(snapshot().policy.catalog.by_mode)[:500]


def _reached_through(entry: str) -> dict[str, Any]:
    """Each profile that sees a tool which the entry matches, with the verdicts on those tools."""
    now, rows = snapshot(), []
    bits = now.policy.catalog.matching([entry])
    for profile in now.policy.sorted(Profile):
        decision = now.decision(profile).delivered
        if names := select(now.policy.catalog.names, decision.stored.visible & bits):
            rows.append((profile, list(filter(None, map(decision.verdict, names[:20])))))
    usable = sum(any(verdict.action != "forbidden" for verdict in verdicts) for _, verdicts in rows)
    return {"reached": Page(rows, 50), "usable_count": usable, "profile_count": len(now.policy.of(Profile))}


class AbilityView(RecordView):
    record_type = Ability
    form_type = AbilityForm
    about = "An ability is something a host can do. A model sees it only through a projection."
    columns: ClassVar[dict[str, Cell]] = {
        "Name": lambda a: a.name,
        "Category": lambda a: a.category,
        "Writes": lambda a: a.writes,
        "Access level": lambda a: a.access_level,
        "Enabled": lambda a: a.enabled,
        "Available": lambda a: a.available,
    }
    column_filters = (
        Filter("Category", columns["Category"], _categories),
        Filter("Writes", columns["Writes"]),
        Filter("Access level", columns["Access level"], lambda: ACCESS_LEVELS),
        Filter("Enabled", columns["Enabled"]),
        Filter("Available", columns["Available"]),
    )
    bulk_edits = _SWITCH

    def search_text(self, record: Ability) -> str:
        return f"{record.name} {record.label} {record.category} {record.description}"

    def reach(self, record: Ability) -> dict[str, Any]:
        catalog = snapshot().policy.catalog
        return {
            "names": select(catalog.names, catalog.matching([record.name])),
            **_reached_through(record.name),
        }


class ProjectionView(RecordView):
    record_type = Projection
    form_type = ProjectionForm
    about = (
        "A projection is an ability as the model sees it: a tool, with a name and the modes that offer it."
    )
    columns: ClassVar[dict[str, Cell]] = {
        "Name": lambda p: p.name,
        "Ability": lambda p: p.ability,
        "Modes": lambda p: p.modes,
        "Writes": lambda p: _ability(p).writes,
        "Opt-in": lambda p: p.requires_opt_in,
        "Action": lambda p: p.action_policy,
        "Enabled": _is_on,
    }
    caveats: ClassVar[dict[str, Caveat]] = {"Enabled": _held_back}
    column_filters = (
        Filter("Category", lambda p: _ability(p).category, _categories),
        Filter("Mode", columns["Modes"], _modes),
        Filter("Writes", columns["Writes"]),
        Filter("Opt-in", columns["Opt-in"]),
        Filter("Action", columns["Action"], lambda: ACTIONS),
        Filter("Enabled", columns["Enabled"]),
    )
    bulk_edits: ClassVar[dict[str, dict[str, bool]]] = {
        **_SWITCH,
        "Require opt-in": {"requires_opt_in": True},
    }

    def search_text(self, record: Projection) -> str:
        names = " ".join((record.name, record.ability, *record.former_names))
        return f"{names} {record.description or _ability(record).description}"

    @expose("/find")
    @needs("viewer")
    def find(self) -> ResponseReturnValue:
        """The layout's search box. It goes straight to the tool when only one can be meant."""
        typed = request.args.get("tool_name", "").strip()
        exact = snapshot().policy.get(Projection, typed)
        found = [exact] if exact else self.get_list(0, None, False, typed, None, 2)[1]
        if len(found) == 1:
            return redirect(url_for(".details_view", id=found[0].name, _anchor="switch"))
        return redirect(url_for(".index_view", search=typed or None))

    def blank(self) -> Record:
        ability = snapshot().policy.get(Ability, request.args.get("ability", ""))
        given = {"ability": ability.name, "requires_opt_in": ability.writes} if ability else {"ability": ""}
        return super().blank().but(**given)

    def reach(self, record: Projection) -> dict[str, Any]:
        catalog = snapshot().policy.catalog
        tools = select(catalog.tools, catalog.matching([record.ability]))
        siblings = [tool.name for tool in tools if tool.name != record.name and _is_on(tool.projection)]
        return {
            "ability": _ability(record),
            "siblings": siblings,
            "last_used": (recorded(last_used) or {}).get(record.name),
            "guardrails": list(_guarding(record)),
            **_reached_through(record.name),
        }


def _users(agent: Agent) -> list[Profile]:
    return [profile for profile in snapshot().policy.sorted(Profile) if profile.context.agent == agent.name]


def _policy_summary(agent: Agent) -> str:
    policy = agent.tool_policy
    if agent.restricts_nothing:
        return "Restricts nothing"
    if policy is None:
        return "None"
    listed = some([*policy.tools, *(f"category {name}" for name in policy.categories)], 4)
    if policy.mode == "allow":
        return f"Allows only {listed or 'mandatory tools'}"
    return f"Denies {listed or 'nothing'}"


class AgentView(RecordView):
    record_type = Agent
    form_type = AgentForm
    about = "An agent holds standing rules, which apply to every run that names it."
    columns: ClassVar[dict[str, Cell]] = {
        "Name": lambda a: a.name,
        "Description": lambda a: a.description,
        "Tool policy": _policy_summary,
        "Guardrails": lambda a: a.guardrails or "",
        "Profiles": lambda a: len(_users(a)),
    }
    column_filters = (
        Filter(
            "Policy",
            lambda a: a.tool_policy.mode if a.tool_policy else "none",
            lambda: ("allow", "deny", "none"),
        ),
    )

    def reach(self, record: Agent) -> dict[str, Any]:
        return {"users": Page(_users(record), 50)}


def _profile_modes() -> list[str]:
    profiles = snapshot().policy.of(Profile).values()
    return sorted({mode for profile in profiles for mode in profile.context.run_modes})[:500]


class ProfileView(RecordView):
    record_type = Profile
    form_type = ProfileForm
    about = "A profile is a saved run context. A runtime asks for it by name, and you can preview its answer."
    columns: ClassVar[dict[str, Cell]] = {
        "Name": lambda p: p.name,
        "Modes": lambda p: p.context.run_modes,
        "Agent": lambda p: p.context.agent or "",
        "Tools": lambda p: len(snapshot().decision(p).names),
        "Contract": lambda p: p.has_contract,
    }
    caveats: ClassVar[dict[str, Caveat]] = {"Contract": _broken}
    column_filters = (
        Filter("Mode", columns["Modes"], _profile_modes),
        Filter("Agent", columns["Agent"], lambda: [a.name for a in snapshot().policy.sorted(Agent)][:500]),
        Filter(
            "Contract",
            lambda p: ("yes", "broken") if _broken(p) else p.has_contract,
            lambda: ("yes", "no", "broken"),
        ),
    )

    def blank(self) -> Record:
        if "duplicate" not in request.args:
            return super().blank()
        original: Profile = self.get_one(request.args["duplicate"])
        # A copy is often made to try something wider, which the original's members should not get unasked.
        return original.but(name=f"{original.name[:190]} (copy)", members=())

    def page_of(self, name: str) -> str:
        return url_for("resolve.index", profile=name)
