"""Each user's own tokens, for the profiles of which they are a member."""

import json
import shlex
from typing import NamedTuple

from flask import request
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...base.errors import InvalidInputError
from ...client.waiting import HOOK_WAIT
from ...formats.clients import CLIENTS
from ...policy.model.records import Profile
from ...store.accounts import members, tokens
from ..access import needs
from ..forms.controls import Line, Select
from ..forms.records import RecordForm
from ..state import public_address, service, snapshot, user
from .tokens import revoke_token
from .view import View

_DAYS = {str(days): f"{days} days" for days in (7, members.USUAL_DAYS, members.MOST_DAYS)}


def _own_profiles() -> dict[str, Profile]:
    policy = snapshot().policy
    with service().database.reading() as connection:
        return {one.name: one for one in members.profiles_of(connection, policy, user().name)}


class OwnTokenForm(RecordForm):
    profile = Select("Profile", choices=lambda: {name: name for name in _own_profiles()})
    label = Line("Label", "Where you will use it, such as laptop. It follows your name in the token's name.")
    days = Select("Expires in", choices=_DAYS, default=str(members.USUAL_DAYS))


class Setup(NamedTuple):
    """What to paste, for a runtime to ask this server about one profile."""

    address: str
    environment: str
    hooks: list[str]
    gateway: str
    library: str


def _setup(profile: Profile, secret: str) -> Setup:
    address = public_address()
    visible = snapshot().decision(profile).visible_tools()
    sources = {found.tool.ability.name.partition("/")[0] for found in visible}
    # The settings themselves hold the path of the member's own Python, so only their machine can print them.
    options = ["--db", address, *(["--wait", str(HOOK_WAIT)] if profile.context.approvers else [])]
    hooks = [
        shlex.join(["toolpolicy", "hook", client, profile.name, *options, "--print-settings"])
        for client in CLIENTS
        if client in sources
    ]
    arguments = ["gateway", profile.name, "--servers", "/path/to/servers.json", "--db", address]
    entry = {"command": "toolpolicy", "args": arguments, "env": {"TOOLPOLICY_TOKEN": secret}}
    gateway = json.dumps({"mcpServers": {"tools": entry}}, ensure_ascii=False)
    library = (
        "from toolpolicy import ToolPolicyResolver\n\n"
        f"resolver = ToolPolicyResolver({address!r})\n"
        f"tools = resolver.resolve(profile={profile.name!r})"
    )
    return Setup(address, f"export TOOLPOLICY_TOKEN={secret}", hooks, gateway, library)


class MyTokensView(View):
    in_menu_for = None

    @expose("/", methods=("GET", "POST"))
    @needs("member")
    def index(self) -> str:
        form, reader, profiles = OwnTokenForm(request.form or None), service().reader, _own_profiles()
        name, secret, chosen = None, None, request.args.get("profile", "")
        if request.method == "POST":
            chosen, days = form.profile.data or "", request.form.get("days", 0, type=int)
            try:
                name, secret = members.create_token(reader, user().name, chosen, form.label.data or "", days)
                form = OwnTokenForm()
            except InvalidInputError as error:
                form.mark(error.problems)
        # The secret is in this one response: a redirect would have to keep it in the cookie.
        profile = None if form.problems else profiles.get(chosen)
        return self.render(
            "accounts/my_tokens.html",
            form=form,
            name=name,
            secret=secret,
            profiles=profiles.values(),
            profile=profile,
            setup=profile and _setup(profile, secret or "YOUR_TOKEN"),
            tokens=[one for one in tokens.list_all(reader.database) if one.owner == user().name],
            stopped=members.stopped_tokens(reader),
        )

    @expose("/revoke", methods=("POST",))
    @needs("member")
    def revoke(self) -> ResponseReturnValue:
        return revoke_token(owned_by=user().name)
