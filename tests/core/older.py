"""A strict reader of `memory.md`, written from the rules that the older lessons plugin keeps."""

import re


def lessons(text):
    before, *records = re.split(r"(?m)^(?=# )", text.replace("\r\n", "\n"))
    assert not before.strip(), "text before the first heading"
    found = {}
    for record in records:
        match = re.fullmatch(
            r"# ([^\n]+) \{(memory-\d+)\}\n\nKeywords: ([^\n]+)\nRecorded At: \S+Z\n"
            r"Outcome: (success|failure|mixed|unknown)\n\n(.+)",
            record,
            re.DOTALL,
        )
        assert match, record
        assert match[2] not in found and match[5].strip()
        found[match[2]] = match[1]
    return found
