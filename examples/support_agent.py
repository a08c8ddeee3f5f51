"""A support agent that waits for a manager: python examples/support_agent.py

It makes a small refund at once. For a large one, it prints the command to run in a second terminal.
"""

import shlex
import tempfile
from pathlib import Path

from toolpolicy import Store, ToolPolicyResolver

REFUNDS = [
    {"order": "A-1001", "amount": 20},
    {"order": "A-1002", "amount": 450},
]  # what a model would ask for
PATIENCE = 300  # seconds


def refund(order: str, amount: float) -> str:
    return f"Refunded {amount} for {order}."


def call_refund(resolver: ToolPolicyResolver, arguments: dict, database: Path) -> str:
    """Returns what the model is told."""
    call = {"profile": "support", "run": "ticket-7", "arguments": arguments}
    answer = resolver.admit("refund", **call)
    if answer.approval and answer.approval.state == "pending":
        # With a server, a manager opens answer.approval.url instead.
        print(f"The refund for {arguments['order']} waits for a manager. Run this, or the same with decline:")
        print(
            f"  toolpolicy approvals approve {answer.approval.id} --db {shlex.quote(str(database))}",
            flush=True,
        )
        answer = resolver.admit("refund", **call, wait=PATIENCE)
    return refund(**arguments) if answer else " ".join(reason.message for reason in answer.reasons)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "policy.db")
        with Store(database) as store:
            store.apply(Path(__file__).with_name("support.yaml").read_text())
        # In real use: ToolPolicyResolver("https://policy.example.com", token=...).
        with ToolPolicyResolver(database, record=True, caller="support agent") as resolver:
            for arguments in REFUNDS:
                print(call_refund(resolver, arguments, database))
