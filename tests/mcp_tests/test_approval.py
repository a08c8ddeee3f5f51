"""A `preview` tool runs only after the person approves that very call."""

import pytest
from mcp import MCPError, types

from toolpolicy.mcp import elicitation

from .rig import OLD, text_of, tool

pytestmark = pytest.mark.anyio

YES = {"approval": types.ElicitResult(action="accept", content={})}


@pytest.fixture
async def server(rig):
    server = rig.server("mail", tool("send"), tool("post"))
    await rig.set_up()
    for name in ("send", "post"):
        rig.edit("projections", name, action_policy="preview")
    return server


class Person:
    def __init__(self, *answers, meanwhile=None):
        self.answers, self.meanwhile, self.questions = list(answers), meanwhile, []

    async def __call__(self, context, params):
        self.questions.append(params.message)
        if self.meanwhile:
            await self.meanwhile()
        return types.ElicitResult(action=self.answers.pop(0))


async def test_each_call_is_shown_whole_and_runs_only_if_accepted(rig, server, revision):
    person = Person("accept", "decline", "cancel")

    async with rig.gateway(revision, elicitation_callback=person) as agent:
        results = [await agent.call("send", {"to": to}) for to in ("zo\u00eb\u202e", "second", "third")]

    assert [text_of(r) for r in results] == ["send", *["send was not run: the call was not approved."] * 2]
    assert [result.is_error for result in results] == [False, True, True]
    assert (
        person.questions[0]
        == 'Allow this call to send, on the server mail?\n\n{\n  "to": "zo\u00eb\\u202e"\n}'
    )
    assert server.calls == [("send", {"to": "zo\u00eb\u202e"})]
    assert rig.logged("allowed") == ["allowed 'send' (approved, server mail, revision 4)"]
    assert "second" not in str(rig.log)


async def test_a_question_spells_out_the_blanks_that_python_calls_printable(rig, server, revision):
    person = Person("decline")

    async with rig.gateway(revision, elicitation_callback=person) as agent:
        await agent.call("send", {"to": "a\N{HANGUL FILLER}\N{VARIATION SELECTOR-17}"})

    assert r'"to": "a\u3164\udb40\udd00"' in person.questions[0]


LINKS_ONLY = {
    "elicitation_callback": Person("accept"),
    "elicitation_capabilities": types.ElicitationCapability(url=types.UrlElicitationCapability()),
}


@pytest.mark.parametrize("options", [{}, LINKS_ONLY], ids=["no elicitation", "links only"])
async def test_a_client_that_cannot_ask_is_refused_with_the_reason(rig, server, revision, options):
    async with rig.gateway(revision, **options) as agent:
        result = await agent.call("send", input_responses=YES, request_state="made up")

    assert result.is_error and "needs a person's approval, and this client cannot ask" in text_of(result)
    assert server.calls == []


async def test_a_client_that_fails_to_ask_has_not_approved(rig, server):
    async def broken(context, params):
        return types.ErrorData(code=-32603, message="No window")

    async with rig.gateway(OLD, elicitation_callback=broken) as agent:
        assert "not approved" in text_of(await agent.call("send"))

    assert server.calls == []


async def test_a_tool_denied_while_the_person_thinks_does_not_run(rig, server, revision):
    async def deny():
        rig.profile(deny=["send"])

    async with rig.gateway(revision, elicitation_callback=Person("accept", meanwhile=deny)) as agent:
        with pytest.raises(MCPError, match="Unknown tool: send"):
            await agent.call("send")

    assert server.calls == []


async def test_an_approval_does_not_carry_over_to_another_ability_behind_the_name(rig, server, revision):
    async def repoint():
        rig.edit("projections", "send", ability="mail/post")

    person = Person("accept", "decline", meanwhile=repoint)
    async with rig.gateway(revision, elicitation_callback=person) as agent:
        assert (await agent.call("send")).is_error

    assert server.calls == []


async def test_a_no_stands_even_if_approval_is_no_longer_needed(rig, server, revision):
    async def relax():
        rig.edit("projections", "send", action_policy="direct")

    async with rig.gateway(revision, elicitation_callback=Person("decline", meanwhile=relax)) as agent:
        assert (await agent.call("send")).is_error

    assert server.calls == []


async def test_a_ticket_is_good_once_for_one_call_and_for_a_while(rig, server, monkeypatch):
    async with rig.gateway(elicitation_callback=Person()) as agent:

        async def send(ticket=None, name="send", to="me", answers=YES):
            options = {"input_responses": answers, "request_state": ticket, "allow_input_required": True}
            return await agent.client.session.call_tool(name, {"to": to}, **options)

        async def ticket():
            return (await send(answers=None)).request_state

        good = await ticket()
        assert text_of(await send(good)) == "send"
        attempts = [
            await send(good),
            await send(None),
            await send("made up"),
            await send(await ticket(), to="someone else"),
            await send(await ticket(), name="post"),
            await send(await ticket(), answers=None),
        ]
        monkeypatch.setattr(elicitation, "LIFETIME", -1)
        attempts.append(await send(await ticket()))

    assert [type(attempt) for attempt in attempts] == [types.InputRequiredResult] * 7
    assert server.calls == [("send", {"to": "me"})]
