"""Pilotage as an editor's agent, driven by the official client."""

import asyncio
import base64
import os
import sys
from contextlib import asynccontextmanager

import pytest
from acp import RequestError, schema, spawn_agent_process

from tests.endpoint import Reply


class Editor:
    """It gives the listed answers in turn. None cancels."""

    def __init__(self, *answers):
        self.answers, self.asked, self.updates = list(answers), [], []

    async def request_permission(self, tool_call, **_):
        self.asked.append(tool_call)
        answer = self.answers.pop(0)
        if callable(answer):  # something happens elsewhere, while the editor waits
            await asyncio.to_thread(answer)
            await asyncio.Event().wait()
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(option_id=answer) if answer else schema.DeniedOutcome()
        )

    async def session_update(self, update, **_):
        self.updates.append(update)

    def of(self, kind):
        return [each for each in self.updates if isinstance(each, kind)]

    @property
    def said(self):
        return "".join(each.content.text for each in self.of(schema.AgentMessageChunk))


@asynccontextmanager
async def connected(editor):
    async with spawn_agent_process(editor, sys.executable, "-m", "pilotage", "acp", env=os.environ) as (agent, _):
        assert (await agent.initialize(protocol_version=1)).agent_capabilities.load_session
        yield agent


async def say(agent, session, words, *more):
    reply = await agent.prompt(session_id=session, prompt=[schema.TextContentBlock(text=words), *more])
    return reply.stop_reason


def test_a_change_is_approved_in_the_editor_across_a_restart(buggy, model):
    first, second, folder = Editor("approve", None), Editor("approve"), str(buggy.root)

    async def converse():
        async with connected(first) as agent:
            session = (await agent.new_session(cwd=folder, mcp_servers=[])).session_id
            await agent.set_session_mode(session_id=session, mode_id="manual")
            attached = schema.ResourceContentBlock(name="check.py", uri=(buggy.root / "check.py").as_uri())
            assert await say(agent, session, "mend double", attached) == "cancelled"
            assert "n + 2" in buggy["calc.py"]
        async with connected(second) as agent:
            assert [each.session_id for each in (await agent.list_sessions(cwd=folder)).sessions] == [session]
            with pytest.raises(RequestError, match="no session or run"):
                await agent.load_session(cwd=folder, session_id="nonsense", mcp_servers=[])
            await agent.load_session(cwd=folder, session_id=session, mcp_servers=[])
            assert await say(agent, session, "go on") == "end_turn"
            assert "n * 2" in buggy["calc.py"]
            await say(agent, session, "/undo")

    model.script(planner=[model.replies["planner"][0], 'answer("Noted.")'])
    second.answers.append("approve")
    asyncio.run(converse())

    [diff] = first.asked[1].content
    assert (diff.path, "n + 2" in diff.old_text, "n * 2" in diff.new_text) == (f"{folder}/calc.py", True, True)
    assert "[check.py] (pinned)" in model.prompts("planner")[0]
    assert second.of(schema.UserMessageChunk)[0].content.text == "mend double check.py"
    assert [each.status for each in second.of(schema.AgentPlanUpdate)[-1].entries] == ["completed", "completed"]
    assert ("Done. It is mended." in second.said, "n + 2" in buggy["calc.py"]) == (True, True)


def test_modes_questions_and_cancelling(repo, model):
    editor = Editor()
    model.script(planner=[Reply("\n" * 2000, delay=0.05), 'write("a", ask("Which colour?"))'])

    async def converse():
        async with connected(editor) as agent:
            session = (await agent.new_session(cwd=str(repo.root), mcp_servers=[])).session_id
            await agent.set_session_mode(session_id=session, mode_id="auto")
            turn = asyncio.create_task(say(agent, session, "paint it"))
            await asyncio.to_thread(model.arrived.wait, 90)
            await agent.cancel(session_id=session)
            assert await turn == "cancelled"
            await say(agent, session, "in oil")
            await say(agent, session, "blue")

    asyncio.run(converse())

    assert (repo["a"], editor.asked, "Which colour?" in editor.said) == ("blue", [], True)
    assert "in oil" in model.prompts("planner")[1]


def test_a_conversation_with_its_commands_images_and_a_gate_answered_elsewhere(repo, model, user_settings, committer):
    user_settings("checks = []")
    repo[".claude/commands/explain.md"] = "Explain $ARGUMENTS simply."
    repo.commit()
    plan = 'answer("""See <b>this</b>:\n\n1. Write a.\n""")'
    writes = '# Add a\nwrite("a", ask("How many?", ["3", "5"]))\nclose_todo(1)'
    model.script(planner=[Reply(plan, delay=0.1), writes, 'answer("Simply.")'], committer="Add a")
    editor, folder = Editor(lambda: repo.cli("answer", "--approve"), "approve"), str(repo.root)
    shot = schema.ImageContentBlock(data=base64.b64encode(b"\x89PNG\r\n\x1a\n").decode(), mime_type="image/png")
    orders = schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents(uri="x:1", text="; touch b"))

    async def converse():
        async with connected(editor) as agent:
            session = (await agent.new_session(cwd=folder, mcp_servers=[])).session_id
            await say(agent, session, "!echo shared-$((6 * 7))")
            with pytest.raises(RequestError, match="takes no attachment"):
                await say(agent, session, "!echo", orders)
            await say(agent, session, "/plan build this", shot)
            for line in ("/accept", "2", "/explain it", "/words #3", "/diff", "/undo", "/redo", "/commit", "/cost"):
                await say(agent, session, line)
            with pytest.raises(RequestError, match=r"Write: /undo \[STEP"):
                await say(agent, session, "/undo all")
            await asyncio.to_thread(repo.cli, "run", "--continue", "and you?")
            assert [each.session_id for each in (await agent.list_sessions(cwd=folder)).sessions] == [session]
            editor.updates.append(None)
            await agent.load_session(cwd=folder, session_id=session, mcp_servers=[])

    asyncio.run(converse())

    replayed = [each.content.text for each in editor.of(schema.UserMessageChunk)]
    assert (len(replayed), replayed[-1]) == (5, "and you?")
    del editor.updates[editor.updates.index(None) :]
    advertised = {each.name for each in editor.of(schema.AvailableCommandsUpdate)[0].available_commands}
    assert {"undo", "plan", "commit", "explain"} <= advertised
    assert (repo["a"], "b" in repo, repo.git("log", "-1", "--format=%s").strip()) == ("2", False, "Add a")
    first, *_, custom, _ = [each for each in model.requests if each["role"] == "planner"]
    assert ("shared-42" in first["user"], "data:image/png" in str(first["body"])) == (True, True)
    assert "Explain it simply." in custom["user"]
    assert editor.said.count("See <\u200bb>this<\u200b/b>:\n\n1. Write a.") == 1
    for expected in ("was approved elsewhere", "Answer to 'How many?': 2", "+2", "#3 (Carry out the plan.) is undone"):
        assert expected in editor.said
    assert "Add a" in [each.title for each in editor.of(schema.ToolCallStart)]
