"""Filling in the variables of a server's entry, as its client would."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from dotenv.parser import parse_stream

ReadFile = Callable[[str], str]  # raises OSError or ValueError

_REFERENCE = re.compile(
    r"""\$\{\{\s*(?P<hub>[\w./-]+)\s*\}\}
      | \$\{(?:(?P<kind>\w+):(?!-))?(?P<name>[A-Za-z_/][\w.-]*)(?::-(?P<default>(?:\$\{\w+\}|[^}])*+))?\}
      | \{env:(?P<env>\w+)\}
      | \{file:(?P<file>[^{}]+)\}
      | \$(?P<bare>[A-Za-z_]\w*)
      | %(?P<percent>[A-Za-z_]\w+)%""",
    re.VERBOSE | re.ASCII,
)
# Passwords and shell scripts have `$` in them too, so only text of this shape is surely a variable.
_SURELY_A_VARIABLE = re.compile(r"(?:[\w-]+[ =])?\$[A-Z_][A-Z0-9_]*")


@dataclass
class Filler:
    """Fills in one entry. `faults` then says what was missing, and `used` holds the values, for redaction."""

    variables: Mapping[str, str]
    read_file: ReadFile | None
    windows: bool
    faults: list[str] = field(default_factory=list)
    used: list[str] = field(default_factory=list)

    def get(self, name: str) -> str | None:
        value = self.variables.get(name)
        if value is None and self.windows:
            value = next((v for key, v in self.variables.items() if key.upper() == name.upper()), None)
        if value:
            self.used.append(value)
        return value

    def require(self, name: str) -> str:
        if (value := self.get(name)) is None:
            self.faults.append(f"its entry uses the variable {name}, which is not set")
        return value or ""

    def fill(self, text: str, own: Mapping[str, str] | None = None) -> str:
        """`own` is the entry's `env`, from which a server or its shell may fill in its own arguments."""
        return _REFERENCE.sub(lambda found: self._value(found, own or {}), text)

    def _value(self, found: re.Match[str], own: Mapping[str, str]) -> str:
        if found["file"]:
            self.used.append(content := self._read(found["file"], "a `{file:...}` of its entry").strip())
            return content
        if found["hub"] or found["kind"] not in (None, "env"):
            what = f"{found['kind'] or 'value'} {found['name'] or found['hub']!r}"
            self.faults.append(f"only its client can ask for the {what}; use ${{env:NAME}} instead")
            return found[0]
        if found["percent"]:
            return (self.windows and self.get(found["percent"])) or found[0]
        name = found["name"] or found["env"] or found["bare"]
        value = self.get(name)
        if found["bare"] and own.get(name, value) != value:
            return found[0]
        if not value and found["default"] is not None:
            default = re.sub(r"\$\{(\w+)\}", lambda inner: self.require(inner[1]), found["default"])
            self.used.append(default)
            return default
        if value is not None:
            return value
        surely = not found["bare"] or _SURELY_A_VARIABLE.fullmatch(found.string)
        if surely and (found["kind"] or name not in own):
            self.require(name)
        return found[0]

    def env_file(self, path: str) -> dict[str, str]:
        values = {}
        for line in parse_stream(io.StringIO(self._read(self.fill(path), "its `envFile`"))):
            if line.error or "\0" in line.original.string:
                self.faults.append(f"line {line.original.line} of its `envFile` is not NAME=VALUE")
            elif line.key and line.value is not None:
                values[line.key] = line.value
        return values

    def _read(self, path: str, what: str) -> str:
        try:
            if self.read_file:
                return self.read_file(path)
            cause = "no file is read here"
        except OSError as error:
            cause = error.strerror or "it is not a file"
        except ValueError:
            cause = "it is not text"
        self.faults.append(f"{what} cannot be read: {cause}")
        return ""
