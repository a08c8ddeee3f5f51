"""A what-if: a whole run context that is not stored, and that each page hands on to the next.

It travels as the argument `context`. That goes in the URL when it fits, so that the page can be shared, and
in the body of a POST when it does not. The server keeps nothing.

One that started from a stored profile says at which revision, so that saving it stores only its own edits.
"""

import base64
import hashlib
import re
import zlib
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from flask import Response, request
from werkzeug.datastructures import ImmutableMultiDict

from ...base.errors import invalid
from ...base.jsondata import MAX_BYTES, JsonText
from ...base.read_json import load_json
from ...base.words import quoted
from ...policy.model.context import Context
from ...policy.model.records import Profile

LONGEST_READABLE = 600  # in a URL; a longer context is compressed
LONGEST_IN_A_URL = 6000  # proxies commonly refuse a URL of more than 8 KB


class WhatIf:
    """A context, and `text`, the form in which it travels."""

    def __init__(self, context: Context, opened_at: int | None = None) -> None:
        self.context, self.opened_at = context, opened_at
        start = {} if opened_at is None else {"opened_at": opened_at}
        self.text = str(JsonText.of(context.to_document() | start))
        if len(quote(self.text)) > LONGEST_READABLE:
            self.text = base64.urlsafe_b64encode(zlib.compress(self.text.encode())).decode()
        self.fits_a_url = len(self.text) <= LONGEST_IN_A_URL

    @property
    def key(self) -> str:
        """Short, and different for each context."""
        return hashlib.sha256(JsonText.of(self.context.to_document()).encode()).hexdigest()[:16]

    @classmethod
    def requested(cls, base: Profile | None = None) -> "WhatIf | None":
        """The one that came with this request, if any did."""
        if text := request.values.get("context", "").strip():
            document = _object(text if text.startswith("{") else _unpacked(text), "context")
            opened_at = document.pop("opened_at", None)
            if opened_at is not None:
                opened_at = revision_number(str(opened_at), "context.opened_at")
            return cls(Context.parse(document, "context"), opened_at)
        # Links that earlier versions made hold only the fields that differ from a stored profile.
        if base and (text := request.values.get("what_if", "")):
            return cls(Context.parse(base.context.to_document() | _object(text, "what_if"), "context"))
        return None


def revision_number(text: str, place: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise invalid(place, f"must be a revision's number, not {quoted(text)}")
    return int(text)


def _object(text: str, place: str) -> dict[str, Any]:
    value = load_json(text)
    if not isinstance(value, dict):
        raise invalid(place, "must be a JSON object")
    return value


def _unpacked(text: str) -> str:
    stream = zlib.decompressobj()
    try:
        unpacked = stream.decompress(base64.urlsafe_b64decode(text), MAX_BYTES).decode()
    except (ValueError, zlib.error):
        unpacked = ""
    if not (unpacked and stream.eof):
        raise invalid("context", "is not a what-if that can be read; the link may have been cut short")
    return unpacked


def accept_posted_filters(names: Iterable[str]) -> None:
    """Pages read their filters from the query, but a filter form that carries a large what-if is posted."""
    if "filtering" in request.form:
        request.args = ImmutableMultiDict([(name, v) for name in names for v in request.form.getlist(name)])


def revisitable(page: str, status: int = 200) -> Response:
    """Let Back return to a page that a POST made, where the browser would otherwise ask to resubmit.

    The page varies by cookie, so the browser does not show it to whoever signs in next.
    """
    headers = {"Cache-Control": "private, no-cache"} if request.method == "POST" else {}
    return Response(page, status, headers)
