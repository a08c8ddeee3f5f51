"""The command patterns that would have saved people the most questions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ...policy.edit.draft import Draft
from ...policy.edit.exceptions import add_exception
from ...policy.model.exceptions import GuardrailException
from ...policy.model.policy import Policy
from ...policy.rules.program_advice import caution_for, is_unknown_wrapper
from ...policy.rules.shell_words import said
from ..masking.arguments import MASKED
from ..question import Asked, Question
from .unlisted import AllowList, Unlisted, compiled, lists_on

MOST_TOGETHER = 3  # patterns in one offer
FEWEST_SAVED = 2
_MOST_TRIED = 30  # offers whose calls are judged again
# A commit's message as agents quote it, `$(cat <<'EOF' ...)`, in the JSON of a call that has lost the text.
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


class _Stopped(NamedTuple):
    """A call that was asked about because of these commands."""

    asked: Asked
    commands: list[Unlisted]

    @property
    def needs(self) -> frozenset[str | None]:
        return frozenset(command.pattern for command in self.commands)


class _Candidate(NamedTuple):
    """Patterns that may make an offer, with the calls that lack no others."""

    place: _Place
    patterns: list[str]
    calls: list[_Stopped]
    most_saved: int  # another rule may still ask about some of these calls


def offers(policy: Policy, asked: Iterable[Asked], declined: Iterable[Asked], most: int) -> list[Offer]:
    """The best first. Each is counted as if it were the only one taken."""
    judge = _Judge(policy)
    stopped = defaultdict(list)
    unwanted: dict[_Place, list[Unlisted]] = defaultdict(list)
    for place, call in judge.stopped(asked):
        stopped[place].append(call)
        unwanted[place] += [command for command in call.commands if not command.pattern]
    for place, call in judge.stopped(declined):
        # A person who declines `git add . && git push` has nothing against the first.
        unwanted[place] += [command for command in call.commands if not command.pattern] or call.commands
    candidates = [one for place in stopped for one in _candidates(place, stopped[place], unwanted[place])]
    candidates.sort(key=lambda one: (-one.most_saved, one.place, one.patterns))
    best: list[Offer] = []
    for candidate in candidates[:_MOST_TRIED]:
        if len(best) == most and candidate.most_saved <= best[-1].saved:
            break
        if offer := _tried(policy, candidate):
            best = sorted([*best, offer], key=lambda one: -one.saved)[:most]
    return best


def _candidates(place: _Place, calls: list[_Stopped], unwanted: list[Unlisted]) -> Iterator[_Candidate]:
    """No pattern may admit an `unwanted` command, which a person declined or no safe pattern covers."""
    wrappers = {
        one.words[0].text for one in unwanted if is_unknown_wrapper([word.text for word in one.words])
    }

    @cache
    def is_wanted(pattern: str | None) -> bool:
        if pattern is None or pattern.split()[0] in wrappers:
            return False
        return not any(compiled(pattern).admits(command.words) for command in unwanted)

    by_needs = defaultdict(list)
    for call in calls:
        if len(call.needs) <= MOST_TOGETHER and all(map(is_wanted, call.needs)):
            by_needs[call.needs].append(call)
    times = {needs: sum(call.asked.times for call in found) for needs, found in by_needs.items()}
    for needs in by_needs:
        parts = [part for part in by_needs if part <= needs]
        saved = sum(times[part] for part in parts)
        # A rare pattern must not ride on a common one. So several are offered together only if most of the
        # calls that they save need them all.
        if saved >= FEWEST_SAVED and times[needs] * 2 > saved:
            covered = [call for part in parts for call in by_needs[part]]
            yield _Candidate(place, sorted(map(str, needs)), covered, saved)


def _tried(policy: Policy, candidate: _Candidate) -> Offer | None:
    """Take the candidate in a draft, and count the calls that then run with no question."""
    place, patterns, calls, _ = candidate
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
        self._lists: dict[tuple[str, str, str], list[tuple[str, list[AllowList]]]] = {}

    def allows(self, question: Question) -> bool:
        # Put a path outside any project for the lost text, so that the call fails if it could name a file.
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
                    self._lists[key] = lists_on(tool)
                for guardrail, lists in self._lists[key]:
                    if commands := [command for one in lists for command in one.unlisted(question.call)]:
                        yield _Place(decision.profile, guardrail, tool.tool.name), _Stopped(call, commands)
