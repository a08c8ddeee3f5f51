"""One rule of a guardrail: which values some arguments of some tools may have."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Self

from pydantic import ValidationInfo, field_validator, model_validator

from ...base.fields import ACTIONS, Distinct, Entry, ListOf, Model, Name, Text
from ...base.references import REMOVED
from ...base.words import quoted
from .call import Call
from .command_files import CommandWithFiles
from .command_line import CommandLine, command_lines
from .facts import AllowedFacts
from .field_types import WITH_PATTERNS, Argument, Bound, KindName, Outcome, PathPatterns, Pattern
from .kind import Folders, Kind, RefusedError, SweepingError, UnsureError, listed, shown
from .locations import is_absolute
from .number import Bounds
from .path import PathKind
from .values import is_given, values_at
from .wildcard import fold

Parsed = dict[str, list[CommandLine]]  # the commands in one call, by their argument's name


@dataclass(frozen=True)
class Failure:
    """Why a call fails a rule.

    `field` is the part of the rule that it fails: `only`, `only_facts`, `never`, `files`, `min` or `max`;
    `kind` for a value that cannot be read; or `arguments` for a call that has no value to test.
    """

    argument: str
    message: str
    field: str
    action: str
    own_message: str = ""  # the rule's `message`, filled in, where that is about this failure


class _Tests(NamedTuple):
    """A rule's patterns or bounds, compiled. Each is a `Kind`, or `Bounds`."""

    whole: Any
    without_only: Any  # for a value that equals a fact, and so need not match `only`


class Files(Model):
    """Which files a command may touch, as path patterns."""

    only: PathPatterns | None = None
    never: PathPatterns = ()
    read_only: PathPatterns = ()  # these may be read, and not changed
    unless: PathPatterns = ()  # what `never` and `read_only` spare

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if self.only == ():
            raise ValueError("has an empty only, so no command could pass: list the folders that are allowed")
        if self.unless and not self.never and not self.read_only:
            raise ValueError("has an unless, but no never or read_only for it to make an exception to")
        if not self.only and not self.never and not self.read_only:
            raise ValueError("tests nothing: give it only, never or read_only")
        return self


