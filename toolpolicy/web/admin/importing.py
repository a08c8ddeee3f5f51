"""Importing a catalog or a permission file. Nothing here starts a command or fetches a URL."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath

from flask import abort, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...base.errors import InvalidInputError, Problem, invalid
from ...base.words import counted
from ...formats.files import load_file
from ...formats.importing import DEFAULT_MODES, Import
from ...formats.incoming import read_catalog
from ...formats.offer import Listing, source_name
from ...formats.permissions import PermissionImport, read_permissions
from ...formats.servers import has_servers
from ...policy.model.records import Profile
from ...store import waiting
from ..access import needs
from ..forms.controls import Flag, Line, Modes, Paragraph, Select, Upload
from ..forms.records import RecordForm
from ..state import service, snapshot, waiting_definitions
from .review import save
from .view import View


class ImportForm(RecordForm):
    file = Upload("Catalog file")
    catalog = Paragraph("Or paste it")
    source = Line("Source", "Its tools are filed under this name. Blank means the file's name.")
    modes = Modes("Modes of new tools")
    prefixed = Flag("Put the source before each new name")
    all_opt_in = Flag("Distrust read-only hints", "Every new tool then counts as writing, and is opt-in.")
    accept_changes = Flag("Accept changed definitions", "Otherwise a tool keeps the one that was approved.")
    partial = Flag("This is only part of the catalog", "No tool is then withdrawn for being absent.")
    withdraw_all = Flag("Allow withdrawing every tool of the source")


def _profiles() -> dict[str, str]:
    return {"": "Choose one"} | {one.name: one.name for one in snapshot().policy.sorted(Profile)}


class PermissionsForm(RecordForm):
    file = Upload("Permission file")
    catalog = Paragraph("Or paste it")
    profile = Select("Profile", "The one that this client's hook asks for.", choices=_profiles)
    source = Line("Source", "An import replaces the last one with this name. Blank means the file's name.")
    skip_unsupported = Flag("Leave out what cannot be carried over", "Those denies then stop nothing here.")


def _upload(form: ImportForm | PermissionsForm) -> tuple[bytes, str]:
    """The file just chosen, or the one that the page carries: a browser will not send a file twice."""
    if (file := request.files.get("file")) and file.filename:
        return file.read(), file.filename
    if form.catalog.data:
        return b"", ""
    try:
        return base64.b64decode(request.form.get("carried", "")), request.form.get("filename", "")
    except ValueError:
        abort(400, "The uploaded file was damaged on its way back. Choose it again.")


def _carrying(form: RecordForm, content: bytes, filename: str) -> dict[str, object]:
    """What the page needs to send the same file again."""
    return {"form": form, "carried": base64.b64encode(content).decode(), "filename": filename}


@contextmanager
def _reading(form: ImportForm | PermissionsForm, filename: str, what: str) -> Iterator[None]:
    """Puts each mistake in the content beside the control that it came from."""
    if bool(filename) == bool(form.catalog.data):
        raise invalid("file", f"choose a file or paste {what}" + (", not both" if filename else ""))
    try:
        yield
    except InvalidInputError as error:
        control = "file" if filename else "catalog"
        raise InvalidInputError(*(Problem(control, str(one)) for one in error.problems)) from None
    if not form.source.data and not filename:
        raise invalid("source", "is needed for pasted text")


def _permissions(form: PermissionsForm, content: bytes, filename: str) -> PermissionImport:
    with _reading(form, filename, "its text"):
        found = read_permissions(form.catalog.data or content, filename)
    if not form.profile.data:
        raise invalid("profile", "choose the profile that these permissions are for")
    source = form.source.data or PurePath(filename).name
    return PermissionImport(
        found, form.profile.data, source, form.skip_unsupported.data, source_is_guessed=not form.source.data
    )


def _listing(form: ImportForm, content: bytes, filename: str) -> Listing:
    with _reading(form, filename, "a catalog"):
        data = load_file(form.catalog.data or content, filename)
        if has_servers(data):
            form.catalog.data = None  # it may hold secrets, so it is not echoed
            advice = "This page never starts or contacts them. Paste a server's answer to tools/list instead"
            raise invalid("", f"this is a list of MCP servers. {advice}")
        listing = read_catalog(data, "unnamed")
    listing.source = source_name(form.source.data or PurePath(filename).stem)
    listing.partial |= form.partial.data
    return listing


def _changes_to_waiting(edit: Import, waited: list[waiting.Waiting]) -> list[object]:
    return [
        *(offer.fingerprint for offer in waiting.added_by(edit, waited)),
        *((one.key, one.drift.offer.fingerprint, one.rejected) for one in waiting.settled_by(edit, waited)),
    ]


class ImportView(View):
    in_menu_for = "editor"

    @expose("/", methods=("GET", "POST"))
    @needs("editor")
    def index(self) -> ResponseReturnValue:
        if request.method != "POST":
            return self.render("import.html", form=ImportForm(data={"modes": DEFAULT_MODES}))
        form = ImportForm(request.form)
        content, filename = _upload(form)
        shown = _carrying(form, content, filename)
        try:
            listing = _listing(form, content, filename)
            edit = Import(
                [listing],
                prefix=form.prefixed.data,
                modes=tuple(form.modes.data),
                all_opt_in=form.all_opt_in.data,
                accept_changes=form.accept_changes.data,
                withdraw_all=form.withdraw_all.data,
                source_is_guessed=not form.source.data,
            )
            waited = waiting_definitions()
            besides = partial(_changes_to_waiting, edit, waited)
            review = save(edit, always_review=True, message=f"Import {listing.source}", besides=besides)
        except InvalidInputError as error:
            form.mark(error.problems[:20])
            return self.render("import.html", **({"form": form} if "file" in form.problems else shown))
        settled = waiting.settled_by(edit, waited)
        if review or "reviewed" not in request.form:
            return self.render(
                "import.html", review=review, found=edit, listing=listing, settled=settled, **shown
            )
        waiting.remember(service().database, edit)
        if settled:
            flash(f"No longer under Changed: {counted(len(settled), 'earlier definition')}.")
        if added := waiting.added_by(edit, waited):
            flash(f"Waiting for a decision, under Changed: {counted(len(added), 'new definition')}.")
        return redirect(url_for("waiting.index" if added else "projection.index_view"))

    @expose("/permissions", methods=("GET", "POST"))
    @needs("editor")
    def permissions(self) -> ResponseReturnValue:
        page = partial(self.render, "import_permissions.html")
        if request.method != "POST":
            return page(form=PermissionsForm())
        form = PermissionsForm(request.form)
        content, filename = _upload(form)
        shown = _carrying(form, content, filename)
        try:
            edit = _permissions(form, content, filename)
            review = save(edit, always_review=True, message=edit.message)
        except InvalidInputError as error:
            form.mark(error.problems[:200])
            return page(**({"form": form} if "file" in form.problems else shown))
        if review or "reviewed" not in request.form:
            return page(review=review, **shown)
        return redirect(url_for("guardrail.index_view"))
