"""A replay in sentences, for the terminal and the review page."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from ...base.words import counted
from ...policy.edit.replayed import Replay, ReplayedCause, ReplayedQuestions

_MOST_CAUSES = 10


class Sentence(NamedTuple):
    text: str
    is_risky: bool = False  # it tells of more power, or of something that is not known


# What a call would now do, and the changes of action that mean so.
_MOVES = {
    Sentence("be ALLOWED", True): [("forbidden", "direct"), ("preview", "direct")],
    Sentence("need only an approval", True): [("forbidden", "preview")],
    Sentence("be refused"): [("direct", "forbidden"), ("preview", "forbidden")],
    Sentence("need approval"): [("direct", "preview")],
}


def sentences(replay: Replay) -> list[Sentence]:
    said = [
        *_changed(replay),
        *map(_cause, replay.get("causes", [])[:_MOST_CAUSES]),
        *(_questions(replay["questions"]) if "questions" in replay else ()),
        *_unknown(replay),
    ]
    if not replay["calls"]:
        said.append(Sentence("There is no call of the last 7 days to replay."))
    elif not said:
        calls = _all_calls(replay).removeprefix("the ")
        said.append(Sentence(f"None of the {calls} calls of the last 7 days would get another answer."))
    return [*said, *_left_out(replay)]


def _all_calls(replay: Replay) -> str:
    return f"{'' if replay['complete'] else 'the newest '}{replay['calls']:,}"


def _changed(replay: Replay) -> Iterator[Sentence]:
    counts: Counter[tuple[str, str]] = Counter()
    for row in replay["changed"]:
        counts[row["before"], row["after"]] += row["count"]
    for (verb, is_risky), moves in _MOVES.items():
        if count := sum(counts[move] for move in moves):
            share = f"{count:,} of {_all_calls(replay)}"
            yield Sentence(f"In the last 7 days, {share} calls would now {verb}.", is_risky)


def _cause(cause: ReplayedCause) -> Sentence:
    did = "refused" if cause["action"] == "forbidden" else "asked about"
    first = datetime.fromisoformat(cause["first_at"])
    return Sentence(
        f"The guardrail {cause['guardrail']!r} would have {did} {counted(cause['count'], 'call')}"
        f" {cause['why']}, first on {first:%A} {first.day} {first:%b} at {first:%H:%M} UTC."
    )


def _questions(questions: ReplayedQuestions) -> Iterator[Sentence]:
    more, fewer = questions["more"], questions["fewer"]
    if more or fewer:
        net = counted(abs(more - fewer), f"{'more' if more > fewer else 'fewer'} question")
        parts = f": {more:,} would be new, and {fewer:,} would go" if more and fewer else ""
        yield Sentence(f"People would be asked {'as many questions' if more == fewer else net}{parts}.")
    if reassigned := questions["reassigned"]:
        yield Sentence(f"For {counted(reassigned, 'question')}, who may answer would change.")


def _unknown(replay: Replay) -> Iterator[Sentence]:
    def sentence(which: str, cause: str) -> Sentence:
        return Sentence(f"For {which} the answer is unknown, because {cause}.", True)

    in_order = replay["in_order"]["unknown"] if "in_order" in replay else 0
    if in_order:
        yield sentence(
            f"{in_order:,} of {_all_calls(replay)} recent calls",
            "it hangs on a value that was not kept, on what a person would have said,"
            " or on earlier calls that the record lacks or cannot put in order",
        )
    if others := replay["unknown"] - in_order:
        yield sentence(
            f"{others:,} of {_all_calls(replay)} recent calls",
            "their arguments were not kept, a name was masked, or their profile is gone",
        )
    if masked := replay.get("unknown_contexts"):
        yield sentence(f"{counted(masked, 'request')} for a run's tools", "a name in the context was masked")


def _left_out(replay: Replay) -> Iterator[Sentence]:
    if "in_order" in replay and replay["in_order"]["calls"]:
        yield Sentence("Calls that were not recorded, or were erased, spend and mark nothing here.")
    if dropped := replay["dropped"]:
        yield Sentence(f"{dropped:,} decisions were dropped from the record, and not replayed.", True)
    if not replay["complete"]:
        yield Sentence("There is more activity than one replay reads. Only the newest was replayed.", True)
