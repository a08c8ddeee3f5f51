"""The tools and runs that every contender is asked about. Seeded, so each benchmark sees the same."""

from dataclasses import dataclass
from random import Random
from typing import Any

SIZES = (100, 1_000, 10_000)
USUAL_SIZE = 1_000
SHAPES = ("narrow", "broad")
RUNS_OF_EACH_SHAPE = 8
TOOLS_FOR_EACH_PROFILE = 50

_CATEGORIES = ("billing", "calendar", "code", "content", "data", "files", "mail", "media", "search", "users")
_MODES = (("chat",), ("chat", "pipeline"), ("chat", "system"), ("pipeline",), ("pipeline", "system"))
_VERBS = ("create", "delete", "get", "list", "search", "update")
_PARAMETERS: dict[str, dict[str, Any]] = {
    "id": {"type": "string", "description": "The identifier that an earlier call returned."},
    "query": {"type": "string", "description": "Words to look for in the title and the body."},
    "limit": {"type": "integer", "description": "The most results on a page.", "minimum": 1, "maximum": 100},
    "state": {"type": "string", "description": "Only records in this state.", "enum": ["open", "closed"]},
    "labels": {"type": "array", "description": "Labels that must all apply.", "items": {"type": "string"}},
    "since": {"type": "string", "description": "Only records changed after this.", "format": "date-time"},
    "notify": {"type": "boolean", "description": "Whether to tell those who follow it.", "default": False},
    "owner": {
        "type": "object",
        "description": "The person or team that is responsible.",
        "properties": {"name": {"type": "string"}, "team": {"type": "string"}},
    },
}


@dataclass(frozen=True)
class Tool:
    name: str
    category: str
    modes: tuple[str, ...]
    opt_in: bool


@dataclass(frozen=True)
class Run:
    """A narrow run has an allow list. A broad one has none, and denies two categories."""

    name: str
    allow_only: tuple[str, ...] = ()
    denied_categories: tuple[str, ...] = ()
    mode: str = "chat"

    def context(self, *inert_modes: str) -> dict[str, Any]:
        modes = [self.mode, *inert_modes]
        if self.allow_only:
            return {"modes": modes, "allow_only": list(self.allow_only)}
        return {"modes": modes, "tool_policy": {"mode": "deny", "categories": list(self.denied_categories)}}


class Workload:
    def __init__(self, size: int) -> None:
        random = Random(size)
        self.size = size
        self.tools = sorted((_tool(random, number) for number in range(size)), key=lambda tool: tool.name)
        self.by_name = {tool.name: tool for tool in self.tools}
        self.names = list(self.by_name)
        self.profiles = [self._run(random, "profile", n) for n in range(size // TOOLS_FOR_EACH_PROFILE)]
        runs = [self._run(random, "run", number) for number in range(2 * RUNS_OF_EACH_SHAPE)]
        self.runs = {"narrow": runs[::2], "broad": runs[1::2]}
        self.stored = {"narrow": self.profiles[0], "broad": self.profiles[1]}

    def _run(self, random: Random, kind: str, number: int) -> Run:
        if number % 2:
            return Run(f"{kind} {number}", denied_categories=tuple(random.sample(_CATEGORIES, 2)))
        return Run(f"{kind} {number}", allow_only=tuple(random.sample(self.names, 20)))

    def visible(self, run: Run) -> list[str]:
        """The plain loop: the right answer, and the least that code written for these rules must do."""
        mode, named, denied = run.mode, run.allow_only, run.denied_categories
        return [
            tool.name
            for tool in ([self.by_name[name] for name in named] if named else self.tools)
            if mode in tool.modes and tool.category not in denied and (named or not tool.opt_in)
        ]

    def document(self) -> dict[str, Any]:
        random = Random(self.size)
        return {
            "abilities": [_ability(random, tool) for tool in self.tools],
            "projections": [projection(tool) for tool in self.tools],
            "profiles": [
                {"name": run.name, "context": run.context(), "expect": {"visible": self.visible(run)[:3]}}
                for run in self.profiles
            ],
        }


def projection(tool: Tool) -> dict[str, Any]:
    ability = f"{tool.category}/{tool.name}"
    return {"name": tool.name, "ability": ability, "modes": list(tool.modes), "requires_opt_in": tool.opt_in}


def _tool(random: Random, number: int) -> Tool:
    category = random.choice(_CATEGORIES)
    name = f"{random.choice(_VERBS)}_{category}_{number}"
    return Tool(name, category, random.choice(_MODES), opt_in=random.random() < 0.12)


def _ability(random: Random, tool: Tool) -> dict[str, Any]:
    chosen = random.sample(list(_PARAMETERS), random.randint(2, 7))
    properties = {name: _PARAMETERS[name] for name in chosen}
    return {
        "name": projection(tool)["ability"],
        "category": tool.category,
        "description": f"Runs {tool.name} on the {tool.category} service and returns the records it touched.",
        "input_schema": {
            "type": "object",
            "title": tool.name,
            "properties": properties,
            "required": chosen[:1],
        },
    }
