"""The audit log."""

from flask import Response
from flask_admin import expose

from ...base.errors import InvalidInputError
from ...service import audit
from ...service.audit_words import TOPICS, on_one_line, sentence
from ...store.events.timeline import Selection
from ..access import needs
from ..state import service, user
from .downloads import chosen_format, download
from .links import arguments
from .view import View

ENTRIES_ON_A_PAGE = 50


def _wanted() -> Selection:
    return audit.Filter.parse(arguments(audit.Filter.model_fields)).at(service().now())


class AuditView(View):
    in_menu_for = "admin"

    @expose("/")
    @needs("admin")
    def index(self) -> tuple[str, int]:
        try:
            found = audit.newest(service(), user(), _wanted(), ENTRIES_ON_A_PAGE + 1)
        except InvalidInputError as error:
            return self.render("audit.html", topics=TOPICS, error=error), 422
        entries = found[:ENTRIES_ON_A_PAGE]
        shown = {
            "events": [entry.event for entry in entries],
            "next": entries[-1].position if len(found) > len(entries) else None,
        }
        return self.render("audit.html", topics=TOPICS, sentence=sentence, plain=on_one_line, **shown), 200

    @expose("/export")
    @needs("admin")
    def export(self) -> Response:
        format = chosen_format()
        return download(f"audit.{format}", audit.EXPORTS[format](audit.every(service(), user(), _wanted())))
