"""Changing the policy. Each use case makes an edit, and `commit` hands it to the one write path."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from pydantic import Field, StrictStr, WithJsonSchema
from typing_extensions import TypedDict

from ..base.errors import AccessDeniedError, ConflictError, invalid
from ..base.fields import Model, Name, RevisionNumber, Text
from ..base.shapes import IfAny
from ..policy.edit.change import Change, Plan
from ..policy.edit.document import Document
from ..policy.edit.draft import Edit
from ..policy.model.policy import Policy
from ..store.sql import schema
from ..store.write import WriteOptions, check_contracts, plan_of, reverting, write
from .caller import Caller
from .replay import replayed
from .service import Service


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


class Sentences(TypedDict):
    cautions: list[str]
    broken: list[str]


@dataclass(frozen=True)
class ChangeReport(Change):
    """A change, with the sentences that the command line prints if the request asked for `details`."""

    details: Annotated[Sentences | None, IfAny] = None


def apply(service: Service, caller: Caller, request: ApplyRequest) -> ChangeReport:
    """Add or replace the records of a policy document."""
    _require_right(caller, request)  # before a large document is read
    if (request.document is None) == (not request.files):
        raise invalid("document", "give a document or files" + (", not both" if request.files else ""))
    document = Document.of_files(request.files) if request.files else Document(request.document)
    return commit_and_report(service, caller, request, partial(document.apply_to, prune=request.prune))


def revert(service: Service, caller: Caller, request: RevertRequest) -> ChangeReport:
    """Undo one revision, as a new one."""
    _require_right(caller, request)
    # The default is no reason for overriding a contract, so a forced revert does not get it.
    if not request.message.strip() and not request.force:
        request = request.but(message=f"Revert revision {request.revision}")
    return commit_and_report(service, caller, request, reverting(service.reader, request.revision))


def commit_and_report(service: Service, caller: Caller, request: ChangeRequest, edit: Edit) -> ChangeReport:
    """`commit` for the command line and the API. It also sets up an empty database."""
    if schema.is_empty(service.database):
        change = _commit_first(service, caller, request, edit)
    else:
        change = commit(service, caller, request, edit)
    details = Sentences(cautions=list(change.cautions), broken=list(map(str, change.broken_contracts)))
    return ChangeReport(**vars(change), details=details if request.details else None)


def commit(
    service: Service,
    caller: Caller,
    request: ChangeRequest,
    edit: Edit,
    approve: Callable[[Plan], None] | None = None,
) -> Change:
    """Store an edit, or for a dry run only work it out. `approve` sees the plan, and may raise to stop it."""
    _require_right(caller, request)
    options = _options(caller, request)
    if request.dry_run:
        plan, revision = plan_of(service.reader, edit, options)
        return replace(plan.result(revision), replay=replayed(service, caller, plan))
    return write(service.reader, edit, options, approve)


def _commit_first(service: Service, caller: Caller, request: ChangeRequest, edit: Edit) -> Change:
    """Tried in memory first, so that neither a dry run nor a mistake leaves a new database behind."""
    change = Plan(Policy(now=service.now()), edit).result(0)
    if request.if_revision:
        raise ConflictError(
            f"The change was meant for revision {request.if_revision}, but the store is empty."
        )
    if request.dry_run:
        return change
    check_contracts(change, _options(caller, request))
    schema.set_up(service.database)
    return commit(service, caller, request, edit)


def _require_right(caller: Caller, request: ChangeRequest) -> None:
    if request.force and not caller.can("admin"):
        raise AccessDeniedError("No token can force a change past a contract. Update the contract instead.")
    if not request.dry_run and not caller.can("editor"):
        raise AccessDeniedError(f"A {caller.role} token can only make dry runs. Writing needs an editor's.")


def _options(caller: Caller, request: ChangeRequest) -> WriteOptions:
    """Only the owner can name another author."""
    author, message = request.author or caller.name, request.message.strip()
    if author != caller.name and not caller.can("owner"):
        author, message = caller.name, f"{message} (on behalf of {author})".lstrip()
    conditions = {"force": request.force, "if_revision": request.if_revision}
    return WriteOptions.parse(
        {"author": author, "by_token": caller.is_token, "message": message, **conditions}
    )
