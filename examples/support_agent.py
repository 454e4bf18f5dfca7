"""A support service for many customers: FastAPI, a LangChain agent, and one shared space.

    pip install ".[langchain]" fastapi httpx uvicorn langgraph-checkpoint-sqlite
    python examples/support_agent.py                   # a tour, with a scripted model and no key
    python examples/support_agent.py --store memory --model openai:gpt-5-mini

For --store postgresql://..., also install ".[postgres]" and langgraph-checkpoint-postgres.
The X-Customer and X-Staff headers stand in for your own authentication.
"""

import argparse
import asyncio
import io
import re
from collections import Counter
from contextlib import asynccontextmanager
from datetime import date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from uuid import uuid4
from weakref import WeakValueDictionary

from fastapi import APIRouter, Body, Depends, FastAPI, Header, Response
from fastapi.responses import JSONResponse
from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

import citemem
from citemem import AsyncMemory, transfer
from citemem_langchain import MemoryMiddleware

Customer = Annotated[str, Header(alias="X-Customer")]
Field = Annotated[str, Body(embed=True)]
STATUS = {citemem.NotFound: 404, citemem.StoreError: 503}


def create_app(store: str, model: BaseChatModel) -> FastAPI:
    events = Counter()
    memory = AsyncMemory(store, shared=["support"], on_event=lambda e: events.update([e.kind]))
    locks = WeakValueDictionary()

    def lock_of(customer: str) -> asyncio.Lock:
        """A turn that is under way would store again what a deletion removed."""
        return locks.setdefault(customer, asyncio.Lock())

    @asynccontextmanager
    async def lifespan(app: FastAPI):
        async with memory, open_checkpointer(store) as app.state.checkpointer:
            app.state.agent = create_agent(
                model,
                system_prompt="You are the support agent of an internet provider.",
                middleware=[MemoryMiddleware(memory)],
                checkpointer=app.state.checkpointer,
            )
            yield

    app = FastAPI(lifespan=lifespan)

    @app.exception_handler(citemem.Error)
    async def explain(request, error):
        return JSONResponse({"detail": str(error)}, STATUS.get(type(error), 400))

    @app.post("/tickets/{ticket}")
    async def chat(ticket: int, text: Field, customer: Customer):
        # A checkpointer knows no users, so the thread's id must keep customers apart.
        config = {"configurable": {"user_id": customer, "thread_id": f"{ticket}:{customer}"}}
        said = {"messages": [("user", text)]}
        async with lock_of(customer):
            state = await app.state.agent.ainvoke(said, config, durability="exit")
        return {"reply": state["messages"][-1].text}

    @app.get("/me/memory")
    async def entries(customer: Customer):
        return await memory.scoped(user=customer).entries()

    @app.get("/me/export")
    async def export(customer: Customer):
        await memory.scoped(user=customer).run(transfer.export, file := io.StringIO())
        return Response(file.getvalue(), media_type="application/jsonl")

    @app.delete("/me")
    async def delete_my_data(customer: Customer):
        """The answer's `published` lists what staff had shared, for them to look over."""
        async with lock_of(customer):
            await delete_threads(app.state.checkpointer, customer)
            return await memory.scoped(user=customer).erase_user()

    def signed_in_as_staff(name: Annotated[str, Header(alias="X-Staff")]):
        return name

    staff = APIRouter(prefix="/staff", dependencies=[Depends(signed_in_as_staff)])

    @staff.post("/publish")
    async def publish(customer: Field, id: Field, text: Annotated[str | None, Body()] = None):
        return await memory.scoped(user=customer).publish(id, to="support", text=text)

    @staff.delete("/published/{id:path}")
    async def withdraw(id: str):
        return await memory.space("support").erase(id)

    @staff.get("/profile")
    async def profile(customer: str, at: datetime | None = None):
        """What the agent is told of a customer, now or at another time."""
        return (await memory.scoped(user=customer).prompt(now=at)).profile

    @staff.get("/events")
    async def count_events():
        return events

    app.include_router(staff)
    return app


@asynccontextmanager
async def open_checkpointer(store: str):
    """In the same database as the memory, or in a file beside its folder."""
    if "://" in store:
        from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver as Saver

        address = re.sub(r"(?<=[?&])schema=\w+&?", "", store).rstrip("?&")  # only citemem reads it
    else:
        from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver as Saver

        address = f"{Path(store).expanduser().resolve()}-threads.sqlite"
    async with Saver.from_conn_string(address) as saver:
        await saver.setup()
        if "://" not in store:  # or deleted text would stay in the file, and in its log
            await saver.conn.executescript("PRAGMA secure_delete=ON; PRAGMA journal_mode=DELETE")
        yield saver


