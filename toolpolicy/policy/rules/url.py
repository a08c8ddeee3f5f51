"""The kind `url`: an http or https address, read as a browser reads it."""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import unquote

from .kind import Folders, Kind, RefusedError, UnreadableError, shown, text_of
from .wildcard import fold

Segments = tuple[str, ...]

_LONGEST = 16_384
_DEFAULT_PORTS = {"http": 80, "https": 443}
_PARTS = re.compile(r"(?:(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*)://|//)?(?P<authority>[^/?#]*)(?P<path>[^?#]*)")
_ODD_CHARACTER = re.compile("[\\s\\\\\0-\x1f\x7f-\x9f\ud800-\udfff]")
_HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\]")
_PORT = re.compile(r":([0-9]+)$")
# To a browser, `file:1/x` has a scheme and not a port. A name with a dot, or localhost, is taken for a host.
_BARE_SCHEME = re.compile(r"(?!localhost:)[a-z][a-z0-9+-]*:(?!//)", re.IGNORECASE | re.ASCII)
_ESCAPE = re.compile("%[0-9a-f]{2}", re.IGNORECASE)
_ANY_LABEL = "any"  # stands in for a pattern's `*` while the rest is parsed


class Address(NamedTuple):
    scheme: str | None  # None where the text gives none, as for the port
    host: str
    port: int | None
    paths: tuple[Segments, ...]  # the path in each of the ways that servers read one
    written_host: str

    @property
    def service(self) -> tuple[str, int]:
        """The scheme and the port, with the defaults for those that the text leaves out."""
        scheme = self.scheme or "https"
        return scheme, _DEFAULT_PORTS[scheme] if self.port is None else self.port


class UrlPattern(NamedTuple):
    scheme: str | None
    host: str  # for a pattern with `*`, what follows the `*`
    subdomains: bool
    port: int | None
    paths: tuple[Segments, ...]
    broad: bool

    def has_host(self, host: str) -> bool:
        return host.endswith(self.host) if self.subdomains else host == self.host

    def has_paths(self, paths: tuple[Segments, ...]) -> list[bool]:
        return [path[: len(mine)] == mine for mine, path in zip(self.paths, paths, strict=True)]

    def matches(self, address: Address) -> bool:
        scheme, port = address.service
        implied = port if self.broad else _DEFAULT_PORTS[scheme]  # with no port, `never` means any
        return (
            self.scheme in (None, scheme)
            and self.has_host(address.host)
            and port == (implied if self.port is None else self.port)
            and (any if self.broad else all)(self.has_paths(address.paths))
        )


class UrlKind(Kind[UrlPattern]):
    only_verb = never_verb = "lead to"

    @staticmethod
    def compile(text: str, *, broad: bool) -> UrlPattern:
        plain, subdomains = re.subn(r"^((?:[A-Za-z]+://)?)\*(?=[.:/]|$)", rf"\1{_ANY_LABEL}", text)
        if "*" in plain:
            raise ValueError("* can only start the host, as in *.example.com; a path covers all below it")
        if "?" in plain or "#" in plain:
            raise ValueError("a pattern has no query or fragment")
        address = _broadly(_read(plain)) if broad else _read(plain)
        host = address.host.removeprefix(_ANY_LABEL) if subdomains else address.host
        return UrlPattern(address.scheme, host, bool(subdomains), address.port, address.paths, broad)

    @staticmethod
    def covers(wide: UrlPattern, narrow: UrlPattern) -> bool:
        return (
            wide.scheme in (None, narrow.scheme)
            and wide.subdomains >= narrow.subdomains
            and wide.has_host(narrow.host)
            and (wide.port == narrow.port or (wide.broad and wide.port is None))
            and all(wide.has_paths(narrow.paths))
        )

    def check(self, value: object, folders: Folders) -> None:
        address, *others = readings_of(text_of(value, "a URL", _LONGEST))
        self._check(value, address)
        for other in others:
            try:
                self._check(value, other)
            except RefusedError as refusal:
                why = f"{refusal.why}, since some tools read its host as {shown(other.host)}"
                why += f"; write the host as {shown(address.host)}"
                raise RefusedError(refusal.field, why) from None

    def _check(self, value: object, address: Address) -> None:
        if self.never:
            broadly = _broadly(address)
            for written, pattern in self.never.items():
                if pattern.matches(broadly):
                    raise self.ruled_out(value, written)
        if self.only and not any(pattern.matches(address) for pattern in self.only.values()):
            raise self.not_admitted(value)


def readings_of(text: str) -> list[Address]:
    """Where a value leads in a browser, and in other tools if that is somewhere else."""
    try:
        if _BARE_SCHEME.match(text):
            raise ValueError("it does not start with http:// or https://")
        address = _read(text)
        host = address.host if address.written_host.isascii() else _older_host(address.written_host)
        return [address] if host == address.host else [address, address._replace(host=host)]
    except ValueError as error:
        raise UnreadableError(
            f"must be a plain http or https URL, and {shown(text)} is not: {error}"
        ) from None


def _older_host(written: str) -> str:
    """The host by IDNA 2003, which Python and Java still follow. There ß is ss, and joiners are dropped."""
    try:
        return _read(written.encode("idna").decode()).host
    except ValueError:
        raise ValueError("tools disagree on its host, so write that in its xn-- form") from None


def _read(text: str) -> Address:
    from ada_url import URL  # slow to import, and only a rule on URLs needs it

    parts = _PARTS.match(text)
    if parts is None or _ODD_CHARACTER.search(text):
        raise ValueError("it has a space, a backslash or a control character in it")
    scheme, authority = parts["scheme"] and parts["scheme"].lower(), parts["authority"]
    if scheme not in (None, *_DEFAULT_PORTS) or authority.endswith(":"):
        raise ValueError("it does not start with http://, https:// or a host")
    if "@" in authority:
        raise ValueError("it has a user name in it")
    try:
        url = URL(f"{scheme or 'https'}://{authority}{parts['path']}") if authority else None
    except ValueError:
        url = None
    if url is None or not _HOST.fullmatch(host := url.hostname.removesuffix(".")):
        raise ValueError("it has no valid host and port")
    port = _PORT.search(authority)
    paths, written_host = _paths(url.pathname, parts["path"]), unquote(_PORT.sub("", authority))
    return Address(scheme, host, int(port[1]) if port else None, paths, written_host)


def _paths(sent: str, written: str) -> tuple[Segments, ...]:
    """The path as a browser sends it, as a server decodes that, and as the most lenient servers read it.

    Those decode twice and drop `;parameters`, and may get the path as it was written.
    """
    encoded = _ESCAPE.sub(lambda escape: escape[0].upper(), sent).rstrip("/").split("/")[1:]
    lenient = re.sub(r";[^/\\]*", "", unquote(unquote(written)))
    return tuple(encoded), _normalised(unquote(sent)), _normalised(lenient)


def _normalised(path: str) -> Segments:
    segments: list[str] = []
    for segment in re.split(r"[/\\]", path):
        if segment == "..":
            del segments[-1:]
        elif segment not in ("", "."):
            segments.append(segment)
    return tuple(segments)


def _broadly(address: Address) -> Address:
    """The address as `never` sees it: its path without case, and an IPv4 host however it is wrapped."""
    mapped = ipaddress.IPv6Address(address.host[1:-1]).ipv4_mapped if address.host[0] == "[" else None
    paths = tuple(tuple(map(fold, path)) for path in address.paths)
    return address._replace(host=str(mapped or address.host), paths=paths)
