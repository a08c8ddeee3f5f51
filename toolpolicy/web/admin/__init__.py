"""The admin's pages, on Flask-Admin. Views parse, call the store and render."""

from datetime import UTC, datetime
from functools import partial
from itertools import chain

from flask import Flask, g
from flask_admin import Admin

from ...activity.masking.arguments import MASKED
from ...activity.masking.shown import without_credentials
from ...activity.replay.changes import is_loosened
from ...activity.replay.words import sentences
from ...base.jsondata import JsonText
from ...base.text import dump_json
from ...base.times import span_in_words
from ...base.visible import made_visible
from ...base.words import counted
from ...policy.decide.contracts import is_locked
from ...policy.edit import showing
from ...policy.edit.grants import can_grant
from ...policy.edit.impact import DIRECTIONS
from ...policy.model.limits import in_digits
from ...service.approvals import fate_of
from ..state import can, service, snapshot, waiting_definitions
from . import effects, links, untrusted, words
from .activity import ActivityView
from .approvals import ApprovalsView, count_to_answer
from .audit import AuditView
from .buttons import ButtonsView
from .guardrails import GuardrailView
from .history import HistoryView
from .home import HomeView, LintView
from .importing import ImportView
from .kinds import AbilityView, AgentView, ProfileView, ProjectionView
from .matrix import MatrixView
from .my_tokens import MyTokensView
from .password import PasswordView
from .pickers import PickersView
from .resolve import ResolveView
from .runs import RunView
from .tokens import TokensView
from .users import UsersView
from .view import View
from .waiting import WaitingView


def install(app: Flask) -> None:
    admin = Admin(app, name="toolpolicy", index_view=HomeView("Home", endpoint="admin", url="/admin"))
    menu: dict[str, list[View]] = {
        "Ask": [ResolveView("Resolve", endpoint="resolve"), MatrixView("Matrix", endpoint="matrix")],
        "Policy": [ProfileView(), AgentView(), GuardrailView(), ProjectionView(), AbilityView()],
        "Watch": [
            ApprovalsView("Approvals", endpoint="approvals"),
            ActivityView("Activity", endpoint="activity"),
            RunView("Runs", endpoint="run"),
            HistoryView("History", endpoint="history"),
            LintView("Lint", endpoint="lint"),
        ],
        "Sources": [ImportView("Import", endpoint="import"), WaitingView("Changed", endpoint="waiting")],
        "Access": [
            UsersView("Users", endpoint="users"),
            TokensView("Tokens", endpoint="tokens"),
            AuditView("Audit", endpoint="audit"),
        ],
    }
    admin.add_views(
        *chain(*menu.values()),
        MyTokensView("My tokens", endpoint="my_tokens", url="my-tokens"),
        PasswordView("Password", endpoint="password"),
        ButtonsView("Shortcuts", endpoint="shortcuts"),
        PickersView("Suggest", endpoint="suggest"),
    )
    app.jinja_env.globals.update(
        g=g,
        menu=lambda: {group: [v for v in views if v.is_visible()] for group, views in menu.items()},
        can=can,
        masked=MASKED,
        count_to_answer=count_to_answer,
        now=lambda: service().now(),
        span_in_words=span_in_words,
        is_locked=is_locked,
        can_grant=can_grant,
        snapshot=snapshot,
        waiting_definitions=waiting_definitions,
        direction_words=DIRECTIONS,
        replay_sentences=sentences,
        is_loosened=is_loosened,
        grouped=effects.grouped,
        parts=showing.parts,
        list_edit=showing.list_edit,
        passages=showing.passages,
        loosens=effects.loosens,
        here=links.here,
        record_url=links.record_url,
        fix_url=links.fix_url,
        control_id=links.control_id,
    )
    app.jinja_env.filters.update(
        pretty_json=dump_json,
        compact_json=JsonText.of,
        as_exception=effects.as_exception,
        as_rule=effects.as_rule,
        counted=counted,
        in_digits=in_digits,
        as_limit=words.limit,
        as_json=untrusted.as_json,
        as_key=untrusted.as_key,
        visible=made_visible,
        spelled_out=untrusted.html_spelled_out,
        without_credentials=without_credentials,
        fate=fate_of,
        breakable=words.breakable,
        in_words=words.reasons,
        moment=partial(datetime.fromtimestamp, tz=UTC),
    )
