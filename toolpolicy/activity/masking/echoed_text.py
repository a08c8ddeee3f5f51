"""A command without the text that `echo` or `printf` writes to a file."""

import re
from functools import lru_cache

from ...policy.rules.command import CommandKind, assigns
from ...policy.rules.kind import RefusedError
from ...policy.rules.rule import Rule
from ...policy.rules.shell import read_script
from ...policy.rules.shell_words import SimpleCommand, Word
from .here_documents import TEXT_NOT_KEPT

WORD_NOT_KEPT = f"'{TEXT_NOT_KEPT}'"

_PRINTERS = ("echo", "printf")
_OPTION = re.compile(r"--?[A-Za-z]")


def without_echoed_text(command: str) -> str:
    """Each word of the text becomes `WORD_NOT_KEPT`. Options stay, since rules often look for them."""
    if ">" not in command or not any(printer in command for printer in _PRINTERS):
        return command
    try:
        steps = read_script(command).steps
    except RefusedError:
        return command
    for step in steps:
        if isinstance(step, SimpleCommand) and _writes_text(step):
            program, *words = (word.written for word in step.words)
            kept = (word.written if _OPTION.match(word.text) else WORD_NOT_KEPT for word in step.words[1:])
            typed, shortened = " ".join([program, *words]), " ".join([program, *kept])
            command = command.replace(f"{typed} >", f"{shortened} >").replace(f"{typed}>", f"{shortened}>")
    return command


def _writes_text(command: SimpleCommand) -> bool:
    """Whether it only prints plain text to a file. A rule may have something to say about any other word."""
    words = command.words
    if not words or words[0].text not in _PRINTERS or not all(map(_is_literal, words)) or assigns(words):
        return False
    targets = [target for sign, target in command.redirects if sign in (">", ">>", ">|")]
    return any(not target.text.startswith("/dev/") and ">(" not in target.written for target in targets)


def _is_literal(word: Word) -> bool:
    has_glob = any(re.search(r"[*?\[{]", part.text) for part in word.parts if not part.quoted)
    return not (word.computed or has_glob)


def reads_echoed_text(rule: Rule) -> bool:
    """Whether a command rule has a pattern that such a word could match, such as `echo hello`."""
    return any(map(_reads_text, (*(rule.only or ()), *rule.never)))


@lru_cache(maxsize=4096)
def _reads_text(pattern: str) -> bool:
    words = CommandKind.compile(pattern, broad=True).words
    return any(not _OPTION.match(word.first) for word in words[1:]) and any(map(words[0].matches, _PRINTERS))
