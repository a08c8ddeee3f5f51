"""Sending the queued webhooks. Every worker of every server tries, and one at a time gets the turn."""

import logging
import time
from datetime import timedelta
from typing import NoReturn

from ..base.errors import ToolPolicyError
from ..store.events import outbox
from .posting import Receiver
from .service import Service

FIRST_PAUSE, LONGEST_PAUSE = timedelta(seconds=5), timedelta(hours=1)
TURN = timedelta(seconds=30)  # well over the time that a try may take
_NOTED_EVERY = timedelta(minutes=10)

_log = logging.getLogger("toolpolicy.webhooks")


def turn_on(service: Service) -> None:
    """From now on, every process that uses the database queues its events."""
    with service.database.writing(since=outbox.SINCE) as connection:
        outbox.note_sender(connection, service.now())


def send_next(service: Service, receiver: Receiver) -> bool:
    """Whether there was a message to try. It takes no lock to look, and holds none while it posts."""
    database = service.database
    with database.reading(since=outbox.SINCE) as connection:
        seen_at, due = outbox.sender_seen_at(connection), outbox.next_due(connection, service.now())
    if seen_at is None or seen_at < service.now() - _NOTED_EVERY:
        turn_on(service)
    if not due:
        return False
    with database.writing(since=outbox.SINCE) as connection:
        if not (message := outbox.next_due(connection, service.now())):
            return False
        outbox.begin_try(connection, until := service.now() + TURN)
    if error := receiver.post(message, service.now()):
        _log.warning("The webhook %s (%s) was not delivered: %s.", message.id, message.type, error)
        if tally := service.recorder.tally:
            tally.webhook_failed()
    pause = min(FIRST_PAUSE * 2 ** min(message.tries, 20), LONGEST_PAUSE)
    with database.writing(since=outbox.SINCE) as connection:
        outbox.end_try(connection, message, until, service.now(), error, service.now() + pause)
    return True


def keep_sending(service: Service, receiver: Receiver) -> NoReturn:
    """It carries on after any fault. A fault that persists is logged only once."""
    logged = None
    while True:
        try:
            while send_next(service, receiver):
                pass
            logged = None
        except Exception as error:
            fault = str(error) if isinstance(error, ToolPolicyError) else type(error).__name__
            if fault != logged:
                _log.warning("Webhooks cannot be sent for now. %s", logged := fault)
        time.sleep(1)
