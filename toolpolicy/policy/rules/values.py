"""Finding the values that an argument's name stands for in a call."""

import json
from collections.abc import Mapping
from typing import Any

from .kind import UnreadableError, shown
from .wildcard import fold

DEEPEST = 32
MOST_ITEMS = 10_000
MOST_CHARACTERS = 1_000_000
_TOO_LONG = f"is longer than the limit of {MOST_CHARACTERS:,} characters; shorten it"
_TOO_DEEP = f"is nested deeper than the limit of {DEEPEST} levels"


def values_at(arguments: object, name: str, *, and_lists: bool = False) -> list[Any]:
    """Every value that a dotted name finds, however it is spelt. Raises UnreadableError.

    With `and_lists`, they are followed by each list that held several of them.
    """
    search = _Search()
    search.find(arguments, fold(name), 0)
    return search.found + search.lists if and_lists else search.found


def is_given(value: object, name: str | None) -> bool:
    """Whether a value stands at exactly this name, with each dot a step into an object.

    A tool that does not know another spelling would run with its default. Call `values_at` first, which
    holds the arguments to the limits.
    """
    if isinstance(value, (list, tuple)):
        return any(is_given(item, name) for item in value)
    if name is None:
        return value is not None
    if not isinstance(value, (dict, Mapping)):
        return False
    step, _, rest = name.partition(".")
    # A tool that ignores letter case lets a later null take the value away again.
    nulls = [fold(key) for key, item in value.items() if item is None and isinstance(key, str)]
    return fold(step) not in nulls and is_given(value.get(step), rest or None)


class _Search:
    """One walk through a call's arguments, which counts its work against the limits."""

    def __init__(self) -> None:
        self.found: list[object] = []
        self.lists: list[object] = []
        self.items = self.characters = 0

    def find(self, value: object, name: str | None, depth: int) -> None:
        """Add the values at `name` inside `value`, or `value` itself once no name is left."""
        self.items += 1
        if depth > DEEPEST:
            raise UnreadableError(_TOO_DEEP)
        if self.items > MOST_ITEMS:
            raise UnreadableError(f"has more than the limit of {MOST_ITEMS:,} items; send fewer at a time")
        if isinstance(value, str):
            self.characters += len(value)
            if self.characters > MOST_CHARACTERS:
                raise UnreadableError(_TOO_LONG)
            # Some servers decode text that holds JSON, so what it holds is tested as well.
            held = _decoded(value, ("[",) if name is None else ("[", "{"))
            if name is None:
                self.found.append(value)
            elif held is None:
                raise UnreadableError(f"must be inside an object, not inside {shown(value)}")
            if held is not None:
                self.find(held, name, depth + 1)
        elif isinstance(value, (list, tuple)):
            for item in value:
                self.find(item, name, depth + 1)
            if name is None and len(value) > 1:
                self.lists.append(value)
        elif value is None:
            return
        elif name is None:
            self.found.append(value)
        elif isinstance(value, (dict, Mapping)):
            for key, item in value.items():
                # A key may hold dots of its own, as in {"a.b": 1}.
                step = fold(key) if isinstance(key, str) else None
                if step == name:
                    self.find(item, None, depth + 1)
                elif step and name.startswith(f"{step}."):
                    self.find(item, name[len(step) + 1 :], depth + 1)
        else:
            raise UnreadableError(f"must be inside an object, not inside {shown(value)}")


def _decoded(text: str, openers: tuple[str, ...]) -> object:
    if not text.lstrip().startswith(openers):
        return None
    try:
        return json.loads(text.strip(), strict=False, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError:
        return None
    except RecursionError:
        raise UnreadableError(_TOO_DEEP) from None
    except ValueError:
        raise UnreadableError("holds JSON with a number that has too many digits") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise UnreadableError("holds JSON that gives one key twice")
    return found
