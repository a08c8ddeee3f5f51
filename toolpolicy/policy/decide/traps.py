"""Rules that do not do what they seem to. Lint lists these, and a review names those that a change brings."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...base.words import did_you_mean, nearest, quoted
from ..model.bits import select
from ..model.catalog import Catalog, CatalogTool
from ..model.limits import Limit
from ..model.records import Guardrail
from ..rules.call import Call
from ..rules.program_advice import runs_others
from ..rules.rule import Files, Rule
from ..rules.wildcard import fold
from .argument_kinds import Schema, kind_of, schemas_by_argument
from .finding import Finding
from .reasons import Place

_MISSED_BY_TEXT = {
    "path": "a path, and as text it can be got round with .. or another spelling of the same file",
    "command": "a command, and as text it can be got round with ; or another spelling of the same program",
    "url": "a URL, and as text it can be got round with @ or another spelling of the same host",
    "email": "email addresses, and as text it can be got round with a second address",
}
_VARIABLE = re.compile(
    r"\$\{[^{}]+\}|\$\([^()]+\)|\$[A-Za-z_]\w*|\{\{ *\w[\w.]* *\}\}|(?<![@^'{])\{[A-Za-z_]\w*\}"
    r"|%[A-Z_]{3,}%|(?<=/)<\w+>"
)
_OTHER_SYNTAX = re.compile(r"""^[\^!][\w./*(\[\\]|[\w)\]]\$$|\[\w-\w[^\]]*\]|-\.\*|^\.\*\\\.|^['"].+['"]$""")
# A list's dash or a comment, as when a line of YAML is pasted into the form.
_PASTED_YAML = re.compile(r"^- \S|\S +# ")
# Claude Code's permissions end a prefix with `:*`. A script's name may have a colon, as in `npm run lint:*`.
_COLON_STAR = re.compile(r"^(?!.* run ).*\w:\*$")
_LIST_OF_COMMANDS = re.compile(r"""^[^\s'"]*,|^[^'"]*,(?:\s|$)""")
_LIST_OF_PATHS = re.compile(r"\S +[./*]\S|^\.\w+ +\S")
_STRAY_SPACE = re.compile(r"^\s|\s$")
_SPACE_AT_A_SLASH = re.compile(r"\s[/\\]|[/\\]\s")
_SECRET_FILE = re.compile(r"[\s*/]\.(env|ssh|aws|netrc|npmrc)\b|\*\.(pem|key)\b|\bid_(rsa|ed25519)")
# The arguments that make each of these programs run another one, x. Any other is tried with `x x`.
_RUNS_X = {
    "find": "-exec x ';'",
    "sed": "'e x'",
    **dict.fromkeys(("awk", "gawk"), """'BEGIN{system("x")}'"""),
}


class Trap(NamedTuple):
    code: str
    field: str  # of the rule
    message: str
    remedy: str


def tools_of(rule: Rule | Limit, catalogs: Sequence[Catalog]) -> list[CatalogTool]:
    return [
        tool
        for catalog in catalogs
        for tool in select(catalog.tools, catalog.matching(rule.tools, removing=True))
    ]


def traps(guardrail: Guardrail, catalogs: Sequence[Catalog]) -> Iterator[Finding]:
    for index, rule in enumerate(guardrail.rules):
        tools = tools_of(rule, catalogs)
        schemas = schemas_by_argument(tools)
        found = [
            *_names(rule, tools, schemas),
            *_text_kind(rule, guardrail, catalogs, schemas),
            *_patterns(rule),
            *_runners(rule),
            *_files_as_words(rule),
        ]
        for code, field, message, remedy in found:
            yield Finding(code, Place.of(guardrail, f"rules[{index}].{field}"), message, remedy)


def _names(rule: Rule, tools: list[CatalogTool], schemas: dict[str, list[Schema]]) -> Iterator[Trap]:
    known = {fold(name): name for name in schemas}
    for name in rule.arguments:
        if fold(name) not in known:
            # A schema that lists no arguments may take any.
            if tools and all(schemas_by_argument([tool]) for tool in tools):
                ending = did_you_mean(nearest(name, schemas)) or "."
                message = f"None of the rule's tools has the argument {name!r}{ending}"
                yield Trap("unknown_argument", "arguments", message, "Correct the name, or remove it.")
        elif rule.optional:
            continue
        elif name not in schemas and known[fold(name)] not in rule.arguments:
            message = f"The rule demands {name!r}, and its tools spell that {known[fold(name)]!r}."
            yield Trap(
                "unknown_argument", "arguments", message, "Spell it as they do, or their calls will fail."
            )
        elif "." in name and any(name in tool.input_schema.value.get("properties", ()) for tool in tools):
            message = f"The rule demands {name!r} inside an object, and a tool has that name with its dot."
            yield Trap(
                "unknown_argument", "arguments", message, "Make the rule optional, or its calls will fail."
            )


