"""The history pages, and revert."""

from flask import url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...policy.model.records import KINDS
from ...store.revisions import history
from ...store.write import reverting
from ..access import needs
from ..state import service
from .links import Page, arguments, page_number
from .review import confirm
from .view import View

REVISIONS_ON_A_PAGE = 20
ROWS_ON_A_PAGE = 50


class HistoryView(View):
    @expose("/")
    @needs("viewer")
    def index(self) -> str:
        search = history.Search.parse(arguments(("kind", "name", "tool")))
        page, size = page_number(), REVISIONS_ON_A_PAGE
        # A search by tool asks which profiles gained or lost it, so more of each revision's rows are shown.
        rows = range(30 if search.tool else 4)
        with service().database.reading() as connection:
            found = history.find(connection, search, skip=(page - 1) * size, limit=size + 1, rows=rows)
            meant = {} if found else history.suggestions(connection, search)
        shown = {"revisions": found[:size], "page": page, "more": len(found) > size}
        return self.render("history/index.html", search=search, kinds=KINDS, meant=meant, **shown)

    @expose("/<int:number>")
    @needs("viewer")
    def revision(self, number: int) -> str:
        with service().database.reading() as connection:
            revision = history.get(connection, number, range(0))
            records = Page(range(revision.change_count), ROWS_ON_A_PAGE)
            profiles = Page(range(revision.impact_count), ROWS_ON_A_PAGE, "impact_page")
            shown = {
                "changed": history.get(connection, number, records.span).changes,
                "impact": history.get(connection, number, profiles.span).impact,
                "tally": history.tally(connection, number),
            }
        return self.render(
            "history/revision.html",
            revision=revision,
            records=records,
            profiles=profiles,
            kinds=KINDS,
            **shown,
        )

    @expose("/<int:number>/revert", methods=("POST",))
    @needs("editor")
    def revert(self, number: int) -> ResponseReturnValue:
        return confirm(reverting(service().reader, number), f"Revert revision {number}", url_for(".index"))
