"""The command patterns that would have saved people the most questions."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from ...policy.decide.verdict import ToolVerdict
from ...policy.edit.draft import Draft
from ...policy.edit.exceptions import add_exception
from ...policy.model.exceptions import GuardrailException, pattern_fault
from ...policy.model.policy import Policy
from ...policy.rules.call import Call
from ...policy.rules.command import CommandKind, CommandPattern
from ...policy.rules.command_files import admits
from ...policy.rules.command_line import CommandLine, command_lines
from ...policy.rules.effects import Spelling
from ...policy.rules.kind import Folders, RefusedError
from ...policy.rules.locations import Machine
from ...policy.rules.programs import caution_for, is_unknown_wrapper, pattern_to_offer
from ...policy.rules.rule import Rule
from ...policy.rules.shell_words import Word, said
from ...policy.rules.values import values_at
from ..masking.arguments import MASKED
from ..question import Asked, Question

MOST_TOGETHER = 3  # patterns in one offer
FEWEST_SAVED = 2
_MOST_TRIED = 30  # offers whose calls are judged again
# As JSON. Agents quote a commit's message in this way, and the activity does not keep it.
_QUOTED_TEXT = re.compile(rf"(\$\(cat <<'\w+'\\n){re.escape(MASKED)}")


@dataclass(frozen=True)
class Offer:
    """With `patterns` in an exception's `also`, `saved` of the questions would not have been asked."""

    profile: str
    guardrail: str
    tool: str
    patterns: list[str]
    saved: int
    example: str
    cautions: list[str]


def allow(draft: Draft, profile: str, guardrail: str, tool: str, patterns: list[str]) -> None:
    """Take an offer. Each has the same reason, so that those for one profile and tool make one exception."""
    fields = {"profiles": [profile], "tools": [tool], "also": patterns, "reason": "People were often asked"}
    add_exception(draft, guardrail, GuardrailException.parse(fields))


class _Place(NamedTuple):
    profile: str
    guardrail: str
    tool: str


class _Command(NamedTuple):
    """One that a rule's `only` does not list, with the pattern that may be offered for it."""

    words: list[Word]
    pattern: str | None
    has_files: bool


class _Stopped(NamedTuple):
    asked: Asked
    commands: list[_Command]

    @property
    def needs(self) -> frozenset[str | None]:
        return frozenset(command.pattern for command in self.commands)


def offers(policy: Policy, asked: Iterable[Asked], declined: Iterable[Asked], most: int) -> list[Offer]:
    """The best first. Each is counted as if it were the only one taken."""
    judge = _Judge(policy)
    stopped = defaultdict(list)
    unwanted: dict[_Place, list[_Command]] = defaultdict(list)
    for place, call in judge.stopped(asked):
        stopped[place].append(call)
        unwanted[place] += [command for command in call.commands if not command.pattern]
    for place, call in judge.stopped(declined):
        # A person who declines `git add . && git push` has nothing against the first.
        unwanted[place] += [command for command in call.commands if not command.pattern] or call.commands
    hopes = [
        (hoped, place, patterns, calls)
        for place in stopped
        for hoped, patterns, calls in _candidates(stopped[place], unwanted[place])
    ]
    hopes.sort(key=lambda hope: (-hope[0], *hope[1:3]))
    best: list[Offer] = []
    for hoped, place, patterns, calls in hopes[:_MOST_TRIED]:
        if len(best) == most and hoped <= best[-1].saved:
            break
        if offer := _tried(policy, place, patterns, calls):
            best = sorted([*best, offer], key=lambda one: -one.saved)[:most]
    return best


def _candidates(
    calls: list[_Stopped], unwanted: list[_Command]
) -> Iterator[tuple[int, list[str], list[_Stopped]]]:
    """Patterns, with the calls that lack no others, and how many questions those were."""
    wrappers = {one.words[0].text for one in unwanted if is_unknown_wrapper(_texts(one.words))}

    @cache
    def is_wanted(pattern: str | None) -> bool:
        if pattern is None or pattern.split()[0] in wrappers:
            return False
        return not any(_compiled(pattern).admits(command.words) for command in unwanted)

    by_needs = defaultdict(list)
    for call in calls:
        if len(call.needs) <= MOST_TOGETHER and all(map(is_wanted, call.needs)):
            by_needs[call.needs].append(call)
    times = {needs: sum(call.asked.times for call in found) for needs, found in by_needs.items()}
    for needs in by_needs:
        parts = [part for part in by_needs if part <= needs]
        hoped = sum(times[part] for part in parts)
        # A rare pattern must not ride on a common one, so patterns come together only if that is the rule.
        if hoped >= FEWEST_SAVED and times[needs] * 2 > hoped:
            yield hoped, sorted(map(str, needs)), [call for part in parts for call in by_needs[part]]


