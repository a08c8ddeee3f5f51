"""The fields in which a call tells of the machine that it runs on."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from ...base.fields import ListOf, Text
from ...base.words import quoted

MOST_REAL_PATHS = 10_000  # those that a call names and those that they stand for, together


def _as_text(path: object) -> object:
    """A `pathlib.Path` will do. This layer does no I/O, so it may not import `os.fspath`."""
    return path.__fspath__() if hasattr(path, "__fspath__") else path


def _absolute(path: str) -> str:
    if not re.match(r"(?:[A-Za-z]:)?[/\\]", path):  # a rule fails one that it cannot read, such as a share
        raise ValueError(f"{quoted(path)} is not an absolute path")
    return path


def _few_enough(value: object) -> object:
    if not isinstance(value, Mapping):
        return {} if value == [] else value
    count = len(value) + sum(len(real) if isinstance(real, list | tuple) else 1 for real in value.values())
    if count > MOST_REAL_PATHS:
        raise ValueError(
            f"has {count:,} paths, over the limit of {MOST_REAL_PATHS:,}; have the call name fewer files"
        )
    return value


Folder = Annotated[Text, BeforeValidator(_as_text)]
AbsolutePath = Annotated[Folder, AfterValidator(_absolute)]
RealPaths = Annotated[dict[AbsolutePath, ListOf[AbsolutePath]], BeforeValidator(_few_enough)]
