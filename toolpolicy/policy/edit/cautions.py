"""Slips in a change that its impact does not show. Each is a sentence for whoever is about to store it."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from ...base.fields import key_of
from ...base.words import some
from ..decide.contracts import terms
from ..decide.lint_exceptions import lint_exceptions
from ..decide.lint_memory import lint_memory
from ..decide.notices import Spelling
from ..decide.traps import traps
from ..model.bits import select
from ..model.exceptions import in_words
from ..model.policy import Policy, needs
from ..model.records import Agent, Guardrail, Profile, Record
from ..model.schemas import argument_names
from .diff import Pairs
from .future import opened
from .renames import Renamer

# Finding out which future tools a profile would get takes a trial for each category, so it is bounded.
MOST_PROFILES_TRIED = 50


def of_records(after: Policy, pairs: Pairs, follow: Renamer) -> Iterator[str]:
    """`follow` makes an old record speak of others by their new names."""
    spelling, trials = Spelling.of_policy(after), MOST_PROFILES_TRIED
    for old, new in pairs:
        if not isinstance(old or new, Guardrail | Agent | Profile):
            continue
        if old and (new is None or key_of(new.name) != key_of(old.name)):
            yield f"A runtime that asks for the {old.kind} {old.name!r} will get an error."
        if new is None:
            continue
        was = follow(old).but(name=new.name) if old else None
        known = {notice.message for notice in spelling.record(was)} if was else set()
        yield from (notice.message for notice in spelling.record(new) if notice.message not in known)
        if isinstance(new, Guardrail):
            yield from _traps(new, spelling) - _traps(was, spelling)
            yield from _in_need_of_runs(was, new)
        if isinstance(was, Guardrail) and isinstance(new, Guardrail):
            yield from _prolonged(was, new, after.now)
        if was:
            yield from _loosened(was, new)
        if isinstance(was, Profile) and isinstance(new, Profile):
            yield from _dropped_terms(was, new)
            if was.context != new.context and (trials := trials - 1) >= 0:
                yield from _opened(after, was, new)


def _traps(record: Record | None, spelling: Spelling) -> Counter[str]:
    """Counted, so that a second rule with an old rule's mistake is new, and a rule that only moves is not."""
    if not isinstance(record, Guardrail):
        return Counter()
    catalogs = spelling.catalogs
    found = [
        *traps(record, catalogs),
        *lint_memory(record, catalogs),
        *lint_exceptions(spelling.policy, record, catalogs),
    ]
    return Counter(f"In the guardrail {record.name!r}: {trap.message} {trap.remedy}" for trap in found)


def _in_need_of_runs(old: Record | None, new: Guardrail) -> Iterator[str]:
    def goes_by_run(one: Record | None) -> bool:
        if not isinstance(one, Guardrail) or not one.enforce:
            return False
        return bool(one.after) or any(limit.each == "run" for limit in one.limits)

    if goes_by_run(new) and not goes_by_run(old):
        yield (
            f"The guardrail {new.name!r} will go by what a run has done. Where a runtime gives no id for its"
            " run, the calls that it must know of are refused."
        )


def _prolonged(old: Guardrail, new: Guardrail, now: datetime | None) -> Iterator[str]:
    kept = set(new.exceptions)
    ends = {(one.profiles, one.tools): one.ends for one in old.exceptions if one not in kept}
    for one in new.exceptions:
        before = ends.get((one.profiles, one.tools))
        if before and one.is_open(now) and one.is_open(before) and one not in old.exceptions:
            lasts = f"last until {in_words(one.ends)}" if one.ends else "never end"
            yield (
                f"The exception for {some(one.tools)} in the guardrail {new.name!r} will {lasts}."
                f" Its end was {in_words(before)}."
            )


def _loosened(old: Record, new: Record) -> Iterator[str]:
    before, after = ({name for _, model, name in needs(side) if model is Guardrail} for side in (old, new))
    for name in sorted(before - after):
        yield f"The {new.kind} {new.name!r} will no longer have the guardrail {name!r}."
    if isinstance(old, Guardrail) and isinstance(new, Guardrail):
        if old.enforce and not new.enforce:
            yield f"The guardrail {new.name!r} will only watch, so it will refuse nothing."
        if old.always and not new.always:
            yield f"The guardrail {new.name!r} will no longer apply to every run."
        if new.after and not old.after:
            yield f"The guardrail {new.name!r} will not apply until a run has called {some(new.after)}."


def _dropped_terms(old: Profile, new: Profile) -> Iterator[str]:
    kept = {term.key for term in terms(new.expect)}
    dropped = sorted({str(term) for term in terms(old.expect) if term.key not in kept})
    dropped += ["may have no other tool"] if old.expect.exact and not new.expect.exact else []
    if dropped:
        yield f"The contract of {new.name!r} will no longer say that it {some(dropped)}."


def _opened(after: Policy, old: Profile, new: Profile) -> Iterator[str]:
    # An agent or a guardrail that this change deletes can no longer be tried.
    if all(after.get(model, name) for _, model, name in needs(old)) and (
        kinds := opened(after, old.context, new.context)
    ):
        yield f"{new.name!r} will also get the tools that are added later to {some(kinds, 4)}."


def of_guarded_tools(before: Policy, after: Policy) -> Iterator[str]:
    """A rule or a sum knows an argument by its name, so it misses one that is renamed or added."""
    guardrails = after.of(Guardrail).values()
    ruled = [entry for found in guardrails for rule in found.rules for entry in rule.tools]
    for name, moves in _moved_arguments(before, after, ruled):
        yield f"{name!r} has rules on its arguments, and it {moves}. Check the rules."
    summed = [entry for found in guardrails for limit in found.limits if limit.sum for entry in limit.tools]
    for name, moves in _moved_arguments(before, after, summed):
        yield f"A limit adds up an argument of {name!r}, which {moves}. Check the limit."


def _moved_arguments(before: Policy, after: Policy, entries: list[str]) -> Iterator[tuple[str, str]]:
    for tool in select(after.catalog.tools, after.catalog.matching(entries, removing=True)):
        if (old := before.catalog.get(tool.name)) and old.input_schema != tool.input_schema:
            had, has = (set(argument_names(side.input_schema.value)) for side in (old, tool))
            moves = (("gains", has - had), ("loses", had - has))
            if said := " and ".join(f"{verb} {some(sorted(names))}" for verb, names in moves if names):
                yield tool.name, said
