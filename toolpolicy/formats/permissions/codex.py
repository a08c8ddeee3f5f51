"""Codex's `.rules`: calls of `prefix_rule` in Starlark, which Python's parser reads. Nothing is evaluated."""

import ast
import math
import warnings
from functools import partial
from itertools import product
from typing import Any

from ...base.errors import invalid
from ...base.words import quoted
from . import commands
from .entries import (
    ALLOW,
    ASK,
    DENY,
    MOST_CHOICES,
    Permissions,
    Translation,
    UnsupportedError,
    require_few_entries,
    require_short,
)

CLIENT = "codex"
_DECISIONS = {"allow": ALLOW, "prompt": ASK, "forbidden": DENY}
_PARAMETERS = ("pattern", "decision", "match", "not_match", "justification")
_SHELLS = (f"{CLIENT}/Bash",)


def read_codex(text: str) -> Permissions:
    found = Permissions(CLIENT)
    for number, statement in enumerate(_parsed(text), 1):
        place = f"line {statement.lineno}"
        require_few_entries(place, number)
        match statement:
            case ast.Expr(ast.Constant()):
                pass
            case ast.Expr(ast.Call(ast.Name("prefix_rule")) as call):
                _add(found, place, call)
            case ast.Expr(ast.Call(ast.Name("host_executable"))):
                found.notes.append(f"{place}: not carried over: no rule says where a program must lie.")
            case ast.Expr(ast.Call() as call) if _says_allow(call):
                found.notes.append(f"{place}: not carried over: only prefix_rule is read.")
            case _:
                found.unsupported.append(
                    (place, "only plain calls of prefix_rule are read, and no code is run")
                )
    return found


def _parsed(text: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
            return ast.parse(text).body
    except SyntaxError as error:
        line = error.lineno or text.partition("\0")[0].count("\n") + 1  # Python gives none for a NUL
        raise invalid(f"line {line}", f"not valid Starlark: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise invalid("", "not valid Starlark: it has a stray character, or is nested too deeply") from None


def _says_allow(call: ast.Call) -> bool:
    return any(k.arg == "decision" and getattr(k.value, "value", None) == "allow" for k in call.keywords)


def _add(found: Permissions, place: str, call: ast.Call) -> None:
    nodes = dict(zip(_PARAMETERS, call.args, strict=False)) | {str(k.arg): k.value for k in call.keywords}
    if len(nodes) < len(call.args) + len(call.keywords):
        raise invalid(place, "prefix_rule has an argument twice, or too many")
    try:
        given = {name: _literal(node) for name, node in nodes.items() if name not in ("match", "not_match")}
    except UnsupportedError as error:
        found.unsupported.append((place, str(error)))
        return
    if unknown := given.keys() - set(_PARAMETERS):
        raise invalid(place, f"prefix_rule takes no {quoted(min(unknown))}")
    decision, message = given.get("decision", "allow"), given.get("justification", "")
    if not isinstance(decision, str) or decision not in _DECISIONS:
        raise invalid(place, f"the decision must be allow, prompt or forbidden, not {quoted(decision)}")
    if not isinstance(message, str):
        raise invalid(place, "the justification must be text")
    choices, action = _choices(given.get("pattern"), place), _DECISIONS[decision]
    written = " ".join("|".join(choice) for choice in choices)
    found.add(place, written, action, partial(_prefixes, choices, action), message)


def _literal(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.List(items) | ast.Tuple(items):
            return [_literal(item) for item in items]
    raise UnsupportedError("it has a variable or an expression, and no code is run; write its words out")


def _choices(pattern: object, place: str) -> list[list[str]]:
    """For each word, what it may be."""
    choices = [w if isinstance(w, list) else [w] for w in pattern] if isinstance(pattern, list) else []
    if not choices or not all(choice and all(isinstance(w, str) for w in choice) for choice in choices):
        raise invalid(place, "the pattern must be a list, of words or of lists of words")
    return choices


def _prefixes(choices: list[list[str]], action: str) -> Translation:
    require_short(" ".join(max(choice, key=len) for choice in choices))
    if math.prod(map(len, choices)) > MOST_CHOICES:
        raise UnsupportedError(f"its choices make more than {MOST_CHOICES} commands; split it")
    return commands.of_prefixes(_SHELLS, list(product(*choices)), allow=action == ALLOW)
