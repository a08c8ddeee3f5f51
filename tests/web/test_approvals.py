"""The inbox, and a request's page."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import Engine, event

from toolpolicy.policy.decide.request import AdmitRequest
from toolpolicy.policy.model.records import Guardrail
from toolpolicy.service import approvals
from toolpolicy.service.admit import admit
from toolpolicy.service.caller import Caller
from toolpolicy.store.accounts import users

from ..server import PASSWORD
from .pages import Visitor

AMOUNT = {"arguments": ["amount"], "kind": "number", "max": 100}


def policy(*rules, **guardrail):
    rules = [{"tools": ["pay"], "action": "preview", **rule} for rule in rules]
    context = {"modes": ["till"], "guardrails": ["careful"]}
    return {
        "abilities": [{"name": "till/pay", "category": "till"}],
        "projections": [{"name": "pay", "ability": "till/pay", "modes": ["till"]}],
        "guardrails": [{"name": "careful", "approvers": ["viewer", "admin"], "rules": rules, **guardrail}],
        "profiles": [
            {"name": name, "context": context, "record_arguments": True} for name in ("till", "other till")
        ],
    }


@pytest.fixture
def service(app, demo):
    demo.apply(policy(AMOUNT))
    service = app.extensions["toolpolicy"]
    with service.database.writing() as connection:
        connection.execute(approvals.requests.table.delete())  # the demo's
    return service


@pytest.fixture
def call(service):
    def call(arguments, caller="bot", **more):
        request = {"profile": "till", "tool": "pay", "arguments": arguments, "run": "r1", **more}
        return admit(service, Caller(caller, is_token=True), AdmitRequest.parse(request))

    return call


@pytest.fixture
def ask(call):
    return lambda arguments, **more: call(arguments, **more).approval.url


@pytest.fixture
def bystander(app, database):
    users.add(database, "bystander", PASSWORD, "viewer")
    return Visitor(app, "bystander")


def test_a_viewer_signs_in_comes_back_and_approves_with_one_press(app, ask, call):
    link = ask({"amount": 250})
    page = Visitor(app).get(link).press("Sign in", {"username": "viewer", "password": PASSWORD})
    assert page.path == link and page.texts("h1") == ["bot wants to call pay"]
    assert "250" in page.texts("#why li")[0] and page.texts("#call dd") == ["250"]
    page.visitor.get(link, state="approved")
    assert page.visitor.get(f"{link}/answer", state="approved").status == 405
    assert not call({"amount": 250})

    done = page.press("Approve")
    assert "was approved by viewer" in done.text and not done.soup.select("#answer")
    assert call({"amount": 250})
    assert "was approved by viewer, and has been used" in page.visitor.get(link).text
    assert "not taken" not in page.press("Approve").text  # a second press


def test_the_first_answer_stands_and_its_note_reaches_the_model(viewer, admin, ask, call):
    link = ask({"amount": 250})
    late = admin.get(link)
    viewer.get(link).press("Decline", {"note": "Offer a voucher."})
    told = late.press("Approve").text
    assert "Your answer was not taken" in told and "was declined by viewer" in told
    assert "Offer a voucher." in call({"amount": 250}).reasons[0].message


def test_an_expired_request_says_so_and_takes_no_answer(viewer, ask, service):
    page = viewer.get(ask({"amount": 250}))
    service.now = lambda: datetime.now(UTC) + timedelta(hours=25)
    late = page.press("Approve")
    assert "has expired. Nobody answered it." in late.text and "not taken" in late.text
    assert late.texts("#count") == [""]


def test_only_an_approver_answers_and_only_they_and_editors_see_values(bystander, editor, viewer, ask, call):
    link = ask({"amount": 98765.5})
    for visitor, sees in ((bystander, False), (editor, True)):
        page = visitor.get(link)
        assert ("98765.5" in page.html) == sees and not page.soup.select(".answers")
        assert visitor.post(f"{link}/answer", {"state": "approved"}).status == 403
    assert call({"amount": 98765.5}).approval.state == "pending"
    viewer.get(link).press("Decline", {"note": "98765.5 is too much"})
    for path in (link, f"{link}/state", "/admin/approvals/?all=1"):
        assert "by viewer" in (page := bystander.get(path)).text and "98765.5" not in page.html


def test_the_call_is_whole_and_inert_and_no_two_values_look_alike(viewer, ask):
    values = ["a\u200bb", "a\\u200bb", "ab", 1, "1", None, "null", "\u202e", "a\nb", "a\\nb", "\U000e0041"]
    arguments = {f"v{n}": value for n, value in enumerate(values)}
    arguments |= {"amount": 250, "amount\u200b": 2, "<blink>": {"\u2060": "</dd><blink>"}}
    page = viewer.get(ask(arguments | {"long": "word " * 40_000 + "END"}, cwd="/sr\u200bv"))
    shown = dict(zip(page.texts("#call dt"), page.texts("#call dd"), strict=True))
    assert len({shown[f"v{n}"] for n in range(len(values))}) == len(values)
    assert (shown["v0"], shown["v1"]) == (r'"a\u200bb"', r'"a\\u200bb"')
    assert (shown["amount"], shown[r'"amount\u200b"'], shown["cwd"]) == ("250", "2", r'"/sr\u200bv"')
    assert json.loads(shown["long"]) == "word " * 40_000 + "END"
    assert page.texts("#call dd mark") == [r"\u200b", r"\u202e", r"\n", r"\U000e0041", r"\u2060", r"\u200b"]
    assert not page.soup.select("blink") and not set("\u200b\u202e\u2060\U000e0041") & set(page.html)


def test_it_shows_that_callers_run_before_the_call_with_values_for_editors(
    viewer, editor, call, ask, service
):
    call({"amount": 11})
    call({"amount": 22}, caller="another")
    call({"amount": 33}, run="r2")
    link = ask({"amount": 250})
    call({"amount": 44})
    service.recorder.close()
    assert editor.get(link).texts("#before .values") == ['{"amount":11}']
    page = viewer.get(link)
    assert len(page.texts("#before li")) == 1 and not page.texts("#before .values")


def test_an_earlier_request_of_the_run_says_who_answered_it(viewer, ask, service):
    viewer.get(ask({"amount": 900})).press("Decline")
    link = ask({"amount": 450})
    service.recorder.close()
    assert "declined by viewer" in viewer.get(link).texts("#before li")[0]


def test_the_menu_counts_what_waits_for_this_user_and_an_open_list_keeps_its_rows(viewer, editor, ask):
    first, second = ask({"amount": 250}), ask({"amount": 251})
    assert viewer.get("/admin/").texts("#count") == ["2"] and editor.get("/admin/").texts("#count") == [""]
    inbox = viewer.get("/admin/approvals/")
    assert [link["href"] for link in inbox.soup.select("#requests a")] == [first, second]
    assert "Nothing is waiting for you" in editor.get("/admin/approvals/").text
    assert len(editor.get("/admin/approvals/?all=1").texts("#requests li")) == 2

    viewer.get(first).press("Approve")
    assert len(viewer.get("/admin/approvals/").texts("#requests li")) == 1
    followed = viewer.get(inbox.soup.select_one("[data-follows]")["data-follows"])
    assert followed.texts(".state .tag") == ["✓ approved", "? waiting"] and followed.texts("#count") == ["1"]


def test_more_requests_make_no_more_statements(viewer, ask, service):
    def statements():
        service.recorder.close()
        made = []
        event.listen(Engine, "before_cursor_execute", count := lambda *given: made.append(given))
        for path in ("/admin/lint/", "/admin/approvals/", "/admin/approvals/?all=1"):
            viewer.get(path)
        event.remove(Engine, "before_cursor_execute", count)
        return len(made)

    ask({"amount": 250})
    statements()
    few = statements()
    for amount in range(300, 320):
        ask({"amount": amount})
    assert statements() == few


def test_bad_input_gets_a_clear_error(viewer, ask):
    link = ask({"amount": 250})
    for id in ("nothing", "%00", "²"):
        assert "There is no request" in viewer.get(f"/admin/approvals/{id}").text
    for opened in ("-1", "9" * 400, "x"):
        assert viewer.get("/admin/approvals/", opened=opened).status == 200
    for fields in ({}, {"state": "used"}, {"state": "approved", "note": "x" * 1001}):
        assert viewer.post(f"{link}/answer", fields).status == 422
    assert "is waiting" in viewer.get(link).text


def listing(kind, *only, **more):
    return {"arguments": ["x"], "kind": kind, "only": list(only), **more}


@pytest.mark.parametrize(
    ("rule", "value", "also", "other"),
    [
        (listing("text", "a"), ["a", "b"], ["b"], "bb"),
        (listing("path", "/srv"), "/etc/motd", ["/etc/motd"], "/etc/passwd"),
        (listing("url", "a.test"), "https://b.test/x?q=1", ["https://b.test/x"], "https://b.test/y"),
        (listing("email", "*@a.test"), "x@a.test, Y <y@b.test>", ["y@b.test"], "z@b.test"),
        (listing("command", "ls *"), "ls -l && git tag 'v 1'", ["git tag 'v 1'"], "git tag v 1"),
    ],
)
def test_from_now_on_allows_that_value_in_that_profile(
    editor, demo, ask, call, service, rule, value, also, other
):
    demo.apply(policy(rule))
    review = editor.get(ask({"x": value})).press("Allow this from now on")
    assert "Review this change" in review.text and not call({"x": value})
    assert "lets this call run without a question" in review.confirm().text
    [exception] = service.reader.current().policy.find(Guardrail, "careful").exceptions
    assert list(exception.also) == also
    assert call({"x": value}) and not call({"x": other}) and not call({"x": value}, profile="other till")


@pytest.mark.parametrize(
    ("document", "said"),
    [(policy(AMOUNT), "lifts a whole rule"), (policy(preview=["pay"]), "lifts the whole guardrail")],
)
def test_from_now_on_says_when_it_lifts_more_than_the_call(editor, viewer, demo, ask, call, document, said):
    demo.apply(document)
    link = ask({"amount": 250})
    assert "from now on" not in viewer.get(link).text.lower()
    review = editor.get(link).press("Allow this from now on")
    assert said in review.text
    review.confirm()
    assert call({"amount": 9000})


@pytest.mark.parametrize(
    ("rules", "arguments", "said"),
    [
        ([listing("text", "a")], {"x": "b*"}, "has a *"),
        ([listing("email", "a@a.test")], {"x": "*@b.test"}, "cannot allow just this call"),
        ([listing("command", "ls")], {"x": "rm '*'"}, "has a *"),
        ([listing("command", "ls")], {"x": "rm $FILE"}, "cannot allow just this call"),
        ([listing("text", "a")], {"x": "b\u200b"}, "invisible"),
        ([listing("text", "a", arguments=["password"])], {"password": "hunter22"}, "is masked"),
        ([{"arguments": ["x"], "never": ["b"]}], {"x": "b"}, "cannot allow just this call"),
        ([AMOUNT, AMOUNT | {"max": 900, "action": "forbidden"}], {"amount": 250}, "that refuses calls"),
    ],
)
def test_from_now_on_is_not_offered_where_it_would_allow_more_unseen(
    editor, demo, ask, rules, arguments, said
):
    demo.apply(policy(*rules))
    link = ask(arguments)
    for page in (editor.get(link), editor.post(f"{link}/allow")):
        assert said in page.texts("#lasting")[0] and not page.soup.select("#lasting button, #review")


def test_from_now_on_is_not_offered_for_every_run(editor, ask):
    link = ask({"amount": 250}, profile=None, context={"modes": ["till"], "guardrails": ["careful"]})
    assert "would hold for every run" in editor.get(link).text
