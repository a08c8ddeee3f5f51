"""The structure of a command line, as tree-sitter's grammar for bash finds it."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from .shell_words import Script, SimpleCommand, Step, Word, syntax_error

if TYPE_CHECKING:
    from tree_sitter import Language

_OPENERS = ("if", "then", "elif", "else", "while", "until", "do", "{", "!")
_CLOSERS = ("fi", "done", "esac", "}")
KEYWORDS = frozenset((*_OPENERS, *_CLOSERS, "for", "select", "case", "in", "function", "coproc", "[[", "]]"))
_RUN = "w"  # stands for a run of words and redirects
_NAMERS = ("for", "select", "case", "function")  # a name follows these, and not a command
_PLAIN = frozenset(("program", "list", "pipeline", "subshell"))
_EXTRAS = {
    "for_statement": "a loop",
    "c_style_for_statement": "a loop",
    "while_statement": "a loop",
    "do_group": "a loop",
    "if_statement": "an if",
    "elif_clause": "an if",
    "else_clause": "an if",
    "case_statement": "a case",
    "case_item": "a case",
    "function_definition": "a function",
    "compound_statement": "a { group }",
    "negated_command": "a !",
    "test_command": "a [[ test ]]",
}
_FOLLOWED = ("an if", "a { group }")  # a rule with `files` can tell where their commands run


class Outline:
    """A command line as operators and keywords, with a placeholder for each run of words between them."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._tokens: list[str] = []
        self._runs: dict[int, list[Word]] = {}
        self._open: list[str] = []  # the brackets and cases that are not closed yet

    def add(self, token: str) -> None:
        if token in ("(", "case"):
            self._open.append(token)
        elif (token, *self._open[-1:]) in ((")", "("), ("esac", "case")):
            self._open.pop()
        if self._is_timing() and token in ("(", "{", "!", "if", "while", "until", "for", "case", "[[ x ]]"):
            self._tokens.append(";")  # the grammar does not know that `time` can time these
        self._tokens.append(token)
        self.steps.append(token)

    def add_word(self, word: Word) -> None:
        self._command().words.append(word)
        self._run().append(word)

    def add_redirect(self) -> SimpleCommand:
        """The command that it belongs to. After a group, that is one with no words."""
        if self._last() not in (*_CLOSERS, ")", "[[ x ]]") or self._open[-1:] == ["case"]:
            self._run()
        return self._command()

    def _run(self) -> list[Word]:
        if self._last() != _RUN:
            self._tokens.append(_RUN)
        return self._runs.setdefault(len(self._tokens) - 1, [])

    def _command(self) -> SimpleCommand:
        last = self.steps[-1] if self.steps else None
        if not isinstance(last, SimpleCommand):
            self.steps.append(last := SimpleCommand())
        return last

    def add_arithmetic(self) -> None:
        self.add("((;;))" if self._last() == "for" else "[[ x ]]")

    def awaits_bracket(self) -> bool:
        return bool(self._open)

    def takes_arithmetic(self) -> bool:
        return self._last() != _RUN or self._is_timing()

    def takes_keyword(self, word: str) -> bool:
        """Whether bash would read this word as a keyword here, and not as a name or an argument."""
        if self._last() != _RUN:
            return self._last() not in (*_NAMERS, "in")
        named = self._last(2) in _NAMERS and len(self._runs[len(self._tokens) - 1]) == 1
        return named or self._is_timing()

    def commands(self, script: Script) -> list[list[Word]]:
        """The runs of words that are commands. What else the line uses is noted in `script`."""
        if self._tokens == [_RUN]:
            return [self._runs[0]]
        parsed = _parse(tuple(self._tokens))
        if parsed is None:
            raise syntax_error("it has a syntax error")
        for extra in parsed[1]:
            (script.extras if extra in _FOLLOWED else script.opaque).append(extra)
        return [self._runs[index] for index in parsed[0]]

    def _last(self, back: int = 1) -> str:
        return self._tokens[-back] if len(self._tokens) >= back else ""

    def _is_timing(self) -> bool:
        run = self._runs.get(len(self._tokens) - 1, [])
        return len(run) < 3 and [word.written for word in run] in (["time"], ["time", "-p"])


@cache
def _bash() -> "Language":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


@lru_cache(maxsize=256)
def _parse(tokens: tuple[str, ...]) -> tuple[tuple[int, ...], tuple[str, ...]] | None:
    """Which tokens are commands, and the extras that are used. None for a syntax error."""
    from tree_sitter import Parser

    source, runs = "", {}
    for index, token in enumerate(tokens):
        if token == _RUN:
            runs[len(source), len(source) + len(_RUN)] = index
        # After a pipeline, the grammar can take the next line for more arguments unless a ; ends it.
        ends_command = token == "\n" and tokens[index - 1 : index] == (_RUN,)
        source += "; " if ends_command and tokens[index + 1 : index + 2] != ("in",) else f"{token} "
    # A parser cannot be shared between threads, and is cheap to make.
    tree = Parser(_bash()).parse(f"{source}\n".encode())
    if tree.root_node.has_error:
        return None
    commands, extras, nodes = [], [], [tree.root_node]
    while nodes:
        node = nodes.pop()
        if node.type == "command":
            if (node.start_byte, node.end_byte) not in runs:
                return None  # a keyword out of place, which the grammar takes for a program
            commands.append(runs[node.start_byte, node.end_byte])
        elif node.type in _PLAIN or node.type in _EXTRAS:
            if node.type != "case_item" and any(child.type in (";;", ";&", ";;&") for child in node.children):
                return None
            extras += [_EXTRAS[node.type]] if node.type in _EXTRAS else []
            nodes += reversed(node.named_children)
        elif node.type not in ("word", "variable_name", "extglob_pattern"):
            return None
    return tuple(commands), tuple(extras)
