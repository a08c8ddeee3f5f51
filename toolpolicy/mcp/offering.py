"""Which of a profile's tools the gateway can stand behind, and why it withholds the others."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..answers.values import ToolSet
from ..formats.refusals import refusals
from ..formats.tool import Tool
from ..policy.model.records import Origin
from .connection import is_valid_tool
from .upstream import Upstream


@dataclass(frozen=True)
class Withheld:
    """`cause` is for the agent and the log, `advice` only for the log. `{servers}` stands for the file."""

    cause: str
    advice: str = ""


@dataclass(frozen=True)
class Offering:
    tools: list[dict[str, Any]]
    withheld: dict[Withheld, list[str]]
    warnings: list[str]


def origin_of(tool: Tool) -> Origin | None:
    origin = tool.details.origin if tool.details else None
    return origin and origin.but(source=origin.source.lower())


def objection(origin: Origin | None, upstreams: Mapping[str, Upstream]) -> Withheld | None:
    """Why a tool from this origin may not be called, whatever the policy says."""
    if origin is None:
        return Withheld("it was not imported from a server")
    source = origin.source
    if source not in upstreams:
        return Withheld(f"there is no server named {source}", "add it to {servers} and restart the gateway")
    if not upstreams[source].server.allows(origin.name):
        return Withheld("the list of servers leaves it out", "change its filters in {servers}")
    if (offers := upstreams[source].offers) is None:
        return Withheld(f"the server {source} is not running")
    command = f"`toolpolicy import {{servers}} --source {source}`"
    if origin.name not in offers:
        return Withheld(f"the server {source} no longer offers it", f"{command} records that")
    if not offers[origin.name].matches(origin.fingerprint):
        advice = f"review the difference with {command}, then add --accept-changes to approve it"
        return Withheld(f"the server {source} has changed its definition since it was approved", advice)
    return None


def offering(tools: ToolSet, upstreams: Mapping[str, Upstream]) -> Offering:
    offered, withheld, warnings = [], defaultdict(list), list[str]()
    for definition in tools.to("mcp"):
        tool = tools[definition["name"]]
        reason = objection(origin_of(tool), upstreams)
        if reason is None and not is_valid_tool(definition):
            reason = Withheld("MCP clients would refuse its definition", "correct its schemas")
        if reason:
            withheld[reason].append(tool.name)
        else:
            offered.append(definition)
            warnings += refusals(
                tool.name, tool.schema_text, tool.details.output_schema if tool.details else None
            )
    return Offering(offered, dict(withheld), warnings)