async def delete_threads(checkpointer, customer: str) -> None:
    """The checkpointer has its own copy of each conversation, which erasure cannot reach."""
    saved = checkpointer.alist(None, filter={"user_id": customer})
    for thread in {each.config["configurable"]["thread_id"] async for each in saved}:
        await checkpointer.adelete_thread(thread)


class ScriptedModel(BaseChatModel):
    """Stands in for a model. Like one, it knows only what each request tells it."""

    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *args, **options):
        return ChatResult(generations=[ChatGeneration(message=self.reply(messages))])

    def reply(self, messages) -> AIMessage:
        def call(tool, **arguments):
            return AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": uuid4().hex}])

        last, request = messages[-1], "\n".join(message.text for message in messages)
        if last.type == "tool":
            advice = re.search(r"## Fix\n(.*)", last.text)
            return AIMessage(f"This helped someone else: {advice[1]}" if advice else "Noted.")
        said = re.sub(r"(?s)<memory-(\w+)>.*?</memory-\1>", "", last.text).strip()
        addresses = re.findall(r"(\w{8}) (?:said: )?My address is (.*?)\. \(", request)
        if "My address is" in said:
            replacing = {"id": addresses[-1][0]} if addresses else {}
            return call("memory", action="save", content=said, quote=said, **replacing)
        if until := re.search(r"until (\d{4}-\d\d-\d\d)", said):
            return call("memory", action="save", content=said, quote=said, expires=until[1])
        if "that fixed it" in said:
            lesson = {"title": "A router whose light blinks amber", "keywords": ["router"]}
            body = "## Fix\nHold the reset button for ten seconds."
            return call("memory_record", entries=[{**lesson, "body": body}])
        if shared := re.search(r"support/memory-\d+", last.text):
            return call("memory_get", id=shared[0])
        if "Where" in said:
            return AIMessage(f"To {addresses[-1][1]}." if addresses else "I have no address.")
        return AIMessage("I have not seen that before.")


def tour(app: FastAPI) -> None:
    from fastapi.testclient import TestClient

    with TestClient(app, headers={"X-Staff": "sam"}) as client:

        def ask(method, path, customer="ada", **options):
            response = client.request(method, path, headers={"X-Customer": customer}, **options)
            return response.raise_for_status()

        def say(customer, ticket, text):
            answer = ask("POST", f"/tickets/{ticket}", customer, json={"text": text}).json()
            print(f"{customer}> {text}\nagent> {answer['reply']}")

        print("# A changed address")
        say("ada", 1, "My address is 5 Elm Street.")
        say("ada", 2, "My address is 9 Oak Road.")
        say("ada", 3, "Where will you send the new modem?")

        print("\n# A fact that expires")
        last_day = date.today() + timedelta(days=7)
        say("ada", 4, f"Hold my deliveries until {last_day}.")
        for day in (last_day, last_day + timedelta(days=1)):
            told = ask("GET", "/staff/profile", params={"customer": "ada", "at": f"{day}T12:00"})
            print(f"On {day}, the agent is told to hold them:", "Hold" in told.json())

        print("\n# One customer's lesson helps another")
        say("bob", 5, "My router light blinks amber.")
        say("ada", 6, "Mine blinked amber, so I held reset, and that fixed it.")
        lesson = next(e for e in ask("GET", "/me/memory").json() if e["kind"] == "lesson")
        copy = ask("POST", "/staff/publish", json={"customer": "ada", "id": lesson["id"]}).json()
        print(f"Staff publish it as {copy['id']}.")
        say("bob", 5, "The router light still blinks amber.")

        print("\n# Export, and delete my data")
        print("Ada's export has", len(ask("GET", "/me/export").text.splitlines()), "lines.")
        print("Erased:", ask("DELETE", "/me").json())
        say("ada", 3, "Where will you send the new modem?")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "--store", help="a folder or postgresql:// URL; by default, a temporary one"
    )
    parser.add_argument("--model", help="provider:model, to serve in place of the scripted one")
    parser.add_argument("--serve", action="store_true", help="on port 8000, in place of the tour")
    options = parser.parse_args()
    model = init_chat_model(options.model) if options.model else ScriptedModel()
    with TemporaryDirectory() as scratch:
        app = create_app(options.store or f"{scratch}/memory", model)
        if options.serve or options.model:
            import uvicorn

            uvicorn.run(app)
        else:
            tour(app)


if __name__ == "__main__":
    main()
