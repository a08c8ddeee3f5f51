"""Input at and past each limit. `main` tries it all under a cap on memory, in a process of its own."""

import json
import resource
from itertools import pairwise

from toolpolicy import InvalidInputError, Store, ToolPolicyError, ToolPolicyResolver
from toolpolicy.base.text import load
from toolpolicy.formats.incoming import read_catalog

MEMORY = 1536 * 2**20
LIMIT = 64 * 2**20


def annotated(value):
    return {"abilities": [{"name": "a/b", "annotations": {"a": value}}]}


def laughs(levels, times):
    """Anchors that each hold `times` of the one before. The last is `*bomb`."""
    names = [*(f"a{level}" for level in range(levels)), "bomb"]
    lines = [f"x-{b}: &{b} [{', '.join([f'*{a}'] * times)}]" for a, b in pairwise(names)]
    return "\n".join(["x-a0: &a0 []", *lines, ""])


def doubled(levels):
    value = []
    for _ in range(levels):
        value = [value, value]
    return value


def cyclic():
    schema = {"type": "object"}
    schema["not"] = schema
    return schema


def deep_mistakes():
    schema = {"anyOf": [1] * 300_000}
    for _ in range(28):
        schema = {"dependencies": {"a": schema}}
    return schema


def unknown_keys(count, tools):
    tool = ", ".join(f"k{n}: 1" for n in range(count))
    listed = ", ".join(["*tool"] * tools)
    return f"x-tool: &tool {{{tool}}}\nprofiles: [{{name: p, context: {{runtime_tools: [{listed}]}}}}]"


