"""The matrix: tools by profiles."""

from functools import reduce
from itertools import chain
from operator import and_, or_

from flask import Response, request
from flask_admin import expose

from ...base.fields import ACTIONS
from ...policy.decide.decision import Decision
from ...policy.decide.gates import GATES
from ...policy.edit.diff import RecordChange
from ...policy.model.bits import select
from ...policy.model.catalog import CatalogTool
from ...policy.model.records import Profile
from ..access import needs
from ..state import snapshot
from . import spreadsheet
from .links import Page
from .search import tool_filter
from .view import View


def _chosen_profiles() -> list[Profile]:
    policy = snapshot().policy
    picked = (policy.find(Profile, name) for name in request.args.getlist("profile") if name)
    return list({profile.name: profile for profile in picked}.values()) or policy.sorted(Profile)


def _chosen_tools(decisions: list[Decision]) -> list[CatalogTool]:
    catalog = snapshot().policy.catalog
    bits = catalog.all
    if request.args.get("differ"):
        bits = 0
        for action in ACTIONS:
            sets = [decision.stored.visible & decision.stored.actions[action] for decision in decisions]
            bits |= reduce(or_, sets, 0) & ~reduce(and_, sets, -1)
    if entry := request.args.get("entry"):
        bits &= catalog.matching([entry[:200]])
    tools = filter(tool_filter(), select(catalog.tools, bits))
    return sorted(tools, key=lambda tool: tool.ability.category)


def _column(decision: Decision) -> list[str]:
    """For each stored tool, its action or else the first reason that hides it."""
    run = decision.stored
    cells = [""] * len(run.catalog.tools)
    left = run.catalog.all
    reasons = zip((gate.code for gate in GATES), run.blocked, strict=True)
    for text, bits in (*reasons, *run.actions.items()):
        for index in select(range(len(cells)), bits & left):
            cells[index] = text
        left &= ~bits
    return cells


class MatrixView(View):
    @expose("/")
    @needs("viewer")
    def index(self) -> str:
        now, profiles = snapshot(), _chosen_profiles()
        decisions = [now.decision(profile) for profile in profiles]
        tools = Page(_chosen_tools(decisions), 100)
        seen_by = {t.name: sum(d.stored.visible >> t.index & 1 for d in decisions) for t in tools.items}
        contexts = None
        if len(profiles) == 2:
            contexts = RecordChange.between(*(Profile(name="any", context=p.context) for p in profiles))
        columns = Page(profiles, 12, "profiles_page")
        return self.render(
            "matrix.html",
            tools=tools,
            seen_by=seen_by,
            columns=columns,
            contexts=contexts,
            everyone=now.policy.sorted(Profile),
        )

    @expose("/export.csv")
    @needs("viewer")
    def export(self) -> Response:
        profiles = _chosen_profiles()
        decisions = [snapshot().decision(profile) for profile in profiles]
        tools, columns = _chosen_tools(decisions), [_column(decision) for decision in decisions]

        head = ["category", "tool", *(profile.name for profile in profiles)]
        rows = ([t.ability.category, t.name, *(column[t.index] for column in columns)] for t in tools)
        return spreadsheet.download("matrix.csv", chain([head], rows))
