"""The library's way to change the policy."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

from ..formats.permissions import PermissionImport, read_permissions
from ..policy.edit.change import Change
from ..policy.edit.document import Document
from ..service.caller import Caller
from ..service.changes import ChangeRequest, commit
from ..service.service import Service
from ..store.sql import schema
from ..store.sql.engine import Target

_OWNER = Caller("unknown", "owner")  # the name of one who gives no `author`


class Store:
    """Applies and exports policy documents. It sets up an empty database, unless `create` is false.

    `timeout` is how many seconds the database may leave a read unanswered. Of an `Engine` for an SQLite file
    only the URL is used, and not its pool, listeners or `connect_args`.
    """

    def __init__(self, database: Target, *, create: bool = True, timeout: float | None = None) -> None:
        self._service = Service(database, timeout=timeout)
        try:
            if create:
                schema.set_up(self._service.database)
            else:
                self._service.database.stamp()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Close its connections. An `Engine` that was passed in is left open."""
        self._service.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def apply(
        self,
        document: Mapping[str, Any] | str | bytes,
        *,
        author: str | None = None,
        message: str = "",
        prune: bool | Sequence[str] = False,
        dry_run: bool = False,
        force: bool = False,
        if_revision: int | None = None,
    ) -> Change:
        """Add or replace the records of a document, given as a mapping or as YAML or JSON text.

        `prune` deletes all other records, or those of some kinds, as in `["profiles"]`. A dry run returns
        the contracts that it would break. A real one raises `BrokenContractError`, unless it is forced with
        a `message`.
        """
        who = {"author": author or None, "message": message}
        request = ChangeRequest.parse(who | {"dry_run": dry_run, "force": force, "if_revision": if_revision})
        return commit(self._service, _OWNER, request, partial(Document(document).apply_to, prune=prune))

    def import_permissions(
        self,
        content: str | bytes,
        *,
        profile: str,
        source: str,
        skip_unsupported: bool = False,
        author: str | None = None,
        message: str = "",
        dry_run: bool = False,
        force: bool = False,
    ) -> Change:
        """Store the text of a coding agent's permission file as a profile's rules and exceptions.

        It replaces what the same `source`, such as the file's name, stored for that profile before. The
        change's `cautions` name each entry that is not carried over as it stands.
        """
        edit = PermissionImport(read_permissions(content, source), profile, source, skip_unsupported)
        who = {"author": author or None, "message": message if message or force else edit.message}
        return commit(
            self._service, _OWNER, ChangeRequest.parse(who | {"dry_run": dry_run, "force": force}), edit
        )

    def export(self, *, at: int | None = None) -> dict[str, Any]:
        """The policy as a document, now or as of a revision."""
        return self._service.reader.at(at).policy.to_document()
