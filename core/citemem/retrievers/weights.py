"""How much each signal counts. `python -m benchmarks.fit` fits and cross-validates these."""

from typing import NamedTuple


class Weights(NamedTuple):
    # A query's term.
    rarity: float = 1.4
    """The power of its inverse document frequency."""
    light: float = 0.5
    """For a word that says little, a speaker's name or a date."""
    pair: float = 0.6
    """For two adjacent Chinese or Japanese characters, which also count singly."""

    # What a term lends a message, where 1 is for stating it.
    asked: float = 0.55
    answer: float = 1.0
    """Extra for the message after one that asks about the term."""
    after: float = 0.3
    """For the two messages after; the next two get half."""
    before: float = 0.15
    """For the two messages before."""
    alike: float = 0.3
    saturation: float = 0.5
    passage: float = 0.25
    """For the term's presence anywhere in the same 32 messages."""

    # A message or entry as a whole.
    speaker: float = 0.6
    period: float = 1.0
    expected: float = 0.4
    """It holds the time, number or name that the question asks for."""
    telling: float = 0.1
    """For each of: a time, a name, the first person, and not ending in a question."""
    length: float = 0.08
    opening: float = 0.25
    """News comes early in a session."""
    tool: float = -0.35
    entry: float = 0.5

    # With an embedder.
    meaning: float = 1.0
    context: float = 0.3
    """The meaning of the message before; those two away and the next get half."""
    topic: float = 0.8
    """The closest meaning within four messages."""
