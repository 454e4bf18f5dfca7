"""When to stop asking a model. A wrong key fails every request, and there may be thousands."""

FAILURES_IN_A_ROW = 3


def should_give_up(failed: list[bool]) -> bool:
    """`failed` has one value for each piece of work so far."""
    return sum(failed[-FAILURES_IN_A_ROW:]) == FAILURES_IN_A_ROW
