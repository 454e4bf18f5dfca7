"""Session logs as earlier versions of DSH wrote them, which this one no longer does."""

import json

import zstandard


def event(seq, type, **data):
    return {"type": type, "seq": seq, "time": 1_788_000_000_000 + seq, "data": data}


def text(words):
    return [{"type": "text", "text": words}]


def typed(seq, words, kind="user"):
    return event(seq, "user/message", id=f"m{seq}", content=text(words), source={"kind": kind})


def reply(seq, words):
    return event(seq, "assistant/message", message={"id": f"m{seq}", "content": text(words)})


def version_0(said="We only deploy on Tuesdays."):
    asked = {"name": "read", "arguments": '{"file_path": "ci.yml"}'}
    blocks = [{"type": "reasoning", "text": "Hmm."}, {"type": "tool-call", "id": "c1", **asked}]
    result = {"type": "tool-result", "toolCallId": "c1", "content": text("cron: 0 9 * * 2")}
    return [
        event(0, "turn/start", turn=1),
        typed(3, said),
        typed(4, "The date is Monday.", kind="plugin"),
        {"type": "text-chunks", "seq0": 5, "data": {"texts": ["Hm", "m."]}},
        event(12, "assistant/message", message={"id": "m12", "content": blocks}),
        event(13, "tool/call", callId="c1", **asked),
        event(14, "tool/result", message={"id": "m14", "content": [result]}),
        reply(21, "Tuesdays it is."),
        event(22, "turn/end", turn=1),
    ]


def write_log(home, session, rows, name="session.jsonl.zstd", **header):
    """Compressed, each line is a frame of its own, as in DSH's files."""
    rows = [{"type": "session", "version": 0, "id": session, "cwd": "/shop", **header}, *rows]
    lines = [json.dumps(row).encode() + b"\n" for row in rows]
    path = home / "sessions" / "--shop--" / session / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(zstandard.compress, lines) if name.endswith("zstd") else lines))
    return path
