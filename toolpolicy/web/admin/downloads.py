"""Files to download."""

from collections.abc import Iterable

from flask import Response

_TYPES = {"csv": "text/csv", "jsonl": "application/x-ndjson"}


def download(filename: str, lines: Iterable[str]) -> Response:
    """Stream the lines. They are read after the request has ended, so they must not depend on it."""
    disposition = {"Content-Disposition": f"attachment; filename={filename}"}
    return Response(lines, mimetype=_TYPES[filename.rpartition(".")[2]], headers=disposition)
