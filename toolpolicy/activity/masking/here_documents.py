"""A command without the bodies of its here-documents and patches, which are the text of people's files."""

import re

from ...policy.rules.kind import RefusedError
from ...policy.rules.shell import read_script
from ...policy.rules.shell_words import SimpleCommand, Word

# In place of a file's text that makes no difference to most command rules.
TEXT_NOT_KEPT = "[text not kept]"

_OPENER = re.compile(
    r"""(?<!<)<<(?P<strips_tabs>-?)[ \t]*+(?P<word>(?:'[^']*+'|"[^"]*+"|[^\s;&|<>()'"])++)"""
    r"""|@(?P<quote>['"])\s*+$"""  # PowerShell's here-string
    r"|(?P<patch>\*\*\* Begin Patch)"
)


def without_bodies(command: str, mask: str) -> str:
    """Each body becomes the line `TEXT_NOT_KEPT`, or `mask` if a command rule could have read any of them."""
    if "\n" not in command or (kept := _replaced(command, TEXT_NOT_KEPT)) == command:
        return command
    reading = _reading(command)
    return kept if reading is not None and reading == _reading(kept) else _replaced(command, mask)


def _replaced(command: str, placeholder: str) -> str:
    """It goes by lines and not by bash's grammar, so a command that cannot be parsed loses its bodies too."""
    kept: list[str] = []
    lines = iter(command.split("\n"))
    for line in lines:
        kept.append(line)
        for opener in _OPENER.finditer(line):
            body, end = [], []
            for inner in lines:
                if _ends(opener, inner):
                    end = [inner]
                    break
                body.append(inner)
            kept += [placeholder, *end] if any(body) else body + end
    return "\n".join(kept)


def _ends(opener: re.Match[str], line: str) -> bool:
    if opener["patch"]:
        return line.startswith("*** End Patch")
    if opener["quote"]:
        return line.startswith(f"{opener['quote']}@")
    delimiter = re.sub(r"""['"\\]""", "", opener["word"])
    return delimiter == (line.lstrip("\t") if opener["strips_tabs"] else line)


def _reading(command: str) -> object:
    """All that a command rule goes by, or None if it cannot read the command."""
    try:
        script = read_script(command)
    except RefusedError:
        return None
    commands = [step for step in script.steps if isinstance(step, SimpleCommand)]
    redirects = [word.text for one in commands for sign, word in one.redirects if not _is_inert(sign, word)]
    # As it is written, a word holds the bodies inside it, as in `"$(cat <<'EOF' ...)"`.
    written = [word.written for one in commands for word in one.words]
    written += [word.written for one in commands for _, word in one.redirects]
    return written, redirects, [[word.written for word in words] for words in script.commands], script.opaque


def _is_inert(operator: str, body: Word) -> bool:
    """Whether this is a here-document in which the shell expands nothing."""
    return operator == "<<" and not (body.parts and re.search(r"[$`]", body.text))
