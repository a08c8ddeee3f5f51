"""The nginx blocks in the docs, run by a real nginx with TLS in front of a real server."""

import re
import shutil
import ssl
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPSConnection
from types import SimpleNamespace

import pytest

from toolpolicy import DatabaseUnavailableError, ToolPolicyResolver

from ..postgres import free_port
from ..server import PASSWORD, Server
from ..web.pages import Visitor
from .client import SANDBOX, Balancer, Remote, examples, is_listening, wait_until

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
pytestmark = pytest.mark.skipif(
    not (NGINX and shutil.which("openssl")), reason="nginx or openssl is not installed"
)


@pytest.fixture(scope="module")
def behind(live):
    with Server(live.server.url, TOOLPOLICY_TRUSTED_PROXIES="1") as server:
        yield server


@contextmanager
def nginx(block, server, folder):
    port, certificate = free_port(), folder / "policy.example.com.crt"
    subject = "-nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    make = f"openssl req -x509 -newkey ed25519 {subject} -keyout policy.example.com.key -out {certificate}"
    subprocess.run(make.split(), cwd=folder, check=True, capture_output=True)
    block = block.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/ssl", str(folder))
    block = block.replace("http://127.0.0.1:8000", server.address)
    paths = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ access_log off; ssl_protocols TLSv1.3; {paths} {block} }}"
    )
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: is_listening(port))
            yield SimpleNamespace(port=port, address=f"https://localhost:{port}", certificate=certificate)
        finally:
            process.terminate()


class OverTls(Remote):
    def headers(self, more):
        """What a browser at the proxy's address sends."""
        return super().headers(more) | {
            "Host": f"localhost:{self.server.port}",
            "Referer": self.server.address,
        }

    def connect(self):
        trust = ssl.create_default_context(cafile=self.server.certificate)
        return closing(HTTPSConnection("localhost", self.server.port, timeout=60, context=trust))


@pytest.mark.parametrize("prefix", ["", "/toolpolicy"], ids=["at the root", "under a prefix"])
def test_an_operator_signs_in_and_a_runtime_asks_through_nginx(live, behind, tmp_path, monkeypatch, prefix):
    block, location = examples("running/deployment.md", "nginx")
    if prefix:
        block = re.sub(r"location / \{.*?\}", lambda _: location, block, flags=re.DOTALL)

    with nginx(block, behind, tmp_path) as proxy:
        browser = Visitor(Balancer(OverTls(proxy)))
        form = browser.get(f"{prefix}/admin/history/")
        page = form.press("Sign in", {"username": "admin", "password": PASSWORD})
        links = {tag.get("href") or tag["src"] for tag in page.soup.select("[href^='/'], [src^='/']")}

        assert (page.status, page.path) == (200, f"{prefix}/admin/history/")
        assert links and all(link.startswith(f"{prefix}/") for link in links)

        with ToolPolicyResolver(proxy.address + prefix, token=live.token) as resolver:
            with pytest.raises(DatabaseUnavailableError, match="certificate verify failed"):
                resolver.resolve(profile=SANDBOX)
            monkeypatch.setenv("SSL_CERT_FILE", str(proxy.certificate))
            assert resolver.check("workspace_write", profile=SANDBOX)
