"""List, show, create, edit and delete, for any kind of record.

It is a Flask-Admin model view whose back end is the snapshot and the write path, so there is no ORM
session that could flush around them, and a page costs the same few statements at any size.
"""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from flask import abort, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose
from flask_admin.model import BaseModelView
from flask_admin.model.base import ViewArgs
from flask_admin.model.filters import BaseFilter

from ...base.errors import ConflictError, InvalidInputError, Problem
from ...base.fields import plain
from ...base.read_json import load_json
from ...base.words import nearest
from ...policy.edit.diff import RecordChange, flatten
from ...policy.edit.draft import Draft, Edit
from ...policy.edit.merge import MergeConflictError, merge_into
from ...policy.model.records import Record
from ...store.revisions import history
from ..access import needs
from ..forms.records import RecordForm
from ..state import service, snapshot
from .links import here, record_url
from .review import confirm, save
from .view import View

Cell = Callable[[Any], Any]
Caveat = Callable[[Any], str | None]


class Filter(BaseFilter):
    """Keeps the records for which `value_of` gives, or includes, the chosen value."""

    def __init__(
        self, name: str, value_of: Cell, choices: Callable[[], Iterable[str]] = lambda: ("yes", "no")
    ):
        super().__init__(name)
        self.value_of, self.choices = value_of, choices

    def apply(self, query: Any, value: Any) -> Any:
        return [record for record in query if value in _as_words(self.value_of(record))]

    def operation(self) -> str:
        return "is"


def _as_words(value: object) -> tuple[object, ...]:
    if isinstance(value, bool):
        return ("yes" if value else "no",)
    return value if isinstance(value, tuple) else (value,)


def _sort_key(cell: object) -> tuple[float, list[str]]:
    """Any two cells compare, whether they hold a number, a flag, text, a list or nothing."""
    if isinstance(cell, int | float):
        return cell, []
    return 0, [str(word).casefold() for word in _as_words(cell) if word]


def _opened_at() -> int:
    return request.form.get("opened_at", snapshot().revision, type=int)


