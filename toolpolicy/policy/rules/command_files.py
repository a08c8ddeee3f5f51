"""A command rule with `files`, which also judges what each command touches."""

from collections.abc import Sequence

from .command import CommandKind
from .path import PathKind


class CommandWithFiles(CommandKind):
    def __init__(
        self, only: Sequence[str], never: Sequence[str], touched: PathKind, changed: PathKind
    ) -> None:
        super().__init__(only, never)
        self.touched, self.changed = touched, changed
