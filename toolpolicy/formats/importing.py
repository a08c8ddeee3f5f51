"""An import as an edit: new tools are added, changed ones wait for approval, and gone ones are withdrawn."""

import difflib
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from ..base.errors import invalid
from ..base.fields import plain
from ..base.text import dump_yaml
from ..base.words import quoted, slug, some
from ..policy.edit.draft import Draft
from ..policy.model.records import Ability, Origin, Projection
from .incoming import WORDPRESS_PAGE, Listing, Offer

DEFAULT_MODES = ("chat", "pipeline")
_DEFINITION = ("description", "input_schema", "output_schema", "annotations")


@dataclass(frozen=True)
class Drift:
    """A tool whose source now defines it differently from what was approved."""

    ability: str
    accepted: bool
    diff: str


@dataclass
class Import:
    """Call it on a draft. `notes` and `drift` then say what it found."""

    listings: list[Listing]
    prefix: bool = False
    modes: tuple[str, ...] = DEFAULT_MODES
    all_opt_in: bool = False
    accept_changes: bool = False
    notes: list[str] = field(default_factory=list, init=False)
    drift: list[Drift] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.modes = Projection.parse({"name": "any", "ability": "any/any", "modes": self.modes}).modes

    def __call__(self, draft: Draft) -> None:
        self.notes, self.drift = [], []
        # Former names are taken too: a runtime's deny of one would also hit the newcomer.
        records: list[Ability | Projection] = [*draft.of(Ability).values(), *draft.of(Projection).values()]
        self._taken = {name.lower() for record in records for name in (record.name, *record.former_names)}
        for source, times in Counter(listing.source for listing in self.listings).items():
            if times > 1:  # each would withdraw the other's tools
                raise invalid("source", f"{times} lists of tools would be filed under {source!r}; rename one")
        for listing in self.listings:
            self.notes += [f"{listing.source}: {note}" for note in self._merge(draft, listing)]

    def _merge(self, draft: Draft, listing: Listing) -> Iterator[str]:
        yield from listing.notes
        stored = defaultdict(list)
        for ability in draft.sorted(Ability):
            if ability.origin and ability.origin.source.lower() == listing.source:
                stored[ability.origin.name].append(ability)
        # Names that are legal as they stand go first, so that a mended name never displaces one.
        for offer in sorted(listing.offers, key=lambda o: (_tool_name(o.name) != o.name, o.name)):
            known = stored.pop(offer.name, [])
            for ability in known:
                yield from self._refresh(draft, ability, offer)
            if not known:
                yield from self._add(draft, listing, offer)
        gone = [ability for abilities in stored.values() for ability in abilities if ability.available]
        # WordPress pages its listing with no sign of that in the body.
        full_page = len(listing.offers) in (WORDPRESS_PAGE, 2 * WORDPRESS_PAGE)
        if listing.wordpress and (full_page or len(gone) >= WORDPRESS_PAGE):
            yield "This looks like one page of a longer listing. No tool is withdrawn."
        elif gone and not listing.partial:
            for ability in gone:
                draft.put(ability.but(available=False))
            yield f"No longer offered, and now unavailable: {some((a.name for a in gone), 50)}."

    def _add(self, draft: Draft, listing: Listing, offer: Offer) -> Iterator[str]:
        source, seed = listing.source, f"{listing.source}/{offer.name}"
        wanted_ability = offer.name if listing.wordpress else seed
        ability_name = self._free([_ability_name(source, offer.name, listing.wordpress)], seed, 200)
        prefixed = _tool_name(f"{source}_{offer.name}")
        name = self._free([prefixed] if self.prefix else [_tool_name(offer.name), prefixed], seed, 64)
        writes = self.all_opt_in or not offer.read_only
        draft.put(
            Ability(
                name=ability_name,
                label=offer.label,
                category=slug(offer.category) or source,
                writes=writes,
                origin=Origin(source=source, name=offer.name, fingerprint=offer.fingerprint),
                **{key: getattr(offer, key) for key in _DEFINITION},
            )
        )
        draft.put(Projection(name=name, ability=ability_name, modes=self.modes, requires_opt_in=writes))
        wanted = f"{source}_{offer.name}" if self.prefix else offer.name
        if name != wanted:
            legal = _tool_name(wanted) == wanted
            why = "is too long" if len(wanted) > 64 else "is taken" if legal else "is not legal"
            yield f"The name {quoted(wanted)} {why}, so the tool is called {name!r}."
        if ability_name != wanted_ability:
            yield f"The ability for {quoted(offer.name)} is called {ability_name!r}."

    def _free(self, wanted: list[str], seed: str, longest: int) -> str:
        """The first name that is free and short enough, or else one with a hash of where it came from."""
        hashes = (hashlib.sha256(f"{seed}#{n}".encode()).hexdigest()[:6] for n in count())
        name = next((n for n in wanted if len(n) <= longest and n.lower() not in self._taken), None)
        while name is None or name.lower() in self._taken:
            name = f"{wanted[0][: longest - 7]}_{next(hashes)}"
        self._taken.add(name.lower())
        return name

    def _refresh(self, draft: Draft, ability: Ability, offer: Offer) -> Iterator[str]:
        if not ability.available:
            draft.put(ability := ability.but(available=True))
            yield f"{ability.name!r} is offered again, and is now available."
        assert ability.origin
        if ability.origin.fingerprint == offer.fingerprint:
            return
        origin = ability.origin.but(fingerprint=offer.fingerprint)
        stored = offer.but(**{key: getattr(ability, key) for key in _DEFINITION})
        if stored.fingerprint == offer.fingerprint:  # written by hand, so there is no difference to approve
            draft.put(ability.but(origin=origin))
            return
        self.drift.append(Drift(ability.name, self.accept_changes, _diff(stored, offer)))
        if not self.accept_changes:
            return
        ability = ability.but(origin=origin, **{key: getattr(offer, key) for key in _DEFINITION})
        if stored.read_only and not offer.read_only and not ability.writes:
            # The flags came from a hint that no longer holds. They are tightened, and never loosened.
            ability = ability.but(writes=True)
            for projection in list(draft.of(Projection).values()):
                if projection.ability == ability.name:
                    draft.put(projection.but(requires_opt_in=True))
            yield f"{ability.name!r} is no longer marked read-only, so it now writes and is opt-in."
        draft.put(ability)


def _tool_name(name: str) -> str:
    legal = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return legal if re.match(r"[A-Za-z_]", legal) else f"_{legal}"


def _ability_name(source: str, name: str, keep: bool) -> str:
    segments = [re.sub(r"[^A-Za-z0-9_.-]", "_", part) or "_" for part in name.split("/")]
    if keep and 2 <= len(segments) <= 4 and len(segments[0]) <= 64 and len(name) <= 190:
        return "/".join(segments)
    return f"{source}/{'_'.join(segments)}"


def _diff(approved: Offer, offered: Offer) -> str:
    def lines(side: Offer) -> list[str]:
        text = dump_yaml({key: plain(getattr(side, key)) for key in _DEFINITION})
        # A model reads invisible characters, so whoever approves them has to see them.
        return ["".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in text.splitlines()]

    diff = difflib.unified_diff(lines(approved), lines(offered), "approved", "offered", lineterm="", n=2)
    return "\n".join(diff)
