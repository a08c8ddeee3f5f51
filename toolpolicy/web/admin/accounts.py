"""Users and tokens, for admins, and each user's own password."""

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...base.errors import ConflictError, InvalidInputError, Problem, UnknownRecordError, invalid, no_such
from ...base.fields import key_of
from ...base.words import some
from ...store.accounts import members, signins, tokens, users
from .. import signin
from ..access import needs
from ..forms.controls import Flag, Line, Picker, Secret, Select
from ..forms.records import RecordForm
from ..state import service, user
from .links import Page
from .view import View

ROLE_LABELS = {
    "member": "Member: answers their approvals, and holds their own tokens",
    "viewer": "Viewer: also sees the policy",
    "editor": "Editor: also changes it",
    "admin": "Admin: also overrides contracts, and manages users and tokens",
}
TOKEN_ROLE_LABELS = {
    "runtime": "Runtime: asks which tools a run gets, and checks calls",
    "viewer": "Viewer: also reads the policy, history and activity, and makes dry runs",
    "editor": "Editor: also changes the policy, under the token's name",
}
_LENGTH = f"At least {users.SHORTEST_PASSWORD} characters."
_GROUPS = "A list of approvers can name a group, and so can a profile's members."


def _owners() -> dict[str, str]:
    return {"": "Nobody"} | {account.name: account.name for account in users.list_all(service().database)}


class UserForm(RecordForm):
    name = Line("User name")
    password = Secret("Password", _LENGTH)
    role = Select("Role", choices=ROLE_LABELS, default="viewer")
    groups = Picker("Groups", _GROUPS, source="groups")


class AccountForm(RecordForm):
    role = Select("Role", choices=ROLE_LABELS)
    groups = Picker("Groups", _GROUPS, source="groups")
    password = Secret(
        "New password", f"Leave it blank to keep the one that they have. {_LENGTH} It signs them out."
    )


class TokenForm(RecordForm):
    name = Line("Name", "Say who holds it. The request log, activity and history show this name.")
    role = Select("Role", "No token overrides a contract or manages accounts.", choices=TOKEN_ROLE_LABELS)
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


class PasswordForm(RecordForm):
    current = Secret("Current password")
    password = Secret("New password", _LENGTH)
    repeat = Secret("New password, again")


def _edited_groups(now: list[str], shown: list[str], sent: list[str]) -> list[str]:
    """Only the form's own edits are made, so an old page puts nobody back in a group."""
    removed = set(map(key_of, set(shown) - set(sent)))
    kept = (name for name in now if key_of(name) not in removed)
    return users.checked_groups([*kept, *(name for name in sent if name not in shown)])


def _change_account(
    account: users.User, opened_with: str, role: str, password: str | None, groups: list[str] | None
) -> str:
    """Make all changes or none, and say which were made. A role that was left as shown is no change."""
    database, by, done = service().database, user().name, []
    if password:
        users.check_password(password)
    if groups is not None:
        users.require_groups(database)
    if role not in (opened_with, account.role):
        if revoked := users.set_role(database, account.name, role, was=opened_with, by=by):
            flash(f"Revoked their tokens that could do more than a {role}: {some(revoked)}.")
        done.append(f"the role {role}")
    if groups is not None:
        users.set_groups(database, account.name, groups, by=by)
        done.append(f"the groups {some(groups)}" if groups else "no group")
    if password:
        users.set_password(database, account.name, password, by=by)
        done.append("a new password")
    return f"Saved {account.name}, with {' and '.join(done)}." if done else "Nothing changed."


