"""A shop whose large refunds need a named person."""

import json

from ..policy.policies import tools
from ..store.outside import sql

LARGE = {"tools": ["refund"], "arguments": ["amount"], "kind": "number", "max": 100, "action": "preview"}
GUARDRAIL = {"name": "refunds", "always": True, "approvers": ["finance", "ana"], "rules": [LARGE]}
SHOP = tools("refund", send={"action_policy": "preview"}) | {
    "guardrails": [GUARDRAIL],
    "profiles": [{"name": "support", "context": {"approvers": ["owner"]}}, {"name": "plain"}],
}
CALL = {"profile": "support", "arguments": {"amount": 450}, "run": "ticket-42"}
PEOPLE = {"ana": [], "ben": ["finance"], "cy": ["sales"], "owner": ["owner"]}


def add_people(url):
    """By SQL, since hashing their passwords would take most of a test's time."""
    for name, groups in PEOPLE.items():
        values = f"'{name}', 'viewer', 'none', '{json.dumps(groups)}'"
        sql(url, f'INSERT INTO users (name, role, password_hash, "groups") VALUES ({values})')


def codes(check):
    return [reason.code for reason in check.reasons]
