import pytest
from axe_playwright_python.sync_playwright import Axe

from toolpolicy.web.app import create_app

from .driving import press

AXE = Axe().axe_script
# The arguments that some pages need. Every other page is found in the URL map.
ARGUMENTS = {
    "/admin/resolve/payload": "?profile=codebox sandbox",
    "/admin/users/edit": "?name=admin",
    **{
        f"/admin/{kind}/{view}/": f"?id={name}"
        for kind, name in {
            "ability": "code/git-push",
            "projection": "workspace_git_push",
            "agent": "reviewer",
            "guardrail": "stay in the repo",
            "profile": "needy",
        }.items()
        for view in ("details", "edit")
    },
}
NOT_PAGES = {
    "/admin/suggest/",
    "/admin/suggest/rule",
    "/admin/matrix/export.csv",
    "/admin/activity/export",
    "/admin/audit/export",
}
MORE = [
    "/login",
    "/admin/history/2",
    "/admin/activity/6",
    "/admin/activity/?run=demo-fix-login",
    "/admin/resolve/?profile=guarded sandbox",
    "/admin/run/?id=demo-write-post",
    "/admin/run/?id=demo-search-loop",
    "/admin/guardrail/details/?id=search budget",
    "/admin/guardrail/edit/?id=search budget",
    "/admin/resolve/?profile=blog writer",
    "/admin/resolve/?profile=needy",
    '/admin/resolve/?profile=admin chat&what_if={"agent":"coder"}',
    "/admin/matrix/?profile=admin chat&profile=needy&differ=1",
]


def faults(page):
    """What axe finds serious, at a desk's width and at a phone's, where nothing may stick out."""
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    page.evaluate(AXE)
    found = []
    for width in (1280, 400):
        page.set_viewport_size({"width": width, "height": 800})
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append((page.url, width, "scrolls sideways"))
        for violation in page.evaluate(
            "axe.run({resultTypes: ['violations']}).then((all) => all.violations)"
        ):
            if violation["impact"] in ("serious", "critical"):
                found.append((page.url, width, violation["id"], violation["nodes"][0]["html"]))
    return found


@pytest.fixture(autouse=True)
def needy_profile(store):
    context = {"deny": ["workspace_wirte"], "required_tools": ["send_newsletter"], "agent": "reviewer"}
    needy = {"name": "needy", "context": context, "expect": {"visible": ["workspace_write"]}}
    store.apply({"profiles": [needy]}, force=True, message="To show every kind of note")


@pytest.mark.full
def test_every_page_passes_axe_and_fits_400_pixels(page, url):
    rules = create_app(url).url_map.iter_rules()
    paths = {r.rule for r in rules if "GET" in r.methods and r.rule.startswith("/admin/") and not r.arguments}
    assert len(paths) > 25

    found = []
    for path in [*sorted(paths - NOT_PAGES), *MORE]:
        assert page.goto(path + ARGUMENTS.get(path, "")).ok, path
        found += faults(page)
    assert found == []


@pytest.mark.full
def test_a_refusal_a_review_a_rejected_form_and_an_error_pass_axe_and_fit_400_pixels(page):
    found = []
    for path, button in (
        ("/admin/resolve/?profile=codebox sandbox", "Grant workspace_git_push"),  # a refusal
        ("/admin/resolve/?profile=admin chat", "Grant workspace_write"),  # a review
        ("/admin/ability/new/", "Save"),  # a rejected form
    ):
        page.goto(path)
        press(page, button)
        found += faults(page)
    error_page = page.context.new_page()  # in a tab of its own, because the console reports its status
    assert error_page.goto("/admin/nowhere").status == 404
    assert found + faults(error_page) == []
