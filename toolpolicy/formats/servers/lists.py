"""Finding the servers in a client's file."""

import posixpath
from collections.abc import Iterator, Mapping
from typing import Any

from ...base.errors import InvalidInputError, Problem, invalid, no_such
from ...base.shapes import Json
from ...base.words import quoted, slug, some
from ..files import refuse_other_documents
from .entries import Entry, reason_to_skip
from .exclusions import exclusion
from .filters import file_filters, file_notes
from .server import ServerConfig, ServerList
from .values import at
from .variables import Filler, ReadFile

_PATHS = (
    "mcpServers",  # Claude, Cursor, Gemini CLI, Cline, Windsurf, Continue and most others
    "servers",  # VS Code's mcp.json
    "mcp.servers",  # VS Code's settings
    "settings.mcp.servers",  # its workspace files
    "customizations.vscode.mcp.servers",  # a dev container
    "mcp_servers",  # Codex
    "context_servers",  # Zed
    "amp.mcpServers",
)
_GOOSE_KEYS = {"cmd", "uri", "type"}


def _lists(data: object) -> Iterator[tuple[str, Any]]:
    """Each list of servers that the file has, with its place."""
    if not isinstance(data, dict):
        return
    found = {path: value for path in _PATHS if (value := at(data, path)) is not None}
    yield from found.items()
    # These keys hold other things too, so only their entries show that they are servers.
    for path, marks in (("mcp", {"command", "url", "enabled"}), ("extensions", _GOOSE_KEYS)):
        table = data.get(path)
        values = table.values() if isinstance(table, dict) else table if isinstance(table, list) else ()
        if f"{path}.servers" not in found and any(isinstance(v, dict) and v.keys() & marks for v in values):
            found[path] = table
            yield path, table
    bare = all(isinstance(entry, dict) and entry.keys() & {"command", "url"} for entry in data.values())
    if data and bare and not found:  # a plugin's .mcp.json may have no key around its servers
        yield "", data


def _projects(data: object) -> dict[str, Json]:
    """Claude Code keeps each project's servers in the user's file."""
    projects = at(data, "projects")
    pairs = projects.items() if isinstance(projects, dict) else ()
    return {folder: settings for folder, settings in pairs if isinstance(settings, dict)}


def has_servers(data: object) -> bool:
    """Whether this is an MCP client's file, and not a list of tools."""
    tools = at(data, "tools")
    if isinstance(tools, list) and not any(isinstance(tool, str) for tool in tools):
        return False
    return any(any(_lists(part)) for part in (data, *_projects(data).values()))


def read_servers(
    data: object,
    variables: Mapping[str, str],
    *,
    project: str | None = None,
    read_file: ReadFile | None = None,
    windows: bool = False,
) -> ServerList:
    """Read a parsed file. With `project`, that folder's own servers and exclusions are added."""
    refuse_other_documents(data)
    if not isinstance(data, dict) or not has_servers(data):
        raise invalid("", "this is not a list of servers; expected a key such as `mcpServers` or `servers`")
    found = ServerList(notes=list(file_notes(data)))
    entries, scopes = list(_entries(data, "")), [data]
    if project is None:
        found.notes += _project_notes(data)
    else:
        folder = _folder(data, project)
        scopes.append(_projects(data)[folder])
        own = list(_entries(scopes[-1], f"projects[{quoted(folder)}]."))
        entries = [entry for entry in entries if entry[0] not in {name for name, _, _ in own}] + own
    problems: list[Problem] = []
    places: dict[str, str] = {}
    for name, given, place in entries:
        source = slug(name)
        try:
            if not (why := reason_to_skip(given, place)):
                if not source:
                    raise invalid(place, "its name needs a letter from a to z or a digit")
                entry = Entry(given, place)
                filters = [one for scope in scopes for one in file_filters(scope, name)]
                server = entry.server(source, Filler(variables, read_file, windows), filters)
                why = _left_out(server, name, scopes)
            if why:
                found.skipped[source or name] = why
            elif (first := places.setdefault(source, place)) != place:
                raise invalid(place, f"would share the source {source!r} with {first}; rename one")
            else:
                found.servers.append(server)
                found.notes += entry.notes()
        except InvalidInputError as error:
            problems += error.problems
    if problems:
        raise InvalidInputError(*dict.fromkeys(problems))
    if not found.servers:
        causes = [*(f"{source} is skipped: {why}" for source, why in found.skipped.items()), *found.notes]
        place = next((place for place, _ in _lists(data)), "")
        raise InvalidInputError(
            Problem(place, "there is no server to use"), *(Problem("", c) for c in causes)
        )
    return found


def _entries(data: Json, prefix: str) -> Iterator[tuple[str, Any, str]]:
    for path, table in _lists(data):
        place = prefix + path
        if isinstance(table, dict):
            yield from ((name, entry, f"{place}.{name}".lstrip(".")) for name, entry in table.items())
        elif isinstance(table, list) and all(at(e, "name") or at(e, "uses") for e in table):
            for index, entry in enumerate(table):
                yield str(entry.get("name") or entry["uses"]), entry, f"{place}[{index}]"
        else:
            raise invalid(place, "must be a mapping from each server's name to its settings")


def _left_out(server: ServerConfig, name: str, scopes: list[Json]) -> str | None:
    words = (server.command, *server.args)
    names_servers = any(word.partition("=")[0] == "--servers" for word in words)
    if names_servers and "gateway" in words and any("toolpolicy" in word for word in words):
        return "it is a toolpolicy gateway"
    return next(filter(None, (exclusion(scope, name, words, server.url) for scope in scopes)), None)


def _folder(data: Json, project: str) -> str:
    folders = {posixpath.normpath(folder.replace("\\", "/")): folder for folder in _projects(data)}
    if (folder := folders.get(posixpath.normpath(project.replace("\\", "/")))) is None:
        raise InvalidInputError(no_such("project", project, folders.values(), "projects"))
    return folder


def _project_notes(data: Json) -> Iterator[str]:
    shared = [name for name, _, _ in _entries(data, "")]
    for folder, settings in _projects(data).items():
        advice = f"add --project {quoted(folder)}"
        if own := [name for name, _, _ in _entries(settings, f"projects[{quoted(folder)}].")]:
            yield f"The servers of one project are left out: {some(own)}. To use them too, {advice}."
        if off := [name for name in shared if exclusion(settings, name, (), "")]:
            yield f"One project turns off {some(off)}. To follow that, {advice}."
