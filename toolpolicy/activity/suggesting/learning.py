"""The rules that a profile's recorded calls support."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...base.errors import InvalidInputError
from ...base.words import counted, some
from ...policy.decide.argument_kinds import is_path
from ...policy.decide.decision import Decision
from ...policy.decide.verdict import ToolVerdict
from ...policy.model.records import Guardrail
from ...policy.model.schemas import arguments_of
from ...policy.rules.kind import listed, shown
from ...policy.rules.program_advice import runs_others
from ...policy.rules.rule import Rule
from ...policy.rules.wildcard import fold
from ..masking.arguments import MASKED
from ..question import NOT_KEPT, Asked, Question
from . import patterns

_MOST_WEIGHT = 20  # of one call, however often it was repeated


class _Argument(NamedTuple):
    """An argument of one tool that always held text, with each value as often as it was seen."""

    tool: ToolVerdict
    name: str
    schema: dict[str, Any]
    kind: str  # of the rule that would suit it
    values: list[patterns.Value]


class LearntRules:
    """Every kept call that is allowed today passes each of the `rules`. `evidence` says why, or why not."""

    def __init__(self, decision: Decision, calls: dict[str, list[Asked]]) -> None:
        self.evidence: list[str] = []
        self._tools: dict[Rule, list[str]] = defaultdict(list)  # by the rule, without its tools
        verdicts = [verdict for name in calls if (verdict := decision.verdict(name))]
        self._only_watched: dict[str, list[Asked]] = defaultdict(list)  # flagged, but allowed today
        self._calls = self._to_learn_from(verdicts, calls)
        arguments = [found for verdict in verdicts for found in self._arguments(verdict)]
        # An agent's tools work in one folder, so all their paths are evidence for each.
        shared = patterns.shared_folders(
            [path for one in arguments if one.kind == "path" for path in one.values]
        )
        for argument in arguments:
            self._learn(argument, shared)

    def _learn(self, argument: _Argument, shared_folders: dict[str, str]) -> None:
        subject = f"{argument.name} of {argument.tool.tool.name}"
        if cause := _already_governed(argument.tool, argument.name):
            self.evidence.append(f"No new rule for {subject}: {cause}.")
        elif only := _patterns(argument, shared_folders):
            self._offer(argument, only)
        elif argument.kind != "text" and argument.values:
            self.evidence.append(
                f"No rule for {subject}: its values are too few, or have too little in common."
            )

    def rules(self) -> list[Rule]:
        return [rule.but(tools=tuple(tools)) for rule, tools in self._tools.items()]

    def _to_learn_from(
        self, verdicts: list[ToolVerdict], calls: dict[str, list[Asked]]
    ) -> dict[str, list[Asked]]:
        """Leaves out the calls whose arguments were not kept, and those that a guardrail flags."""
        found: dict[str, list[Asked]] = defaultdict(list)
        unkept: Counter[str] = Counter()
        flagged: Counter[str] = Counter()
        for verdict in verdicts:
            tool = verdict.tool.name
            for call in calls[tool]:
                if call.question.arguments == NOT_KEPT:
                    unkept[tool] += call.times
                elif flagging := _flagging(verdict, call.question):
                    flagged[tool] += call.times
                    if not any(guardrail.enforce for guardrail in flagging):
                        self._only_watched[tool].append(call)
                else:
                    found[tool].append(call)
        if flagged:
            which = f"{counted(flagged.total(), 'call')} of {some(flagged)}"
            self.evidence.append(f"Nothing is learnt from {which}, which a guardrail's rule already flags.")
        if unkept:
            which = f"{counted(unkept.total(), 'call')} of {some(unkept)}"
            effect = "so no rule is learnt from them or tested against them"
            self.evidence.append(f"The arguments of {which} were not kept, {effect}.")
        return found

    def _arguments(self, verdict: ToolVerdict) -> Iterator[_Argument]:
        seen: dict[str, list[Any]] = defaultdict(list)
        schemas = dict(arguments_of(verdict.tool.input_schema.value))
        for question, times, *_ in self._calls[verdict.tool.name]:
            for name, value in _leaves(question.values, ""):
                seen[name] += [(value, question.base, question.cwd)] * min(times, _MOST_WEIGHT)
        for name, values in sorted(seen.items()):
            if all(isinstance(value, str) for value, _, _ in values):
                kept, schema = [found for found in values if found[0] != MASKED], schemas.get(name, {})
                yield _Argument(
                    verdict, name, schema, _kind_of(name, schema, [text for text, _, _ in kept]), kept
                )

    def _offer(self, argument: _Argument, only: list[str]) -> None:
        """Add a rule with these patterns, unless it is needless or would have refused one of the calls."""
        verdict, name, tool = argument.tool, argument.name, argument.tool.tool.name
        questions = [asked.question for asked in self._calls[tool] + self._only_watched[tool]]
        required = name in verdict.tool.input_schema.value.get("required", ())
        optional = not required or any(not (question.values or {}).get(name) for question in questions)
        try:
            rule = Rule.parse(
                {
                    "tools": [tool],
                    "arguments": [name],
                    "kind": argument.kind,
                    "optional": optional,
                    "only": only,
                }
            )
        except InvalidInputError:
            return
        if any(other.at_least_as_strict_as(rule) for other in verdict.enforced_rules):
            return
        if any(question.arguments is None for question in questions):
            cause = "the runtime gave no arguments with some calls, and any rule would refuse those"
            self.evidence.append(f"No rule for {name} of {tool}: {cause}.")
            return
        for question in questions:
            if question.reads_unknown(rule) or rule.failure(question.call):
                odd = f"no such rule admits the call {shown(question.arguments)}"
                cause = "one of its values was masked" if question.reads_unknown(rule) else odd
                self.evidence.append(f"No rule for {name} of {tool}: {cause}.")
                return
        self.evidence.append(f"{tool}, from {counted(len(argument.values), 'value')}: {rule.sentence}")
        if rule.kind == "command" and (wide := list(filter(runs_others, rule.only or ()))):
            self.evidence.append(f"Before you rely on it, narrow {listed(wide)}, which can run any program.")
        self._tools[rule.but(tools=())].append(tool)


def _flagging(verdict: ToolVerdict, question: Question) -> list[Guardrail]:
    """The guardrails with a rule that the call fails. One that only asks a person has had their answer."""
    return [
        guardrail
        for guardrail, rules in verdict.evaluation.rules(verdict.tool)
        for rule in rules
        if question.arguments is not None and not question.reads_unknown(rule)
        if (failure := rule.failure(question.call))
        and (not guardrail.enforce or failure.action == "forbidden")
    ]


def _already_governed(verdict: ToolVerdict, argument: str) -> str | None:
    """Why the rules that the argument has make a new one unwanted, if they do."""
    found = [
        (guardrail, rule)
        for guardrail, rules in verdict.evaluation.rules(verdict.tool)
        for rule in rules
        if fold(argument) in map(fold, rule.arguments)
    ]
    for guardrail, rule in found:
        if not guardrail.enforce and rule.lists_allowed:  # an earlier suggestion, perhaps
            return f"the guardrail {guardrail.name!r} already watches it, and stays as it is"
    enforced = [rule for guardrail, rule in found if guardrail.enforce]
    if any(rule.lists_allowed and rule.action == "preview" for rule in enforced):
        return "a person is asked about what its list lacks, and a new rule would refuse that"
    if any(rule.only_facts for rule in enforced):
        return "a rule ties it to each run's facts, so earlier runs' values say nothing of the next"
    return None


def _leaves(value: object, name: str) -> Iterator[tuple[str, object]]:
    """Each plain value inside this one, with its dotted name."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{name}.{key}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, name)
    elif value is not None:
        yield name, value


def _kind_of(name: str, schema: dict[str, Any], values: list[str]) -> str:
    if re.search(r"(?i)(command|cmd)s?$", name) and "enum" not in schema:
        return "command"
    if all(re.match(r"(?i)https?://", value) for value in values):
        return "url"
    if all(
        re.search(r"[\w.+-]@[\w-]+\.\w", value) and len(value.split()) <= 3 * value.count("@")
        for value in values
    ):
        return "email"
    has_slash = any(re.search(r"[/\\.]", value) for value in values)
    return "path" if has_slash and is_path(name, schema) else "text"


def _patterns(argument: _Argument, shared_folders: dict[str, str]) -> list[str]:
    if argument.kind == "path":
        return patterns.folders(argument.values, shared_folders)
    texts = [text for text, _, _ in argument.values]
    if len(texts) < patterns.FEWEST_VALUES:
        return []
    if argument.kind == "text":
        return patterns.words(argument.name, texts, argument.schema)
    if argument.kind == "command":
        return patterns.programs(texts)
    return patterns.hosts(texts) if argument.kind == "url" else patterns.mail_domains(texts)
