"""A chat app keeps edited and regenerated messages as branches. The user last saw one of them."""

from collections.abc import Mapping

REPLACED = "messages that were edited or regenerated"


def branch(parents: Mapping[str, str | None], leaf: str | None) -> list[str]:
    """The ids from the root down to `leaf`. A loop, which a damaged file can have, ends it."""
    upwards: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in upwards:
        upwards[leaf] = None
        leaf = parents[leaf]
    return list(reversed(upwards))
