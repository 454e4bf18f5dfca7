"""How much each signal counts.

These were tuned on all the labelled conversations. `python -m benchmarks.fit` shows what to expect
on others: it fits afresh from round numbers, and cross-validates.
"""

from typing import NamedTuple


class Weights(NamedTuple):
    # A query's term.
    rarity: float = 1.3
    """The power of its inverse document frequency."""
    light: float = 0.4
    """For a word that says little, a speaker's name or a date."""
    pair: float = 0.4
    """For two adjacent Chinese or Japanese characters, which also count singly."""

    # What a term lends a message, where 1 is for stating it.
    asked: float = 0.55
    answer: float = 1.0
    """Extra for the message after one that asks about the term."""
    after: float = 0.35
    """For the two messages after; the next two get less."""
    before: float = 0.15
    """For the two messages before."""
    far: float = 0.1
    """For up to four before and eight after, in a chat of short messages."""
    alike: float = 0.3
    saturation: float = 0.45
    passage: float = 0.23
    """For the term's presence anywhere in the same 32 messages."""

    # A message or entry as a whole.
    speaker: float = 0.6
    period: float = 1.5
    expected: float = 0.45
    """It holds the time, number or name that the question asks for."""
    telling: float = 0.08
    """For each of: a time, a name, the first person, and not ending in a question."""
    length: float = 0.05
    opening: float = 0.2
    """News comes early in a session."""
    tool: float = -0.3
    entry: float = 0.25

    # With an embedder.
    wording: float = 0.7
    """What is left of the terms' score."""
    meaning: float = 1.1
    context: float = 0.2
    """The meaning of the two messages before; the next gets half."""
    topic: float = 1.2
    """The closest meaning within three messages."""
