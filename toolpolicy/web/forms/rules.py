"""The controls for one rule of a guardrail."""

from typing import Any, ClassVar

from ...base.errors import InvalidInputError
from ...base.lazy import lazy
from ...base.words import quoted, some
from ...policy.decide.argument_kinds import kind_of, schemas_by_argument
from ...policy.model.bits import select
from ...policy.rules.rule import Files, Rule
from ..state import snapshot
from .controls import Flag, Group, Line, Lines, Number, Part, Picker, Select
from .parts import ENTRIES

MOST_TOOLS_READ = 200  # to pick a kind, which is done again at each key that is typed
_LONGEST_SENTENCE = 300
KIND_LABELS = {
    "": "Pick it from the argument",
    "text": "Text, matched whole, such as main or release-*",
    "path": "A path, such as /repo or **/*.pem",
    "command": "A shell command, such as git status or pytest *",
    "url": "A URL, such as *.example.com/docs",
    "email": "An email address, such as *@example.com",
    "number": "A number",
}
# The controls that only some kinds show. The style sheet has the same list.
_KINDS_OF = {
    **dict.fromkeys(("only", "never"), KIND_LABELS.keys() - {"number"}),
    **dict.fromkeys(("min", "max"), frozenset({"number"})),
    "only_facts": KIND_LABELS.keys() - {"command"},
    "unless": {"path"},
    "files": {"command"},
    "base": {"path", "command"},
}


class FilesPart(Part):
    model = Files

    only = Lines("Only these files", "Each file that it names must lie in one of these, such as . or /tmp.")
    never = Lines("Never these files", "It may name none of these, such as .env or ~/.ssh.")
    read_only = Lines("Read only", "It may read these, and not change them.")
    unless = Lines("But for these files", "What the two lists before this spare, such as .env.example.")

    def gather(self) -> Any:
        return {name: patterns for name, patterns in self.data.items() if patterns} or None


class RulePart(Part):
    model = Rule
    folds: ClassVar[dict[str, tuple[str, ...]]] = {"More": ("optional", "message")}

    tools = Picker("Tools", ENTRIES)
    arguments = Picker("Arguments", "Use dots to go into an object, as in files.path.", source="arguments")
    kind = Select("Kind of value", choices=KIND_LABELS)
    only = Lines("Only", "Each value must match one of these patterns. One on each line.")
    only_facts = Lines(
        "Only the run's own facts",
        "A value passes if it equals one of these facts, such as customer. One on each line.",
    )
    never = Lines("Never", "No value may match any of these. One on each line.")
    unless = Lines("But for", "The paths that Never spares, such as .env.example. One on each line.")
    files = Group(FilesPart, "Files that the command may touch", "Path patterns, one on each line.")
    base = Line("Base folder", "Where relative paths start. Blank means the folder that the runtime gives.")
    min = Number("At least")
    max = Number("At most")
    action = Select("A call that fails", choices={"forbidden": "Is refused", "preview": "Needs approval"})
    if_unsure = Select(
        "A call that it cannot be sure of",
        "Such as cat $FILE.",
        choices={"forbidden": "Is treated as one that fails", "preview": "Needs approval"},
        default="forbidden",
    )
    optional = Flag("Optional", "A call that has none of the arguments passes.")
    message = Line("Message", "Said to the model in place of the generated sentence.")

    def gather(self) -> Any:
        rule = self.data
        is_blank = not any(rule[name] for name in rule.keys() - {"kind", "action", "if_unsure"})
        if is_blank and rule["min"] is None and rule["max"] is None:  # a bound of 0 is not blank
            return None
        rule["only"] = rule["only"] or None
        if not rule["kind"]:
            return rule | {"kind": self._picked_kind}
        # The controls for other kinds are out of sight, so what they hold is of no account.
        return rule | {name: None for name, kinds in _KINDS_OF.items() if rule["kind"] not in kinds}

    @lazy
    def _picked_kind(self) -> str:
        """For a person who chose none. Where arguments differ it is text, and the review says so."""
        if self.files.data:
            return "command"
        if self.base.data or self.unless.data:
            return "path"
        if self.min.data is not None or self.max.data is not None:
            return "number"
        catalog = snapshot().policy.catalog
        tools = select(catalog.tools, catalog.matching(self.tools.data, removing=True))
        schemas, patterns = schemas_by_argument(tools[:MOST_TOOLS_READ]), self.only.data + self.never.data
        kinds = {kind_of(name, schemas, patterns) for name in self.arguments.data} - {"text"}
        return kinds.pop() if len(kinds) == 1 else "text"

    @property
    def sentence(self) -> str:
        """The rule said back in words, or what it still lacks."""
        if (rule := self.gather()) is None:
            return ""
        picked = "" if self.kind.data or not rule["arguments"] else f" Kind picked: {rule['kind']}."
        try:
            parsed = Rule.parse(rule)
            return f"For {some(parsed.tools, 4)}: {_in_short(parsed)}{picked}"
        except InvalidInputError as error:
            return f"Not a rule yet: {error.problems[0]}.{picked}"


def _in_short(rule: Rule) -> str:
    """Where the sentence is too long for a heading, the start of each list stands for it."""
    if len(rule.sentence) <= _LONGEST_SENTENCE:
        return rule.sentence
    lists = {
        "only": rule.only,
        "only the facts": rule.only_facts,
        "never": rule.never,
        "but for": rule.unless,
    }
    lists |= {f"files {name.replace('_', ' ')}": patterns for name, patterns in rule.files or ()}
    said = "; ".join(
        f"{name} {some(map(quoted, patterns), 2)}" for name, patterns in lists.items() if patterns
    )
    outcome = "is refused" if rule.action == "forbidden" else "needs approval"
    return f"A {rule.kind} rule on {some(rule.arguments)}: {said}. A call that fails {outcome}."
