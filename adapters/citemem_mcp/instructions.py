"""What a client is told when it connects."""

from citemem import Conversation, Host, Prompt

PROFILE_URI = "citemem://profile"
MOST_CHARACTERS = 2048
"""Claude Code cuts a server's instructions here, even in the middle of a fact."""
_MORE = f"\n\nThe resource {PROFILE_URI} has more."


def instructions(conversation: Conversation) -> str:
    """The guidance, and as many whole entries of the profile as a client will keep."""
    whole = conversation.prompt()
    if _length(whole.system) <= MOST_CHARACTERS:
        return whole.system
    room = MOST_CHARACTERS - len(whole.guidance) - len(_MORE) - len("\n\n\n")
    # Notes get about a third, at four characters to a token, and facts all that is left.
    share = room // 12 if "<memory-facts>" in whole.profile else room // 5
    notes = _within(conversation, 0, share).profile
    return _within(conversation, room - _length(notes), share).system + _MORE


def _within(conversation: Conversation, fact_bytes: int, note_tokens: int) -> Prompt:
    settings = conversation.memory.settings
    memory = conversation.memory.with_settings(
        max_bytes=max(min(fact_bytes, settings.max_bytes), 0),
        max_index_tokens=min(note_tokens, settings.max_index_tokens),
    )
    return Host(memory).conversation(remember=False).prompt()


def _length(text: str) -> int:
    """As JavaScript counts it."""
    return len(text.encode("utf-16-le")) // 2
