"""How much distillation sends to a model for coding sessions, and what survives the cut.

    python benchmarks/distill_input.py FILE.json ...

A file holds {"sessions": [{"id", "messages"}]}, with tool calls in OpenAI's shape. The model saves
two notes in each pass, so that requests carry saved entries as they would in use.

Failures and fixes are told from the sessions' structure, not by citemem's own rule. A failure is a
result that starts with a non-zero exit code. It is fixed if the same command succeeds later in
that turn, and its fix is the calls that edit a file in between.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from citemem import Memory

LINE = re.compile(r"^\[(\d+)\] \S+ \(\w+\) (\w+)[^:]*: (.*)$", re.MULTILINE)
EXIT = re.compile(r"Exit code [1-9]")
DIAGNOSTIC = re.compile(r"^\s*(\S+:\d+:\d+: .{10}|--- FAIL: \w+|fatal: .{10})", re.MULTILINE)


def distil(memory, session):
    """The requests, and the text that they show of each message by its number."""
    requests, shown = [], {}

    def model(request):
        requests.append(request)
        lines = LINE.findall(request)
        for seq, _, text in lines:
            shown[int(seq)] = shown.get(int(seq), "") + text
        prose = [text for _, role, text in lines if role == "assistant"]
        prose = [text for text in prose if len(text) > 400 and "[calls" not in text]
        notes = [
            {"type": "project", "quote": " ".join(text.split()[:12]), "body": text[:400]}
            for text in prose[:2]
        ]
        return json.dumps({"entries": [{**note, "summary": note["quote"]} for note in notes]})

    assert not any(done.error for done in memory.distill(model, session))
    return requests, shown


def checks(messages, shown):
    """For each thing that should reach the model: its kind, and whether it did."""

    def shows(message, text):
        return " ".join(text.split()) in shown.get(message.seq, "")

    command, unfixed = None, {}
    for message in messages:
        if message.role == "user":
            unfixed.clear()
        if message.role != "tool":
            if prose := message.text.partition("[calls ")[0].strip():
                yield "Prose, to its end", shows(message, prose[-40:])
            if call := re.search(r'\[calls \w+\] .*?"command": ("[^"]{1,60})', message.text):
                command = message, call[1]
            if re.search(r"\[calls (Edit|Write)\]", message.text):
                for edits in unfixed.values():
                    edits.append(message)
        elif command and EXIT.match(message.text):
            yield "Failures", message.seq in shown
            yield "Their commands", shows(*command)
            if diagnostic := DIAGNOSTIC.search(message.text):
                yield "Their first diagnostics", shows(message, diagnostic[1])
            unfixed[command[1]], command = [], None
        elif command:
            edits = [shows(edit, "[calls ") for edit in unfixed.pop(command[1], [])]
            yield from (("Edits of a fix", seen) for seen in edits)
            yield from (("Fixes with an edit shown", any(edits)) for _ in edits[:1])
            command = None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    requests, kept, total = [], Counter(), Counter()
    for file in parser.parse_args().files:
        with TemporaryDirectory() as folder, Memory(folder) as memory:
            for session in json.loads(file.read_bytes())["sessions"]:
                messages = memory.log(session["id"], session["messages"])
                sent, shown = distil(memory, session["id"])
                requests += sent
                for kind, seen in checks(messages, shown):
                    total[kind] += 1
                    kept[kind] += seen
    print("| Sent to the model | |\n| --- | ---: |")
    print(f"| Requests | {len(requests):,} |")
    print(f"| Bytes | {sum(len(request.encode()) for request in requests):,} |")
    for kind, count in total.items():
        print(f"| {kind} | {kept[kind]:,} of {count:,} |")


if __name__ == "__main__":
    main()