class RecordView(View, BaseModelView):
    record_type: ClassVar[type[Record]]
    form_type: ClassVar[type[RecordForm]]
    about: ClassVar[str]
    columns: ClassVar[dict[str, Cell]]
    # By column: what to say in place of the cell, when the bare value would mislead.
    caveats: ClassVar[dict[str, Caveat]] = {}
    bulk_edits: ClassVar[dict[str, dict[str, bool]]] = {}
    switches: ClassVar[tuple[str, ...]] = ("Enable", "Disable")  # the bulk edits on a record's own page

    page_size = 50
    named_filter_urls = True
    list_template = "records/list.html"
    # Stock routes that would bypass the review, or that nothing here uses.
    ajax_lookup = ajax_update = export = None

    def __init__(self) -> None:
        self.column_list = list(self.columns)
        self.column_sortable_list = list(self.columns)
        self.kind = self.record_type.kind
        super().__init__(self.record_type, self.record_type.section.title(), endpoint=self.kind)

    def scaffold_form(self) -> Any:
        return self.form_type

    def init_search(self) -> bool:
        return True

    def get_pk_value(self, model: Any) -> Any:
        return model.name

    def get_one(self, id: Any) -> Any:
        return snapshot().policy.find(self.record_type, id)

    def search_text(self, record: Any) -> str:
        return f"{record.name} {record.description or ''}"

    def nearest_name(self, typed: str) -> str | None:
        """The name that a search which found nothing may have meant."""
        meant = nearest(typed, (record.name for record in snapshot().policy.of(self.record_type).values()))
        return meant if meant and typed.casefold() not in meant.casefold() else None

    def get_list(
        self, page: Any, sort_field: Any, sort_desc: bool, search: Any, filters: Any, page_size: Any = None
    ) -> Any:
        records = snapshot().policy.sorted(self.record_type)
        for word in (search or "").casefold().split()[:10]:
            records = [record for record in records if word in self.search_text(record).casefold()]
        for index, _, value in filters or ():
            if value:
                records = self._filters[index].apply(records, value)  # type: ignore[index]
        if sort_field:
            records.sort(key=lambda record: _sort_key(self.columns[sort_field](record)), reverse=sort_desc)
        return len(records), records[page * page_size : (page + 1) * page_size]

    def _get_list_extra_args(self) -> ViewArgs:
        # Unknown arguments would be handed to url_for, where some have a meaning.
        arguments = super()._get_list_extra_args()
        return arguments.clone(extra_args={}, page=max(arguments.page or 0, 0))

    @expose("/")
    @needs("viewer")
    def index_view(self) -> Any:
        return super().index_view()

    def reach(self, record: Any) -> dict[str, Any]:
        """What the record's page says about the profiles that reach it."""
        return {}

    @expose("/details/")
    @needs("viewer")
    def details_view(self) -> Any:
        record = self.get_one(request.args.get("id", ""))
        with service().database.reading() as connection:
            search = history.Search(kind=self.kind, name=record.name)
            revisions = history.find(connection, search, limit=5, rows=range(4))
        findings = [found for found in snapshot().findings if found.place[:2] == (self.kind, record.name)]
        settings = flatten({field: plain(value) for field, value in record if field != "name"})
        for column, caveat in self.caveats.items():
            if column.lower() in settings:
                settings[column.lower()] = caveat(record) or settings[column.lower()]
        shown = {
            "record": record,
            "settings": settings,
            "revisions": revisions,
            "findings": findings,
            **self.reach(record),
        }
        return self.render(f"records/{self.kind}.html", **shown)

    def blank(self) -> Record:
        """What the form for a new record starts with."""
        return self.record_type.model_construct(name="")

    @expose("/new/", methods=("GET", "POST"))
    @needs("editor")
    def create_view(self) -> Any:
        if request.method != "POST":
            return self._form_page(self.form_type.showing(self.blank()))
        form = self.form_type(request.form)
        record = form.record(None, self.record_type)
        if record is None:
            return self._form_page(form)

        def edit(draft: Draft) -> None:
            if draft.get(self.record_type, record.name) != record:  # or the same form was sent twice
                draft.add(record)

        return self._submit(form, edit, lambda: record.name)

    @expose("/edit/", methods=("GET", "POST"))
    @needs("editor")
    def edit_view(self) -> Any:
        if request.method != "POST":
            opened = self.get_one(request.args.get("id", ""))
            return self._form_page(self.form_type.showing(opened), opened)
        # The form carries the record and the revision as they were when it was opened. Only what differs
        # from that record is an edit, and it is merged with whatever has been stored since.
        opened = self.record_type.parse(load_json(request.form.get("opened", "")), "opened")
        form = self.form_type(request.form)
        record = form.record(opened, self.record_type)
        if record is None:
            return self._form_page(form, opened)
        saved: list[Record] = []

        def edit(draft: Draft) -> None:
            saved.append(merge_into(draft, opened, record, _opened_at()))

        try:
            return self._submit(form, edit, lambda: saved[-1].name, opened)
        except MergeConflictError as clash:
            if clash.now is None:
                return self._form_page(form, gone=opened, conflicts=clash.conflicts), 409
            shown = {"theirs": RecordChange.between(opened, clash.now), "conflicts": clash.conflicts}
            merged = self.form_type.showing(clash.merged)
            return self._form_page(merged, clash.now, opened_at=snapshot().revision, **shown), 409

    def _submit(
        self, form: RecordForm, edit: Edit, name: Callable[[], str], opened: Record | None = None
    ) -> Any:
        """`name` gives the record's name once it is saved."""
        try:
            review = save(edit)
        except MergeConflictError:
            raise
        except InvalidInputError as error:
            form.mark(error.problems)
            return self._form_page(form, opened)
        except ConflictError as error:
            form.mark([Problem("", str(error))])
            return self._form_page(form, opened)
        return self._form_page(form, opened, review=review) if review else redirect(self.page_of(name()))

    def page_of(self, name: str) -> str:
        return record_url(self.kind, name)

    def _form_page(self, form: RecordForm, opened: Record | None = None, **shown: object) -> str:
        shown.setdefault("opened_at", _opened_at())
        return self.render("records/form.html", form=form, opened=opened, **shown)

    @expose("/delete/", methods=("POST",))
    @needs("editor")
    def delete_view(self) -> Any:
        return self._bulk("Delete", [request.form.get("id", "")])

    @expose("/action/", methods=("POST",))
    @needs("editor")
    def action_view(self) -> Any:
        return self._bulk(request.form.get("action", ""), request.form.getlist("rowid"))

    def _bulk(self, verb: str, names: list[str]) -> ResponseReturnValue:
        """However many records, it is one review and one revision."""
        if verb != "Delete" and verb not in self.bulk_edits:
            abort(400, "There is no such action.")
        # The list's search, filters and page come along in the query.
        back = url_for(".index_view") + (here() if request.args else "")
        if not names:
            flash("Nothing was selected. Tick the rows first, then choose what to do with them.", "warn")
            return redirect(back)

        def edit(draft: Draft) -> None:
            for name in dict.fromkeys(names):
                if verb == "Delete":
                    draft.delete(self.record_type, name)
                else:
                    draft.put(draft.find(self.record_type, name).but(**self.bulk_edits[verb]))

        then = back
        if "from_its_page" in request.form:
            back = record_url(self.kind, names[0])
            then = then if verb == "Delete" else back
        what = f"{self.kind} {names[0]}" if len(names) == 1 else f"{len(names)} {self.record_type.section}"
        return confirm(edit, f"{verb}: {what}", then, back=back)
