"""Changing the policy. Each operation makes an edit, and `commit` hands it to the one write path."""

from functools import partial
from typing import Annotated, Any

from pydantic import Field, StrictStr, WithJsonSchema

from ..base.errors import AccessDeniedError, ConflictError, invalid
from ..base.fields import Model, Name, RevisionNumber, Text
from ..client.server import RefusedChangeError
from ..policy.edit.change import BrokenContractError, Change, Plan
from ..policy.edit.document import Document
from ..policy.edit.draft import Edit
from ..policy.model.policy import Policy
from ..store.reader import Reader
from ..store.sql import schema
from ..store.write import WriteOptions, check_contracts, reverting, write
from .operation import Caller, Json


class ChangeRequest(Model):
    message: Text = Field(default="", description="Why, for the history.")
    author: Name | None = Field(
        default=None, description="Noted in the message. A token's change is recorded under its own name."
    )
    dry_run: bool = Field(default=False, description="Work out the change, and store nothing.")
    force: bool = Field(default=False, description="Refused: no token overrides a contract.")
    if_revision: RevisionNumber | None = Field(default=None, description="Refuse if the store has moved on.")
    details: bool = Field(default=False, description="Add the sentences that the command line prints.")


class ApplyRequest(ChangeRequest):
    """Give `document`, as a mapping or as YAML or JSON text, or else `files`, from each name to its text."""

    document: Annotated[Any, WithJsonSchema({"type": ["object", "string"]})] = None
    files: dict[str, StrictStr] | None = None
    prune: Annotated[Any, WithJsonSchema({"type": ["boolean", "array"], "items": {"type": "string"}})] = (
        Field(
            default=False,
            description="Also delete the other records: all of them, or those of the listed kinds.",
        )
    )


class RevertRequest(ChangeRequest):
    revision: RevisionNumber


def apply(reader: Reader, request: ApplyRequest, caller: Caller) -> Json:
    """Add or replace the records of a policy document."""
    options = options_of(request, caller)
    if (request.document is None) == (not request.files):
        raise invalid("document", "give a document or files" + (", not both" if request.files else ""))
    document = Document.of_files(request.files) if request.files else Document(request.document)
    return _as_seen_by(
        caller, commit(reader, partial(document.apply_to, prune=request.prune), options, request.details)
    )


def revert(reader: Reader, request: RevertRequest, caller: Caller) -> Json:
    """Undo one revision, as a new one."""
    options = options_of(request, caller)
    # The default is no reason for overriding a contract, so a forced revert does not get it.
    if not options.message and not options.force:
        options = options.but(message=f"Revert revision {request.revision}")
    return _as_seen_by(caller, commit(reader, reverting(reader, request.revision), options, request.details))


def without_values(replay: Json) -> Json:
    return replay | {"changed": [row | {"arguments": None} for row in replay["changed"]]}


def _as_seen_by(caller: Caller, change: Json) -> Json:
    hidden = "replay" in change and not caller.sees_values
    return change | {"replay": without_values(change["replay"])} if hidden else change


def options_of(request: ChangeRequest, caller: Caller) -> WriteOptions:
    """The options of the write, if the caller may make it."""
    author, message = request.author or caller.name, request.message.strip()
    if caller.role != "owner":
        if request.force:
            raise AccessDeniedError(
                "No token can force a change past a contract. Update the contract instead."
            )
        if caller.role != "editor" and not request.dry_run:
            raise AccessDeniedError(
                f"A {caller.role} token can only make dry runs. Writing needs an editor's."
            )
        if author != caller.name:
            author, message = caller.name, f"{message} (on behalf of {author})".lstrip()
    conditions = request.model_dump(include={"dry_run", "force", "if_revision"})
    return WriteOptions.parse({"author": author, "message": message, **conditions})


def commit(reader: Reader, edit: Edit, options: WriteOptions, details: bool) -> Json:
    try:
        return _told(_write(reader, edit, options), details)
    except BrokenContractError as error:
        raise RefusedChangeError(str(error), error.change.to_dict()) from None


def _told(change: Change, details: bool) -> Json:
    sentences = {"cautions": list(change.cautions), "broken": list(map(str, change.broken_contracts))}
    return change.to_dict() | ({"details": sentences} if details else {})


def _write(reader: Reader, edit: Edit, options: WriteOptions) -> Change:
    if schema.is_empty(reader.database):
        # Tried in memory first, so that neither a dry run nor a mistake leaves a new database behind.
        change = Plan(Policy(), edit).result(0)
        if options.if_revision:
            raise ConflictError(
                f"The change was meant for revision {options.if_revision}, but the store is empty."
            )
        if options.dry_run:
            return change
        check_contracts(change, options)
        schema.set_up(reader.database)
    return write(reader, edit, options)
