"""Masking secrets before anything is stored, embedded or distilled.

Each module here finds secrets by one kind of sign, and yields where they stand. A mask cannot be
undone, so a value is masked only if it also looks like a secret; `values.py` decides that.

Every pattern bounds what it may go back over, so the time is linear in the text. Patterns are
compiled on first use, and only for a text that holds one of their cue words.
"""

from citemem.text.secrets import commands, labelled, labels, shapes, tables
from citemem.text.secrets.cues import CueFinder
from citemem.text.secrets.values import MASK, compiled, is_chosen

__all__ = ["MASK", "is_secret_field", "redact"]

_SHORTEST_KEY = 8
_finder = CueFinder([*shapes.CUES, *commands.CUES, *labels.CUES])


def is_secret_field(name: str, value: str) -> bool:
    """For data, where a name such as `api_key` leaves less doubt than it does in prose or code."""
    name = name.lower() if name.isupper() else name  # in a text, any `X_KEY` is a label
    if len(value) < _SHORTEST_KEY or value.isdigit():  # a ticket's number, or `max_tokens`
        return False
    if not compiled("(?i:key|token|secret)s?$").search(name):
        return False
    return bool(labels.labels_in(name, _finder.signs(name)[0])) and is_chosen(value)


def redact(text: str) -> str:
    """Masks keys, tokens, private keys and passwords. Hashes, UUIDs and code are left alone."""
    cues, long_words = _finder.signs(text)
    if not cues and not long_words:
        return text
    spans = [*shapes.find(text, cues, long_words), *commands.find(text, cues)]
    if found := labels.labels_in(text, cues):
        spans += [*labelled.find(text, found), *tables.find(text, found)]
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]
