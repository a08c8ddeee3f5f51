"""What each word of one command is to its program."""

import re
from collections import deque
from typing import NamedTuple

from .program_facts import PROGRAMS, PYTHON, TASK_SETTINGS, UNKNOWN_PROGRAM, Role
from .shell_words import Word
from .wildcard import UNKNOWN, Wildcard
from .wrappers import program_name

MOST_LETTERS = 24  # short options in one word

_TASK = re.compile(r"[\w.:/-]+")
_INLINE_CODE = re.compile(r"\bdata:[^,]{0,80}script", re.IGNORECASE)  # Node loads such a URL as a module
_HIDES = "can reach files that the command does not name"
_NO_VALUE = (Role.FLAG, Role.EDITS, Role.RUNS, Role.HIDES)
_DANGEROUS = {Role.RUNS, Role.WRITE, Role.REMOVE, Role.EDITS}


class Use(NamedTuple):
    role: Role
    word: Word  # for an option's value, the text is that value alone


class Reading:
    """The words of an expanded command, each with its role."""

    def __init__(self, command: list[Word]) -> None:
        self.uses: list[Use] = []
        self.doubts: list[tuple[Word, str]] = []  # each word with what is unclear about it
        self.inner: list[Word] = []  # a command that it runs, as `python -m` does
        # Shorter ways to say it, which must all be allowed: `git status` for `git -C src status`.
        self.in_short: list[list[Word]] = []
        self._rest = deque(command[1:])
        self._options: list[str] = []
        self._is_plain = True  # every option so far is listed, and runs nothing
        # An option that is not listed may take a value, and then what follows it is not what it seems.
        self._may_be_a_value = False
        self._may_be_shifted = False

        name = PYTHON.sub("python", program_name(command[0].text))
        self._program = PROGRAMS.get(name, UNKNOWN_PROGRAM)
        if f"{name} *" in PROGRAMS:
            while self._rest and self._rest[0].text.startswith("-"):
                self._option(self._rest.popleft())
            if self._rest:
                self.in_short = [[command[0], *self._rest]] * self._is_plain
                self._program = PROGRAMS.get(f"{name} {self._rest[0].text}") or PROGRAMS[f"{name} *"]
                self.uses.append(Use(Role.ANY, self._rest.popleft()))
        self._give_roles(self._operands())
        if self._program.operands == (Role.TASK,) and self._is_plain:
            tasks = [word for role, word in self.uses if role is Role.TASK and not word.text.isdigit()]
            self.in_short = [[command[0], task] for task in tasks] or [command[:1]]

    def _operands(self) -> list[Word]:
        """Read the options. The words that are left are the operands."""
        program, operands = self._program, list[Word]()
        takes_options = bool(program.options) or program.operands != (Role.TEXT,)
        while self._rest:
            word = self._rest.popleft()
            if word.text == "--" and program.options:
                if not self._may_be_a_value and not program.one_dash:
                    break
                self._may_be_shifted = True
            elif word.text.startswith("-") and word.text != "-" and takes_options:
                self._option(word)
            else:
                self._mind_its_start(word)
                operands.append(word)
                if program.options_first and not self._may_be_a_value:
                    break
                self._may_be_a_value = False
        return [*operands, *self._rest]

    def _mind_its_start(self, word: Word) -> None:
        """A word with an unknown start could be an option: `*` is one where a file is named `--pre=sh`."""
        roles = set(self._program.options.values())
        if word.text.startswith(UNKNOWN) and (roles & _DANGEROUS if word.is_glob else roles):
            self.doubts.append((word, "could turn into an option; put ./ before it, or quote it"))

    def _option(self, word: Word) -> None:
        known = self._program.options
        name, equals, value = word.text.partition("=")
        spellings = [name]
        if self._program.one_dash and len(name) > 3:
            spellings += [name[1:] if name.startswith("--") else f"-{name}"]
        listed = next((spelling for spelling in spellings if spelling in known), None)
        if UNKNOWN in name:
            self.doubts.append((word, "could be any option; spell it out"))
        elif listed and not (equals and len(name) == 2):
            self._known(listed, word, value if equals else None)
        elif any(option.startswith(one) for option in known for one in spellings if one.startswith("--")):
            self.doubts.append((word, "may be short for another option; spell it out"))
        elif name.startswith("--"):
            self._unlisted(word)
            self._may_be_a_value = not equals
        else:
            self._letters(word)

    def _letters(self, word: Word) -> None:
        """Short options in one word, of which the first that takes a value takes the rest."""
        is_unclear, has_unlisted = self._may_be_a_value, False
        for index, letter in enumerate(word.text[1:], 2):
            if index > MOST_LETTERS:
                self.doubts.append((word, "has too many options in one word"))
                return
            role, rest = self._program.options.get(f"-{letter}"), word.text[index:]
            if role is None and not letter.isdigit() and not has_unlisted:
                self._unlisted(word)
                has_unlisted = True
            if not letter.isalnum():
                break
            if role not in (None, Role.FLAG):
                self._may_be_a_value = is_unclear or has_unlisted
                self._known(f"-{letter}", word, rest or None)
                return
        self._may_be_a_value = has_unlisted

    def _unlisted(self, word: Word) -> None:
        self._is_plain = False
        only_reads = set(self._program.operands) <= {Role.TEXT, Role.LIST, Role.READ, Role.NAMED}
        self._add(Role.NAMED if only_reads else Role.ANY, _value(word, word.text))
        if self._program.closed:
            self.doubts.append((word, "is not one of the options that are known to be harmless"))

    def _known(self, name: str, word: Word, joined: str | None) -> None:
        role, is_unclear = self._program.options[name], self._may_be_a_value
        self._may_be_a_value = False
        self._options.append(name)
        if self._is_harmless(name, joined):
            role = Role.NAMED
        if role in _NO_VALUE:
            self._valueless(role, word, joined)
        elif role is Role.COMMAND:
            self.inner = [*([_value(word, joined)] if joined else []), *self._rest]
            self._rest.clear()
        elif joined is not None:
            self._add(role, _value(word, joined))
            if len(name) == 2 and joined.startswith("="):  # some drop the =
                self._add(role, _value(word, joined[1:]))
        elif is_unclear and self._rest:
            # The next word is judged as this option's value, and then again as a word of its own.
            self._add(role, self._rest[0])
            self._may_be_a_value = self._may_be_shifted = True
        else:
            for each in [Role.TEXT] * (name in self._program.pairs) + [role]:
                if self._rest:
                    self._next_as(each)

    def _is_harmless(self, name: str, joined: str | None) -> bool:
        value = self._rest[0].text if joined is None and self._rest else joined
        return any(Wildcard(harmless).matches(f"{name} {value}") for harmless in self._program.harmless)

    def _valueless(self, role: Role, word: Word, joined: str | None) -> None:
        if role is Role.HIDES or (role is Role.EDITS and joined):  # a backup's ending can name any file
            self.doubts.append((word, _HIDES))
        elif role is Role.EDITS and self._rest and not self._rest[0].text:
            self._rest.popleft()  # BSD's way to ask for no backup
        self._is_plain &= role is Role.FLAG
        self.uses.append(Use(role, word))
        if joined:
            self.uses.append(Use(Role.ANY, _value(word, joined)))

    def _next_as(self, role: Role) -> None:
        word = self._rest.popleft()
        self._add(role, word)
        if word.is_glob:  # its further matches are operands
            self._mind_its_start(word)
            self._add(self._program.operands[-1], word)

    def _give_roles(self, operands: list[Word]) -> None:
        program = self._program
        has_first = any(name in program.first.split() for name in self._options)
        roles = program.operands[has_first:]
        if any(role is Role.EDITS for role, _ in self.uses):
            roles = tuple(Role.WRITE if role is Role.READ else role for role in roles)
        if any(role is Role.RUNS for role, _ in self.uses):  # as `find -delete` does more than look
            roles = tuple(Role.ANY if role is Role.LIST else role for role in roles)
        if program.copies and operands:
            *operands, target = operands
            self._add(Role.HIDES if target.is_glob else Role.WRITE, target)
            for source in operands:
                name = source.text.rstrip("/").rpartition("/")[2]
                self._add(Role.CREATE, source._replace(text=f"{target.text}/{name}"))
        shifted = self._may_be_shifted
        for index, word in enumerate(operands):
            shifted |= word.is_glob  # it may be several words, so it and the rest may have later roles
            later = roles[min(index, len(roles) - 1) :]
            for role in later if shifted else later[:1]:
                self._add(role, word)

    def _add(self, role: Role, word: Word) -> None:
        if role is Role.SCRIPT:
            plain = self._program.plain_script
            if not plain or word.computed or not plain.fullmatch(word.text):
                self.doubts.append((word, "is a script that could run a program or open a file"))
        elif role is Role.HIDES:
            self.doubts.append((word, _HIDES))
        elif role is Role.TASK and TASK_SETTINGS.fullmatch(word.text):
            role = Role.ANY
        elif role is Role.TASK and not _TASK.fullmatch(word.text):
            role, self._is_plain = Role.RUNS, False  # a variable, which the task may run
        elif role is Role.TEXT and word.is_glob:
            role = Role.LIST
        self.uses.append(Use(role, word))
        if role is Role.ANY and _INLINE_CODE.search(word.text):
            self.uses.append(Use(Role.RUNS, word))


def _value(option: Word, text: str) -> Word:
    """Part of an option. A wildcard in it matches no file, so the program gets it as it stands."""
    return Word(text.replace(UNKNOWN, "*") if option.is_glob else text, option.written)
