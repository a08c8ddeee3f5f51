"""A call as its approver sees it: whole, but for credentials.

The activity drops any text that may hold a secret. Here that would hide what is being approved. So a text is
masked whole only under a name such as `password`. In any other, only the secret itself is, and only where it
is one plain word, which can be no path, address or command line.
"""

import re
from typing import Any

from .arguments import MASKED
from .credentials import holds_credential, is_secret_name

_WORD = re.compile(r"[A-Za-z0-9_+-]{6,}")
_BEFORE = 40  # characters in which a word's label may stand


def without_credentials(value: Any, name: str = "") -> Any:
    """`value` is plain JSON, and `name` the key that it stands under."""
    if isinstance(value, dict):
        return {key: without_credentials(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [without_credentials(item, name) for item in value]
    if not isinstance(value, str):
        return value
    return MASKED if value and is_secret_name(name) else _WORD.sub(_masked_if_secret, value)


def _masked_if_secret(word: re.Match[str]) -> str:
    if word[0].startswith("-") or re.fullmatch(r"[A-Z]?[a-z_-]*|[A-Z_]*|[0-9]*", word[0]):
        return word[0]  # an option, an ordinary word, a variable's name or a number
    before = word.string[max(word.start() - _BEFORE, 0) : word.start()]
    # A label, such as `--password`, is in the two words before this one. An earlier label is another value's.
    label = re.split(r"\s(?=\S+\s+\S*\Z)", before)[-1]
    is_labelled = holds_credential(label + word[0]) and not holds_credential(label.rstrip(" =:\"'"))
    return MASKED if is_labelled or holds_credential(word[0]) else word[0]
