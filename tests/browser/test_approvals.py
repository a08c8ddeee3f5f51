"""An approver on a phone."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from playwright.sync_api import expect

from toolpolicy import Store, ToolPolicyResolver
from toolpolicy.store.accounts import tokens, users
from toolpolicy.store.reader import Reader
from toolpolicy.store.sql.database import Database

from ..receiver import Receiver
from ..server import PASSWORD, Server
from ..service.approving import CALL, SHOP
from .driving import new_page, press, sign_in
from .test_accessibility import faults

NEWS = {"timeout": 30_000}


@pytest.fixture
def ask(page, url, store, database):
    """Opens a request that the page's admin may answer, and so may ana."""
    [guardrail] = SHOP["guardrails"]
    store.apply(SHOP | {"guardrails": [guardrail | {"approvers": ["admin", "ana"]}]}, force=True)
    users.add(database, "ana", PASSWORD, "viewer")
    page.set_viewport_size({"width": 400, "height": 800})
    with ToolPolicyResolver(url) as resolver:
        yield lambda **arguments: resolver.admit("refund", **CALL | {"arguments": arguments}).approval


@pytest.mark.full
def test_a_viewer_follows_a_verified_webhooks_link_and_approves_and_the_agent_goes_on(browser, sqlite_url):
    with Store(sqlite_url) as store, closing(Database(sqlite_url)) as database:
        store.apply(SHOP)
        users.add(database, "ben", PASSWORD, "viewer", ["finance"])
        token = tokens.create(Reader(database), "support-bot", ["support"])
    with (
        Receiver() as receiver,
        Server(sqlite_url, **receiver.settings) as server,
        ToolPolicyResolver(server.address, token=token) as agent,
        ThreadPoolExecutor() as threads,
        closing((phone := new_page(browser, server, 400, 800)).context),
    ):
        waiting = threads.submit(agent.admit, "refund", **CALL, wait=120)
        message = receiver.next()
        assert message["type"] == "approval.requested"
        phone.goto(message["url"])
        sign_in(phone, "ben")
        expect(phone.get_by_role("heading", level=1)).to_have_text("support-bot wants to call refund")
        expect(phone.locator("#call dd")).to_have_text(["450"])
        assert phone.evaluate("document.documentElement.scrollWidth") <= 400 and not waiting.done()

        press(phone, "Approve")
        answer = waiting.result()
        assert (answer.action, answer.approval.state) == ("direct", "used")
        expect(phone.locator("#fate")).to_contain_text("was approved by ben, and has been used", **NEWS)


@pytest.mark.full
def test_anothers_answer_shows_without_losing_the_note_or_moving_a_button(page, ask, cli):
    asked = ask(amount=450)
    page.goto(asked.url)
    page.get_by_label("Note for the model").fill("Half typ")
    places = "[...document.querySelectorAll('button')].map((one) => one.getBoundingClientRect().toJSON())"
    before = page.evaluate(places)

    cli("approvals", "decline", asked.id, "--author", "ana")
    expect(page.locator("#fate")).to_contain_text("was declined by ana", **NEWS)
    expect(page.get_by_role("button", name="Approve")).to_be_disabled()
    page.keyboard.type("ed")
    expect(page.get_by_label("Note for the model")).to_have_value("Half typed")
    assert page.evaluate(places) == before


@pytest.mark.full
def test_the_inbox_adds_rows_at_its_end_and_says_when_it_is_out_of_date(page, ask, cli):
    first = ask(amount=450)
    page.goto("/admin/approvals/")
    count = int(page.locator("#count-on-opener").inner_text())
    links = page.locator("#requests a")
    before = [link.bounding_box() for link in links.all()]

    cli("approvals", "approve", first.id, "--author", "ana")
    ask(amount=451), ask(amount=452)
    expect(links).to_have_count(count + 2, **NEWS)
    expect(page.locator(f"#request-{first.id}")).to_contain_text("approved by ana")
    expect(page.locator("#count-on-opener")).to_have_text(str(count + 1))
    assert [link.bounding_box() for link in links.all()[:count]] == before

    page.context.clear_cookies()
    expect(page.locator("#stale")).to_be_visible(**NEWS)


@pytest.mark.full
def test_a_request_passes_axe_and_fits_400_pixels_at_each_step(page, ask):
    asked = ask(amount=450, text="w" * 300 + " " * 300 + "\u202e\n", **{"k" * 90: [{"a": "שלום"}]})
    found = []
    for path in ("/admin/approvals/", "/admin/approvals/?all=1", asked.url):
        page.goto(path)
        found += faults(page)
    for button in ("Approve", "Allow this from now on"):
        press(page, button)
        found += faults(page)
    assert found == []
