"""A long text in parts that are each short enough for one vector to stand for."""

_PART_BYTES = 600
"""About 130 tokens. Bytes follow a model's tokens across scripts better than characters do."""
_LAST_PART_BYTES = 750
"""More, so that a text's last few words do not make a part of their own."""
_BREAKS = (b"\n\n", b"\n", b". ", b"? ", b"! ", *(mark.encode() for mark in "。？！，"), b" ")
"""Where to cut, in order of preference."""


def parts(text: str) -> list[str]:
    """The distinct parts, in order. There is at least one, and none is blank."""
    data, start, pieces = text.encode(errors="replace"), 0, []
    while len(data) - start > _LAST_PART_BYTES:
        end = _cut(data, start + _PART_BYTES // 2, start + _PART_BYTES)
        pieces.append(data[start:end])
        start = end
    pieces.append(data[start:])
    stripped = [piece.decode(errors="ignore").strip() for piece in pieces]
    # Services refuse an empty text.
    return list(dict.fromkeys(filter(None, stripped))) or ["."]


def _cut(data: bytes, earliest: int, latest: int) -> int:
    for mark in _BREAKS:
        if (at := data.rfind(mark, earliest, latest)) >= 0:
            return at + len(mark)
    return latest
