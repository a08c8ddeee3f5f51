"""Sets of tools as integers: bit `i` stands for the catalog's tool number `i`."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import TypeVar

T = TypeVar("T")

_DIGITS_TO_FLAGS = bytes.maketrans(b"01", b"\0\1")


def from_indexes(indexes: Iterable[int]) -> int:
    bits = 0
    for index in indexes:
        bits |= 1 << index
    return bits


def select(items: Sequence[T], bits: int) -> list[T]:
    """The items whose bits are set, in order."""
    if bits.bit_count() * 16 > bits.bit_length():
        return list(compress(items, bin(bits)[:1:-1].encode().translate(_DIGITS_TO_FLAGS)))
    # Few are set, so jump from one to the next: a narrow run then costs little in a large catalog.
    chosen = []
    while bits:
        index = bits.bit_length() - 1
        chosen.append(items[index])
        bits ^= 1 << index
    return chosen[::-1]
