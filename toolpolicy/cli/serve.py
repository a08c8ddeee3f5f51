"""`serve`."""

import shlex
from contextlib import suppress

import click

from ..base.errors import UpgradeNeededError, invalid
from ..store.accounts import signins, users
from ..store.sql import schema
from ..store.sql.versions import SCHEMA_VERSION
from . import demo as the_demo
from .listening import listen, url_at
from .options import database_option, database_target, open_service, record_option
from .output import say


@click.command()
@click.option("--demo", is_flag=True, help="Load the demo policy, if the database is empty.")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
@click.option("--workers", type=click.IntRange(1, 256), default=1, show_default=True, help="Processes.")
@record_option
@click.option(
    "--log-decisions", "log", metavar="FILE", help="Also write each decision as a JSON line. - is stdout."
)
@database_option
def serve(demo: bool, host: str, port: int, workers: int, record: bool, log: str | None) -> None:
    """Serve the admin and the HTTP API."""
    from ..service import posting, webhooks
    from ..web import server, sso  # Flask is slow to import, and no other command needs it

    service = open_service(record=demo)  # only the demo's activity is made in this process
    database, proxies = service.database, service.settings.trusted_proxies
    sso.checked(service.settings)
    own_url = url_at(host, port)
    receiver = posting.Receiver(service.settings, own_url) if service.settings.webhook_url else None
    # Tried first, since granian would share the port with whatever else has it open for sharing.
    with listen(host, port) as trial:
        address = trial.getsockname()[0]
    if log and log != "-" and (file := server.open_log(log)):
        file.close()
    if database.is_sqlite and not database.path:
        raise invalid("database", "is in memory, where the server's workers cannot share it; give a file")
    backup = the_demo.upgrade(database) if demo else None
    schema.set_up(database)
    signins.cookie_key(database)
    given = service.settings.admin_password
    password = users.add_first_admin(database, given)  # last, so that no fault can lose a generated password

    say(f"toolpolicy is at {own_url}", bold=True)
    say(f"  Database: {database.name}")
    if backup:
        say(f"  Upgraded the demo's database. It was first backed up to {backup}")
    elif schema.current_version(database) != SCHEMA_VERSION:
        say(
            "  Its schema is an earlier release's. Once all runtimes are upgraded, run: toolpolicy db upgrade"
        )
    if password and given:
        say("  Sign in as admin, with the password in TOOLPOLICY_ADMIN_PASSWORD.")
    elif password:
        say(f"  Sign in as admin, with this password, which is shown only now: {password}", bold=True)
    where = f" --db {shlex.quote(database.name)}" if "db" in click.get_current_context().meta else ""
    if admins := [user.name for user in users.list_all(database) if user.is_local_admin]:
        say(f"  To reset a password: toolpolicy user passwd {shlex.quote(admins[0])}{where}")
    else:
        say(f"  No local user is an admin. To add one: toolpolicy user add NAME --role admin{where}")
    if demo:
        loaded = the_demo.load(service)
        say("  Loaded the demo." if loaded else "  The database is not empty, so the demo was not loaded.")
    if receiver:
        say(f"  Webhooks link to {receiver.links_to}")
        with suppress(UpgradeNeededError):  # the workers say so, and turn them on after the upgrade
            webhooks.turn_on(service)
    service.close()
    server.run(database_target(), address, port, workers, proxies, record, log, receiver)
