"""From a decision to the answers that tell of it."""

from ..answers.values import Explanation, Hidden, Mode, ToolSet, Visible
from ..base.lazy import lazy
from ..formats.tool import Tool, tool_of
from ..policy.decide.decision import Decision
from ..policy.decide.notices import Notice, notices
from ..store.snapshot import Snapshot

UNRECORDED = Notice(
    "unrecorded_change",
    "The policy was changed directly in the database. The next write records that as a revision.",
)


class _Decided:
    """The contents of a `ToolSet`, each part worked out when it is first read."""

    def __init__(self, decision: Decision, unrecorded: bool) -> None:
        self._decision, self._unrecorded = decision, unrecorded

    @lazy
    def tools(self) -> tuple[Tool, ...]:
        return tuple(map(tool_of, self._decision.visible_tools()))

    @property
    def missing_required(self) -> tuple[str, ...]:
        return self._decision.missing_required

    @lazy
    def warnings(self) -> tuple[Notice, ...]:
        return (*([UNRECORDED] if self._unrecorded else []), *notices(self._decision))

    def told(self, warning: Notice) -> Notice:
        return warning


def tool_set(snapshot: Snapshot, decision: Decision) -> ToolSet:
    return ToolSet(snapshot.revision, decision.names, _Decided(decision, snapshot.unrecorded))


def explanation(snapshot: Snapshot, decision: Decision) -> Explanation:
    verdicts = decision.verdicts()
    return Explanation(
        snapshot.revision,
        tuple(Mode(*mode) for mode in decision.modes),
        tuple(Visible(v.tool.name, v.action, v.because) for v in verdicts if v.visible),
        tuple(Hidden(v.tool.name, v.reasons) for v in verdicts if not v.visible),
        decision.missing_required,
        _Decided(decision, snapshot.unrecorded).warnings,
    )
