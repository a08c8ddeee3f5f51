"""A recorded decision as the columns of its row, and back."""

import json
from typing import Any

from pydantic_core import to_json
from sqlalchemy import ColumnElement

from ...activity.question import Question
from ...activity.recorded import Objection, RecordedDecision

# The keys of a stored request that are about its call, each with its field in a `Question`.
_CALL_KEYS = {"source": "source", "tool": "name_at_source", "base": "base", "cwd": "cwd"}
# Release 170732e may share the database, and cannot replay a request with a key that it does not know. It
# does pass over the first of two members with one name. So these go in front, as a list under `cwd`, and the
# true `cwd` always follows: {"cwd":[HOME,REAL_PATHS,FACTS],"base":...,"cwd":...}.
_FRONT_FIELDS = ("home", "real_paths", "facts")
_FRONT = '{"cwd":['
# A request's id stands before the codes, after this mark. No release that would misread it knows a schema
# that has requests.
REQUEST_MARK = "#"
CHECK_MARK = "?"  # in the same place, since a `check` has no request


def request_text(question: Question) -> str:
    """As one JSON object, all of a question that has no column of its own. Empty if there is nothing."""
    keys = json.loads(question.run_keys) if question.run_keys else {}
    for key, field in _CALL_KEYS.items():
        if (value := getattr(question, field)) is not None:
            keys[key] = value
    if question.home or question.real_paths or question.facts is not None:
        front = to_json([getattr(question, field) for field in _FRONT_FIELDS]).decode()
        return _FRONT + front[1:] + "," + to_json(keys | {"cwd": question.cwd}).decode()[1:]
    return to_json(keys).decode() if keys else ""


def question_of(profile: str, request: str | None, tool: str, arguments: str | None) -> Question:
    if not request:
        return Question(profile, "", tool, arguments)
    keys = json.loads(request)
    about_call = {field: keys.pop(key, None) for key, field in _CALL_KEYS.items()}
    if request.startswith(_FRONT):
        about_call.update(zip(_FRONT_FIELDS, json.loads(request, object_pairs_hook=list)[0][1], strict=False))
    return Question(profile, to_json(keys).decode() if keys else "", tool, arguments, **about_call)


def reason_texts(decision: RecordedDecision, *, with_rules: bool) -> tuple[str, str]:
    """The columns `reasons` and `watched`. Each objection is a line, after a line of codes in `reasons`."""
    codes = " ".join(decision.reasons)
    if decision.request:
        codes = f"{REQUEST_MARK}{decision.request} {codes}"
    elif decision.is_check and with_rules:
        codes = CHECK_MARK + codes
    if not (decision.enforced or decision.watched):
        return codes, ""
    if not with_rules:
        return codes, "\n".join([f"{code} {guardrail}" for code, guardrail, _ in decision.watched])
    return "\n".join([codes, *map(_line, decision.enforced)]), "\n".join(map(_line, decision.watched))


def _line(objection: Objection) -> str:
    return f"{objection.code} {objection.guardrail}\t{objection.rule}"


def names_guardrail(column: ColumnElement[str], name: str) -> ColumnElement[bool]:
    """Whether one of the column's objections is that guardrail's."""
    return column.contains(f" {name}\t", autoescape=True)


def _objections(lines: str) -> tuple[Objection, ...]:
    parts = (line.partition(" ") for line in lines.split("\n") if line)
    return tuple(Objection(code, *place.rsplit("\t", 1)) for code, _, place in parts)


def codes_of(reasons: str) -> tuple[tuple[str, ...], str, bool]:
    """From that column: the codes, the id of a request for approval, and whether it was a `check`."""
    codes, request = reasons.partition("\n")[0], ""
    if codes.startswith(REQUEST_MARK):
        request, _, codes = codes.removeprefix(REQUEST_MARK).partition(" ")
    return tuple(codes.removeprefix(CHECK_MARK).split()), request, codes.startswith(CHECK_MARK)


def decision_of(row: Any) -> RecordedDecision:
    """The row also has its request's JSON, as `request_text`."""
    question = question_of(row.profile, row.request_text, row.tool, row.arguments)
    codes, request, is_check = codes_of(row.reasons)
    why = codes, _objections(row.watched), _objections(row.reasons.partition("\n")[2]), request, is_check
    return RecordedDecision(row.caller, row.run, question, row.revision, row.outcome, row.action, *why)
