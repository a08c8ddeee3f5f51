"""The library's way to change the policy."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..policy.edit.change import Change
from ..policy.edit.document import Document
from ..store.reader import Connected, Reader
from ..store.sql import schema
from ..store.sql.database import Database
from ..store.sql.engine import Target
from ..store.write import WriteOptions, write


class Store(Connected):
    """Applies and exports policy documents. It sets up an empty database, unless `create` is false.

    `timeout` is how many seconds the database may leave a read unanswered. Of an `Engine` for an SQLite file
    only the URL is used, and not its pool, listeners or `connect_args`.
    """

    def __init__(self, database: Target, *, create: bool = True, timeout: float | None = None) -> None:
        self._reader = Reader(Database(database, timeout=timeout))
        try:
            if create:
                schema.set_up(self._reader.database)
            else:
                self._reader.database.stamp()
        except BaseException:
            self.close()
            raise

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
        options = WriteOptions.parse(who | {"dry_run": dry_run, "force": force, "if_revision": if_revision})
        return write(self._reader, partial(Document(document).apply_to, prune=prune), options)

    def export(self, *, at: int | None = None) -> dict[str, Any]:
        """The policy as a document, now or as of a revision."""
        return self._reader.at(at).policy.to_document()