class UsersView(View):
    in_menu_for = "admin"

    @expose("/", methods=("GET", "POST"))
    @needs("admin")
    def index(self) -> ResponseReturnValue:
        form, database = UserForm(request.form or None), service().database
        if request.method == "POST":
            try:
                name, password = form.name.data or "", form.password.data or ""
                added = users.add(database, name, password, form.role.data, form.groups.data, by=user().name)
                flash(f"Added the {added.role} {added.name}.")
                return redirect(url_for(".index"))
            except InvalidInputError as error:
                form.mark(error.problems)
        listed = Page(users.list_all(database), 50)
        return self.render("accounts/users.html", form=form, users=listed, groups=users.people(database))

    @expose("/edit", methods=("GET", "POST"))
    @needs("admin")
    def edit(self) -> ResponseReturnValue:
        database, name = service().database, request.args.get("name", "")
        everyone = {account.name: account for account in users.list_all(database)}
        if name not in everyone:
            raise UnknownRecordError(no_such("user", name, everyone))
        groups = users.people(database).get(name, [])
        shown = request.form.getlist("shown_group") if request.form else groups
        form = AccountForm(request.form or None, data={"role": everyone[name].role, "groups": groups})
        form.role.data = form.role.data or everyone[name].role
        opened_with = request.form.get("opened_with", everyone[name].role)
        if request.method == "POST":
            try:
                edited = _edited_groups(groups, shown, form.groups.data)
                changes = form.role.data, form.password.data, None if edited == groups else edited
                stopped = members.stopped_tokens(service().reader)
                flash(_change_account(everyone[name], opened_with, *changes))
                for sentence in members.changes_since(service().reader, stopped):
                    flash(sentence, "warn")
                return redirect(url_for("admin.index" if name == user().name else ".index"))
            except InvalidInputError as error:
                form.mark(error.problems)
            except ConflictError as error:
                form.mark([Problem("role", str(error))])
                opened_with = everyone[name].role
        local_admins = [a.name for a in everyone.values() if a.role == "admin" and not a.from_provider]
        return self.render(
            "accounts/user.html",
            form=form,
            name=name,
            opened_with=opened_with,
            shown=shown,
            account=everyone[name],
            groups=groups,
            is_last_admin=local_admins == [name],
        )

    @expose("/remove", methods=("POST",))
    @needs("admin")
    def remove(self) -> ResponseReturnValue:
        name = request.form.get("name", "")
        if "sure" not in request.form:
            effect = "Their sign-ins end at once."
            owned = [
                t.name for t in tokens.list_all(service().database) if key_of(t.owner or "") == key_of(name)
            ]
            effect += f" So do the tokens that they own: {some(owned)}." if name and owned else ""
            if any(one.name == name and one.from_provider for one in users.list_all(service().database)):
                effect += " They can sign in again, as a new user, for as long as the provider lets them."
            return self.render("accounts/sure.html", name=name, verb="Remove", effect=effect)
        users.remove(service().database, name, by=user().name)
        flash(f"Removed {name}.")
        return redirect(url_for(".index"))


class TokensView(View):
    in_menu_for = "admin"

    @expose("/", methods=("GET", "POST"))
    @needs("admin")
    def index(self) -> ResponseReturnValue:
        form, secret = TokenForm(request.form), None
        if request.method == "POST":
            try:
                expires_at = (
                    tokens.parse_expiry(form.expires.data, service().now()) if form.expires.data else None
                )
                name, role = form.name.data or "", form.role.data or "runtime"
                wanted = name, form.profiles.data, expires_at, role, form.owner.data
                secret = tokens.create(
                    service().reader, *wanted, audited=bool(form.audited.data), by=user().name
                )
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
        name = request.form.get("name", "")
        if "sure" not in request.form:
            effect = "Its next request is refused, on every server."
            return self.render("accounts/sure.html", name=name, verb="Revoke", effect=effect)
        tokens.revoke(service().database, name, by=user().name)
        flash(f"Revoked {name}.")
        return redirect(url_for(".index"))


class PasswordView(View):
    in_menu_for = None

    @expose("/", methods=("GET", "POST"))
    @needs("member")
    def index(self) -> ResponseReturnValue:
        if user().from_provider:
            raise ConflictError("You use single sign-on, so you have no password here.")
        form, name, database = PasswordForm(request.form), user().name, service().database
        if request.method == "POST":
            new = form.password.data or ""
            try:
                if new != (form.repeat.data or ""):
                    raise invalid("repeat", "is not the same as the new password")
                if not signins.is_password(
                    database, name, form.current.data or "", request.remote_addr or ""
                ):
                    raise invalid("current", "is not your password")
                users.set_password(database, name, new, by=name)
                signin.start(name, new)  # a new password ends every sign-in, this one too
                flash("Your password is changed, and your other sign-ins have ended.")
                return redirect(url_for("admin.index"))
            except InvalidInputError as error:
                form.mark(error.problems)
            except signins.ThrottledError as error:
                form.mark([Problem("current", str(error))])
        return self.render("accounts/password.html", form=form)
