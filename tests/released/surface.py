"""Prints all that a program may rely on, one fact on each line: names, arguments, flags, routes and keys.

surface.txt is what it printed for the last release. It uses nothing but that surface, so it runs on any.
"""

import inspect
import json
import tempfile
from pathlib import Path

import click
from click.testing import CliRunner

import toolpolicy
from toolpolicy.cli import main
from toolpolicy.web.app import create_app

POLICY = Path(__file__).parents[1] / "store/dumps/0001.yaml"
FORMATS = (None, "names", "mcp", "openai", "openai-responses", "anthropic", "gemini", "codebox")
BREAKING = {"projections": [{"name": "read", "ability": "files/write", "enabled": False}]}


def arguments(name, function):
    for place, found in enumerate(inspect.signature(function).parameters.values()):
        if found.kind is found.VAR_KEYWORD:
            keys = getattr(getattr(found.annotation, "__args__", [None])[0], "__annotations__", ())
            yield from (f"{name}({key}=)" for key in keys)
        else:
            default = "" if found.default is found.empty else repr(found.default)
            yield f"{name}({'' if found.kind is found.KEYWORD_ONLY else f'{place}: '}{found.name}={default})"


def library():
    for name in toolpolicy.__all__:
        found = getattr(toolpolicy, name)
        yield name
        if isinstance(found, type) and issubclass(found, Exception):
            yield from (f"{name} is a {base.__name__}" for base in found.__mro__ if base.__name__[0] != "_")
        elif name in ("Store", "ToolPolicyResolver"):
            yield from arguments(name, found)
        for member, value in inspect.getmembers(found, inspect.isfunction) if isinstance(found, type) else ():
            yield from () if member.startswith("_") else arguments(f"{name}.{member}", value)


def commands(group, path="toolpolicy"):
    for name, command in group.commands.items():
        yield f"{path} {name}"
        yield from (f"{path} {name} {flag}" for o in command.params for flag in o.opts if flag[0] == "-")
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")


def keys(name, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{name}.{key}"
            yield from keys(f"{name}.{key}", inner)
    elif isinstance(value, list):
        yield from (line for inner in value for line in keys(f"{name}[]", inner))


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
    app = create_app(path)
    yield from (f"{method} {rule.rule}" for rule in app.url_map.iter_rules() for method in rule.methods)
    for name, schema in app.test_client().get("/api/v1/openapi.json").json["components"]["schemas"].items():
        yield from (f"{name} has {key}" for key in schema.get("properties", ()) if name.endswith("Request"))
    app.extensions["toolpolicy"].database.close()


def surface():
    with tempfile.TemporaryDirectory() as folder:
        return sorted({*library(), *commands(main), *answers(f"{folder}/policy.db")})


if __name__ == "__main__":
    print("\n".join(surface()))
