"""A narrower profile, and a watching guardrail for it, from what its runs really did."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count
from typing import Any

from ...base.errors import InvalidInputError
from ...base.targets import FIXED_LISTS
from ...base.words import counted, some
from ...formats.clients import CLIENTS
from ...policy.decide.argument_kinds import is_path
from ...policy.decide.contracts import terms
from ...policy.decide.decision import Decision
from ...policy.decide.verdict import ToolVerdict
from ...policy.model.catalog import CatalogTool
from ...policy.model.context import RuntimeTool
from ...policy.model.policy import Policy
from ...policy.model.records import Guardrail, Profile
from ...policy.model.schemas import arguments_of
from ...policy.rules.kind import listed, shown
from ...policy.rules.programs import runs_others
from ...policy.rules.rule import Rule
from ...policy.rules.wildcard import fold
from ..masking.arguments import MASKED
from ..question import NOT_KEPT, Asked, Question
from . import patterns

FEWEST_CALLS = 10
_MOST_WEIGHT = 20  # of one call, however often it was repeated


@dataclass
class Suggestion:
    """`profile` is None when there is too little to go by. `evidence` is in sentences."""

    profile: Profile | None = None
    guardrail: Guardrail | None = None
    evidence: list[str] = field(default_factory=list)

    def to_document(self) -> dict[str, Any] | None:
        records = [record for record in (self.guardrail, self.profile) if record]
        return {"version": 1} | {r.section: [r.to_document()] for r in records} if records else None


def suggest(
    policy: Policy, profile: Profile, calls: list[Asked], used: Collection[str], *, rules: bool
) -> Suggestion:
    """`calls` were allowed or approved. `used` names every tool with a call that was not refused."""
    total, decision = sum(call.times for call in calls), Decision.of_profile(policy, profile)
    if total < FEWEST_CALLS:
        cause = f"{profile.name!r} has {counted(total, 'allowed call')} on record"
        evidence = [f"{cause}. That is too little to go by: it takes {FEWEST_CALLS}."]
        if profile.format in FIXED_LISTS:
            evidence.append(f"A {profile.format} runtime does not ask about calls, so it records none.")
        return Suggestion(evidence=evidence)
    own = _of_coding_agents(decision)
    kept = _tools_to_keep(profile, decision, used) | own.keys()
    closed = [name for name in decision.names if name not in kept]
    evidence = [f"{counted(total, 'allowed call')} of {counted(len(used), 'tool')} are on record."]
    evidence += [f"Never called, and closed off: {some(closed, 50)}."] if closed else []
    if own:
        cause = "a hook cannot hide them, and a guardrail already asks about what is out of the ordinary"
        evidence.append(
            f"The coding agent's own tools stay: {cause}."
            " To be asked less, see Fewer questions on Activity (in a terminal, suggest --asked)."
        )
    context = profile.context.but(allow_only=_allow_list(profile, kept, own), allow_only_explicit=not kept)
    if profile.format in FIXED_LISTS:
        cause = f"a {profile.format} runtime cannot enforce one, and would lose each tool that has one"
        return Suggestion(profile.but(context=context), None, [*evidence, f"No rule is suggested: {cause}."])

    by_tool, name_now = defaultdict(list), cache(partial(_name_now, decision))
    for call in calls if rules else ():
        by_tool[name_now(call.question.tool)].append(call)
    names = sorted(by_tool.keys() & decision.actions.keys() - own.keys())
    learnt = _Rules(decision, {name: by_tool[name] for name in names})
    if rules and not decision.records_arguments:
        learnt.evidence.append("Rules need the values of calls. Turn on record_arguments to keep them.")
    guardrail = None
    if found := learnt.rules():
        about = f"Suggested from {counted(total, 'call')} of {profile.name}."
        name = _free_name(policy, profile)
        guardrail = Guardrail.parse({"name": name, "description": about, "enforce": False, "rules": found})
        context = context.but(guardrails=tuple(dict.fromkeys((*context.guardrails, name))))
    return Suggestion(profile.but(context=context), guardrail, evidence + learnt.evidence)


def _name_now(decision: Decision, recorded: str) -> str:
    verdict = decision.verdict(recorded)
    return verdict.tool.name if verdict else next(iter(decision.visible_matching((recorded,))), recorded)


def _of_coding_agents(decision: Decision) -> dict[str, CatalogTool]:
    """The built-in tools of each coding agent whose calls a rule asks about, as the starter's do."""
    by_client = defaultdict(list)
    for verdict in decision.visible_tools():
        by_client[_client(verdict.tool)].append(verdict)
    return {
        verdict.tool.name: verdict.tool
        for client in CLIENTS
        if any(rule.action == "preview" for one in by_client[client] for rule in one.enforced_rules)
        for verdict in by_client[client]
    }


