"""Prints all that a program may rely on, one fact on each line: names, arguments, flags, routes and keys.

surface.txt holds what 92702fa offered, and surface-170732e.txt what this printed with that release's code.
It uses nothing but that surface, so it runs on any release.
"""

import inspect
import json
import re
import tempfile
from importlib import import_module
from pathlib import Path

import click
from click.testing import CliRunner

import toolpolicy
from toolpolicy.cli import main

from . import filling

POLICY = Path(__file__).parents[1] / "store/dumps/0001.yaml"
FORMATS = (None, "names", "mcp", "openai", "openai-responses", "anthropic", "gemini", "codebox")
BREAKING = {"projections": [{"name": "read", "ability": "files/write", "enabled": False}]}
ADAPTERS = {
    "pydantic_ai": "ToolPolicyCapability",
    "langchain": "ToolPolicyMiddleware",
    "openai_agents": "ToolPolicyAgent",
    "fastmcp": "ToolPolicyMiddleware",
}
PROTOCOLS = ("enter", "exit", "aenter", "aexit", "bool", "len", "iter", "contains", "getitem")
# Keys whose values are a caller's own data, which is no part of the surface.
FREE_FORM = ("arguments", "input_schema", "inputSchema", "parameters", "definition", "document")


def arguments(name, function, without=()):
    for place, found in enumerate(inspect.signature(function).parameters.values()):
        if found.kind is found.VAR_KEYWORD:
            keys = getattr(getattr(found.annotation, "__args__", [None])[0], "__annotations__", ())
            yield from (f"{name}({key}=)" for key in keys)
        elif found.name not in without:
            default = "" if found.default is found.empty else repr(found.default)
            yield f"{name}({'' if found.kind is found.KEYWORD_ONLY else f'{place}: '}{found.name}={default})"


def library():
    for name in toolpolicy.__all__:
        found = getattr(toolpolicy, name)
        yield name
        if isinstance(found, type) and issubclass(found, Exception):
            yield from (f"{name} is a {base.__name__}" for base in found.__mro__ if base.__name__[0] != "_")
        elif name == "Store" or name.endswith("Resolver") or inspect.isfunction(found):
            yield from arguments(name, found)
        if isinstance(found, type):
            yield from members(name, found)


def members(name, kind):
    for member, value in inspect.getmembers(kind):
        if member.startswith("__") and member.strip("_") in PROTOCOLS:
            yield f"{name}.{member}"
        elif member.startswith("_"):
            continue
        elif isinstance(value, property):
            yield f"{name}.{member}"
        elif inspect.isfunction(value) or inspect.ismethod(value):
            yield from arguments(f"{name}.{member}", value)
            yield from [f"{name}.{member} is async"] * inspect.iscoroutinefunction(value)


def adapters():
    """Each class, what it is to its framework, and the arguments that are not the framework's own."""
    for module, class_name in ADAPTERS.items():
        name = f"adapters.{module}.{class_name}"
        found = getattr(import_module(f"toolpolicy.adapters.{module}"), class_name)
        base = next(base for base in found.__mro__ if not base.__module__.startswith("toolpolicy"))
        yield f"{name} is a {base.__name__}"
        yield from arguments(name, found, without=inspect.signature(base.__init__).parameters)


def commands(group, path="toolpolicy"):
    for name, command in group.commands.items():
        yield f"{path} {name}"
        yield from (f"{path} {name} {flag}" for o in command.params for flag in o.opts if flag[0] == "-")
        for option in command.params:
            yield from (f"{path} {name} {option.opts[-1]} {c}" for c in getattr(option.type, "choices", ()))
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")


def keys(name, value, closed=()):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{name}.{key}"
            yield from () if key in closed else keys(f"{name}.{key}", inner, closed)
    elif isinstance(value, list):
        yield from (line for inner in value for line in keys(f"{name}[]", inner, closed))


def attributes(value):
    return (f"{type(value).__name__}.{name}" for name in dir(value) if not name.startswith("_"))


