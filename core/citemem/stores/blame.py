"""Telling a store's own failures from those of a job that it runs."""

import traceback


def raised_by_store(error: BaseException) -> bool:
    """Whether a store was the last of citemem's code to run before this error.

    A job may call a user's retriever, whose own files or database raise the same types of error
    as ours. Those must reach the caller unchanged, and cause no retry or repair.
    """
    modules = (
        frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)
    )
    ours: list[str] = [name for name in modules if name.startswith("citemem.")]
    return ours[-1].startswith("citemem.stores.")
