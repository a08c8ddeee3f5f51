"""One server's entry. Clients have different names for the same few settings."""

import re
from collections.abc import Iterator
from typing import Any

from ...base.errors import invalid
from ...base.words import some
from .filters import ToolFilter, entry_filters
from .server import ServerConfig
from .values import names, text, text_list, text_map
from .variables import Filler

_SETTINGS = {
    "command": ("command", "cmd"),
    "args": ("args",),
    "env": ("env", "environment", "envs"),
    "env_file": ("envFile", "env_file"),
    "inherited": ("env_vars", "env_keys"),
    "cwd": ("cwd", "working_directory"),
    "url": ("httpUrl", "url", "serverUrl", "uri"),
    "headers": ("headers", "http_headers"),
    "header_variables": ("env_http_headers",),
    "token_variable": ("bearer_token_env_var",),
    "type": ("type", "transport", "transportType"),
}
_FOR_A_COMMAND = ("args", "env", "env_file", "inherited", "cwd")
_FOR_A_URL = ("headers", "header_variables", "token_variable")
_SETTING_OF = {key: setting for setting, keys in _SETTINGS.items() for key in keys}
# These label a server, or spare its user the client's own prompts. They change nothing here.
_HARMLESS = (
    *("disabled", "enabled", "name", "display_name", "description", "icon", "source", "bundled", "gallery"),
    *("version", "autoApprove", "alwaysAllow", "trust", "$schema", "comment", "_comment", "//"),
)
_TRANSPORTS = {"stdio": "stdio", "local": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse"}
_BUILT_IN = ("builtin", "platform", "frontend", "inline_python", "sdk")


def reason_to_skip(entry: object, place: str) -> str | None:
    if not isinstance(entry, dict):
        return None
    for key in ("disabled", "enabled"):
        if not isinstance(entry.get(key), bool | None):
            raise invalid(f"{place}.{key}", "must be true or false")
    if entry.get("disabled") is True or entry.get("enabled") is False:
        return "it is disabled"
    starts = any(entry.get(key) for key in (*_SETTINGS["command"], *_SETTINGS["url"]))
    if not starts and (entry.get("type") in _BUILT_IN or entry.keys() & {"settings", "uses"}):
        return "it is part of its client, or of one of the client's extensions"
    return None


class Entry:
    """The settings, the filters and the unused keys of one entry."""

    def __init__(self, given: object, place: str) -> None:
        if not isinstance(given, dict):
            raise invalid(place, "must be a mapping with a `command` or a `url`")
        self._place = place
        self._settings: dict[str, tuple[Any, str]] = {}
        self._filters: list[ToolFilter] = []
        self._unused: list[str] = []
        self._take(given, place)

    def _take(self, given: dict[str, Any], place: str) -> None:
        for key, value in given.items():
            where = f"{place}.{key}"
            if value is None or value == "" or key in _HARMLESS:
                continue
            if key in ("command", "transport") and isinstance(value, dict):  # Zed's and Continue's older form
                self._take({"command" if k == "path" else k: v for k, v in value.items()}, where)
            elif key in _SETTING_OF and _SETTING_OF[key] not in self._settings:
                self._settings[_SETTING_OF[key]] = value, where
            elif (filters := entry_filters(key, value, where)) is not None:
                self._filters += filters
                if key == "tools" and isinstance(value, dict):
                    self._unused += _tool_settings(value)
            elif value not in ({}, []):
                self._unused.append(key)

    def _get(self, setting: str) -> tuple[Any, str]:
        return self._settings.get(setting, (None, f"{self._place}.{setting}"))

    def notes(self) -> Iterator[str]:
        other_kind = _FOR_A_COMMAND if "url" in self._settings else _FOR_A_URL
        idle = [place.rpartition(".")[2] for value, place in map(self._get, other_kind) if value]
        if unused := [*self._unused, *idle]:
            yield f"{self._place}: toolpolicy does not use {some((f'`{key}`' for key in unused), 20)}."

    def server(self, source: str, filler: Filler, filters: list[ToolFilter]) -> ServerConfig:
        given, place = self._get("command")
        words = text_list(given, place) if isinstance(given, list) else (text(given, place),)
        command, url = "".join(words[:1]), text(*self._get("url"))
        if bool(command) == bool(url):
            raise invalid(self._place, "needs a `command` or a `url`" + (", not both" if url else ""))
        transport = self._transport(url)
        settings = self._remote(filler, url) if url else self._local(filler, words)
        return ServerConfig(
            source,
            transport,
            **settings,
            fault="".join(filler.faults[:1]),
            variables=tuple(filler.used),
            filters=(*self._filters, *filters),
        )

    def _transport(self, url: str) -> str:
        usual = (
            "stdio" if not url else "sse" if url.partition("?")[0].rstrip("/").endswith("/sse") else "http"
        )
        kind, place = self._get("type")
        word = re.sub("[-_]", "", text(kind, place).strip().lower())
        transport = _TRANSPORTS.get(usual if not word or (url and word == "remote") else word)
        if transport is None or (transport == "stdio") == bool(url):
            raise invalid(place, "must be stdio with a `command`, or http or sse with a `url`")
        return transport

    def _local(self, filler: Filler, words: tuple[str, ...]) -> dict[str, Any]:
        env = filler.env_file(path) if (path := text(*self._get("env_file"))) else {}
        inherited, place = self._get("inherited")
        if isinstance(inherited, list):
            inherited = [item.get("name") if isinstance(item, dict) else item for item in inherited]
        env |= {name: value for name in names(inherited, place) if (value := filler.get(name)) is not None}
        env |= {name: filler.fill(value) for name, value in text_map(*self._get("env")).items()}
        return {
            "command": filler.fill(words[0]),
            "args": tuple(filler.fill(arg, env) for arg in (*words[1:], *text_list(*self._get("args")))),
            "env": env,
            "cwd": filler.fill(text(*self._get("cwd"))),
        }

    def _remote(self, filler: Filler, url: str) -> dict[str, Any]:
        url = filler.fill(url).strip()
        headers = {name: filler.fill(value) for name, value in text_map(*self._get("headers")).items()}
        for name, variable in text_map(*self._get("header_variables")).items():
            if value := filler.get(variable):
                headers[name] = value
        if variable := text(*self._get("token_variable")):
            headers["Authorization"] = f"Bearer {filler.require(variable)}"
        if not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
            filler.faults.append("its URL does not start with http:// or https:// and a host")
        if not all(part.isascii() and part.isprintable() for pair in headers.items() for part in pair):
            filler.faults.append("one of its headers is not a single line of ASCII text")
        return {"url": url, "headers": headers}


def _tool_settings(table: dict[str, Any]) -> list[str]:
    """What a table of tools says besides which are switched on, such as Codex's `approval_mode`."""
    tables = {name: settings for name, settings in table.items() if isinstance(settings, dict)}
    return [f"tools.{name}.{key}" for name in tables for key in tables[name] if key not in _HARMLESS]