def cases(store, resolver):
    def catalog(text):
        return read_catalog(load(text), "source")

    def runtime_tool(schema):
        return resolver.resolve({"runtime_tools": [{"name": "t", "input_schema": schema}]})

    def stars():
        projection = {"name": "a" * 64, "ability": "a/" + "a" * 190}
        store.apply({"abilities": [{"name": projection["ability"]}], "projections": [projection]})
        patterns = ["*a*a*a*a*a*a*b", "*a" * 30 + "*b", "a/" + "*a" * 90 + "*b"]
        assert resolver.resolve({"modes": "chat", "deny": patterns}).names == ("a" * 64,)

    def call(value, kind, told=None, **fields):
        """Refusals and errors alike come out as an error's first line."""
        rule = {"tools": ["t"], "arguments": ["x"], "kind": kind, **(fields or {"only": ["a"]})}
        context = {"runtime_tools": [{"name": "t"}], "allow_only": ["t"], "guardrails": ["g"]}
        profile = {"name": "p", "context": context, "record_arguments": True}
        store.apply({"guardrails": [{"name": "g", "rules": [rule]}], "profiles": [profile]})
        check = resolver.check("t", profile="p", arguments={"x": value}, **{"base": "/", **(told or {})})
        if not check.allowed:
            raise ToolPolicyError(check.reasons[0].message)

    def permissions(text, source="file"):
        try:
            store.import_permissions(text, profile="p", source=source)
        except InvalidInputError as error:  # the first problem may only introduce the others
            raise ToolPolicyError(str(error.problems[-1])) from None

    def denies(*entries):
        permissions(json.dumps({"permissions": {"deny": entries}}))

    def gemini(line):
        permissions(f'[[rule]]\ndecision = "deny"\n{line}')

    def touching(command, **told):
        files = {"only": ["."], "never": [".env", "~/.config/gh", *(f"*.key{n}" for n in range(20))]}
        call(command, "command", {"base": "/p", **told}, files=files)

    def among(facts, values, kind):
        call(values, kind, {"facts": {"f": facts}}, only_facts=["f"])

    def limited(count, amounts):
        limits = [{"tools": "t", "sum": "x", "max": 10**6 + n, "per": "1h"} for n in range(count)]
        store.apply({"guardrails": [{"name": "l", "limits": limits}]})
        context = {"runtime_tools": [{"name": "t"}], "allow_only": ["t"], "guardrails": ["l"]}
        if not (answer := resolver.admit("t", context, arguments={"x": amounts})):
            raise ToolPolicyError(answer.reasons[0].message)

    def numbered(shape, count):
        return [shape.format(number) for number in range(count)]

    ability = "abilities: [{name: a/b, annotations: {a: *bomb}}]"
    matches, urls = numbered("/p/{}", 9000), numbered("https://example.com/{}", 9000)
    shared = {"const": "x" * 2**20}
    return {
        "a large file": lambda: store.apply(b"#" * (LIMIT + 1)),
        "a large catalog": lambda: catalog(b" " * LIMIT + b"[]"),
        "a large mapping": lambda: store.apply(annotated("x" * LIMIT)),
        "an alias bomb": lambda: store.apply(laughs(30, 9) + ability),
        "an alias bomb of text": lambda: store.apply(f"x-a: &a {'x' * 2**20}\nx-b: [{'*a, ' * 70}]"),
        "an alias bomb of tiny values": lambda: store.apply(laughs(7, 9) + ability),
        "an alias bomb in a catalog": lambda: catalog(laughs(30, 9) + "tools: *bomb"),
        "a merge bomb": lambda: store.apply(
            f"x-a: &a {{{', '.join(f'k{n}: 1' for n in range(5000))}}}\nx-b: [{'{<<: *a}, ' * 50_000}]"
        ),
        "aliases just under the limit": lambda: store.apply(laughs(6, 9) + ability),
        "aliased text just under the limit": lambda: store.apply(
            f"x-a: &a {'x' * 2**20}\nx-b: &bomb [{'*a, ' * 30}]\n{ability}", dry_run=True
        ),
        "aliased mistakes just under the limit": lambda: store.apply(unknown_keys(150, 10_000)),
        "aliased entries just under the limit": lambda: catalog(laughs(6, 9) + "tools: *bomb"),
        "shared references": lambda: store.apply(annotated(doubled(50))),
        "a reference shared by many records": lambda: store.apply(
            {"abilities": [{"name": f"a/{n}", "input_schema": shared} for n in range(10_000)]}
        ),
        "shared references in a context": lambda: runtime_tool({"examples": doubled(50)}),
        "a cycle": lambda: store.apply(annotated(cyclic())),
        "a cycle in a context": lambda: runtime_tool(cyclic()),
        "a schema with very many mistakes": lambda: runtime_tool(deep_mistakes()),
        "deep YAML": lambda: store.apply("a: " + "[" * 1_000_000),
        "deep block YAML": lambda: store.apply("- " * 1_000_000),
        "deep JSON": lambda: store.apply('{"a":' * 1_000_000),
        "deep aliases": lambda: store.apply(laughs(100, 1)),
        "a long list": lambda: resolver.resolve({"deny": ["a"] * 5_000_000}),
        "an endless list": lambda: resolver.resolve({}, only=iter(lambda: "a", None)),
        "a pattern with many stars": stars,
        "a long path": lambda: call("a/" * 400_000, "path"),
        "a path that many stars nearly match": lambda: call("a/" * 2000, "path", only=["**/a/" * 150 + "b"]),
        "a long URL": lambda: call("https://a/" + "a" * 900_000, "url"),
        "a text that many stars nearly match": lambda: call("a" * 100_000, "text", only=["*a" * 400 + "*b"]),
        "a long command": lambda: call("a " * 400_000, "command"),
        "very many commands": lambda: call("a;" * 50_000, "command"),
        "deep substitutions": lambda: call("a " + "$(" * 40_000, "command"),
        "a command of syntax errors": lambda: call("if ( " * 300, "command"),
        "very many values": lambda: call([["a"] * 1000] * 1000, "text"),
        "deep JSON in a value": lambda: call("[" * 90_000, "text"),
        "shared references in arguments": lambda: call(doubled(50), "text"),
        "a cycle in arguments": lambda: call([cyclic()], "text"),
        "a long pattern": lambda: call("a", "text", only=["a" * 1001]),
        "a large permission file": lambda: permissions(" " * (2**20 + 1)),
        "very many denies": lambda: denies(*["Grep"] * 100_000),
        "a deny with very many choices": lambda: denies("Read({" + "a," * 400_000 + "})"),
        "a deny of brackets": lambda: denies("Read(" + "[" * 900_000 + ")"),
        "very many statements": lambda: permissions("a\n" * 100_000, "a.rules"),
        "a long prefix with choices": lambda: permissions(
            f"prefix_rule({[['a', 'b']] * 8 + ['c'] * 100_000}, 'prompt')"
        ),
        "very many prefixes": lambda: gemini(f"commandPrefix = {['a'] * 100_000}"),
        "tool names with many readings": lambda: gemini(f"toolName = {['mcp' + '_' * 190] * 5000}"),
        "a deep TOML key": lambda: gemini("a." * 400_000 + "a = 1"),
        "a command with many files": lambda: touching(" ".join(["cat", *numbered("src/{}.py", 1900)])),
        "a long chain of commands": lambda: touching(" && ".join(numbered("cat src/{}/*.py", 200))),
        "many commands with many files": lambda: touching(["cd a; cd b; cd c; cat " + "{a,b}" * 6] * 3000),
        "a deep file with no home": lambda: touching("cat .config/" + "a/" * 45_000),
        "a deep glob": lambda: touching("cat ./" + "**/" * 30_000),
        "very many globs": lambda: touching("git log " + " ".join(numbered(f"'{{}}{'{{a,b}}' * 6}*'", 900))),
        "very many tasks": lambda: touching("make " + "a " * 30_000),
        "very many inner commands": lambda: touching("find . " + "-exec a + " * 8000),
        "a glob with many matches": lambda: touching("cat ./*", real_paths={"/p/./*": matches}),
        "many globs with many matches": lambda: touching(["cat ./*"] * 900, real_paths={"/p/./*": matches}),
        "very many real paths": lambda: touching("ls", real_paths={"/p/*": matches * 2}),
        "a project with many names": lambda: touching("ls", real_paths={"/p": matches[:12]}),
        "many paths among many facts": lambda: among(matches, matches, "path"),
        "many URLs among many facts": lambda: among(urls, urls, "url"),
        "a very long fact": lambda: among(["a"] * 5_000_000, "a", "text"),
        "many limits and many amounts": lambda: limited(50, [1] * 1000),
        "very many limits": lambda: limited(10_001, 1),
        "very many amounts": lambda: limited(1, [1] * 1_000_000),
    }


def main(path):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    with Store(path) as store, ToolPolicyResolver(path, record=True) as resolver:
        for name, case in cases(store, resolver).items():
            try:
                case()
                outcome = "accepted"
            except ToolPolicyError as error:
                outcome = str(error).partition("\n")[0]
            print(json.dumps([name, outcome]), flush=True)