def _client(tool: CatalogTool) -> str:
    return tool.ability.name.partition("/")[0]


def _allow_list(profile: Profile, kept: set[str], own: dict[str, CatalogTool]) -> tuple[str, ...]:
    """An entry for all of a coding agent's tools stays, so that those of its next version get in."""
    before = profile.context.allow_only or ()
    entries = set(kept)
    for tool in own.values():
        if (whole := f"{_client(tool)}/*") in before and not tool.projection.requires_opt_in:
            entries.remove(tool.name)
            entries.add(whole)
    return before if entries == set(before) else tuple(sorted(entries))


def _tools_to_keep(profile: Profile, decision: Decision, used: Collection[str]) -> set[str]:
    promised = [term.tool for term in terms(profile.expect) if term.expected != "hidden"]
    names = {_name_now(decision, name) for name in (*used, *profile.context.required_tools, *promised)}
    wanted = {name.lower() for name in names}
    tools = (verdict.tool for verdict in decision.visible_tools())
    kept = {tool.name for tool in tools if tool.projection.mandatory or tool.name.lower() in wanted}
    # A tool that comes with each request is in no catalog. It stays if the profile would let it in today.
    unknown = [name for name in names if not decision.verdict(name)]
    given = tuple(RuntimeTool.model_construct(name=name) for name in {n.lower(): n for n in unknown}.values())
    with_them = Decision(decision.policy, profile.context.but(runtime_tools=given))
    return kept | (set(with_them.names) & set(unknown))


def _free_name(policy: Policy, profile: Profile) -> str:
    """No guardrail is ever replaced: someone may have edited it, and other profiles may have it."""
    names = (f"{profile.name[:170]} (suggested{f' {number}' if number > 1 else ''})" for number in count(1))
    return next(name for name in names if not policy.get(Guardrail, name))


