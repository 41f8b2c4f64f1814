"""Waiting for a database that cannot be used."""

import logging

log = logging.getLogger(__name__)

LONGEST_WAIT = 5.0


class Outage:
    """Failures in a row: each kind is logged once, and the waits between them grow."""

    def __init__(self) -> None:
        self._said, self._wait = "", 0.0

    @property
    def is_on(self) -> bool:
        return bool(self._said)

    def report(self, error: Exception) -> float:
        """The seconds to wait before trying again."""
        if self._said != str(error):
            self._said = str(error)
            log.error("%s Nothing is lost: evod will go on when it can.", error)
        self._wait = min(self._wait + 0.1, LONGEST_WAIT)
        return self._wait

    def end(self) -> None:
        if self.is_on:
            log.info("The database can be used again.")
        self._said, self._wait = "", 0.0
