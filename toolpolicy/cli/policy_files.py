"""The policy files that a command is given, one by one or as folders."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base.errors import invalid
from ..base.jsondata import MAX_BYTES, TOO_LARGE
from ..base.text import decode
from .options import about_file, name_of, read_file

SUFFIXES = (".yaml", ".yml", ".json")


def read_policy_files(paths: Sequence[str]) -> dict[str, str]:
    """The text of each file, by the name that messages call it. A file that is reached twice counts once."""
    texts: dict[str, str] = {}
    seen: set[Path] = set()
    size = 0
    for path in (found for given in paths for found in _files(given)):
        if (real := Path(path).resolve()) not in seen:
            seen.add(real)
            with about_file(path):
                data = read_file(path)
                if (size := size + len(data)) > MAX_BYTES:
                    raise invalid("", f"{'with the files before it, ' if texts else ''}the file {TOO_LARGE}")
                texts[name_of(path)] = decode(data)
    return texts


def _files(path: str) -> list[str]:
    if path in ("", "-") or not Path(path).is_dir():
        return [path]
    with about_file(path):
        try:
            found = list(map(str, _walk(Path(path), set())))
        except OSError as error:  # passing over it would let --prune delete its records
            raise invalid("", f"{error.filename} cannot be read: {error.strerror}") from None
        if not found:
            raise invalid("", f"is a folder with no {', '.join(SUFFIXES)} file in it")
    return found


def _walk(folder: Path, walked: set[Path]) -> Iterator[Path]:
    """Hidden entries, such as `.github` and an editor's lock files, are no part of the policy."""
    walked.add(folder.resolve())
    for entry in sorted(entry for entry in folder.iterdir() if not entry.name.startswith(".")):
        if not entry.is_dir():
            if entry.suffix.lower() in SUFFIXES:
                yield entry
        elif entry.resolve() not in walked:
            yield from _walk(entry, walked)
