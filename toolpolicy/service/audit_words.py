"""Each entry of the audit log as a sentence. Every name is quoted, so none can pose as a part of it."""

from ..base.jsondata import JsonText
from ..base.shapes import Json
from ..base.visible import made_visible
from ..base.words import counted, quoted
from ..store.events.audit import Event
from ..store.events.timeline import REVISION

TOPICS = {
    "sign-ins": ("user.signed_in", "user.sign_in_failed"),
    "failed sign-ins": ("user.sign_in_failed",),
    "users": ("user.added", "user.removed", "user.role_changed", "user.groups_changed", "user.password_set"),
    "tokens": ("token.created", "token.revoked"),
    "policy": (REVISION,),
    "approvals": ("approval.answered",),
    "runs": ("run.stopped", "run.resumed"),
    "erasing": ("activity.erased", "activity.requests_erased"),
}


def on_one_line(text: str) -> str:
    return made_visible(text).replace("\n", "\\n")


def sentence(event: Event) -> str:
    try:
        said = _said(event.kind, event.subject, event.details)
    except (KeyError, TypeError, ValueError):  # a row that a later release wrote, or someone by hand
        said = f"{event.kind} {quoted(event.subject)} {JsonText.of(event.details)}"
    return on_one_line(f"{said}.")


def _said(kind: str, subject: str, about: Json) -> str:
    name = quoted(subject)
    match kind:
        case "user.signed_in":
            return f"Signed in {_way(about)}"
        case "user.sign_in_failed":
            return (
                f"Refused a sign-in as {quoted(about.get('person', subject))} {_way(about)}: {about['cause']}"
            )
        case "user.added":
            groups = f", in the groups {_names(about['groups'])}" if about["groups"] else ""
            return f"Added the user {name} as {about['role']}{groups}"
        case "user.removed":
            return f"Removed the user {name}"
        case "user.role_changed":
            return f"Changed the role of {name} from {about['before']} to {about['after']}"
        case "user.groups_changed":
            return f"Changed the groups of {name} from {_names(about['before'])} to {_names(about['after'])}"
        case "user.password_set":
            return f"Set the password of {name}"
        case "token.created":
            return f"Made the {about['role']} token {name}{_terms(about)}"
        case "token.revoked":
            return f"Revoked the token {name}"
        case "approval.answered":
            call = f"a call of {quoted(about['tool'])} by {quoted(about['caller'])}"
            return f"{about['state'].capitalize()} {call} (request {subject})"
        case "run.stopped" | "run.resumed":
            behalf = f" on behalf of {quoted(about['on_behalf_of'])}" if "on_behalf_of" in about else ""
            return f"{kind.removeprefix('run.').capitalize()} the run {name}{behalf}"
        case "activity.erased":
            return f"Erased {counted(about['decisions'], 'decision')} from the activity ({_filter(about)})"
        case "activity.requests_erased":
            requests = counted(about["requests"], "request")
            return f"Erased the values in {requests} for approval ({_filter(about)})"
        case "policy.changed":
            return f"Stored revision {subject}, {_change(about)}"
    raise KeyError(kind)


def _names(names: list[str]) -> str:
    return ", ".join(map(quoted, names)) or "none"


def _way(about: Json) -> str:
    how = "with a password" if about["method"] == "password" else "through the provider"
    return f"{how}, from {quoted(about['address'])}"


def _terms(token: Json) -> str:
    terms = [
        token["profiles"] and f" for {_names(token['profiles'])}",
        token["owner"] and f", owned by {quoted(token['owner'])}",
        token["audited"] and ", audited",
        token["expires_at"] and f", until {token['expires_at'][:16].replace('T', ' ')} UTC",
    ]
    return "".join(filter(None, terms))


def _filter(about: Json) -> str:
    return ", ".join(f"{key} {quoted(text)}" for key, text in about["filter"].items()) or "no filter"


def _change(revision: Json) -> str:
    parts = [
        f"with {counted(revision['changes'], 'change')}",
        revision["reverts"] and f", to revert revision {revision['reverts']}",
        revision["overrode_contracts"] and ", overriding a contract",
        revision["message"] and f": {quoted(revision['message'])}",
    ]
    return "".join(filter(None, parts))
