"""Importing an uploaded or pasted catalog. Nothing here starts a command or fetches a URL."""

import base64
import binascii
from pathlib import PurePath

from flask import abort, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...formats.importing import DEFAULT_MODES, Import
from ...formats.incoming import is_server_list, read_catalog
from ...policy.errors import InvalidInputError, Problem, invalid
from ...policy.text import load
from ..access import needs
from ..forms.controls import Flag, Line, Modes, Paragraph
from ..forms.records import RecordForm
from .review import save
from .view import View


class ImportForm(RecordForm):
    catalog = Paragraph("Or paste it")
    source = Line("Source", "Its tools are filed under this name. Blank means the file's name.")
    modes = Modes("Modes of new tools")
    prefixed = Flag("Put the source before each new name")
    all_opt_in = Flag("Distrust read-only hints", "Every new tool then counts as writing, and is opt-in.")
    accept_changes = Flag("Accept changed definitions", "Otherwise a tool keeps the one that was approved.")


def _upload() -> tuple[bytes, str]:
    """The file just chosen, or the one that the page carries: a browser will not send a file twice."""
    if (file := request.files.get("file")) and file.filename:
        return file.read(), file.filename
    try:
        return base64.b64decode(request.form.get("carried", "")), request.form.get("filename", "")
    except (binascii.Error, ValueError):
        abort(400, "The uploaded file was damaged on its way back. Choose it again.")


def _read(form: ImportForm, content: bytes, filename: str) -> Import:
    if not content and not form.catalog.data:
        raise invalid("catalog", "choose a file, or paste a catalog")
    if content and form.catalog.data:
        raise invalid("catalog", "give a file or pasted text, not both")
    source = form.source.data or PurePath(filename).stem
    try:
        data = load(content or form.catalog.data)
        if is_server_list(data):
            form.catalog.data = None  # it may hold secrets, so it is not echoed
            advice = "The web server never starts or contacts them: run `toolpolicy import FILE`"
            raise invalid("", f"this is a list of MCP servers. {advice}")
        if source:
            listing = read_catalog(data, source)
    except InvalidInputError as error:
        raise InvalidInputError(
            *(p if p.place == "source" else Problem("catalog", str(p)) for p in error.problems)
        ) from None
    if not source:
        raise invalid("source", "is needed for pasted text")
    return Import(
        [listing], form.prefixed.data, tuple(form.modes.data), form.all_opt_in.data, form.accept_changes.data
    )


class ImportView(View):
    in_menu_for = "editor"

    @expose("/", methods=("GET", "POST"))
    @needs("editor")
    def index(self) -> ResponseReturnValue:
        if request.method != "POST":
            return self.render("import.html", form=ImportForm(data={"modes": DEFAULT_MODES}))
        form, (content, filename) = ImportForm(request.form), _upload()
        try:
            edit = _read(form, content, filename)
            review = save(edit, always_review=True, message=f"Import {edit.listings[0].source}")
        except InvalidInputError as error:
            form.mark(error.problems[:20])
            return self.render("import.html", form=form)
        if review is None and (edit.accept_changes or not edit.drift):
            for note in edit.notes[:3] if "reviewed" not in request.form else ():
                flash(note[:300])
            return redirect(url_for("projection.index_view"))
        carried = base64.b64encode(content).decode()
        return self.render(
            "import.html", form=form, review=review, found=edit, carried=carried, filename=filename
        )
