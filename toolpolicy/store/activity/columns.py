"""A recorded decision as the columns of its row, and back."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from ...activity.question import Question
from ...activity.recorded import RecordedDecision, Watched

# The keys of a stored request that are about its call, each with its field in a `Question`.
_CALL_KEYS = {"source": "source", "tool": "name_at_source", "base": "base", "cwd": "cwd"}


def request_text(question: Question) -> str:
    """As one JSON object, all of a question that has no column of its own. Empty if there is nothing."""
    keys = json.loads(question.run_keys) if question.run_keys else {}
    for key, field in _CALL_KEYS.items():
        if (value := getattr(question, field)) is not None:
            keys[key] = value
    return to_json(keys).decode() if keys else ""


def question_of(profile: str, request: str | None, tool: str, arguments: str | None) -> Question:
    if not request:
        return Question(profile, "", tool, arguments)
    keys = json.loads(request)
    about_call = {field: keys.pop(key, None) for key, field in _CALL_KEYS.items()}
    return Question(profile, to_json(keys).decode() if keys else "", tool, arguments, **about_call)


def watched_text(watched: Iterable[Watched]) -> str:
    return "\n".join([f"{code} {guardrail}" for code, guardrail in watched])


def decision_of(row: Any) -> RecordedDecision:
    """The row also has its request's JSON, as `request_text`."""
    question = question_of(row.profile, row.request_text, row.tool, row.arguments)
    watched = tuple(Watched(*line.split(" ", 1)) for line in row.watched.split("\n") if line)
    reasons = tuple(row.reasons.split())
    return RecordedDecision(
        row.caller, row.run, question, row.revision, row.outcome, row.action, reasons, watched
    )
