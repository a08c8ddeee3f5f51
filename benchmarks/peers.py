"""The same rules in Cedar and in Casbin, with all that can be done ahead of a call done ahead."""

import json
from typing import Any

import casbin
import cedarpy

from .guarded import Guarded
from .workload import Run, Workload

CEDAR_POLICY = """
permit (principal, action, resource) when {
    resource.modes.contains(principal.mode)
    && !principal.denied.contains(resource.category)
    && (if principal.narrow then principal.named.contains(resource) else !resource.opt_in)
};
"""

CEDAR_PATH_POLICY = """
permit (principal, action, resource) when {
    principal.named.contains(resource) && context.path like "/repo/*" && !(context.path like "*/../*")
    && !(context.path like "*/.env" || context.path like "*/.env/*")
    && !(context.path like "*/.git" || context.path like "*/.git/*")
};
"""

CASBIN_MODEL = """
[request_definition]
r = run, tool
[policy_definition]
p = unused
[policy_effect]
e = some(where (p.eft == allow))
[matchers]
m = r.run.mode in r.tool.modes && r.tool.category not in r.run.denied_categories \\
    && (r.tool.name in r.run.allow_only if r.run.allow_only else not r.tool.opt_in)
"""


def _uid(kind: str, name: str) -> dict[str, str]:
    return {"type": kind, "id": name}


def _entity(kind: str, name: str, **attributes: object) -> dict[str, Any]:
    return {"uid": _uid(kind, name), "attrs": attributes, "parents": []}


class Cedar:
    name = "cedarpy"

    def __init__(self, workload: Workload) -> None:
        runs = [*workload.runs["narrow"], *workload.runs["broad"], *workload.stored.values()]
        entities = [
            _entity("Tool", tool.name, modes=tool.modes, category=tool.category, opt_in=tool.opt_in)
            for tool in workload.tools
        ]
        for run in runs:
            named = [{"__entity": _uid("Tool", name)} for name in run.allow_only]
            denied = run.denied_categories
            entities.append(
                _entity("Run", run.name, mode=run.mode, denied=denied, narrow=bool(named), named=named)
            )
        self._policies = cedarpy.PolicySet.from_str(CEDAR_POLICY)
        self._entities = cedarpy.Entities.from_json_str(json.dumps(entities))

        action, tools = _uid("Action", "call"), {name: _uid("Tool", name) for name in workload.names}
        self._requests: dict[str, dict[str, dict[str, Any]]] = {}
        for run in runs:
            asker = {"principal": _uid("Run", run.name), "action": action}
            self._requests[run.name] = {n: asker | {"resource": tools[n]} for n in run.allow_only or tools}

    def visible(self, run: Run) -> list[str]:
        requests = self._requests[run.name]
        results = cedarpy.is_authorized_batch(list(requests.values()), self._policies, self._entities)
        return [name for name, result in zip(requests, results, strict=True) if result.allowed]

    def allows(self, run: Run, tool: str) -> bool:
        result = cedarpy.is_authorized(self._requests[run.name][tool], self._policies, self._entities)
        return bool(result.allowed)


class Casbin:
    name = "pycasbin"

    def __init__(self, workload: Workload) -> None:
        self._enforce = casbin.Enforcer(casbin.Enforcer.new_model(text=CASBIN_MODEL)).enforce
        self._tools = workload.by_name

    def visible(self, run: Run) -> list[str]:
        return [name for name in run.allow_only or self._tools if self._enforce(run, self._tools[name])]

    def allows(self, run: Run, tool: str) -> bool:
        return bool(self._enforce(run, self._tools[tool]))


class CedarWithPaths:
    """`like` compares text. Unlike a path rule, it does not normalise the path or ignore its case."""

    def __init__(self, guarded: Guarded) -> None:
        tool = _entity("Tool", guarded.tools["path"])
        named = [{"__entity": _uid("Tool", name)} for name in guarded.workload.visible(guarded.run)]
        self._entities = cedarpy.Entities.from_json_str(
            json.dumps([tool, _entity("Run", "run", named=named)])
        )
        self._policies = cedarpy.PolicySet.from_str(CEDAR_PATH_POLICY)
        self._request = {
            "principal": _uid("Run", "run"),
            "action": _uid("Action", "call"),
            "resource": tool["uid"],
        }

    def allows(self, path: str) -> bool:
        request = self._request | {"context": {"path": path}}
        return bool(cedarpy.is_authorized(request, self._policies, self._entities).allowed)
