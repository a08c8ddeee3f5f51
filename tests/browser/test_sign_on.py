"""Single sign-on, at a real OpenID provider."""

import json
import subprocess
from contextlib import closing

import pytest
from playwright.sync_api import expect

from toolpolicy import AccessDeniedError, Store, ToolPolicyResolver

from ..data import ROOT
from ..postgres import free_port
from ..server import Server
from .driving import follow, new_page, press, sign_in
from .test_accessibility import faults


@pytest.fixture
def people(tmp_path):
    return tmp_path / "people.json"


@pytest.fixture
def company(browser, sqlite_url, people, node_modules):
    """A server, and the process of its provider."""
    port = free_port()
    with Store(sqlite_url) as store:
        store.apply({"profiles": [{"name": "coding", "members": ["developers"]}]})
    server = Server(
        sqlite_url,
        TOOLPOLICY_OIDC_ISSUER=f"http://localhost:{port}",
        TOOLPOLICY_OIDC_CLIENT_ID="toolpolicy",
        TOOLPOLICY_OIDC_CLIENT_SECRET="secret",
        TOOLPOLICY_OIDC_ROLES="developers=member,support=viewer",
    )
    callback = f"{server.address}/login/sso/callback"
    command = ["node", ROOT / "tests/node/provider.mjs", str(port), callback, people]
    with server, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as provider:
        try:
            assert "listening\n" in provider.stdout
            yield server, provider
        finally:
            provider.terminate()


@pytest.mark.full
def test_a_group_gives_a_role_and_a_token_and_both_go_with_it(browser, company, people):
    def put_in(*groups):
        people.write_text(json.dumps({"17": {"email": "ana@example.com", "groups": groups}}))

    def sign_on_again():
        page.goto("/login")
        follow(page, "Use single sign-on")  # the provider still knows this browser

    server, provider = company
    page = new_page(browser, server)
    with closing(page.context):
        page.goto("/admin/my-tokens/")
        assert not faults(page)
        follow(page, "Use single sign-on")
        press(page, "Cancel")
        expect(page.get_by_role("alert")).to_contain_text("did not sign you in")
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("Start again")

        put_in("developers")
        page.goto("/admin/my-tokens/")
        follow(page, "Use single sign-on")
        page.get_by_label("Who").fill("17")
        press(page, "Go on")
        page.get_by_label("Label").fill("laptop")
        press(page, "Make token")
        expect(page.get_by_role("status").first).to_contain_text("ana@example.com/laptop")
        secret = page.locator("#environment").inner_text().partition("=")[2]
        assert page.goto("/admin/history/").status == 403

        with ToolPolicyResolver(server.address, token=secret) as runtime:
            assert runtime.resolve(profile="coding").revision
            put_in("support")
            sign_on_again()
            assert page.goto("/admin/history/").status == 200
            with pytest.raises(AccessDeniedError, match="no longer a member"):
                runtime.resolve(profile="coding")
            put_in()
            sign_on_again()
            expect(page.get_by_role("alert")).to_contain_text("You are in no group")
            with pytest.raises(AccessDeniedError, match="revoked"):
                runtime.resolve(profile="coding")

        provider.terminate()
        provider.wait()
        sign_on_again()
        expect(page.get_by_role("alert")).to_contain_text("is not answering")
        sign_in(page)
        assert page.url == f"{server.address}/admin/"
