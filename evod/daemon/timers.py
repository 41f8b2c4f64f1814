"""APScheduler, set up so that no job is dropped, stalled, or allowed to fail quietly."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

from apscheduler.executors.asyncio import AsyncIOExecutor
from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.interval import IntervalTrigger

Action = Callable[[], Awaitable[None]]

_LONG_AGO = datetime.fromtimestamp(0, UTC)

# It warns of each run that it skips while the last is still going, which is what evod wants.
_scheduler_log = logging.getLogger(__name__)
_scheduler_log.setLevel(logging.ERROR)


class _QuietExecutor(AsyncIOExecutor):  # type: ignore[misc]
    """It would log each run of each job."""

    def start(self, scheduler: AsyncIOScheduler, alias: str) -> None:
        super().start(scheduler, alias)
        self._logger = _scheduler_log


class _Every(IntervalTrigger):  # type: ignore[misc]
    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        """Counted from now, or a clock set forward would have every missed run listed."""
        interval: timedelta = self.interval
        return now + interval


class Timers:
    """All jobs run on the one event loop, so they need no locks."""

    def __init__(self) -> None:
        defaults = {"misfire_grace_time": None, "coalesce": True}
        self._scheduler = AsyncIOScheduler(
            timezone=UTC,
            job_defaults=defaults,
            executors={"default": _QuietExecutor()},
            logger=_scheduler_log,
        )
        self._outcome: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._running: set[asyncio.Task[object]] = set()

    def every(self, seconds: float, task: Action) -> None:
        self._scheduler.add_job(self._guarded, _Every(seconds=seconds, timezone=UTC), [task])

    def at_once(self, task: Action) -> None:
        self._scheduler.add_job(self._guarded, "date", [task], run_date=_LONG_AGO)

    def finish(self) -> None:
        if not self._outcome.done():
            self._outcome.set_result(None)

    async def _guarded(self, task: Action) -> None:
        if self._outcome.done():
            return
        current = asyncio.current_task()
        assert current
        self._running.add(current)
        try:
            await task()
        except asyncio.CancelledError:
            pass  # By `run`, at the end. APScheduler would log it as the job's error.
        except Exception as error:
            if not self._outcome.done():
                self._outcome.set_exception(error)
        finally:
            self._running.discard(current)

    async def run(self) -> None:
        """Until `finish` is called, or a job fails: then its error is raised."""
        self._scheduler.start()
        try:
            while not (await asyncio.wait([self._outcome], timeout=1))[0]:
                now = datetime.now(UTC)
                for job in self._scheduler.get_jobs():
                    if job.next_run_time > now + timedelta(seconds=2):  # The clock was set back.
                        job.modify(next_run_time=now)
            self._outcome.result()
        finally:
            self._scheduler.pause()
            await asyncio.sleep(0)  # Jobs that were just submitted begin, and see the outcome.
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running)
            self._scheduler.shutdown(wait=False)
