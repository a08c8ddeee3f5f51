"""The matrix: tools by profiles. With a search, it also says who can use each tool that was found."""

from itertools import chain, groupby
from typing import Any

from flask import Response, request
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...formats import spreadsheet
from ...policy.decide.decision import Decision
from ...policy.edit.diff import RecordChange
from ...policy.model.catalog import CatalogTool
from ...policy.model.records import Profile
from ..access import needs
from ..state import snapshot
from .downloads import download
from .links import Page
from .search import FILTERS, former_names, tool_filter
from .side_by_side import Column, rules_differ, tools_among, who_sees
from .view import View
from .what_if import WhatIf, accept_posted_filters, revisitable
from .words import GATE_WORDS

TOOLS_ON_A_PAGE = 100
TOOLS_LOOKED_UP = 20
PROFILES_ON_A_PAGE = 12


def _columns(what_if: WhatIf | None) -> list[Column]:
    now = snapshot()
    picked = (now.policy.find(Profile, name) for name in request.args.getlist("profile") if name)
    profiles = list({profile.name: profile for profile in picked}.values()) or now.policy.sorted(Profile)
    stored = [Column(profile.name, now.decision(profile).delivered) for profile in profiles]
    if not what_if:
        return stored
    base = now.policy.get(Profile, request.args.get("base", ""))
    format, name = (base.format, base.name) if base else (None, None)
    tried = Decision(now.policy, what_if.context, format=format, exceptions_of=name)
    return [Column("The what-if", tried.delivered), *stored]


def _tools(columns: list[Column]) -> list[CatalogTool]:
    differing, entry = bool(request.args.get("differ")), request.args.get("entry", "")[:200]
    return list(filter(tool_filter(), tools_among(snapshot().policy.catalog, columns, differing, entry)))


class MatrixView(View):
    @expose("/", methods=("GET", "POST"))
    @needs("viewer")  # a POST only carries a large what-if
    def index(self) -> ResponseReturnValue:
        accept_posted_filters(("profile", "base", "differ", *FILTERS))
        what_if = WhatIf.requested()
        columns = _columns(what_if)
        found = _tools(columns)
        sought = (request.args.get("q") or request.args.get("entry", "")).strip()
        if sought:
            found.sort(key=lambda tool: not _is_called(tool, sought))
        tools = Page(found, TOOLS_LOOKED_UP if sought else TOOLS_ON_A_PAGE)
        shown: dict[str, Any] = {
            "what_if": what_if,
            "sought": sought,
            "tools": tools,
            "by_category": [(name, list(group)) for name, group in groupby(tools.items, _category)],
            "everyone": snapshot().policy.sorted(Profile),
            "seen": {tool.name: who_sees(tool, columns) for tool in tools.items},
            "unlike_rules": {tool.name for tool in tools.items if rules_differ(tool, columns)},
            "columns": Page(columns, PROFILES_ON_A_PAGE, "profiles_page"),
            "gate_words": GATE_WORDS,
        }
        if len(columns) == 2:
            pair = (Profile(name="any", context=column.decision.context) for column in columns)
            shown["contexts"] = RecordChange.between(*pair)
        return revisitable(self.render("matrix.html", **shown))

    @expose("/export.csv", methods=("GET", "POST"))
    @needs("viewer")
    def export(self) -> Response:
        columns = _columns(WhatIf.requested())
        codes = [column.codes() for column in columns]
        head = ["category", "tool", *(column.name for column in columns)]
        rows = (
            [tool.ability.category, tool.name, *(cells.get(tool.name, "unknown_tool") for cells in codes)]
            for tool in _tools(columns)
        )
        return download("matrix.csv", spreadsheet.lines(chain([head], rows)))


def _is_called(tool: CatalogTool, name: str) -> bool:
    return name.lower() in map(str.lower, (tool.name, tool.ability.name, *former_names(tool)))


def _category(tool: CatalogTool) -> str:
    return tool.ability.category
