"""Changing one's own password."""

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...base.errors import ConflictError, InvalidInputError, Problem, invalid
from ...store.accounts import signins, users
from .. import signin
from ..access import needs
from ..forms.controls import Secret
from ..forms.records import RecordForm
from ..state import service, user
from .users import PASSWORD_LENGTH
from .view import View


class PasswordForm(RecordForm):
    current = Secret("Current password")
    password = Secret("New password", PASSWORD_LENGTH)
    repeat = Secret("New password, again")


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
