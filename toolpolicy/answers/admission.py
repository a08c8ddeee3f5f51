"""From the policy's answer for a call to `admit`'s, given what the runtime says of that call."""

from collections.abc import Iterable
from dataclasses import replace

from ..base.words import without_repeats
from ..policy.decide.reasons import Reason
from ..policy.decide.request import AdmitRequest
from .values import Check

DECLINED = Reason(
    "declined", "A person declined this call, so it did not run.", "Ask the person what to do instead."
)
NOBODY_TO_ASK = Reason(
    "nobody_to_ask",
    "Nobody has approved it. This client cannot ask for an approval, so ask the person to do it.",
    "Let the runtime ask its user, or change the policy so that the call needs no approval.",
)
LEFT_TO_CLIENT = Reason(
    "left_to_client",
    "It is left to the client's own prompts, which may let it run unasked.",
    "See the client's own settings for whether it asks.",
)
ANSWER_UNREPORTED = Reason(
    "answer_unreported",
    "The runtime will not report its user's answer, so the call is counted as if it will run.",
    "See the runtime's own log for the answer.",
)
WITHHELD = Reason("withheld", "The runtime withholds this tool.", "See the runtime's log for the cause.")
ALREADY_ADMITTED = Reason(
    "already_admitted",
    "This call has already run on its approval, which is good once.",
    "Make a new call, and have that approved.",
)
NEEDS_APPROVER = Reason(
    "needs_approver",
    "This call is waiting for an approver. Try it again unchanged, and it runs once it is approved.",
    "Ask an approver to answer its request.",
)
ADMIT_REQUIRED = Reason(
    "admit_required",
    "This call must be counted, remembered or put to an approver, and this runtime cannot see to that.",
    "Have the runtime call admit, and not check. An earlier release of toolpolicy needs upgrading.",
)
RUN_STOPPED = Reason(
    "run_stopped",
    "An operator has stopped this run, so none of its calls can run. Stop working, and tell the person.",
    "Resume the run.",
)
# The codes that come from the runtime's word, and not from the policy.
CODES = {reason.code for reason in (DECLINED, NOBODY_TO_ASK, LEFT_TO_CLIENT, WITHHELD, ALREADY_ADMITTED)}
# The runtime will not ask again about a `preview` call with one of these, so it is counted at once.
PRESUMED_TO_RUN = (LEFT_TO_CLIENT.code, ANSWER_UNREPORTED.code)


def settled(check: Check, request: AdmitRequest) -> Check:
    """The policy's answer, given what the runtime says. It does not know if an approval was used already."""
    if request.approval == "declined":
        return refused(check, DECLINED, *_refusals(check))
    if check.action == "forbidden":
        return refused(check, *_refusals(check))
    if request.withheld:
        return refused(check, WITHHELD)
    if check.action == "preview" and request.approval == "approved":
        return replace(check, action="direct", reasons=())
    if check.action == "preview" and request.left_to_client:
        return replace(check, reasons=(*check.reasons, LEFT_TO_CLIENT))
    if check.action == "preview" and not request.can_ask:
        return refused(check, *check.reasons, NOBODY_TO_ASK)
    if check.action == "preview" and not request.reports_answer:
        return replace(check, reasons=(*check.reasons, ANSWER_UNREPORTED))
    return check


def is_presumed_to_run(check: Check) -> bool:
    return any(reason.code in PRESUMED_TO_RUN for reason in check.reasons)


def messages_of(reasons: Iterable[Reason]) -> list[str]:
    return without_repeats(reason.message for reason in reasons)


def declined_by_approver(note: str | None) -> Reason:
    said = f" They said: {note}" if note else ""
    return Reason(DECLINED.code, f"An approver declined this call, so it did not run.{said}", DECLINED.fix)


def needs_approver(check: Check) -> bool:
    """Whether the call waits for a named person, so that the runtime's own user must not be asked."""
    return any(reason.code == NEEDS_APPROVER.code for reason in check.reasons)


def is_for_user(check: Check) -> bool:
    """Whether the runtime is to ask its own user about the call."""
    return check.action == "preview" and not needs_approver(check)


def is_pending(check: Check) -> bool:
    return check.approval is not None and check.approval.state == "pending"


def refused(check: Check, *reasons: Reason) -> Check:
    return replace(check, action="forbidden", reasons=reasons)


def _refusals(check: Check) -> list[Reason]:
    """The reasons that no approval would meet. A call that is refused is not also told to seek one."""
    if check.action != "forbidden":
        return []
    # A reason that was read from JSON has lost `only_asks`, so its code is looked at too.
    return [reason for reason in check.reasons if not reason.only_asks and reason.code != "needs_approval"]
