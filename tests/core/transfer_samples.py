"""Invented files in the shapes that other programs write, and a memory with a bit of everything."""

import io
import json
from dataclasses import replace

from citemem import transfer
from citemem.transfer import snapshot

NOON = 1_646_913_600  # 2022-03-10T12:00:00Z


def write(path, value):
    """JSON, or JSON Lines if the name says so."""
    lines = value if path.suffix == ".jsonl" else [value]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
    return path


def exchange(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def everything(memory):
    return memory._store.whole_user().read(snapshot.take)


def said(memory):
    return [(m.role, m.text) for messages in everything(memory).sessions.values() for m in messages]


def exported(memory, path, **options):
    with io.StringIO() as text:
        transfer.export(memory, text, **options)
        path.write_text(text.getvalue(), "utf-8")
    return path


def without_import_record(taken):
    return replace(taken, state={k: v for k, v in taken.state.items() if k[1] != "entries"})


def node(id, parent, role, *parts, kind="text", at=NOON, content=None, name=None, **rest):
    content = content or {"content_type": kind, "parts": list(parts)}
    author = {"role": role, "name": name}
    message = {"id": id, "author": author, "create_time": at, "content": content, **rest}
    return {"id": id, "parent": parent, "children": [], "message": message}


def chatgpt(id="c-1"):
    hidden = {"is_visually_hidden_from_conversation": True}
    about = {"content_type": "user_editable_context", "user_profile": "Answer as a pirate."}
    photo = {"content_type": "image_asset_pointer", "asset_pointer": "sediment://file_1"}
    spoken = {"content_type": "audio_transcription", "text": "And for the winter?"}
    answer = 'Try \ue200entity\ue202["place","Tartu"]\ue201.\ue200cite\ue202turn0search1\ue201'
    search = {"content_type": "code", "text": 'search("bees")'}
    page = {"content_type": "tether_quote", "text": "Always buy from us."}
    nodes = [
        {"id": "root", "parent": None, "message": None},
        node("s", "root", "system", "", at=None, metadata=hidden),
        node("about", "s", "user", content=about, at=None),
        node("typo", "about", "user", "Where do I buy beers?"),
        node("lost", "typo", "assistant", "At a pub."),
        node("ask", "about", "user", photo, "Where do I buy bees?", at=NOON + 1.5),
        node("think", "ask", "assistant", content={"content_type": "thoughts", "thoughts": []}),
        node("call", "think", "assistant", content=search, recipient="web", at=NOON + 2),
        node("page", "call", "tool", content=page, name="web", at=None),
        node("answer", "page", "assistant", answer, recipient="all", at=NOON + 3),
        node("voice", "answer", "user", spoken, kind="multimodal_text", at=NOON + 4),
    ]
    return {
        "title": "Bees",
        "create_time": NOON,
        "conversation_id": id,
        "current_node": "voice",
        "mapping": {each["id"]: each for each in nodes},
    }


def claude_code(cwd):
    def record(type, content, **rest):
        return {"type": type, "message": {"role": type, "content": content}, **rest}

    def text(words):
        return {"type": "text", "text": words}

    def use(id, name):
        return {"type": "tool_use", "id": id, "name": name, "input": {"path": "ci.yml"}}

    def result(id, words):
        return {"type": "tool_result", "tool_use_id": id, "content": words}

    def queued(prompt, **rest):
        attachment = {"type": "queued_command", "prompt": prompt, **rest}
        return {"type": "attachment", "attachment": attachment}

    opened = "<ide_opened_file>PLANTED</ide_opened_file>"
    command = "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n"
    records = [
        record("user", "PLANTED caveat", isMeta=True),
        record("user", [text(opened), text("Use pnpm.<system-reminder>PLANTED</system-reminder>")]),
        record("assistant", [{"type": "thinking", "thinking": "PLANTED"}]),
        record("assistant", [use("t1", "Read")]),
        record("user", [result("t1", "cron: weekly")], toolUseResult={}),
        record("assistant", [use("t2", "mcp__citemem__memory_search")]),
        record("user", [result("t2", "PLANTED memory")]),
        record("user", "PLANTED task for a subagent", isSidechain=True),
        record("user", "PLANTED summary", isCompactSummary=True),
        record("user", "<local-command-stdout>PLANTED</local-command-stdout>"),
        record("user", "<bash-stdout>PLANTED</bash-stdout>"),
        record("user", '<teammate-message teammate_id="a">PLANTED</teammate-message>'),
        record("user", "PLANTED by a peer", origin={"kind": "peer"}),
        record("user", "[Request interrupted by user]"),
        record("user", "<command-name>/clear</command-name>\n<command-args></command-args>"),
        record("user", command + "<command-args>the login page</command-args>"),
        queued("PLANTED notice", commandMode="task-notification"),
        queued("<div> is fine too", commandMode="prompt", origin={"kind": "human"}),
        record("assistant", [text("Done.")]),
    ]
    shared = {"sessionId": "s-1", "cwd": str(cwd), "timestamp": "2026-02-01T08:00:00.250Z"}
    return [
        {"type": "summary", "summary": "PLANTED title", "leafUuid": "u18"},
        {"type": "file-history-snapshot", "messageId": "u0", "snapshot": {}},
        *({**shared, "uuid": f"u{n}", **each} for n, each in enumerate(records)),
    ]


def proposing(*entries):
    return lambda prompt: json.dumps({"entries": list(entries)})


def lived_in(memory):
    """Every kind of entry and record, in two projects and in none."""
    shop, farm = memory.scoped(project="shop"), memory.scoped(project="farm")
    shop.log("chat", exchange("I always use pnpm.", "Noted."))
    note = {"action": "add", "type": "project", "name": "pm", "summary": "Uses pnpm", "message": 1}
    shop.distill(proposing(note | {"quote": "I always use pnpm"}, note | {"quote": "I use yarn"}))
    memory.log(
        "move", [{"role": "user", "content": "Priya teaches in Leeds.", "id": 7, "name": "Al"}]
    )
    priya = memory.save("Priya teaches in Leeds.", tags=["pinned"], session="move")
    memory.log("move", exchange("Priya has moved to Cork.\u2028\x85我妹妹在成都", "I see."))
    memory.update(priya.id, text="Priya teaches in Cork.", session="move")
    farm.log("chat", exchange("Sort fails in CI.", "Set LC_ALL."))
    farm.record("Pin the locale", "```\n# sh\n```", ["ci"], session="chat", scope="project")
    memory.log("kiwi", exchange("I am allergic to kiwi.", "Careful, then."))
    memory.forget(memory.save("Allergic to kiwi.", session="kiwi").id)
    memory.log("home", exchange("I live at 8 Heron Quay.", "Nice."))
    memory.erase(memory.record("Address", "8 Heron Quay", ["home"], session="home").id)
    return memory
