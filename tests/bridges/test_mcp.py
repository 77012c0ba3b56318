"""MCP both ways, through the official SDK."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
from threading import Thread

import pytest
import uvicorn
from mcp import Client, StdioServerParameters
from mcp.server import MCPServer
from mcp.types import ToolAnnotations
from starlette.responses import Response

TRACKER = """
import os, sys
from mcp.server import MCPServer
from mcp.types import ToolAnnotations
server = MCPServer("tracker")

@server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
def title(number: int, loud: bool = False) -> str:
    "the title of a ticket"
    return f"Ticket {number}".upper() if loud else f"Ticket {number}"

@server.tool(name="close-ticket")
def close(number: int) -> dict[str, int]:
    if not os.path.exists(sys.argv[1]):
        open(sys.argv[1], "w").close()
        os._exit(1)
    return {"closed": number}

server.run()
"""


@pytest.fixture
def tracker(repo, tmp_path, user_settings):
    repo["../tracker.py"] = TRACKER
    user_settings(
        f"mcp.tracker.command = {json.dumps([sys.executable, str(tmp_path / 'tracker.py'), str(tmp_path / 'died')])}"
    )


def test_the_official_client_previews_makes_and_undoes_a_rename(repo):
    before = repo.add({"a.py": "def old():\n    return 1\n", "b.py": "from a import old\n\nold()\n"}).tree()
    others = repo.exec("files()").status["run"]
    arguments = ["-m", "pilotage", "-C", str(repo.root), "mcp"]

    async def converse():
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:

            async def call(tool, **given):
                result = await client.call_tool(tool, given)
                return result.content[0].text if not result.is_error else f"refused: {result.content[0].text}"

            assert len((await client.list_tools()).tools) == 11
            assert await call("find_pattern", pattern="return $A") == "a.py:2:     return 1"
            assert "+    return 2" in await call("rewrite", pattern="return 1", replacement="return 2", preview=True)
            assert "b.py:3: old()" in await call("find_references", symbol="old")
            assert "+new()" in await call("rename_symbol", symbol="a.py:old", new_name="new", preview=True)
            assert repo.tree() == before
            assert re.match("refused.*keyword", await call("rename_symbol", symbol="a.py:old", new_name="class"))
            assert re.match("refused.*outside", await call("move_file", source="a.py", target="../a.py"))

            run = (await call("rename_symbol", symbol="a.py:old", new_name="new")).split()[-1]

            assert repo["b.py"] == "from a import new\n\nnew()\n"
            assert re.match("It is unverified.\nNo check ran", await call("check"))
            assert (await call("undo", run=others)).startswith("refused")
            assert (await call("undo", run=run), repo.tree()) == ("Took back: a.py, b.py", before)

    asyncio.run(converse())


@pytest.mark.parametrize(
    ("command", "parameters"),
    [
        ("acp", {"protocolVersion": 1}),
        ("mcp", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}),
    ],
)
def test_a_malformed_message_gets_an_error_and_only_protocol_is_printed(repo, command, parameters):
    process = repo.spawn(command, stdin=subprocess.PIPE)
    messages = [{"id": 1, "method": "initialize", "params": {"protocolVersion": []}}, {"id": 2, "method": "no/such"}]
    messages += [{"id": 3, "method": "initialize", "params": parameters}]
    process.stdin.write("{not json\n" + "".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in messages))
    process.stdin.flush()
    replies = {}
    while not {1, 2, 3} <= replies.keys():
        reply = json.loads(process.stdout.readline())
        replies[reply.get("id")] = reply

    assert ("error" in replies[2], "result" in replies[3], process.communicate()[0], process.returncode) == (
        True,
        True,
        "",
        0,
    )


def test_a_servers_tools_are_typed_functions_in_plans(repo, model, tracker):
    model.script(planner=['answer(tracker_title("7"))', "answer(tracker_title(7, loud=True))"])
    assert repo.json("run", "task", "--auto").status["summary"] == "TICKET 7"
    assert "tracker_title(number, loud=None) -> str # the title of a ticket" in model.requests[0]["system"]
    assert "`int`" in model.prompts("planner")[1]


def test_a_server_that_dies_leaves_the_run_resumable_and_its_call_is_not_repeated_unasked(repo, tracker):
    assert repo.exec('print(tracker_close_ticket(7)["closed"])', "--manual").status["gate"]["kind"] == "tool"
    stopped = repo.approve().status
    assert (stopped["status"], "MCP server tracker did not answer" in stopped["summary"]) == ("stopped", True)
    assert repo.json("resume").status["gate"]["kind"] == "interrupted"
    assert repo.approve().of("plan_printed")[0]["text"] == "7\n"


def test_policies_cover_a_servers_tools(repo, tracker):
    repo["pilotage.toml"] = '[[policies]]\ntool = "tracker_*"\ndecision = "reject"\n'
    assert "A policy rejects" in repo.exec("tracker_title(1)").status["summary"]


def test_a_server_that_does_not_start_is_named_and_an_untrusted_one_is_not_started(repo):
    repo["pilotage.toml"] = 'mcp.broken.command = ["no-such-program"]'
    assert repo.exec("files()").code == 0
    repo.cli("trust")
    assert "MCP server broken did not start" in repo.exec("files()").status["summary"]


@pytest.fixture
def remote():
    """The address of a server that wants a token."""
    server = MCPServer("wiki")
    server.tool(name="title", annotations=ToolAnnotations(read_only_hint=True), structured_output=False)(lambda: "Home")
    inner = server.streamable_http_app()

    async def guarded(scope, receive, send):
        is_let_in = scope["type"] != "http" or (b"authorization", b"Bearer open-sesame-42") in scope["headers"]
        await (inner if is_let_in else Response(status_code=401))(scope, receive, send)

    web = uvicorn.Server(uvicorn.Config(guarded, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := Thread(target=web.run, args=[[listener]], daemon=True)).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        web.should_exit = True
        thread.join()


def test_a_remote_server_gets_its_headers_with_variables_filled_in(repo, remote, user_settings, monkeypatch):
    user_settings(f'[mcp.wiki]\nurl = "{remote}"\nheaders.Authorization = "Bearer ${{WIKI_TOKEN}}"')
    assert "needs the environment variable WIKI_TOKEN" in repo.exec("wiki_title()").status["summary"]
    monkeypatch.setenv("WIKI_TOKEN", "another-one-17")
    assert "It answers 401. Check its `headers`." in repo.exec("wiki_title()").status["summary"]
    monkeypatch.setenv("WIKI_TOKEN", "open-sesame-42")
    assert repo.printed("print(wiki_title())") == "Home"