def _text_kind(
    rule: Rule, guardrail: Guardrail, catalogs: Sequence[Catalog], schemas: dict[str, list[Schema]]
) -> Iterator[Trap]:
    only = rule.only or ()
    is_exact = rule.lists_allowed and "*" not in "".join(only)  # exact values leave no way round
    if rule.kind != "text" or is_exact:
        return
    for name in rule.arguments:
        kind = kind_of(name, schemas, (*only, *rule.never))
        if kind in _MISSED_BY_TEXT and not _is_an_extra(rule, name, kind, guardrail, catalogs):
            message = f"A text rule tests {name!r}, which looks like {_MISSED_BY_TEXT[kind]}."
            files = ", and name any files under files" * (kind == "command")
            yield Trap("wrong_kind", "kind", message, f"Make the rule's kind {kind}{files}.")


def _is_an_extra(rule: Rule, name: str, kind: str, guardrail: Guardrail, catalogs: Sequence[Catalog]) -> bool:
    """Whether rules of the right kind hold the argument too, so that the text rule only adds to them."""
    held = {
        tool.name
        for other in guardrail.rules
        if other.kind == kind and name in other.arguments and (other.lists_allowed or not rule.only)
        for tool in tools_of(other, catalogs)
    }
    return bool(held) and all(tool.name in held for tool in tools_of(rule, catalogs))


def _patterns(rule: Rule) -> Iterator[Trap]:
    fields = {"only": rule.only or (), "never": rule.never, "unless": rule.unless}
    fields["base"] = (rule.base,) if rule.base else ()
    fields |= {f"files.{name}": texts or () for name, texts in rule.files or ()}
    for field, text in ((field, text) for field, texts in fields.items() for text in texts):
        subject = f"{quoted(text)} in {field}"
        kind = rule.kind if field in ("only", "never") else "path"
        # Such a pattern looks for characters inside a value, so odd ones are meant.
        is_search = (kind, field) == ("text", "never") and text.startswith("*") and text.endswith("*")
        if not is_search and _PASTED_YAML.search(text):
            message = f"{subject} is taken literally: a list's dash or a comment is part of the pattern."
            yield Trap("literal_pattern", field, message, "Write the pattern alone.")
        elif field != "base" and _is_a_list(text, kind):
            message = f"{subject} is one pattern and not a list, so it matches none of its parts."
            yield Trap(
                "list_in_pattern", field, message, "Give each pattern a line or a list item of its own."
            )
        elif not is_search and (variable := _VARIABLE.search(text)):
            message = f"{subject} is taken literally: nothing is filled in for {variable[0]}."
            remedy = "Write the value itself, in a guardrail for each value."
            yield Trap("literal_pattern", field, message, remedy)
        elif kind in ("text", "path") and _OTHER_SYNTAX.search(text):
            message = f"{subject} is taken literally: it is no regular expression, and only * is special."
            yield Trap("literal_pattern", field, message, "Write it with *, or as several patterns.")
        elif (kind, field) == ("command", "never") and _COLON_STAR.search(text):
            message = f"{subject} is taken literally: it matches only a word with a colon in it."
            yield Trap("literal_pattern", field, message, "Remove the :* from its end.")
        elif _has_stray_space(text, kind, field):
            message = f"{subject} has a space at the edge of a name, and that space is part of the name."
            yield Trap("stray_space", field, message, "Remove the space.")


def _runners(rule: Rule) -> Iterator[Trap]:
    for text in rule.only or () if rule.kind == "command" else ():
        if not (program := runs_others(text)):
            continue
        message = f"{text!r} admits a program that runs others, and so admits any command."
        if not _files_would_stop(rule, text, program):
            remedy = "Spell out what it may run, as in 'python -m pytest *'."
            yield Trap("admits_any_program", "only", message, remedy)
        elif not rule.files:
            remedy = (
                "Give the rule files, such as {only: [.]}, and it will also judge what that program runs."
            )
            yield Trap("admits_any_program", "only", message, remedy)


def _files_would_stop(rule: Rule, pattern: str, program: str) -> bool:
    """Whether a rule with `files` would stop the pattern's program from running another. It tries one."""
    fields = {"only": (pattern,), "never": (), "files": Files.parse({"only": ["/"]}), "base": "/project"}
    call = Call("", {"command": pattern.replace("*", _RUNS_X.get(program, "x x"))})
    return rule.but(arguments=("command",), **fields).failure(call) is not None


def _files_as_words(rule: Rule) -> Iterator[Trap]:
    if (
        rule.kind == "command"
        and not rule.files
        and (text := next(filter(_SECRET_FILE.search, rule.never), ""))
    ):
        message = f"{quoted(text)} in never looks for a file among the words, which a glob gets round."
        yield Trap("wrong_kind", "never", message, "Name the file in the rule's files, under never.")


def _is_a_list(text: str, kind: str) -> bool:
    if kind == "command":  # an argument may well have a comma inside it, as in --json a,b
        return bool(_LIST_OF_COMMANDS.search(text))
    parts = re.split(r"[,;|\n]", text)
    is_parted = len(parts) > 1 and all(re.search(r"\w", part) for part in parts if part)
    return (is_parted and any(parts)) or (kind == "path" and bool(_LIST_OF_PATHS.search(text)))


def _has_stray_space(text: str, kind: str, field: str) -> bool:
    if kind == "path":
        return bool(_STRAY_SPACE.search(text) or _SPACE_AT_A_SLASH.search(text))
    return (kind, field) == ("text", "only") and bool(_STRAY_SPACE.search(text))
