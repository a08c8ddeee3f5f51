"""Finding the patterns that would have saved the most questions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from sqlalchemy import Connection, or_

from ..activity.question import Asked, Question
from ..activity.recorded import UNASKED
from ..activity.replay.history import Remembered
from ..activity.suggesting.offers import Offer, allow, offers
from ..answers.admission import ADMIT_REQUIRED
from ..base.errors import AccessDeniedError
from ..base.fields import Model, Name, Text
from ..base.shapes import Json
from ..policy.decide.counting import LIMIT_REACHED
from ..policy.edit.draft import Draft
from ..policy.model.policy import Policy
from ..policy.model.records import Guardrail, Profile
from ..store.activity import approvals, evidence, reading
from ..store.activity.columns import CHECK_MARK, names_guardrail
from ..store.activity.tables import SINCE
from .caller import Caller
from .service import Service

MOST_OFFERS, MOST_ROWS = 10, 5_000
SEARCHED_PER_ROW = 4
MOST_READ = 2**20  # characters of arguments


class AskedRequest(Model):
    profile: Name | None = None
    since: Text = "30d"


@dataclass(frozen=True)
class OfferWithDocument(Offer):
    """`document` is for `apply`. It has the guardrail, with the patterns in an exception."""

    document: Json


@dataclass(frozen=True)
class FewerQuestions:
    """Of the `questions`, `not_kept` had no arguments on record. Unless `complete`, there are older ones."""

    questions: int
    not_kept: int
    complete: bool
    offers: list[OfferWithDocument]


def asked(service: Service, caller: Caller, request: AskedRequest) -> FewerQuestions:
    """The command patterns that would have saved people the most questions."""
    policy = service.reader.current().policy
    profile = request.profile and policy.find(Profile, request.profile, "profile").name
    wanted = reading.Filter(profile=profile, since=request.since).at(service.now())
    return fewer_questions(service, caller, policy, wanted, MOST_OFFERS, MOST_ROWS)


def fewer_questions(
    service: Service,
    caller: Caller,
    policy: Policy,
    wanted: reading.Selection,
    most_offers: int,
    most_rows: int,
) -> FewerQuestions:
    if not caller.sees_values:
        raise AccessDeniedError("Patterns would show the values of arguments, so this needs an editor.")
    with service.database.reading(since=SINCE) as connection:
        searched = _latest_stretch(connection, wanted._replace(outcome=None), SEARCHED_PER_ROW * most_rows)
        which = [*searched.conditions(connection), reading.NOT_ALLOWED]
        # Where the client cannot ask, a question is on record as a refusal.
        is_question = or_(
            reading.c.outcome.in_(("asked", "approved")), *map(reading.c.reasons.contains, UNASKED)
        )
        which += [is_question, reading.c.reasons != CHECK_MARK + ADMIT_REQUIRED.code]
        questions = evidence.Questions(connection, which, most_rows)
        # Whoever declined a call, and however the list is filtered, it counts against its pattern.
        since = reading.Selection(wanted.profile, None, None, None, "declined", wanted.start, float("inf"))
        refusals = evidence.Questions(connection, since.conditions(connection), MOST_ROWS)
        by_approvers = approvals.declined(connection, since, policy)
    calls = list(_newest(questions.read(service.database, policy)))
    declined = chain(_newest(iter(by_approvers)), _newest(refusals.read(service.database, policy)))
    held = _held_by_memory(service, policy, which, most_rows)
    left = (call._replace(times=call.times - held[call.question]) for call in calls)
    found = offers(policy, [call for call in left if call.times > 0], declined, most_offers)
    return FewerQuestions(
        questions=sum(call.times for call in calls),
        not_kept=sum(call.times for call in calls if not call.question.arguments),
        complete=searched.start == wanted.start and questions.complete and len(calls) == len(questions),
        offers=[OfferWithDocument(**vars(offer), document=_document(policy, offer)) for offer in found],
    )


def _latest_stretch(connection: Connection, wanted: reading.Selection, most_rows: int) -> reading.Selection:
    """No index finds a question among the refusals, so the search goes back only so many of those rows."""
    which = [*wanted.conditions(connection), reading.NOT_ALLOWED]
    start = connection.scalar(reading.newest(which, 1, reading.c.at).offset(most_rows))
    return wanted if start is None else wanted._replace(start=start)


def _held_by_memory(
    service: Service, policy: Policy, which: list[reading.Condition], most_rows: int
) -> Counter[Question]:
    """The questions that no pattern would have saved, since a limit or an `after` stopped them too."""
    held: Counter[Question] = Counter()
    remembered, reasons = Remembered(policy), reading.c.reasons
    if not remembered.reach:
        return held
    waking = (names_guardrail(reasons, one.name) for one in policy.sorted(Guardrail) if one.after)
    by_memory = or_(reasons.contains(LIMIT_REACHED), reasons.contains(ADMIT_REQUIRED.code), *waking)
    with service.database.reading(since=SINCE) as connection:
        found = evidence.Questions(connection, [*which, by_memory], most_rows)
    for call in _newest(found.read(service.database, policy)):
        held[call.question] += call.times if remembered.has(call.question.tool) else 0
    return held


def _newest(calls: Iterator[Asked]) -> Iterator[Asked]:
    room = MOST_READ
    for call in calls:
        room -= len(call.question.arguments or "")
        if room < 0:
            return
        yield call


def _document(policy: Policy, offer: Offer) -> Json:
    draft = Draft(policy)
    allow(draft, offer.profile, offer.guardrail, offer.tool, offer.patterns)
    return {"version": 1, Guardrail.section: [draft.find(Guardrail, offer.guardrail).to_document()]}