class _Rules:
    """The rules that the calls support. Each is passed by every kept call that is allowed today."""

    def __init__(self, decision: Decision, calls: dict[str, list[Asked]]) -> None:
        self.evidence: list[str] = []
        self._tools: dict[Rule, list[str]] = defaultdict(list)  # by the rule, without its tools
        verdicts = [verdict for name in calls if (verdict := decision.verdict(name))]
        self._only_watched: dict[str, list[Asked]] = defaultdict(list)  # flagged, but allowed today
        self._calls = self._to_learn_from(verdicts, calls)
        arguments = [found for verdict in verdicts for found in self._arguments(verdict)]
        # An agent's tools work in one folder, so all their paths are evidence for each.
        shared = patterns.shared_folders(
            [path for *_, kind, values in arguments if kind == "path" for path in values]
        )
        for verdict, name, schema, kind, values in arguments:
            texts = [text for text, _, _ in values]
            only = (
                patterns.folders(values, shared) if kind == "path" else _patterns(kind, name, schema, texts)
            )
            if watcher := _watcher_of(verdict, name):
                cause = f"the guardrail {watcher.name!r} already watches it, and stays as it is"
                self.evidence.append(f"No new rule for {name} of {verdict.tool.name}: {cause}.")
            elif _is_asked_about(verdict, name):
                cause = "a person is asked about what its list lacks, and a new rule would refuse that"
                self.evidence.append(f"No new rule for {name} of {verdict.tool.name}: {cause}.")
            elif _follows_facts(verdict, name):
                cause = "a rule ties it to each run's facts, so earlier runs' values say nothing of the next"
                self.evidence.append(f"No new rule for {name} of {verdict.tool.name}: {cause}.")
            elif only:
                self._offer(verdict, {"arguments": [name], "kind": kind, "only": only}, len(values))
            elif kind != "text" and values:
                cause = "its values are too few, or have too little in common"
                self.evidence.append(f"No rule for {name} of {verdict.tool.name}: {cause}.")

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

    def _arguments(self, verdict: ToolVerdict) -> Iterator[tuple[ToolVerdict, str, Any, str, list[Any]]]:
        """Each argument that always held text: its name, schema, kind, and values with their folders."""
        seen: dict[str, list[Any]] = defaultdict(list)
        schemas = dict(arguments_of(verdict.tool.input_schema.value))
        for question, times, *_ in self._calls[verdict.tool.name]:
            for name, value in _leaves(question.values, ""):
                seen[name] += [(value, question.base, question.cwd)] * min(times, _MOST_WEIGHT)
        for name, values in sorted(seen.items()):
            if all(isinstance(value, str) for value, _, _ in values):
                values = [found for found in values if found[0] != MASKED]
                kind = _kind_of(name, schemas.get(name, {}), [text for text, _, _ in values])
                yield verdict, name, schemas.get(name, {}), kind, values

    def _offer(self, verdict: ToolVerdict, fields: dict[str, Any], uses: int) -> None:
        tool, [name] = verdict.tool.name, fields["arguments"]
        questions = [asked.question for asked in self._calls[tool] + self._only_watched[tool]]
        required = name in verdict.tool.input_schema.value.get("required", ())
        optional = not required or any(not (question.values or {}).get(name) for question in questions)
        try:
            rule = Rule.parse({"tools": [tool], "optional": optional, **fields})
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
        self.evidence.append(f"{tool}, from {counted(uses, 'value')}: {rule.sentence}")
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


def _watcher_of(verdict: ToolVerdict, argument: str) -> Guardrail | None:
    """The watching guardrail that already lists what the argument may be, such as an earlier suggestion."""
    for guardrail, rules in verdict.evaluation.rules(verdict.tool):
        names = (name for rule in rules if rule.lists_allowed for name in rule.arguments)
        if not guardrail.enforce and fold(argument) in map(fold, names):
            return guardrail
    return None


def _is_asked_about(verdict: ToolVerdict, argument: str) -> bool:
    rules = (rule for rule in verdict.enforced_rules if rule.lists_allowed and rule.action == "preview")
    return any(fold(argument) in map(fold, rule.arguments) for rule in rules)


def _follows_facts(verdict: ToolVerdict, argument: str) -> bool:
    rules = (rule for rule in verdict.enforced_rules if rule.only_facts)
    return any(fold(argument) in map(fold, rule.arguments) for rule in rules)


def _leaves(value: object, name: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        yield from (
            leaf for key, item in value.items() for leaf in _leaves(item, f"{name}.{key}".lstrip("."))
        )
    elif isinstance(value, list):
        yield from (leaf for item in value for leaf in _leaves(item, name))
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


def _patterns(kind: str, name: str, schema: dict[str, Any], values: list[str]) -> list[str]:
    if len(values) < patterns.FEWEST_VALUES:
        return []
    if kind == "text":
        return patterns.words(name, values, schema)
    if kind == "command":
        return patterns.programs(values)
    return patterns.hosts(values) if kind == "url" else patterns.mail_domains(values)
