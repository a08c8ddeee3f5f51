"""Posting one signed message to the webhook's receiver."""

import json
import socket
import ssl
import threading
from contextlib import closing, suppress
from datetime import datetime
from html import escape
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from time import monotonic
from urllib.parse import urlsplit

from standardwebhooks import Webhook

from ..base.times import iso
from ..base.visible import made_visible
from ..settings import Settings
from ..store.events.outbox import Message

TIME_LIMIT = 10.0  # seconds for a whole try


class Receiver:
    """Its address can be a secret, so no error quotes that, nor anything that the receiver says."""

    def __init__(self, settings: Settings, own_url: str = "") -> None:
        """Links begin with `own_url` if no public address is set."""
        self._url = urlsplit(settings.webhook_url)
        self._signer = Webhook(settings.webhook_secret)
        self.links_to = settings.public_url or own_url.rstrip("/")

    def post(self, message: Message, now: datetime) -> str | None:
        """Why it failed, or None if it was delivered."""
        body = self._body(message)
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "toolpolicy",
            "webhook-id": message.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message.id, now, body),
        }
        try:
            status = self._status_of(body, headers)
        except TimeoutError:
            return f"the receiver did not answer within {TIME_LIMIT:g} s"
        except ssl.SSLCertVerificationError:
            return "the receiver's certificate is not trusted, or is for another host"
        except ssl.SSLError:
            return "no TLS connection could be made"
        except OSError as error:
            return f"the connection failed: {error.strerror or 'it was closed'}"
        except (HTTPException, ValueError):
            return "the receiver's answer is not HTTP"
        if 300 <= status < 400:
            return f"the receiver answered {status}, and redirects are not followed"
        return None if 200 <= status < 300 else f"the receiver answered {status}"

    def _body(self, message: Message) -> str:
        content = message.content
        url = self.links_to + content["path"] if self.links_to else None
        line = made_visible(" ".join(content["text"].split()))
        text = escape(f"{line}\n{url}" if url else line, quote=False)  # Slack acts on <!channel>
        head = {"type": message.type, "timestamp": iso(message.created_at.timestamp())}
        return json.dumps(head | {"text": text, "url": url, "data": content["data"]})

    def _status_of(self, body: str, headers: dict[str, str]) -> int:
        """The answer's body is never read."""
        url, deadline = self._url, monotonic() + TIME_LIMIT
        kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
        with closing(kind(url.netloc, timeout=TIME_LIMIT)) as connection:
            connection.connect()
            # A socket's own limit is for each read, and would let a receiver drip its headers for ever.
            timer = threading.Timer(deadline - monotonic(), _cut_off, [connection.sock])
            timer.daemon = True
            timer.start()
            try:
                connection.request("POST", (url.path or "/") + (url.query and f"?{url.query}"), body, headers)
                with connection.getresponse() as response:
                    return response.status
            finally:
                timer.cancel()
                if monotonic() >= deadline:
                    raise TimeoutError


def _cut_off(connected: socket.socket) -> None:
    with suppress(OSError):
        socket.socket.shutdown(connected, socket.SHUT_RDWR)  # beneath TLS, which another thread is inside
