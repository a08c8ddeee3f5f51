"""Lint for approvers: calls that would wait for an answer which no user can give."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

from ...base.fields import key_of
from ...base.words import did_you_mean, nearest, some
from ..model.bits import select
from ..model.policy import Policy
from ..model.records import Guardrail, Profile
from .approvers import OWNER, Lists, asked_about, joined, may_answer
from .decision import Decision
from .finding import Finding
from .gates import Evaluation
from .reasons import Place

People = Mapping[str, Sequence[str]]  # each user's groups


def stored_lists(policy: Policy) -> list[tuple[Place, tuple[str, ...]]]:
    lists = [(Place.of(one, "approvers"), one.approvers) for one in policy.sorted(Guardrail)]
    lists += [(Place.in_context(p.name, "approvers"), p.context.approvers) for p in policy.sorted(Profile)]
    return [(place, names) for place, names in lists if names]


def names_nobody(names: Sequence[str], people: People, *also_known: str) -> str:
    """Says that a list names no user and no group that has one, and what it may have meant."""
    known = [*also_known, *people, *chain.from_iterable(people.values())]
    meant = next(filter(None, (nearest(name, known) for name in names[:8])), None)
    return f"No user is, or is in, {some(map(repr, names))}{did_you_mean(meant) or '.'}"


def lint_approvers(policy: Policy, decisions: Iterable[Decision], people: People) -> Iterator[Finding]:
    """`decisions` are the profiles'."""

    @cache
    def is_answerable(lists: Lists) -> bool:
        by_owner = may_answer(lists, OWNER, (), owner=OWNER)  # any token may get an owner later
        return by_owner or any(may_answer(lists, user, groups, None) for user, groups in people.items())

    for place, names in stored_lists(policy):
        if not is_answerable(joined([names])):
            message = names_nobody(names, people, OWNER)
            remedy = "Correct the list, add the user, or put a user in the group."
            yield Finding("approvers_name_nobody", place, message, remedy)
    reported = set()
    for run in (run for decision in decisions for run in decision.evaluations):
        for tool, clashing in _clashes(run, is_answerable):
            if (names := tuple(one.name for one in clashing)) not in reported:
                reported.add(names)
                yield _in_no_common_list(run, tool, clashing)


def _clashes(
    run: Evaluation, is_answerable: Callable[[Lists], bool]
) -> Iterator[tuple[str, list[Guardrail]]]:
    """A tool, and the fewest guardrails that may ask about one call of it and share no approver."""

    def clash(guardrails: Iterable[Guardrail]) -> bool:
        return not is_answerable(joined(one.approvers for one in guardrails))

    # Guardrails with `after` count too, since one run may wake them all.
    listing = [one for one in run.guardrails if one.enforce and one.approvers and not clash([one])]
    if len(listing) < 2 or not clash(listing):
        return
    # The usable tools are split into sets, each with the guardrails that may ask about all of its tools.
    alike: list[tuple[int, list[Guardrail]]] = [(run.visible & ~run.actions["forbidden"], [])]
    for one in sorted(listing, key=lambda one: one.name):
        asked = asked_about(run, one) & ~run.listed_by([one], "deny")
        split = (((tools & asked, [*asking, one]), (tools & ~asked, asking)) for tools, asking in alike)
        alike = [part for parts in split for part in parts if part[0]]
    for tools, asking in alike:
        if asking and clash(asking):
            for one in tuple(asking):
                if clash(others := [other for other in asking if other is not one]):
                    asking = others
            yield select(run.catalog.names, tools)[0], asking


def _in_no_common_list(run: Evaluation, tool: str, clashing: list[Guardrail]) -> Finding:
    message = (
        f"In the profile {run.profile!r}, the guardrails {some(repr(one.name) for one in clashing)} can ask"
        f" about the same call of {tool!r}, and no one person is among the approvers of each."
    )
    if any(OWNER in map(key_of, one.approvers) for one in clashing):
        message += f" A token's owner counts only where a list says {OWNER!r}."
    remedy = "Name someone in all of these lists, or have only one of the guardrails ask."
    return Finding("no_common_approver", Place.of(clashing[0], "approvers"), message, remedy)
