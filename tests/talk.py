"""Short ways to write conversations, script a distilling model, and look at a store's bytes."""

import json
from pathlib import Path


def user(content, **more):
    return {"role": "user", "content": content, **more}


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def tool(content, name="fetch", **more):
    return {"role": "tool", "content": content, "name": name, **more}


def texts(found):
    return [each.text for each in found]


def holding(memory, word):
    """What a search for a word finds, without the neighbouring turns that may come with it."""
    return [hit.text for hit in memory.search(word) if word in hit.text.lower()]


def proposing(*entries):
    """A model that proposes these entries whatever it is asked. It keeps its `requests`."""

    def model(request):
        model.requests.append(request)
        return json.dumps({"entries": entries})

    model.requests = []
    return model


def note(summary, quote, **more):
    return {"action": "add", "type": "user", "summary": summary, "quote": quote, **more}


def files_holding(folder, *words):
    """The files whose bytes or names hold any of the words, in any case."""
    wanted = [word.lower().encode() for word in words]
    return [
        str(path)
        for path in Path(folder).rglob("*")
        for data in [
            str(path.relative_to(folder)).encode() + (path.read_bytes() if path.is_file() else b"")
        ]
        if any(word in data.lower() for word in wanted)
    ]
