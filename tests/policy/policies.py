"""Policies in memory, for the tests that need no database."""

from toolpolicy.answers.from_decision import check_of, explanation, tool_set
from toolpolicy.policy.decide.calls import judge
from toolpolicy.policy.decide.request import Request
from toolpolicy.policy.edit.change import Plan
from toolpolicy.policy.edit.document import Document


class InMemory:
    """Answers requests from a policy that is in no database."""

    def __init__(self, policy, revision=1):
        self.policy, self.revision = policy, revision

    def resolve(self, request):
        return tool_set(request.decide(self.policy), self.revision)

    def explain(self, request):
        return explanation(request.decide(self.policy), self.revision)

    def check(self, request):
        return check_of(judge(request.decide(self.policy), request.tool_call), self.revision)


def tools(*names, **flagged):
    """A document with a tool and an ability `x/NAME` for each name. Keywords give a projection's fields."""
    fields = {name: {} for name in names} | flagged
    return {
        "abilities": [{"name": f"x/{name}"} for name in fields],
        "projections": [
            {"name": name, "ability": f"x/{name}", "modes": ["chat", "pipeline"], **own}
            for name, own in fields.items()
        ],
    }


def profile(context=None, **expect):
    """A document with the one profile `run`."""
    return {"profiles": [{"name": "run", "context": context, "expect": expect}]}


def policy_of(document):
    return Document(document).to_policy()


def applied(policy, document, **options):
    return Plan(policy, lambda draft: Document(document).apply_to(draft, **options))


def explain(policy, context=None, **more):
    return InMemory(policy, 0).explain(Request.parse({"context": context, **more}))


def outcome(explanation):
    """The visible tools with their actions, and the hidden ones with their reasons' codes."""
    return (
        {tool.name: tool.action for tool in explanation.visible},
        {tool.name: [reason.code for reason in tool.reasons] for tool in explanation.hidden},
    )


def visible(policy, context=None, **more):
    return Request.parse({"context": context, **more}).decide(policy).actions
