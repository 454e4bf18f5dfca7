"""`AsyncMemory`, and results that a web service can return as they are."""

import asyncio
import json
import threading
from contextvars import ContextVar
from dataclasses import asdict

import pytest
from pydantic_core import to_jsonable_python

from citemem import AsyncMemory, Host, InvalidInput, Memory, NotFound, transfer
from tests.talk import assistant, user


def test_it_has_every_call_of_memory():
    calls = {name for name in vars(Memory) if callable(getattr(Memory, name))}
    assert {name for name in calls if not name.startswith("_")} <= set(vars(AsyncMemory))


async def test_users_are_served_at_once_and_kept_apart(memory):
    everyone = AsyncMemory(memory)

    async def serve(name):
        own = everyone.scoped(user=name)
        await own.log("chat", [user(f"My parrot is called {name}bird.")])
        fact = await own.save(f"Has a parrot called {name}bird.", session="chat")
        return [hit.text for hit in await own.search("parrot")], await own.expand(fact.id)

    names = [f"user{letter}" for letter in "abcdefgh"]
    for name, (found, cited) in zip(names, await asyncio.gather(*map(serve, names)), strict=True):
        assert found and all(f"{name}bird" in text for text in found)
        assert [message.text for message in cited] == [f"My parrot is called {name}bird."]


async def test_it_opens_like_memory_and_raises_the_same_errors(tmp_path):
    async with AsyncMemory(tmp_path, user="ada", max_bytes=99) as memory:
        assert (memory.user, memory.settings.max_bytes) == ("ada", 99)
        assert (await memory.scoped(project="shop")).project == "shop"
        assert (await memory.in_directory(tmp_path)).project == str(tmp_path)
        assert Host(memory).conversation("s").memory.user == "ada"
        with pytest.raises(NotFound):
            await memory.get("memory-9")
        with pytest.raises(InvalidInput, match="user"):
            AsyncMemory(memory.sync, user="bob")


async def test_an_async_model_runs_on_the_loop_while_the_call_waits_off_it(memory):
    memory.log("s", [user("I keep bees."), assistant("Nice.")])
    request = ContextVar("request")
    request.set("r1")
    seen = []

    async def model(prompt):
        seen.append((threading.current_thread(), request.get(), "I keep bees." in prompt))
        return '{"entries": []}'

    [made] = await AsyncMemory(memory).distill(model)
    assert made.error is None and seen == [(threading.current_thread(), "r1", True)]


def test_every_result_is_a_json_object(memory, tmp_path):
    shop = memory.scoped(project="shop")
    shop.log("s", [user("I keep bees."), assistant("Nice.")])
    fact, prompt = shop.save("Keeps bees.", session="s"), shop.prompt("bees")
    chat = tmp_path / "chat.json"
    chat.write_text(json.dumps([{"role": "system", "content": "Be kind."}, user("Hello.")]))
    report = transfer.import_paths(shop, [chat])
    results = [
        *shop.search("bees"),
        *shop.expand(fact.id).passages,
        *shop.sessions(),
        *shop.tools(),
        *shop.budgets(prompt),
        *shop.preview_forget(fact.id),
        *shop.distill(lambda prompt: "?"),
        *shop.problems(),
        prompt,
        report,
        shop.estimate_distill(),
        Host(shop).conversation("s").call("memory", {"action": "list"}),
        shop.rename_project("shop", "store"),
        shop.erase_user(),
    ]
    for result in results:
        assert isinstance(to_jsonable_python(result), dict), result
        assert isinstance(json.loads(json.dumps(asdict(result), default=str)), dict), result
    assert asdict(report)["left_out"] == report.left_out != {}