class Rule(Model):
    """A test of some arguments' values, and the action for a call that fails it."""

    # A slot is no part of the value: it is not compared, copied or pickled.
    __slots__ = ("_compiled",)

    tools: Annotated[ListOf[Entry], Distinct, REMOVED]
    arguments: Annotated[ListOf[Argument], Distinct]
    kind: KindName = "text"
    only: Annotated[ListOf[Pattern], Distinct] | None = None
    only_facts: Annotated[ListOf[Name], Distinct] = ()  # a value may also equal one of these facts
    never: Annotated[ListOf[Pattern], Distinct] = ()
    unless: PathPatterns = ()
    files: Files | None = None
    base: Text | None = None
    min: Bound | None = None
    max: Bound | None = None
    optional: bool = False
    action: Outcome = "forbidden"
    if_unsure: Outcome = "forbidden"  # `action` at most
    message: Text = ""

    @classmethod
    def prepare(cls, data: dict[str, Any]) -> dict[str, Any]:
        # One number or flag stands for a list of one, as one text does in every list.
        alone = [name for name in ("only", "never") if isinstance(data.get(name), int | float)]
        return data | {name: [data[name]] for name in alone}

    @field_validator("tools", "arguments", "only")
    @classmethod
    def _not_empty(cls, items: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if not items and info.field_name == "only":
            raise ValueError("is empty, so no call could pass: list what is allowed, or deny the tool")
        if not items:
            raise ValueError("is empty, so the rule would test nothing")
        return items

    @field_validator("only", "only_facts", "never", "unless", "files", "base", "min", "max")
    @classmethod
    def _suits_the_kind(cls, value: Any, info: ValidationInfo) -> Any:
        kind, field = info.data.get("kind"), info.field_name
        if field == "base" and value == "":
            return None
        if kind is None or value == ():
            return value
        if field in ("only", "never") and kind == "number":
            raise ValueError("is not for the kind number, which takes min and max")
        if field == "only_facts" and kind == "command":
            raise ValueError("is not for the kind command, since a command line has no one value to compare")
        if field in ("min", "max") and kind != "number":
            raise ValueError(f"is only for the kind number, and this rule's kind is {kind}")
        if field == "max" and info.data.get("min") is not None and value < info.data["min"]:
            raise ValueError(f"is less than min, {info.data['min']}, so no call could pass")
        if field == "files" and kind != "command":
            raise ValueError(f"is only for the kind command, and this rule's kind is {kind}")
        if field == "unless" and (kind != "path" or not info.data.get("never", True)):
            raise ValueError("is only for the never of a path rule; in a command rule, put it in files")
        if field == "base" and kind != "path" and not (kind == "command" and info.data.get("files", True)):
            raise ValueError(
                f"is only for the kind path, or command with files, and this rule's kind is {kind}"
            )
        if field == "base" and (not is_absolute(value) or "*" in value):
            raise ValueError(f"{quoted(value)} is not a folder's absolute path, such as /repo")
        return value

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if self.lists_allowed or self.never or self.files or self.min is not None or self.max is not None:
            return self
        needed = {"number": "min or max", "command": "only, never or files"}
        raise ValueError(
            f"tests nothing: give it {needed.get(self.kind, 'an entry in only, only_facts or never')}"
        )

    @property
    def lists_allowed(self) -> bool:
        """Whether a value passes only if `only` or `only_facts` admits it."""
        return bool(self.only or self.only_facts)

    @property
    def may_ask(self) -> bool:
        """Whether a call that fails it can still be approved."""
        return self.unsure_action == "preview"

    @property
    def unsure_action(self) -> str:
        """The action for a value that the rule cannot read, or cannot be sure of."""
        return min(self.action, self.if_unsure, key=ACTIONS.index)

    @property
    def uses_later_fields(self) -> bool:
        """Whether a release that reads schema 0003 would refuse this rule."""
        at_home = self.kind == "path" and any(
            text.startswith("~") for text in (*(self.only or ()), *self.never)
        )
        return bool(self.files or self.unless or self.if_unsure != "forbidden" or at_home)

    def failure(self, call: Call, parsed: Parsed | None = None) -> Failure | None:
        """Why the call fails the rule, or None if it passes. It never raises.

        Give all the rules of one call the same `parsed`, empty at first, so that each command is parsed once.
        """
        arguments = {} if call.arguments is None else call.arguments
        folders = Folders(self.base or call.base, call.cwd, call.home, call.real_paths, call.base)
        facts = (
            AllowedFacts(self.kind, self.only_facts, call.facts or {}, folders) if self.only_facts else None
        )
        satisfied, found, lesser = self.optional, False, None
        for name in self.arguments:
            try:
                for value in self._values(arguments, name, {} if parsed is None else parsed):
                    found = True
                    try:
                        self._check(value, folders, facts)
                    except UnsureError as doubt:
                        if self.unsure_action == self.action:
                            raise
                        # The next value may fail outright.
                        lesser = lesser or self._failure(name, doubt, self.unsure_action)
                satisfied = satisfied or (found and is_given(arguments, name))
            except RefusedError as refusal:
                return self._failure(name, refusal, self.action)
            except Exception as error:  # a caller's own objects can raise anything, and must not pass
                why = f"could not be read ({type(error).__name__})"
                return self._failure(name, RefusedError("kind", why), self.action)
        if satisfied:
            return lesser
        names = " or ".join(map(quoted, self.arguments))
        message = f"The call must give the argument {names}, which {self._demand()}."
        if found:
            message += " Spell its name exactly so, and only once."
            message += " A dot stands for an object inside another." if "." in names else ""
        return Failure(self.arguments[0], message, "arguments", self.action, self._worded(message))

    def _failure(self, argument: str, refusal: RefusedError, action: str) -> Failure:
        message = f"The argument {quoted(argument)} {refusal.why}."
        # The rule's own message is about a certain breach of its own patterns. It would accuse a call that
        # is only in doubt, and would talk of secrets, say, to one that removes the whole home folder.
        is_apt = action == self.action and not isinstance(refusal, SweepingError)
        return Failure(argument, message, refusal.field, action, self._worded(message) if is_apt else "")

    def _worded(self, reason: str) -> str:
        return self.message.replace("{reason}", reason)

    def _check(self, value: object, folders: Folders, facts: AllowedFacts | None) -> None:
        """Raise RefusedError unless the value passes."""
        tests = self._tests()
        if facts is None:
            tests.whole.check(value, folders)
            return
        tests.without_only.check(value, folders)
        for part in facts.unmatched(value):
            if not self._only_admits(part, folders):
                why = f"{self._allowed()}, and {shown(part)} does not{facts.missing}"
                raise RefusedError("only_facts", why)

    def _only_admits(self, value: object, folders: Folders) -> bool:
        if not self.only:
            return False
        try:
            self._tests().whole.check(value, folders)
        except RefusedError as refusal:
            if refusal.field != "only":
                raise
            return False
        return True

    def _values(self, arguments: object, name: str, parsed: Parsed) -> Sequence[object]:
        if self.kind != "command":
            return values_at(arguments, name)
        if (key := fold(name)) not in parsed:
            parsed[key] = command_lines(values_at(arguments, name, and_lists=True))
        return parsed[key]

    @property
    def sentence(self) -> str:
        """The rule in plain words, without its tools."""
        several = len(self.arguments) > 1
        subject = f"{'Each of the arguments' if several else 'The argument'} {listed(self.arguments)}"
        start = f" Relative paths start at {quoted(self.base)}." if self.base else ""
        outcome = "is refused" if self.action == "forbidden" else "needs approval"
        subject += ", if given," if self.optional else ""
        outcome += ", or needs approval if that cannot be told" if self.unsure_action != self.action else ""
        return f"{subject} {self._demand()}.{start} Otherwise the call {outcome}."

    def at_least_as_strict_as(self, other: "Rule") -> bool:
        """True only when every call that `other` stops is stopped as strictly by this, whatever the tools."""
        if (self.kind, self.base) != (other.kind, other.base):
            return False
        actions = ((self.action, other.action), (self.unsure_action, other.unsure_action))
        if any(ACTIONS.index(mine) < ACTIONS.index(theirs) for mine, theirs in actions):
            return False
        if not set(map(fold, self.arguments)) >= set(map(fold, other.arguments)):
            return False
        # One more name, or another spelling of one, is one more way to satisfy a rule that demands a value.
        if not other.optional and (self.optional or not set(self.arguments) <= set(other.arguments)):
            return False
        if other.lists_allowed and (self.only_facts or other.only_facts):
            if not self.lists_allowed or not set(self.only_facts) <= set(other.only_facts):
                return False
            if self.only and not other.only:
                return False
            if not self.only:  # it admits none of the other's patterns, so the rest decides
                other = other.but(only=None)
        return bool(self._tests().whole.at_least_as_strict_as(other._tests().whole))

    def _allowed(self) -> str:
        """What `only` and `only_facts` demand, in words."""
        ways = []
        if self.only_facts:
            which = "one of the facts" if len(self.only_facts) > 1 else "the fact"
            ways.append(f"equal {which} {listed(self.only_facts)}")
        if self.only:
            verb = WITH_PATTERNS[self.kind].only_verb
            ways.append(f"{verb} {'one of ' * (len(self.only) > 1)}{listed(self.only)}")
        return f"must {' or '.join(ways)}"

    def _demand(self) -> str:
        """All that the rule demands, in words that follow an argument's name."""
        demands = [self._allowed()] if self.lists_allowed else []
        if self.kind == "number":
            pairs = (("at least", self.min), ("at most", self.max))
            bounds = " and ".join(f"{words} {n}" for words, n in pairs if n is not None)
            return ", and ".join([*demands, f"must be {bounds}"] if bounds else demands)
        kind = WITH_PATTERNS[self.kind]
        if self.never:
            which = "any of " if len(self.never) > 1 else ""
            demands.append(f"must not {kind.never_verb} {which}{listed(self.never)}{_but(self.unless)}")
        if files := self.files:
            if files.only:
                demands.append(f"must touch only files in {listed(files.only)}")
            if files.never:
                demands.append(f"must not touch {listed(files.never)}{_but(files.unless)}")
            if files.read_only:
                demands.append(f"must not change {listed(files.read_only)}{_but(files.unless)}")
        return ", and ".join(demands)

    def _tests(self) -> _Tests:
        """Compiled on first use. The model is frozen, so the slot is reached through `object`."""
        try:
            tests: _Tests = object.__getattribute__(self, "_compiled")
        except AttributeError:
            tests = _Tests(self._compile(self.only or ()), self._compile(()) if self.only_facts else None)
            object.__setattr__(self, "_compiled", tests)
        return tests

    def _compile(self, only: Sequence[str]) -> Kind[Any] | Bounds:
        if self.kind == "number":
            return Bounds(
                -math.inf if self.min is None else self.min, math.inf if self.max is None else self.max
            )
        if self.kind == "path":
            return PathKind(only, self.never, self.unless)
        if files := self.files:
            touched = PathKind(files.only or (), files.never, files.unless)
            changed = PathKind((), files.read_only, files.unless)
            return CommandWithFiles(only, self.never, touched, changed)
        return WITH_PATTERNS[self.kind](only, self.never)


def _but(unless: Sequence[str]) -> str:
    return f" (but for {listed(unless)})" if unless else ""
