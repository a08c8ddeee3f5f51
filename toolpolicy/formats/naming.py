"""Names for imported tools and abilities: legal, free, and the same each time."""

import hashlib
import re
from itertools import count

from ..base.words import quoted
from ..policy.model.policy import Records
from ..policy.model.records import Ability, Projection
from .refusals import LONGEST_MADE_NAME, LONGEST_NAME


def legal_tool_name(name: str) -> str:
    legal = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return legal if re.match(r"[A-Za-z_]", legal) else f"_{legal}"


class Names:
    """Hands out names, each with a note when it is not the one that would be expected."""

    def __init__(self, stored: Records) -> None:
        # Former names are taken too: a runtime's deny of one would also hit the newcomer.
        records: list[Ability | Projection] = [*stored.of(Ability).values(), *stored.of(Projection).values()]
        self._taken = {name.lower() for record in records for name in (record.name, *record.former_names)}

    def for_tool(self, source: str, own: str, *, prefix: bool) -> tuple[str, str]:
        """A name that we make leaves room for the prefix that an MCP client puts before it."""
        wanted, prefixed = f"{source}_{own}" if prefix else own, legal_tool_name(f"{source}_{own}")
        legal = legal_tool_name(wanted)
        longest = LONGEST_NAME if legal == own else LONGEST_MADE_NAME
        choices = [(legal, longest), (prefixed, LONGEST_MADE_NAME)]
        name = self._free(choices, f"{source}/{own}", LONGEST_MADE_NAME)
        if name == wanted:
            return name, ""
        why = "is too long" if len(wanted) > longest else "is taken" if legal == wanted else "is not legal"
        return name, f"The name {quoted(wanted)} {why}, so the tool is called {name!r}."

    @staticmethod
    def candidates(source: str, own: str) -> set[str]:
        """In lower case, the names that `for_tool` is likely to have given."""
        plain = [legal_tool_name(name) for name in (own, f"{source}_{own}")]
        hashed = [_hashed(name, f"{source}/{own}", 0, LONGEST_MADE_NAME) for name in plain]
        return {name.lower() for name in (*plain, *hashed)}

    def for_ability(self, source: str, own: str, *, keep: bool) -> tuple[str, str]:
        """With `keep`, the source's names are already like an ability's, and need no source before them."""
        segments = [re.sub(r"[^A-Za-z0-9_.-]", "_", part) or "_" for part in own.split("/")]
        seed = f"{source}/{own}"
        fits = 2 <= len(segments) <= 4 and len(segments[0]) <= 64 and len(own) <= 190
        legal = "/".join(segments) if keep and fits else f"{source}/{'_'.join(segments)}"
        name = self._free([(legal, 200)], seed, 200)
        expected = own if keep else seed
        return name, "" if name == expected else f"The ability for {quoted(own)} is called {name!r}."

    def _free(self, choices: list[tuple[str, int]], seed: str, longest: int) -> str:
        """The first choice that is free and short enough, or else one with a hash of where it came from."""
        name = next((n for n, most in choices if len(n) <= most and n.lower() not in self._taken), None)
        tries = count()
        while name is None or name.lower() in self._taken:
            name = _hashed(choices[0][0], seed, next(tries), longest)
        self._taken.add(name.lower())
        return name


def _hashed(name: str, seed: str, number: int, longest: int) -> str:
    return f"{name[: longest - 7]}_{hashlib.sha256(f'{seed}#{number}'.encode()).hexdigest()[:6]}"
