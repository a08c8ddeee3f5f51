"""`webhooks`."""

from datetime import datetime

import click

from ..base.errors import invalid
from ..base.shapes import Json
from ..base.times import iso, system_clock
from ..settings import Settings
from ..store.events import outbox
from ..store.events.outbox import Message
from .options import database_option, json_option, open_service, options
from .output import say, show_json, show_table


@click.group()
@database_option
def webhooks() -> None:
    """See which webhooks have failed, and send a test message."""


@webhooks.command("list")
@click.option("--all", "every", is_flag=True, help="Also those that were delivered.")
@options(json_option, database_option)
def list_messages(every: bool, as_json: bool) -> None:
    """List the messages that are not delivered, newest first, and why."""
    service = open_service()
    now = service.now()
    with service.database.reading(since=outbox.SINCE) as connection:
        seen_at = outbox.sender_seen_at(connection)
        found = outbox.newest(connection, *([] if every else [outbox.c.due_at.is_not(None)]))
    rows = [_row(message, now) for message in found]
    if outbox.is_on(seen_at, now):
        say(f"Webhooks are on. A server that sends them was running at {seen_at:%Y-%m-%d %H:%M} UTC.")
    else:
        say("Webhooks are off. To turn them on, start `toolpolicy serve` with TOOLPOLICY_WEBHOOK_URL.")
    if as_json:
        show_json(rows)
    elif rows:
        head = [name.replace("_", " ").upper() for name in rows[0]]
        show_table([head, *(["" if cell is None else str(cell) for cell in row.values()] for row in rows)])
    else:
        say("There are no messages." if every else "No message is waiting or has failed.")


def _row(message: Message, now: datetime) -> Json:
    state = message.state(now)
    return {
        "id": message.id,
        "type": message.type,
        "time": iso(int(message.created_at.timestamp())),
        "state": state,
        "tries": message.tries,
        "next_try": iso(int(message.due_at.timestamp())) if message.due_at and state == "waiting" else None,
        "error": message.error,
    }


@webhooks.command()
def test() -> None:
    """Post one message now, with this terminal's settings. Exits with 1 if it is not delivered."""
    from ..service.posting import Receiver  # no other command needs to sign

    settings, now = Settings(), system_clock()
    if not settings.webhook_url:
        raise invalid("TOOLPOLICY_WEBHOOK_URL", "is not set; give this command the server's settings")
    message = Message.new(now, "webhook.test", "This is a test message from toolpolicy.", "/admin/", {})
    if error := Receiver(settings).post(message, now):
        say(f"The test message was not delivered: {error}.")
        click.get_current_context().exit(1)
    say(f"The test message was delivered, as {message.id}.")
