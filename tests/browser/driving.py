"""Driving the Chromium on PATH."""

import shutil

from ..server import PASSWORD

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def find_chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)


def new_page(browser, server, width=1280, height=900):
    viewport = {"width": width, "height": height}
    return browser.new_context(base_url=server.address, viewport=viewport).new_page()


def signed_in_page(browser, server, width=1280, height=900):
    page = new_page(browser, server, width, height)
    page.goto("/")
    sign_in(page)
    return page


def sign_in(page, name="admin"):
    page.get_by_label("User name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")


def press(page, name):
    """Press a button that loads a page."""
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()
