"""Writes each client's starter to examples/, as one file for `apply`: python -m tests.starter.examples"""

import yaml

from toolpolicy.formats.clients import CLIENTS
from toolpolicy.formats.starter import Starter, guardrail_for
from toolpolicy.policy.edit.draft import Draft
from toolpolicy.policy.model.policy import Policy
from toolpolicy.policy.model.records import Profile, Projection

from ..data import ROOT

HEAD = """\
# What `toolpolicy init {0}` stores, as a file for `toolpolicy import --client {0}` and `apply`.
# Its guardrail has a name of its own, so that one client's file never replaces another's.
# Made from toolpolicy/formats/starter by `python -m tests.starter.examples`.
"""


def text_of(client):
    draft = Draft(Policy())
    Starter(client)(draft)
    guardrail = guardrail_for([client]).but(name=f"{client} basics")
    profile = draft.find(Profile, client)
    # Another source may have had a tool's name first. The category keeps its tool out.
    context = profile.context.but(guardrails=(guardrail.name,), categories=(client,))
    shell = draft.get(Projection, f"{client}_Bash")  # `import` calls it Bash if that name is free
    document = {"version": 1} | ({"projections": [shell.to_document()]} if shell else {})
    document["guardrails"] = [guardrail.to_document()]
    document["profiles"] = [profile.but(context=context).to_document()]
    return HEAD.format(client) + yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=110)


if __name__ == "__main__":
    for name in CLIENTS:
        (ROOT / f"examples/{name}.yaml").write_text(text_of(name))
