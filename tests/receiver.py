"""A real Standard Webhooks receiver on loopback."""

import queue
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + "c2VjcmV0" * 4
PATH = "/services/T0/hidden-part?key=hidden-too"


class Receiver(ThreadingHTTPServer):
    """It takes only what it can verify. `answer` is a status, or a function that writes the answer."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer, self.messages = 204, queue.Queue()
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}{PATH}"
        self.settings = {"TOOLPOLICY_WEBHOOK_URL": self.url, "TOOLPOLICY_WEBHOOK_SECRET": SECRET}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def next(self):
        """The next message's body, with its `id`."""
        return self.messages.get(timeout=60)

    def rest(self):
        return [self.next() for _ in range(self.messages.qsize())]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert (self.path, self.headers["Content-Type"]) == (PATH, "application/json")
        body = Webhook(SECRET).verify(
            self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)
        )
        answer = self.server.answer
        self.server.messages.put(body | {"id": self.headers["webhook-id"]})
        with suppress(OSError):
            if callable(answer):
                answer(self.wfile)
            else:
                self.send_response(answer)
                self.send_header("Location", self.server.url)
                self.end_headers()

    def log_message(self, *arguments):
        pass
