"""Which of a profile's tools the gateway can stand behind, and why it withholds the others."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..answers.door import Door
from ..answers.snapshot import Snapshot
from ..policy.decide.request import profile_request
from ..policy.model.records import Origin
from .connection import is_valid_tool
from .upstream import Fingerprints

Live = Mapping[str, Fingerprints | None]  # by source; None for a server that is not running


@dataclass(frozen=True)
class Withheld:
    """`cause` is for the agent and the log, `advice` only for the log. `{servers}` stands for the file."""

    cause: str
    advice: str = ""


@dataclass(frozen=True)
class Offering:
    tools: list[dict[str, Any]]
    withheld: dict[Withheld, list[str]]


def origin_of(snapshot: Snapshot, name: str) -> Origin | None:
    tool = snapshot.policy.catalog.get(name)
    origin = tool.ability.origin if tool else None
    return origin and origin.but(source=origin.source.lower())


def objection(origin: Origin | None, live: Live) -> Withheld | None:
    """Why a tool from this origin may not be called, whatever the policy says."""
    if origin is None:
        return Withheld("it was not imported from a server")
    source = origin.source
    if source not in live:
        return Withheld(f"there is no server named {source}", "add it to {servers} and restart the gateway")
    if (fingerprints := live[source]) is None:
        return Withheld(f"the server {source} is not running")
    command = f"`toolpolicy import {{servers}} --source {source}`"
    if origin.name not in fingerprints:
        return Withheld(f"the server {source} no longer offers it", f"{command} records that")
    if fingerprints[origin.name] != origin.fingerprint:
        advice = f"review the difference with {command}, then add --accept-changes to approve it"
        return Withheld(f"the server {source} has changed its definition since it was approved", advice)
    return None


def offering(snapshot: Snapshot, profile: str, live: Live) -> Offering:
    tools, withheld = [], defaultdict(list)
    for tool in Door.onto(snapshot).resolve(profile_request(profile)).to("mcp"):
        tool["inputSchema"]["type"] = "object"  # MCP requires it, and arguments are always one
        reason = objection(origin_of(snapshot, tool["name"]), live)
        if reason is None and not is_valid_tool(tool):
            reason = Withheld("MCP clients would refuse its definition", "correct its schemas")
        if reason:
            withheld[reason].append(tool["name"])
        else:
            tools.append(tool)
    return Offering(tools, dict(withheld))
