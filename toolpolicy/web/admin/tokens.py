"""Every token, for admins."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...base.errors import InvalidInputError, UnknownRecordError
from ...store.accounts import members, tokens, users
from ..access import needs
from ..forms.controls import Flag, Line, Picker, Select
from ..forms.records import RecordForm
from ..state import service, user
from .links import Page
from .view import View

ROLE_LABELS = {
    "runtime": "Runtime: asks which tools a run gets, and checks calls",
    "viewer": "Viewer: also reads the policy, history and activity, and makes dry runs",
    "editor": "Editor: also changes the policy, under the token's name",
}


def _owners() -> dict[str, str]:
    return {"": "Nobody"} | {account.name: account.name for account in users.list_all(service().database)}


class TokenForm(RecordForm):
    name = Line("Name", "Say who holds it. The request log, activity and history show this name.")
    role = Select("Role", "No token overrides a contract or manages accounts.", choices=ROLE_LABELS)
    profiles = Picker(
        "Bound to profiles",
        "For a runtime. A bound token can ask only about these. With none, it can ask about anything.",
        source="profiles",
    )
    owner = Select(
        "Owner",
        "The user whose agent holds it. They approve its calls only where a list of approvers says owner.",
        choices=_owners,
    )
    expires = Line("Expires", "A span (90d, 6mo, 1y) or a date (2031-06-30). Blank means never.")
    audited = Flag("Audited", "Its calls are recorded in the activity even if it asks for them not to be.")


def revoke_token(owned_by: str | None = None) -> ResponseReturnValue:
    """Ask whether the person is sure, and then revoke the token that the form names."""
    name = request.form.get("name", "")
    if "sure" not in request.form:
        effect = "Its next request is refused, on every server."
        return render_template("accounts/sure.html", name=name, verb="Revoke", effect=effect)
    tokens.revoke(service().database, name, by=user().name, owned_by=owned_by)
    flash(f"Revoked {name}.")
    return redirect(url_for(".index"))


def _create(form: TokenForm) -> str:
    expires = form.expires.data
    return tokens.create(
        service().reader,
        form.name.data or "",
        form.profiles.data,
        tokens.parse_expiry(expires, service().now()) if expires else None,
        form.role.data or "runtime",
        form.owner.data,
        audited=bool(form.audited.data),
        by=user().name,
    )


class TokensView(View):
    in_menu_for = "admin"

    @expose("/", methods=("GET", "POST"))
    @needs("admin")
    def index(self) -> ResponseReturnValue:
        form, secret = TokenForm(request.form), None
        if request.method == "POST":
            try:
                secret = _create(form)
                form = TokenForm()
            except (InvalidInputError, UnknownRecordError) as error:
                form.mark(error.problems)
        # The secret is in this one response: a redirect would have to keep it in the cookie.
        listed = Page(tokens.list_all(service().database), 50)
        stopped = members.stopped_tokens(service().reader)
        return self.render("accounts/tokens.html", form=form, secret=secret, tokens=listed, stopped=stopped)

    @expose("/revoke", methods=("POST",))
    @needs("admin")
    def revoke(self) -> ResponseReturnValue:
        return revoke_token()
