"""The JSON that the operations give, for the OpenAPI document. A later release may add keys."""

from typing import Literal

from pydantic import BaseModel, Field, RootModel

from ..answers.shapes import Json, Reason
from ..base.fields import Action


class RecordChange(BaseModel):
    kind: str
    name: str
    before: Json | None
    after: Json | None


class ActionChange(BaseModel):
    name: str
    before: Action
    after: Action


class RuleChange(BaseModel):
    name: str
    change: Literal["narrower", "wider", "changed"]


class Impact(BaseModel):
    profile: str
    gained: list[str]
    lost: list[str]
    redefined: list[str]
    actions: list[ActionChange]
    rules: list[RuleChange] = Field(default=[])


class BrokenTerm(BaseModel):
    profile: str
    tool: str
    expected: str
    arguments: Json | None = Field(default=None, description="For a term about one call.")
    reasons: list[Reason]


class ReplayedCall(BaseModel):
    profile: str | None
    context: Json | None
    tool: str
    arguments: Json | None
    before: Action
    after: Action
    count: int
    last_at: str


class ReplayedContext(BaseModel):
    context: Json
    count: int
    last_at: str
    gained: list[str]
    lost: list[str]


class Replay(BaseModel):
    since: str
    calls: int
    unknown: int
    dropped: int
    complete: bool
    changed: list[ReplayedCall]
    contexts: list[ReplayedContext]


class Change(BaseModel):
    revision: int
    changes: list[RecordChange]
    impact: list[Impact]
    broken_contracts: list[BrokenTerm]
    replay: Replay | None = Field(default=None, description="For a dry run, where there is activity.")


class Revision(Change):
    created_at: str
    author: str
    message: str
    reverts: int | None = Field(default=None, description="The revision that this one undoes.")


class Names(BaseModel):
    name: list[str] = Field(default=[])
    tool: list[str] = Field(default=[])


class ContractResult(BaseModel):
    profile: str
    calls: int = Field(description="How many example calls the contract has.")
    broken: list[BrokenTerm]


class Finding(BaseModel):
    code: str
    severity: Literal["error", "warning"]
    place: str
    message: str
    remedy: str


class PolicyDocument(BaseModel):
    """What `toolpolicy export --json` prints. An empty section is left out."""

    version: int
    abilities: list[Json] = Field(default=[])
    projections: list[Json] = Field(default=[])
    guardrails: list[Json] = Field(default=[])
    agents: list[Json] = Field(default=[])
    profiles: list[Json] = Field(default=[])


class History(RootModel[list[Revision]]):
    pass


class Contracts(RootModel[list[ContractResult]]):
    pass


class Findings(RootModel[list[Finding]]):
    pass


class WaitingDefinition(BaseModel):
    ability: str
    source: str
    rejected: bool
    diff: str


class WaitingDefinitions(RootModel[list[WaitingDefinition]]):
    pass


class Decision(BaseModel):
    time: str
    count: int
    kind: Literal["resolve", "check"]
    caller: str
    run: str | None
    profile: str | None
    context: Json | None
    tool: str | None
    action: Action | None
    reasons: list[str]
    watched: list[str]
    revision: int
    arguments: Json | None
    approval: str | None = Field(default=None, description="What a person said: approved or declined.")


class Activity(BaseModel):
    rows: list[Decision]
    next: int | None = Field(description="Give it as `before` for the next page.")
    dropped: int


class Suggestion(BaseModel):
    document: PolicyDocument | None = Field(description="Null when there is too little to go by.")
    evidence: list[str]
