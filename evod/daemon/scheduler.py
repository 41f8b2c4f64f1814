"""The daemon's work while it holds the lock: replacement, requests and upkeep, as three jobs."""

import asyncio
import logging
import time
from collections.abc import Collection
from functools import partial
from typing import Protocol

from evod.core.errors import EvodError
from evod.core.problem import BaseProblem, Parts
from evod.daemon.admission import check_room
from evod.daemon.dispatch import Dispatcher
from evod.daemon.outage import Outage
from evod.daemon.pool import Pool
from evod.daemon.run import Run
from evod.daemon.timers import Timers
from evod.store import datasets, experiments, lock, space
from evod.store.commit import commit
from evod.store.database import Database, Unavailable
from evod.store.experiments import Record, Request

log = logging.getLogger(__name__)

SLICE = 0.25
"""Seconds of work between commits, and so the most that a crash undoes."""


class Catalogue(Protocol):
    """The problems that a daemon can serve. The database itself never chooses what code runs."""

    def why_not(self, request: Request) -> str | None: ...

    def load(self, record: Record, parts: Parts) -> BaseProblem: ...


class Scheduler:
    """With `until`, it ends when those experiments do, and skips what other daemons left running.

    `taken_up` names what this daemon has worked on, before an outage too, and is added to.
    """

    def __init__(
        self,
        database: Database,
        pool: Pool,
        catalogue: Catalogue,
        until: Collection[str] | None,
        taken_up: set[str],
        outage: Outage,
    ) -> None:
        self._database, self._pool, self._until, self._taken_up = database, pool, until, taken_up
        self._timers, self._dispatcher, self._outage = Timers(), Dispatcher(pool), outage
        self._catalogue = catalogue
        self._runs: dict[int, Run] = {}
        self._is_replacing = self._said_idle = False
        self._clock = self._last_beat = time.monotonic()
        self._worked, self._last_news = 0.0, (0, 0.0)
        self.was_stopped = False

    async def serve(self) -> None:
        self._timers.at_once(self._take_requests)
        self._timers.every(0.25, self._take_requests)
        self._timers.every(0.5, self._pool.upkeep)
        self._timers.every(1, self._heartbeat)
        try:
            await self._timers.run()
            self._commit()
        finally:
            for run in self._runs.values():
                self._dispatcher.remove(run)

    async def _replace(self) -> None:
        """Absorb results and send out trials for a slice of time, commit, and go again."""
        news, end = self._pool.news, time.monotonic() + SLICE
        alarm = asyncio.get_running_loop().call_later(SLICE, news.set)
        while not self._dispatcher.exchange() and time.monotonic() < end - 0.002:
            had_trainers = bool(self._pool.trainers)
            await news.wait()
            news.clear()
            if not had_trainers:
                self._clock = time.monotonic()
        alarm.cancel()
        # A run's clock stands while no trainer is ready, and while the daemon is held up.
        started, self._clock = self._clock, time.monotonic()
        self._dispatcher.pass_time(max(started, self._clock - 4 * SLICE), self._clock)
        self._commit()
        self._is_replacing = bool(self._runs)
        if self._runs:
            self._timers.at_once(self._replace)

    def _commit(self) -> None:
        sound = [run for run in self._runs.values() if not run.is_damaged]
        has_results = any(run.state.changes for run in sound)
        with self._database.writing() as connection:
            steered = commit(connection, [run.state_to_commit(connection) for run in sound])
            for id_, run in self._runs.items():
                if run.is_damaged:
                    experiments.set_status(connection, id_, "failed", run.state.reason)
        if has_results:  # A full disk may still take a smaller commit.
            self._outage.end()
        ended = [(id_, run) for id_, run in self._runs.items() if run.is_over or id_ in steered]
        for id_, run in ended:
            self._dispatcher.remove(self._runs.pop(id_))
            if id_ in steered or run.state.status == "running":  # A fork goes on to its next stage.
                continue
            if run.state.reason:
                log.error("%s: failed: %s.", run.name, run.state.reason)
            else:
                trials = run.state.progress.trials
                log.info("%s: %s after %d trials.", run.name, run.state.status, trials)
        if ended:
            self._timers.at_once(self._take_requests)

    async def _take_requests(self) -> None:
        with self._database.reading() as connection:
            me, wanted = lock.daemon_row(connection), experiments.needing_a_daemon(connection)
        self.was_stopped = self._database.give_up.is_set() or bool(me and me.stopping)
        until = self._until
        if self.was_stopped or (until and not any(one.name in until for one in wanted.values())):
            self._timers.finish()
            return
        new = {
            id_: one.name
            for id_, one in wanted.items()
            if id_ not in self._runs
            and (not until or one.status != "running" or one.name in self._taken_up)
            and self._can_serve(id_, one)
        }
        if new:
            self._taken_up.update(new.values())
            with self._database.writing() as connection:
                experiments.start(connection, new)
        for id_, name in new.items():
            if not self._database.give_up.is_set():
                self._load(id_, name)
        if self._runs and not self._is_replacing:
            self._is_replacing, self._clock = True, time.monotonic()
            self._timers.at_once(self._replace)

    def _can_serve(self, id_: int, request: Request) -> bool:
        reason = self._catalogue.why_not(request)
        if reason and reason != request.reason and request.status != "paused":
            log.warning("%s: waits: %s.", request.name, reason)
            with self._database.writing() as connection:
                experiments.explain_wait(connection, id_, reason)
        return reason is None

    def _load(self, id_: int, name: str) -> None:
        try:
            with self._database.reading() as connection:
                record = experiments.lookup(connection, name)
                if not record or record.id != id_ or record.status not in ("running", "paused"):
                    return
                problem = self._catalogue.load(record, partial(datasets.read, connection, id_))
                check_room({problem: 1})
                self._dispatcher.add(run := Run(connection, record, problem))
        except Unavailable:
            raise
        except Exception as error:  # One damaged experiment must not take the others down.
            cause = str(error).rstrip(".") if isinstance(error, EvodError) else repr(error)
            reason = f"it cannot be loaded: {cause}".partition("\n")[0]
            log.error("%s: failed: %s.", name, reason)
            with self._database.writing() as connection:
                experiments.set_status(connection, id_, "failed", reason)
            return
        self._runs[id_] = run
        self._said_idle = False
        if run.is_searching and not self._outage.is_on:
            trials = record.progress.trials
            log.info("%s: %s.", name, f"resumed at trial {trials}" if trials else "started")

    async def _heartbeat(self) -> None:
        now, worked = time.monotonic(), self._dispatcher.worked()
        trainers = len(self._pool.trainers)
        is_idle = not self._runs and worked == self._worked and self._last_news == (trainers, 0.0)
        if is_idle and now - self._last_beat < lock.IDLE_HEARTBEAT:
            return
        busy = (worked - self._worked) / (now - self._last_beat) / max(trainers, 1)
        self._last_beat, self._worked = now, worked
        self._last_news = trainers, min(max(busy, 0.0), 1.0)
        with self._database.writing() as connection:
            space.note_growth(connection, is_idle=not self._runs)
            lock.beat(connection, *self._last_news)
        is_searching = all(run.is_searching for run in self._runs.values())
        if 0 < self._dispatcher.window < trainers and is_searching and not self._said_idle:
            self._said_idle = True
            log.warning(
                "A window of %d leaves %d of %d trainers idle. "
                "A wider search.window, more islands or more seeds would use them.",
                *(self._dispatcher.window, trainers - self._dispatcher.window, trainers),
            )
