"""How large each input may be. Past a limit a write is refused; a message or query is cut."""

NAME_CHARS = 1_000
"""A user, project, session, speaker or message id."""
FACT_CHARS = 2_000
HEADING_CHARS = 500
"""A lesson's title or a note's description."""
BODY_CHARS = 200_000
LABELS = 100
"""Tags on a fact, keywords on a lesson or in a search."""
LABEL_CHARS = 200
METADATA_BYTES = 16_384
"""Of one entry or message, as JSON."""
METADATA_DEPTH = 16
FILTER_VALUES = 10_000
"""All the values of one `where`."""
LESSONS_PER_BATCH = 1_000
MESSAGE_BYTES = 1_000_000
TOOL_OUTPUT_BYTES = 65_536
MESSAGES_PER_SESSION = 16_000_000
QUERY_BYTES = 8_192
HITS = 10_000
REPLY_CHARS = 200_000
"""A distilling model's reply."""
FILE_BYTES = 512_000_000
WAITING_MESSAGES = 1_000
"""Messages that an adapter holds while the store is failing."""
LOCK_SECONDS = 30.0
