"""The admin's pages, on Flask-Admin. Views parse, call the store and render."""

from flask import Flask, g
from flask_admin import Admin

from ...base.jsondata import JsonText
from ...base.text import dump_json
from ...base.words import counted
from ...policy.edit.grants import can_grant
from ..state import can, snapshot
from . import links
from .accounts import PasswordView, TokensView, UsersView
from .buttons import ButtonsView
from .history import HistoryView
from .home import HomeView, LintView
from .importing import ImportView
from .kinds import AbilityView, AgentView, ProfileView, ProjectionView
from .matrix import MatrixView
from .pickers import PickersView
from .resolve import ResolveView


def install(app: Flask) -> None:
    admin = Admin(app, name="toolpolicy", index_view=HomeView("Home", endpoint="admin", url="/admin"))
    admin.add_views(
        ResolveView("Resolve", endpoint="resolve"),
        MatrixView("Matrix", endpoint="matrix"),
        ProfileView(),
        AgentView(),
        ProjectionView(),
        AbilityView(),
        HistoryView("History", endpoint="history"),
        LintView("Lint", endpoint="lint"),
        ImportView("Import", endpoint="import"),
        UsersView("Users", endpoint="users"),
        TokensView("Tokens", endpoint="tokens"),
        PasswordView("Password", endpoint="password"),
        ButtonsView("Shortcuts", endpoint="shortcuts"),
        PickersView("Suggest", endpoint="suggest"),
    )
    app.jinja_env.globals.update(
        g=g,
        menu=admin.menu,
        can=can,
        can_grant=can_grant,
        snapshot=snapshot,
        here=links.here,
        record_url=links.record_url,
        fix_url=links.fix_url,
    )
    app.jinja_env.filters.update(pretty_json=dump_json, compact_json=JsonText.of, counted=counted)
