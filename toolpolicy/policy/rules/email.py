"""The kind `email`: every address in a list of recipients."""

import re

from .kind import Folders, Kind, UnreadableError, shown, text_of
from .wildcard import Wildcard, fold

_LONGEST = 16_384
# No %, ! or quotes, with which mail servers route an address on to another domain.
_ADDRESS = re.compile(r"[A-Za-z0-9_+'.=&#$~/-]+@[A-Za-z0-9_-]+(?:\.[A-Za-z0-9_-]+)*")
_RECIPIENT = re.compile(
    r"""\s*+(?:
        (?:"[^"<>\\]*+"|\([^"<>()\\]*+\)|[^"<>(),;:\\])*+ <[^\s<>@]++@[^\s<>]++>     # Name <address>
      | (?:[^\s"<>(),;@]++@[^\s"<>(),;]++\s*+)++ (?:\([^"<>()\\]*+\))?               # addresses (comment)
    )?\s*+(?:[,;]|\Z)""",
    re.VERBOSE,
)
_PUNCTUATION = re.compile(r'[\s"<>(),;]+')


class EmailKind(Kind[Wildcard]):
    @staticmethod
    def compile(text: str, *, broad: bool) -> Wildcard:
        samples = (text.replace("*", "a"), text.replace("*", "a@a", 1).replace("*", "a"))
        if not any(map(_ADDRESS.fullmatch, samples)):
            raise ValueError("write one plain address, with * for any part, as in *@example.com")
        return Wildcard(text.lower())

    @staticmethod
    def covers(wide: Wildcard, narrow: Wildcard) -> bool:
        return wide.covers(narrow)

    def check(self, value: object, folders: Folders) -> None:
        for address in addresses_in(text_of(value, "email addresses", _LONGEST)):
            name, _, domain = address.partition("@")
            mailbox = f"{name.partition('+')[0]}@{domain}"  # where mail to name+tag arrives
            for written, pattern in self.never.items():
                if pattern.matches(address) or pattern.matches(mailbox):
                    raise self.ruled_out(address, written)
            if self.only and not any(pattern.matches(address) for pattern in self.only.values()):
                raise self.not_admitted(address)


def addresses_in(text: str) -> list[str]:
    """Every address in the text, in lower case, with any that pose as a name. Raises UnreadableError."""
    found = [word for word in _PUNCTUATION.split(text) if "@" in fold(word)]
    is_encoded = "=?" in text  # a mail library may decode such a name into further addresses
    if not found or is_encoded or not all(map(_ADDRESS.fullmatch, found)) or not _is_a_list(text):
        raise UnreadableError(
            f"must be plain addresses such as a@example.com or Name <a@example.com>, with commas between"
            f" them, and {shown(text)} is not"
        )
    return [address.lower() for address in found]


def _is_a_list(text: str) -> bool:
    """Whether nothing but names stands beside the addresses: a mail server would join it on to them."""
    position = 0
    while position < len(text) and (recipient := _RECIPIENT.match(text, position)):
        position = recipient.end()
    return position == len(text) and not re.search("[\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029]", text.strip())
