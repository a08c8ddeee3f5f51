"""A profile whose tools have rules, and values to check that are new each time."""

from collections.abc import Callable
from typing import Any

from .figures import Key, require_same
from .workload import Workload

PROFILE, KEEPING = "guarded", "guarded, keeping values"
RULES: dict[str, dict[str, list[str]]] = {
    "path": {"only": ["/repo"], "never": [".env", ".git"]},
    "command": {"only": ["git status *", "pytest *", "tail *"]},
    "url": {"only": ["*.example.com"]},
}
# Of every eight values, the last fails its rule.
VALUES: dict[str, Callable[[int], str]] = {
    "path": lambda n: f"/repo/src/app/module_{n}.py" if n % 8 < 7 else f"/repo/app_{n}/.env",
    "command": lambda n: f"pytest -q tests/test_{n}.py 2>&1 | {'tail' if n % 8 < 7 else 'tee'} -n 20",
    "url": lambda n: f"https://docs.example.{'com' if n % 8 < 7 else 'org'}/guide/{n}?lang=en",
}


class Guarded:
    def __init__(self, workload: Workload) -> None:
        self.workload, self.run = workload, workload.stored["narrow"]
        self.tools = dict(zip(RULES, workload.visible(self.run), strict=False))

    def document(self, **more: list[str]) -> dict[str, Any]:
        """To apply on top of the workload's own. `more` replaces a part of the path rule."""
        rules = [{"tools": [self.tools[k]], "arguments": [k], "kind": k, **RULES[k]} for k in RULES]
        context = self.run.context() | {"guardrails": ["rules"]}
        return {
            "guardrails": [{"name": "rules", "rules": [rules[0] | more, *rules[1:]]}],
            "profiles": [
                {"name": name, "context": context, "record_arguments": name == KEEPING}
                for name in (PROFILE, KEEPING)
            ],
        }

    def call(self, number: int, profile: str = PROFILE) -> dict[str, Any]:
        return {"tool": self.tools["path"], "profile": profile, "arguments": {"path": VALUES["path"](number)}}

    @staticmethod
    def require_right(key: Key, allows: Callable[[int], object]) -> None:
        require_same(key, (str(n) for n in range(16) if allows(n)), (str(n) for n in range(16) if n % 8 < 7))
