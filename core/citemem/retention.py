"""Applying `keep_days`: at a user's first call, and then hourly."""

import logging
import time

from citemem import erasure
from citemem.errors import StoreError
from citemem.view import View

_HOUR = 3600


class Retention:
    def __init__(self) -> None:
        self._due: dict[str | None, float] = {}

    def sweep(self, view: View) -> None:
        if view.settings.keep_days and time.time() >= self._due.get(view.scope.user, 0):
            self._due[view.scope.user] = time.time() + _HOUR
            try:
                erasure.expire(view)
            except StoreError as error:
                logging.getLogger("citemem").warning("Old messages were not dropped: %s", error)
