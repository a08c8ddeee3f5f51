"""Reading pages and sending their forms, as a browser without scripts would."""

from functools import cached_property
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from werkzeug.datastructures import MultiDict

from ..server import PASSWORD


class Visitor:
    def __init__(self, app, name=None):
        self.client = app.test_client()
        if name:
            form = self.get("/login").fields("Sign in").to_dict()
            self.client.post("/login", data=form | {"username": name, "password": PASSWORD})

    def get(self, path, **query):
        return Page(self, self.client.get(path, query_string=query or None, follow_redirects=True))

    def post(self, path, data=None):
        """With a valid CSRF token."""
        fields = MultiDict(data)
        fields.setdefault("csrf_token", self.get("/login").soup.select_one("[name=csrf_token]")["value"])
        return Page(self, self.client.post(path, data=fields, follow_redirects=True))

    def edit(self, kind, name):
        return self.get(f"/admin/{kind}/edit/", id=name)

    def resolve(self, profile, **query):
        return self.get("/admin/resolve/", profile=profile, **query)


class Page:
    def __init__(self, visitor, response):
        self.visitor, self.response, self.status = visitor, response, response.status_code
        self.path = response.request.path
        self.html = response.text

    @cached_property
    def soup(self):
        return BeautifulSoup(self.html, "html.parser")

    @cached_property
    def text(self):
        return " ".join(self.soup.get_text().split())

    def texts(self, selector):
        return [" ".join(found.get_text().split()) for found in self.soup.select(selector)]

    @property
    def visible(self):
        return self.texts("#visible .tool code")

    def follow(self, text):
        link = next(a for a in self.soup.select("main a") if text in a.get_text())
        return self.visitor.get(urljoin(self.response.request.url, link["href"]).partition("#")[0])

    def _button(self, label):
        buttons = [
            b for b in self.soup.select("button") if label in (b.get_text().strip(), b.get("aria-label"))
        ]
        assert buttons, f"No button {label!r} in: {self.text[:1500]}"
        button = buttons[0]
        return button, self.soup.find(id=button["form"]) if button.get("form") else button.find_parent("form")

    def fields(self, label):
        button, form = self._button(label)
        fields = MultiDict()
        for control in form.select("input[name], select[name], textarea[name]"):
            if control.name == "select":
                fields.add(control["name"], (control.select_one("[selected]") or control.option)["value"])
            elif control.name == "textarea":
                fields.add(control["name"], control.get_text().removeprefix("\n").replace("\n", "\r\n"))
            elif control.get("type") not in ("checkbox", "radio", "file") or control.has_attr("checked"):
                fields.add(control["name"], control.get("value", ""))
        if button.get("name"):
            fields.add(button["name"], button["value"])
        return fields

    def press(self, label, changes=None):
        """Send the button's form with some values changed. None unticks a box."""
        form, fields = self._button(label)[1], self.fields(label)
        for name, value in (changes or {}).items():
            assert self.soup.select_one(f'[name="{name}"]'), f"The form has no control {name!r}"
            fields.setlist(name, [] if value is None else value if isinstance(value, list) else [value])
        url, client = urljoin(self.response.request.url, form.get("action", "")), self.visitor.client
        if form.get("method") == "post":
            return Page(self.visitor, client.post(url, data=fields, follow_redirects=True))
        return Page(self.visitor, client.get(url.partition("?")[0], query_string=fields))

    def confirm(self, reason=""):
        return self.press("Confirm and save", {"reason": reason})
