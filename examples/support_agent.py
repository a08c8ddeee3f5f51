"""A support agent with a budget, and a manager to ask: python examples/support_agent.py

It works through three tickets, with the calls that a model might ask for. The last call waits for a manager,
and the agent prints the command to run in a second terminal.
"""

import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from toolpolicy import Store, ToolPolicyResolver

TOOLS = {
    "refund": lambda customer, order, amount: f"Refunded {amount} for {order}.",
    "send_email": lambda to, text: f"Sent {text!r} to {to}.",
    "web_fetch": lambda url: f"Read {url}.",
}


@dataclass
class Ticket:
    """One conversation. Its customer comes from the help desk, and never from the model."""

    resolver: ToolPolicyResolver
    id: str
    customer: str

    def call(self, tool: str, wait: float = 0, **arguments: object) -> str | None:
        """Prints what the model is told. Returns the request's id, if the call waits for a manager."""
        facts = {"customer": self.customer, "email": f"{self.customer}@example.com"}
        answer = self.resolver.admit(
            tool, profile="support", run=self.id, facts=facts, arguments=arguments, wait=wait
        )
        told = TOOLS[tool](**arguments) if answer else " ".join(reason.message for reason in answer.reasons)
        print(f"{self.id}, {tool}: {told}", flush=True)
        return answer.approval.id if answer.approval and answer.approval.state == "pending" else None


def work(resolver: ToolPolicyResolver, database: Path) -> None:
    ticket = Ticket(resolver, "ticket-7", customer="c42")
    ticket.call("refund", customer="c43", order="A-2001", amount=90)  # not this ticket's customer
    for order in ("A-1001", "A-1002", "A-1003", "A-1004"):  # the fourth is one too many
        ticket.call("refund", customer="c42", order=order, amount=90)
    ticket.call("send_email", to="c42@example.com", text="Three are refunded.")
    ticket.call("web_fetch", url="https://example.com/parcels/A-1004")
    ticket.call("send_email", to="c42@example.com", text="The fourth is on its way.")  # now it asks

    ticket = Ticket(resolver, "ticket-8", customer="c43")
    ticket.call("refund", customer="c43", order="A-2001", amount=90)  # past the day's total, so it asks
    # An operator has seen enough of this run.
    subprocess.run(
        [sys.executable, "-m", "toolpolicy", "run", "stop", ticket.id, "--db", database], check=True
    )
    ticket.call("web_fetch", url="https://example.com/parcels/A-2001")

    ticket = Ticket(resolver, "ticket-9", customer="c44")
    large = {"customer": "c44", "order": "A-3001", "amount": 450}
    request = ticket.call("refund", **large)
    # With a server, a manager opens answer.approval.url instead.
    print("As the manager, run this, or the same with decline:")
    print(f"  toolpolicy approvals approve {request} --db {shlex.quote(str(database))}", flush=True)
    ticket.call("refund", wait=300, **large)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "policy.db")
        with Store(database) as store:
            store.apply(Path(__file__).with_name("support.yaml").read_text())
        # In real use: ToolPolicyResolver("https://policy.example.com", token=...).
        with ToolPolicyResolver(database, record=True, caller="support agent") as resolver:
            work(resolver, database)