def _tried(policy: Policy, place: _Place, patterns: list[str], calls: list[_Stopped]) -> Offer | None:
    draft = Draft(policy)
    allow(draft, *place, patterns)
    judge = _Judge(draft.finish())
    saved = [call for call in calls if judge.allows(call.asked.question)]
    examples: Counter[str] = Counter()
    for call in saved:
        one_each = {command.pattern: said(command.words) for command in call.commands}
        examples[" and ".join(one_each.values())] += call.asked.times
    if examples.total() < FEWEST_SAVED:
        return None
    cautions = list(dict.fromkeys(filter(None, map(caution_for, patterns))))
    if not all(command.has_files for call in saved for command in call.commands):
        cautions.append("The rule has no files, so it does not judge what the command touches.")
    return Offer(*place, patterns, examples.total(), examples.most_common(1)[0][0], cautions)


class _Judge:
    """Recorded calls under one policy."""

    def __init__(self, policy: Policy) -> None:
        self._decide = cache(lambda profile, run_keys: Question(profile, run_keys).decide(policy))
        self._lists: dict[tuple[str, str, str], list[tuple[str, list[_List]]]] = {}

    def allows(self, question: Question) -> bool:
        # The stand-in is outside any project, so that the call fails if that word could name a file.
        question = question._replace(
            arguments=_QUOTED_TEXT.sub(r"\1/text/not/kept", question.arguments or "")
        )
        decision = self._decide(question.profile, question.run_keys)
        verdict = question.verdict(decision)
        return verdict.action == "direct" and not question.doubts(decision, verdict)

    def stopped(self, calls: Iterable[Asked]) -> Iterator[tuple[_Place, _Stopped]]:
        """Those with a command that a guardrail still asks about, because it does not list it."""
        for call in calls:
            question = call.question
            decision = self._decide(question.profile, question.run_keys)
            if not decision or not decision.profile or not question.arguments:
                continue
            for tool in question.visible_tools(decision):
                key = (question.profile, question.run_keys, tool.tool.name)
                if key not in self._lists:
                    self._lists[key] = _lists_on(tool)
                for guardrail, lists in self._lists[key]:
                    if commands := [command for one in lists for command in one.unlisted(question.call)]:
                        yield _Place(decision.profile, guardrail, tool.tool.name), _Stopped(call, commands)


def _lists_on(verdict: ToolVerdict) -> list[tuple[str, list["_List"]]]:
    """By guardrail, the rules that list a tool's commands and ask about the others."""
    rules = [rule for rule in verdict.enforced_rules if rule.kind == "command"]
    refused = [pattern for rule in rules if rule.action == "forbidden" for pattern in rule.never]
    asking = [rule for rule in rules if rule.action == "preview" and rule.only]
    return [
        (guardrail.name, [_List(rule, refused) for rule in own if rule in asking])
        for guardrail, own in verdict.evaluation.rules(verdict.tool)
        if guardrail.enforce
    ]


class _List:
    """One rule's `only`, and the `never` patterns that refuse calls of the same tool."""

    def __init__(self, rule: Rule, refused: list[str]) -> None:
        self._rule = rule
        self._refused = [[Word(word, word) for word in shlex.split(pattern)] for pattern in refused]
        self._listed = CommandKind(rule.only or (), ())

    def unlisted(self, call: Call) -> Iterator[_Command]:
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
                yield _Command(words, self._pattern(words), bool(rule.files))

    def _has(self, spelling: Spelling) -> bool:
        return any(admits(pattern, spelling) for pattern in self._listed.patterns_for(spelling.words))

    def _pattern(self, words: list[Word]) -> str | None:
        pattern = pattern_to_offer(_texts(words), with_files=bool(self._rule.files))
        if not pattern or pattern_fault("command", pattern):
            return None
        # `dbt *` is not offered where `dbt clean` is refused, though that would still hold.
        return None if any(map(_compiled(pattern).admits, self._refused)) else pattern


def unlisted_commands(rule: Rule, call: Call) -> list[list[Word]]:
    """The commands in a call that the rule's `only` lacks."""
    return [command.words for command in _List(rule, []).unlisted(call)]


def _runs(line: CommandLine, rule: Rule, call: Call) -> list[list[Spelling]]:
    """Each command that the rule holds against its `only`, in each way that it can be said."""
    if line.is_list:  # its items are values too
        return []
    if not rule.files:
        return [[Spelling(words)] for words in line.script().commands if words]
    cwd = Machine(Folders(rule.base or call.base, call.cwd, call.home, None, call.base)).cwd
    return [run.spellings for run in line.effects(cwd, call.home).runs]


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> CommandPattern:
    return CommandKind.compile(pattern, broad=False)


def _texts(words: list[Word]) -> list[str]:
    return [word.text for word in words]
