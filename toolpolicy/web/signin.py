"""Signing in and out."""

import re

from flask import Blueprint, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from ..base.errors import DatabaseUnavailableError
from ..store.accounts import signins
from .access import ANYONE, needs
from .state import service

blueprint = Blueprint("signin", __name__)

SIGNED_OUT_HERE = (
    "This browser is signed out. The database is away, so a copy of its cookie would go on working until"
    " the sign-in expires or your password changes."
)


@blueprint.get("/")
@needs("member")
def root() -> ResponseReturnValue:
    return redirect(url_for("admin.index"))


@blueprint.route("/login", methods=["GET", "POST"])
@needs(ANYONE)
def login() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("login.html")
    try:
        if start(request.form.get("username", ""), request.form.get("password", "")):
            return go_back(request.args.get("next", ""))
    except signins.ThrottledError as error:
        return render_template("login.html", error=error), 429, {"Retry-After": str(signins.WINDOW.seconds)}
    return render_template("login.html", error="The user name or the password is wrong.")


def start(name: str, password: str) -> bool:
    """Sign this browser in, if the password is right."""
    secret = signins.sign_in(service().database, name, password, request.remote_addr or "")
    if secret:
        keep(secret)
    return secret is not None


def keep(secret: str) -> None:
    """Put a new sign-in in this browser's cookie, and end the one that it had."""
    if "sign_in" in session:
        signins.sign_out(service().database, session["sign_in"])
    session["sign_in"] = secret  # the CSRF token stays, so that forms in other tabs can still be sent


def go_back(back: str) -> ResponseReturnValue:
    """Only to this site's own pages, so that a link to the form cannot send anyone elsewhere."""
    home = url_for("admin.index")
    return redirect(back if re.fullmatch(re.escape(home) + r"[^\x00-\x1f\\]*", back) else home)


@blueprint.post("/logout")
@needs(ANYONE)  # finding out who is asking would need the database
def logout() -> ResponseReturnValue:
    # The CSRF token stays, so that a form in another tab can be sent after the next sign-in.
    if secret := session.pop("sign_in", None):
        try:
            signins.sign_out(service().database, secret)
        except DatabaseUnavailableError:
            flash(SIGNED_OUT_HERE, "warn")
    return redirect(url_for("signin.login"))
