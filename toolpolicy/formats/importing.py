"""An import as an edit: new tools are added, changed ones wait for approval, and gone ones are withdrawn."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..base.errors import invalid
from ..base.fields import plain
from ..base.text import dump_yaml
from ..base.visible import made_visible
from ..base.words import counted, quoted, slug, some
from ..policy.edit.draft import Draft
from ..policy.model.records import Ability, Origin, Projection
from .naming import Names, legal_tool_name
from .offer import Declared, Listing, Offer
from .refusals import LONGEST_MADE_NAME, refusals

DEFAULT_MODES = ("chat", "pipeline")
DEFINITION = ("description", "input_schema", "output_schema", "annotations")
WORDPRESS_PAGE = 50
_DECLARED = Projection.model_fields.keys() - {"name", "ability", "former_names", "enabled"}


@dataclass(frozen=True)
class Drift:
    """A tool whose source now defines it differently from what was approved."""

    ability: Ability
    offer: Offer

    @property
    def diff(self) -> str:
        def lines(side: Ability | Offer) -> list[str]:
            text = dump_yaml({key: plain(getattr(side, key)) for key in DEFINITION})
            # A model reads invisible characters, so whoever approves them has to see them.
            return made_visible(text).splitlines()

        sides = lines(self.ability), lines(self.offer)
        return "\n".join(difflib.unified_diff(*sides, "approved", "offered", lineterm="", n=2))


@dataclass
class Import:
    """Call it on a draft. `notes`, `added` and `drift` then say what it found."""

    listings: list[Listing]
    prefix: bool = False
    modes: tuple[str, ...] = DEFAULT_MODES
    all_opt_in: bool = False
    accept_changes: bool = False
    withdraw_all: bool = False  # whether a listing may withdraw every tool of its source
    source_is_guessed: bool = False  # from the name of a file
    notes: list[str] = field(default_factory=list, init=False)
    added: list[Projection] = field(default_factory=list, init=False)
    drift: list[Drift] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.modes = Projection.parse({"name": "any", "ability": "any/any", "modes": self.modes}).modes

    def __call__(self, draft: Draft) -> None:
        self.notes, self.added, self.drift = [], [], []
        self._names = Names(draft)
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
        if not stored:
            yield from self._look_alike(draft, listing)
        had = sum(ability.available for abilities in stored.values() for ability in abilities)
        # Names that are legal as they stand go first, so that a mended name never displaces one.
        for offer in sorted(listing.offers, key=lambda o: (legal_tool_name(o.name) != o.name, o.name)):
            known = stored.pop(offer.name, [])
            for ability in known:
                if not ability.available and not listing.remembered:
                    draft.put(ability := ability.but(available=True))
                    yield f"{ability.name!r} is offered again, and is now available."
                yield from self._refresh(draft, ability, offer)
            if not known:
                yield from self._add(draft, listing, offer)
            elif listing.declared is not None:
                yield from self._declare(
                    draft, listing, known[0].name, listing.declared.get(offer.name, Declared())
                )
        gone = [
            a for name, found in stored.items() for a in found if a.available and name not in listing.left_out
        ]
        yield from self._withdraw(draft, listing, gone, had)

    def _look_alike(self, draft: Draft, listing: Listing) -> Iterator[str]:
        """Notice a stored source that comes again under another name. Its copies would escape the policy."""
        offered = {offer.name: offer.description for offer in listing.offers}
        shared = Counter(
            origin.source
            for ability in draft.base.of(Ability).values()
            if (origin := ability.origin)
            and origin.name in offered
            and (offered[origin.name] == ability.description or origin.source in listing.source)
        )
        for source, number in shared.most_common(1):
            if number * 2 > len(offered) and (number > 1 or listing.source.startswith(source)):
                cause = f"shares {number} of its {len(offered)} tools with the source {source!r}"
                if self.source_is_guessed:
                    choice = f"Give the source {source!r} to update it, or {listing.source!r} for a copy"
                    raise invalid("source", f"this catalog {cause}. {choice}")
                yield f"It {cause}. What the policy says about those tools does not hold for these."

    def _withdraw(self, draft: Draft, listing: Listing, gone: list[Ability], had: int) -> Iterator[str]:
        # WordPress pages its listing with no sign of that in the body.
        full_page = len(listing.offers) in (WORDPRESS_PAGE, 2 * WORDPRESS_PAGE)
        is_paged = listing.wordpress and listing.declared is None and not self.withdraw_all
        if is_paged and (full_page or len(gone) >= WORDPRESS_PAGE):
            yield "This looks like one page of a longer listing. No tool is withdrawn."
        elif not gone or listing.partial:
            return
        elif len(gone) == had and not self.withdraw_all:
            advice = "unless you allow withdrawing every tool (in a terminal, with --withdraw-all)"
            yield f"It lacks all {counted(had, 'stored tool')}. None is withdrawn {advice}."
        else:
            for ability in gone:
                draft.put(ability.but(available=False))
            yield f"No longer offered, and now unavailable: {some((a.name for a in gone), 50)}."

    def _add(self, draft: Draft, listing: Listing, offer: Offer) -> Iterator[str]:
        name, note = self._names.for_ability(listing.source, offer.name, keep=listing.wordpress)
        writes = self.all_opt_in or not offer.read_only
        if listing.declared is None:
            own = Projection.model_construct(name=offer.name, modes=self.modes, requires_opt_in=writes)
            if why := listing.not_for_models.get(offer.name):
                own = own.but(enabled=False)
                yield f"{quoted(offer.name)} {why}, so it is switched off, and left out of every run."
            declared = Declared([own])
        elif (declared := listing.declared.get(offer.name, Declared())).projections:
            # A source that declares its tools marks those that write by making them opt-in.
            writes = self.all_opt_in or any(tool.requires_opt_in for tool in declared.projections)
        draft.put(
            Ability.parse(
                {
                    "name": name,
                    "label": offer.label,
                    "category": slug(offer.category) or listing.source,
                    "writes": writes,
                    "access_level": declared.access_level,
                    "origin": Origin(source=listing.source, name=offer.name, fingerprint=offer.fingerprint),
                    **{key: getattr(offer, key) for key in DEFINITION},
                }
            )
        )
        for projection in declared.projections:
            yield from self._project(draft, listing.source, name, projection)
        yield from filter(None, [note])

    def _project(self, draft: Draft, source: str, ability: str, wanted: Projection) -> Iterator[str]:
        name, note = self._names.for_tool(source, wanted.name, prefix=self.prefix)
        added = wanted.but(
            name=name, ability=ability, requires_opt_in=wanted.requires_opt_in or self.all_opt_in
        )
        draft.put(added)
        self.added.append(added)
        behind = draft.find(Ability, ability)
        yield from filter(None, [note])
        yield from refusals(name, added.input_schema or behind.input_schema, behind.output_schema)

    def _declare(self, draft: Draft, listing: Listing, ability: str, declared: Declared) -> Iterator[str]:
        """Add the tools that the source declares for a stored ability. Stored ones keep their settings."""
        stored = [tool for tool in draft.of(Projection).values() if tool.ability == ability]
        for wanted in declared.projections:
            names = Names.candidates(listing.source, wanted.name)
            found = next((t for t in stored if names & {n.lower() for n in (t.name, *t.former_names)}), None)
            if found is None:
                yield from self._project(draft, listing.source, ability, wanted)
                continue
            stored.remove(found)
            fields = [key for key, value in wanted if key in _DECLARED and value != getattr(found, key)]
            if declared.access_level != draft.find(Ability, ability).access_level:
                fields.append("access_level")
            if fields:
                yield f"{found.name!r} keeps its stored {', '.join(fields)}, unlike the source's."
        for tool in filter(lambda tool: tool.enabled, stored):
            yield f"{tool.name!r} is not among the source's tools. It stays on until you disable it."

    def _refresh(self, draft: Draft, ability: Ability, offer: Offer) -> Iterator[str]:
        assert ability.origin
        if offer.matches(ability.origin.fingerprint):
            return
        origin = ability.origin.but(fingerprint=offer.fingerprint)
        stored = offer.but(**{key: getattr(ability, key) for key in DEFINITION})
        if stored.fingerprint == offer.fingerprint:  # written by hand, so there is no difference to approve
            draft.put(ability.but(origin=origin))
            return
        self.drift.append(Drift(ability, offer))
        if not self.accept_changes:
            return
        ability = ability.but(origin=origin, **{key: getattr(offer, key) for key in DEFINITION})
        if stored.read_only and not offer.read_only and not ability.writes:
            # The flags came from a hint that no longer holds. They are tightened, and never loosened.
            ability = ability.but(writes=True)
            for projection in list(draft.of(Projection).values()):
                if projection.ability == ability.name:
                    draft.put(projection.but(requires_opt_in=True))
            yield f"{ability.name!r} is no longer marked read-only, so it now writes and is opt-in."
        draft.put(ability)
        yield from refusals(offer.name[:LONGEST_MADE_NAME], ability.input_schema, ability.output_schema)
