"""Starting the hook without the command line's imports, which would take longer than all its work.

This knows only the form that `hook --print-settings` writes. Any other form, and any mistake, is left to the
`hook` command, which reads every spelling and says what is wrong.
"""

from typing import Any

from ...base.errors import InvalidInputError
from ...client.waiting import LONGEST_WAIT
from .clients import EVENTS
from .process import LONGEST_TIMEOUT, PREVIEWS, run


def run_if_usual(words: list[str]) -> None:
    """`words` come after `hook`. It returns only if they are not in the usual form."""
    try:
        client, profile, *flags = words
        options = _options(flags)
    except (ValueError, StopIteration, InvalidInputError):
        return
    if client in EVENTS and not profile.startswith("-"):
        run(client, profile, **options)


def _options(flags: list[str]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    facts, words = [], iter(flags)
    for flag in words:
        if flag == "--no-record":
            options["record"] = False
            continue
        value = next(words)
        if flag == "--db":
            options["target"] = value
        elif flag == "--fact":
            facts.append(value)
        elif flag == "--preview" and value in PREVIEWS:
            options["preview"] = value
        elif flag == "--timeout" and 1 <= int(value) <= LONGEST_TIMEOUT:
            options["seconds"] = int(value)
        elif flag == "--wait" and 0 <= float(value) <= LONGEST_WAIT:
            options["wait"] = float(value)
        else:
            raise ValueError(flag)
    if facts:
        from ...client.fact_flags import read_facts  # most hooks have none, and are spared this import

        options["facts"] = read_facts(facts)
    return options
