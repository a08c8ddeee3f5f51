"""Remakes the pictures in docs/images from the demo: `make screenshots`."""

import tempfile

from playwright.sync_api import sync_playwright

from .browser.driving import launch, press, signed_in_page
from .data import ROOT
from .server import Server

IMAGES = ROOT / "docs/images"


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(f"{folder}/demo.db", "--demo") as server,
        sync_playwright() as playwright,
    ):
        page = signed_in_page(launch(playwright), server)
        page.goto("/admin/resolve/?profile=codebox sandbox")
        page.screenshot(path=IMAGES / "resolve.png")

        page.goto("/admin/matrix/?differ=1")
        page.screenshot(path=IMAGES / "matrix.png")

        page.goto("/admin/activity/?since=30min")
        page.screenshot(path=IMAGES / "activity.png")

        page.goto("/admin/guardrail/edit/?id=stay in the repo")
        page.locator("summary", has_text="'npm test'").click()
        page.locator("[name=rules-1-only]").fill("npm *\ngit status *")
        press(page, "Save")
        page.set_viewport_size({"width": 1280, "height": 720})
        page.screenshot(path=IMAGES / "review.png")


if __name__ == "__main__":
    main()
