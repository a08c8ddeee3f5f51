"""Files to download."""

from collections.abc import Iterable

from flask import Response, request

_TYPES = {"csv": "text/csv", "json": "application/json", "jsonl": "application/x-ndjson"}


def chosen_format() -> str:
    """Which of a log's two export buttons was pressed."""
    return "jsonl" if "jsonl" in request.args else "csv"


def download(filename: str, lines: Iterable[str]) -> Response:
    """Stream the lines. They are read after the request has ended, so they must not depend on it."""
    disposition = {"Content-Disposition": f"attachment; filename={filename}"}
    return Response(lines, mimetype=_TYPES[filename.rpartition(".")[2]], headers=disposition)