def answers(path):
    with toolpolicy.Store(path) as store, toolpolicy.ToolPolicyResolver(path) as resolver:
        store.apply(POLICY.read_text("utf-8"))
        tools, change = resolver.resolve(profile="chat"), store.apply(BREAKING, dry_run=True)
        others = resolver.explain({"deny": ["x"]}), resolver.check("save", {}), change
        for value in (tools, tools["read"], *others):
            yield from attributes(value)
        yield from (line for name in FORMATS for line in keys(f"resolve as {name}", tools.to_dict(name)))
        yield from (line for value in others for line in keys(type(value).__name__, value.to_dict()))
    for command in ("export", "history", "lint"):
        yield from keys(
            command, json.loads(CliRunner().invoke(main, ["--db", path, command, "--json"]).stdout)
        )
    # 92702fa did not yet export it.
    app = (
        toolpolicy if hasattr(toolpolicy, "create_app") else import_module("toolpolicy.web.app")
    ).create_app(path)
    yield from (f"{method} {rule.rule}" for rule in app.url_map.iter_rules() for method in rule.methods)
    for name, schema in app.test_client().get("/api/v1/openapi.json").json["components"]["schemas"].items():
        yield from (f"{name} has {key}" for key in schema.get("properties", ()) if name.endswith("Request"))


def guarded_answers(path):
    """The answers that have guardrails in them, and all that is made of the activity."""
    filling.fill_policy(path)
    filling.fill_activity(path)
    with toolpolicy.Store(path) as store, toolpolicy.ToolPolicyResolver(path) as resolver:
        checks = [resolver.check(tool, profile="desk", **more) for tool, more in filling.CALLS]
        for value in (*checks, store.apply(filling.PROPOSAL, dry_run=True)):
            yield from keys(type(value).__name__, value.to_dict(), FREE_FORM)
        yield from keys("resolve as None", resolver.resolve(profile="desk").to_dict(), FREE_FORM)
        reason = resolver.check("note_read", profile="desk", arguments={"path": ".env"}).reasons[0]
        yield from (f"a reason has .{name}" for name in ("code", "message", "fix") if hasattr(reason, name))
    for command in ("export", "history", "activity", "suggest desk", "waiting list"):
        yield from keys(command.split()[0], filling.printed(path, *command.split()), FREE_FORM)
    columns = re.findall(r"\w+", filling.command(path, "activity", "--format", "csv").splitlines()[0])
    yield from (f"activity as csv has {place}: {column}" for place, column in enumerate(columns))


def api(path):
    """What each route of the API takes, and the keys of its answer."""
    client = toolpolicy.create_app(path, record=False).test_client()
    token = filling.command(path, "token", "create", "ci", "--role", "editor").strip()
    headers = {"Authorization": f"Bearer {token}"}
    for route, methods in client.get("/api/v1/openapi.json").json["paths"].items():
        for method, operation in methods.items():
            yield from (
                f"{method.upper()} {route} takes {p['name']}" for p in operation.get("parameters", ())
            )
    for route in (
        "policy",
        "history",
        "names?tool=note",
        "contracts",
        "lint",
        "waiting",
        "activity",
        "suggest?profile=desk",
        "profiles/desk/tools",
    ):
        answer = client.get(f"/api/v1/{route}", headers=headers).json
        yield from keys(f"GET {route.partition('?')[0]} gives body", answer, FREE_FORM)
    for route, body in (
        ("resolve", {"profile": "desk", "details": True}),
        ("resolve", {"profile": "no such profile"}),
        ("explain", {"profile": "desk"}),
        ("check", {"profile": "desk", "tool": "note_read", "arguments": {"path": "draft/.env"}}),
        ("apply", {"document": filling.PROPOSAL, "dry_run": True}),
        ("apply", {"document": filling.PROPOSAL}),
        ("revert", {"revision": 4, "dry_run": True}),
    ):
        response = client.post(f"/api/v1/{route}", json=body, headers=headers)
        yield from keys(f"POST {route} gives {response.status_code} body", response.json, FREE_FORM)


def surface():
    with tempfile.TemporaryDirectory() as folder:
        lines = {*library(), *commands(main), *answers(f"{folder}/policy.db")}
        if filling.HAS_ACTIVITY:
            lines |= {*adapters(), *guarded_answers(f"{folder}/guarded.db"), *api(f"{folder}/guarded.db")}
        return sorted(lines)


if __name__ == "__main__":
    print("\n".join(surface()))
