"""Knowing a request again when it is sent a second time, because its reply was lost."""

import hashlib
import json
from datetime import timedelta

RESENT_WITHIN = timedelta(minutes=5)


def digest(*parts: object) -> str:
    """A key that stands for these values, and does not reveal them."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
