"""examples/support_agent.py, through its HTTP routes, on both stores."""

import asyncio
import re
import runpy
from collections import defaultdict
from pathlib import Path
from uuid import uuid4

import httpx
import psycopg
import pytest
from langchain_core.messages import AIMessage
from langgraph.config import get_config

from tests.postgres.server import stored_bytes

EXAMPLE = Path(__file__).parents[2] / "examples" / "support_agent.py"
CUSTOMERS = 25
MARK = r"zqxj[a-z]{2}"
"""Each customer's name and words hold a mark of their own."""


@pytest.fixture(params=["files", "postgres"])
def store(request, tmp_path):
    """The checkpointer takes no schema, so each test has a database of its own."""
    if request.param == "files":
        return str(tmp_path / "memory")
    server, name = request.getfixturevalue("postgres_server"), f"support_{uuid4().hex}"
    with psycopg.connect(server.url(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server.url(name)}&schema=support"


def marks_stored(store, marks):
    """In memory, or by the checkpointer."""
    if "://" not in store:
        files = (path for path in Path(store).parent.rglob("*") if path.is_file())
        stored = b"\n".join(bytes(path) + path.read_bytes() for path in files)
    else:
        stored = stored_bytes(store) + stored_bytes(store.replace("=support", "=public"))
    return {mark for mark in marks if mark.encode() in stored}


def test_the_tour_shows_each_thing(store, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [EXAMPLE.name, "--store", store])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    shown = [
        "agent> To 9 Oak Road.",
        "hold them: True",
        "hold them: False",
        "agent> I have not seen that before.",
        "agent> This helped someone else: Hold the reset button",
        "'published': ['support/memory-1']",
        "agent> I have no address.",
    ]
    assert re.search(".*".join(map(re.escape, shown)), capsys.readouterr().out, re.DOTALL)
    assert not marks_stored(store, ["Elm Street", "Oak Road", "Mine blinked"])


async def test_no_word_of_one_customer_is_in_anothers_requests(store):
    example, requests = runpy.run_path(str(EXAMPLE)), defaultdict(list)

    class Recording(example["ScriptedModel"]):
        def reply(self, messages):
            customer = get_config()["configurable"]["user_id"]
            requests[customer].append(repr(list(map(vars, messages))))
            if messages[-1].type != "human" or "Search for all" not in messages[-1].text:
                return super().reply(messages)
            search = {"keywords": ["address", "router", "amber", "street"], "limit": 100}
            calls = [("memory_search", search), ("memory_expand", {"name": "support/memory-1"})]
            made = [{"name": name, "args": args, "id": uuid4().hex} for name, args in calls]
            return AIMessage("", tool_calls=made)

    app = example["create_app"](store, Recording())
    marks = [f"zqxj{chr(97 + number)}{chr(97 + number)}" for number in range(CUSTOMERS)]
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://support.test")

    async def ask(mark, method, path, **body):
        headers = {"X-Customer": f"{mark}@example.com", "X-Staff": "sam"}
        response = await client.request(method, path, headers=headers, json=body or None)
        return response.raise_for_status()

    async def say(mark, ticket, text):
        return (await ask(mark, "POST", f"/tickets/{ticket}", text=text)).json()["reply"]

    async def visit(mark):
        """All use the same ticket numbers, and nearly the same words."""
        await say(mark, 1, f"My address is 5 {mark}old Street.")
        await say(mark, 2, f"My address is 9 {mark}new Road.")
        await say(mark, 2, f"I held reset on the amber {mark}box, and that fixed it.")
        await ask(mark, "POST", "/staff/publish", customer=f"{mark}@example.com", id="memory-1")
        assert await say(mark, 3, "Where will you send it?") == f"To 9 {mark}new Road."
        assert f"{mark}old" not in requests[f"{mark}@example.com"][-1]
        await say(mark, 3, "Search for all that you know.")
        assert set(re.findall(MARK, (await ask(mark, "GET", "/me/export")).text)) == {mark}

    async with app.router.lifespan_context(app), client:
        await asyncio.gather(*map(visit, marks))
        for mark in marks:
            sent = requests[f"{mark}@example.com"]
            assert set(re.findall(MARK, "\n".join(sent))) == {mark}
            assert "[support/memory-" in sent[-1] and f"{mark}box" in sent[-1]

        leaving, staying = marks[::2], marks[1::2]
        erased = await asyncio.gather(*(ask(mark, "DELETE", "/me") for mark in leaving))
        copies = [id for each in erased for id in each.json()["published"]]
        assert len(set(copies)) == len(leaving)
        assert marks_stored(store, marks) == set(staying)
        assert (await ask("staff", "DELETE", f"/staff/published/{copies[0]}")).json()["entries"]
        assert "outage" not in (await ask("staff", "GET", "/staff/events")).json()
        with pytest.raises(httpx.HTTPStatusError, match="404"):
            await ask("staff", "DELETE", "/staff/published/support/memory-999")
