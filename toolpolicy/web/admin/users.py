"""The users' pages, for admins."""

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...base.errors import ConflictError, InvalidInputError, Problem, UnknownRecordError, no_such
from ...base.fields import key_of
from ...base.words import some
from ...store.accounts import members, tokens, users
from ..access import needs
from ..forms.controls import Line, Picker, Secret, Select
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
PASSWORD_LENGTH = f"At least {users.SHORTEST_PASSWORD} characters."
_GROUPS = "A list of approvers can name a group, and so can a profile's members."


class UserForm(RecordForm):
    name = Line("User name")
    password = Secret("Password", PASSWORD_LENGTH)
    role = Select("Role", choices=ROLE_LABELS, default="viewer")
    groups = Picker("Groups", _GROUPS, source="groups")


class AccountForm(RecordForm):
    role = Select("Role", choices=ROLE_LABELS)
    groups = Picker("Groups", _GROUPS, source="groups")
    password = Secret(
        "New password", f"Leave it blank to keep the one that they have. {PASSWORD_LENGTH} It signs them out."
    )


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


def _effect_of_removing(name: str) -> str:
    database, effect = service().database, "Their sign-ins end at once."
    owned = [one.name for one in tokens.list_all(database) if one.owner and key_of(one.owner) == key_of(name)]
    if owned:
        effect += f" So do the tokens that they own: {some(owned)}."
    if any(one.name == name and one.from_provider for one in users.list_all(database)):
        effect += " They can sign in again, as a new user, for as long as the provider lets them."
    return effect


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
        account, groups = everyone[name], users.people(database).get(name, [])
        shown = request.form.getlist("shown_group") if request.form else groups
        form = AccountForm(request.form or None, data={"role": account.role, "groups": groups})
        form.role.data = form.role.data or account.role
        opened_with = request.form.get("opened_with", account.role)
        if request.method == "POST":
            try:
                edited = _edited_groups(groups, shown, form.groups.data)
                new_groups = None if edited == groups else edited
                stopped = members.stopped_tokens(service().reader)
                flash(_change_account(account, opened_with, form.role.data, form.password.data, new_groups))
                for sentence in members.changes_since(service().reader, stopped):
                    flash(sentence, "warn")
                return redirect(url_for("admin.index" if name == user().name else ".index"))
            except InvalidInputError as error:
                form.mark(error.problems)
            except ConflictError as error:
                form.mark([Problem("role", str(error))])
                opened_with = account.role
        local_admins = [a.name for a in everyone.values() if a.is_local_admin]
        return self.render(
            "accounts/user.html",
            form=form,
            name=name,
            opened_with=opened_with,
            shown=shown,
            account=account,
            groups=groups,
            is_last_admin=local_admins == [name],
        )

    @expose("/remove", methods=("POST",))
    @needs("admin")
    def remove(self) -> ResponseReturnValue:
        name = request.form.get("name", "")
        if "sure" not in request.form:
            return self.render(
                "accounts/sure.html", name=name, verb="Remove", effect=_effect_of_removing(name)
            )
        users.remove(service().database, name, by=user().name)
        flash(f"Removed {name}.")
        return redirect(url_for(".index"))
