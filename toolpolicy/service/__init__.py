"""What operators do with a policy, each as a function from a request to JSON.

The command line runs them on a database, and the server offers each as the route `/api/v1/NAME`. So a command
gives the same answer either way.
"""

from ..store.history import Search
from . import activity, reading, shapes, writing
from .operation import Operation

OPERATIONS = {
    "policy": Operation("GET", reading.PolicyRequest, reading.policy, shapes.PolicyDocument),
    "history": Operation("GET", reading.HistoryRequest, reading.history, shapes.History),
    "names": Operation("GET", Search, reading.names, shapes.Names),
    "contracts": Operation("GET", reading.NoArguments, reading.contracts, shapes.Contracts),
    "lint": Operation("GET", reading.NoArguments, reading.lint, shapes.Findings),
    "waiting": Operation("GET", reading.NoArguments, reading.waiting, shapes.WaitingDefinitions),
    "activity": Operation("GET", activity.ActivityRequest, activity.activity, shapes.Activity),
    "suggest": Operation("GET", activity.SuggestRequest, activity.suggest, shapes.Suggestion),
    "apply": Operation("POST", writing.ApplyRequest, writing.apply, shapes.Change),
    "revert": Operation("POST", writing.RevertRequest, writing.revert, shapes.Change),
}
