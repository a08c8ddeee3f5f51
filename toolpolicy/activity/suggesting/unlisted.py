"""The commands of a call that a rule's `only` does not list, and the patterns that would list them."""

import shlex
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ...policy.decide.verdict import ToolVerdict
from ...policy.model.exceptions import pattern_fault
from ...policy.rules.call import Call
from ...policy.rules.command import CommandKind, CommandPattern
from ...policy.rules.command_files import admits
from ...policy.rules.command_line import CommandLine, command_lines
from ...policy.rules.effects import Spelling
from ...policy.rules.kind import Folders, RefusedError
from ...policy.rules.locations import Machine
from ...policy.rules.program_advice import pattern_to_offer
from ...policy.rules.rule import Rule
from ...policy.rules.shell_words import Word
from ...policy.rules.values import values_at


class Unlisted(NamedTuple):
    """A command that a rule's `only` does not list."""

    words: list[Word]
    pattern: str | None  # the one to offer for it, unless none would be safe
    has_files: bool  # whether the rule also judges the files that it touches


def lists_on(verdict: ToolVerdict) -> list[tuple[str, list["AllowList"]]]:
    """By guardrail, the rules that list a tool's commands and ask about the others."""
    rules = [rule for rule in verdict.enforced_rules if rule.kind == "command"]
    refused = [pattern for rule in rules if rule.action == "forbidden" for pattern in rule.never]
    asking = [rule for rule in rules if rule.action == "preview" and rule.only]
    return [
        (guardrail.name, [AllowList(rule, refused) for rule in own if rule in asking])
        for guardrail, own in verdict.evaluation.rules(verdict.tool)
        if guardrail.enforce
    ]


class AllowList:
    """One rule's `only`, and the `never` patterns that refuse calls of the same tool."""

    def __init__(self, rule: Rule, refused: list[str]) -> None:
        self._rule = rule
        self._refused = [[Word(word, word) for word in shlex.split(pattern)] for pattern in refused]
        self._listed = CommandKind(rule.only or (), ())

    def unlisted(self, call: Call) -> Iterator[Unlisted]:
        rule = self._rule
        try:
            values = [values_at(call.arguments, name, and_lists=True) for name in rule.arguments]
            runs = [
                run for value in values for line in command_lines(value) for run in _runs(line, rule, call)
            ]
        except RefusedError:
            return
        for spellings in runs:
            if not any(map(self._has, spellings)):
                words = min((spelling.words for spelling in spellings), key=len)
                yield Unlisted(words, self._pattern(words), bool(rule.files))

    def _has(self, spelling: Spelling) -> bool:
        return any(admits(pattern, spelling) for pattern in self._listed.patterns_for(spelling.words))

    def _pattern(self, words: list[Word]) -> str | None:
        pattern = pattern_to_offer([word.text for word in words], with_files=bool(self._rule.files))
        if not pattern or pattern_fault("command", pattern):
            return None
        # Do not offer `dbt *` where `dbt clean` is refused. The refusal would hold, but it shows distrust.
        return None if any(map(compiled(pattern).admits, self._refused)) else pattern


def unlisted_commands(rule: Rule, call: Call) -> list[list[Word]]:
    """The commands in a call that the rule's `only` lacks."""
    return [command.words for command in AllowList(rule, []).unlisted(call)]


def _runs(line: CommandLine, rule: Rule, call: Call) -> list[list[Spelling]]:
    """Each command that the rule holds against its `only`, in each way that it can be said."""
    if line.is_list:  # each of its items is judged as a line of its own
        return []
    if not rule.files:
        return [[Spelling(words)] for words in line.script().commands if words]
    cwd = Machine(Folders(rule.base or call.base, call.cwd, call.home, None, call.base)).cwd
    return [run.spellings for run in line.effects(cwd, call.home).runs]


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> CommandPattern:
    return CommandKind.compile(pattern, broad=False)
