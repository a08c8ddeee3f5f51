"""An OpenID provider on loopback that says whatever a test tells it to, as no real one would."""

import base64
import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import parse_qsl

from joserfc import jwt
from joserfc.jwk import ECKey

KEY, OTHER_KEY = (ECKey.generate_key("P-256", {"kid": "one"}) for _ in range(2))


def signed(claims, key=KEY):
    return jwt.encode({"alg": "ES256", "kid": "one"}, claims, key)


def encoded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def unsigned(claims):
    return "".join(f"{encoded(json.dumps(part).encode())}." for part in ({"alg": "none"}, claims))


class Issuer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.claims, self.sign, self.asked = {}, signed, {}
        self.hangs_at, self.is_hanging, self.closing = None, Event(), Event()
        self.answers = {
            "/jwks": {"keys": [KEY.as_dict(private=False)]},
            "/.well-known/openid-configuration": {
                "issuer": self.address,
                "jwks_uri": f"{self.address}/jwks",
                "id_token_signing_alg_values_supported": ["ES256", "none"],
                **{f"{n}_endpoint": f"{self.address}/{n}" for n in ("authorization", "token", "userinfo")},
            },
        }

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, path):
        now = int(time.time())
        claims = {"iss": self.address, "aud": "toolpolicy", "iat": now, "exp": now + 300, **self.claims}
        token = self.sign({name: value for name, value in claims.items() if value is not None})
        usual = {
            "/token": {"access_token": "access", "token_type": "Bearer", "id_token": token},
            "/userinfo": {"sub": claims.get("sub")},
        }
        return (usual | self.answers)[path]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.asked[self.path] = dict(parse_qsl(form))
        if self.path == self.server.hangs_at:
            self.server.is_hanging.set()
            self.server.closing.wait()
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(self.server.answer(self.path)).encode())

    do_POST = do_GET

    def log_message(self, *message):
        pass
