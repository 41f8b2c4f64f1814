"""The daemon's life: take the lock, serve, and after trouble with the database, start over.

There is no separate recovery. When a transaction fails, all that is in memory is dropped and loaded
again, just as after a crash.
"""

import asyncio
import logging
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, ExitStack
from threading import Thread

from sqlalchemy import URL

from evod.core.errors import InputError
from evod.core.settings import TrainerSettings
from evod.daemon.local_pool import LocalPool
from evod.daemon.outage import Outage
from evod.daemon.pool import Pool
from evod.daemon.scheduler import Catalogue, Scheduler
from evod.store import lock
from evod.store.database import Database, Unavailable

log = logging.getLogger(__name__)

STOP_SECONDS = 1.5
"""A database that has not taken the last commit by then is left, as a crash would leave it."""


def serve(
    url: URL,
    pool: Pool,
    catalogue: Catalogue,
    *,
    until: Collection[str] | None = None,
    on_start: Callable[[Database], None] = lambda _: None,
    watch: Callable[[], None] = lambda: None,
) -> bool:
    """Be the daemon, until it is stopped (True) or the experiments named in `until` end (False).

    The daemon has a thread and an event loop of its own, so this works in a notebook too. The
    calling thread calls `watch` meanwhile. A `KeyboardInterrupt` is raised again after the last
    commit, or at once if there is a second. Raises `lock.Taken` if there is a daemon already.
    """
    database = Database(url)
    outcome: Future[bool] = Future()

    def live() -> None:
        try:
            outcome.set_result(asyncio.run(_live(database, pool, catalogue, until, on_start)))
        except BaseException as error:
            outcome.set_exception(error)

    try:
        Thread(target=live, name="evod", daemon=True).start()
        while not wait([outcome], timeout=0.25).done:
            watch()
        return outcome.result()
    finally:
        database.give_up.set()
        wait([outcome], timeout=STOP_SECONDS)


async def _live(
    database: Database,
    pool: Pool,
    catalogue: Catalogue,
    until: Collection[str] | None,
    on_start: Callable[[Database], None],
) -> bool:
    taken_up, outage, has_started = set(until or ()), Outage(), False
    async with AsyncExitStack() as stack:
        held = stack.enter_context(ExitStack())
        held.enter_context(lock.locked(database))
        stack.push_async_callback(pool.close)
        await pool.open()
        while not database.give_up.is_set():
            try:
                if not database.is_connected:
                    held.close()
                    held.enter_context(lock.locked(database))
                    outage.end()
                if not has_started:
                    on_start(database)
                    has_started = True
                await (
                    scheduler := Scheduler(database, pool, catalogue, until, taken_up, outage)
                ).serve()
                return scheduler.was_stopped
            except (Unavailable, lock.Taken) as error:
                # A service stands by: the holder may be a run, or its own last connection.
                if until and isinstance(error, lock.Taken):
                    raise
                if not database.give_up.is_set():
                    await asyncio.to_thread(database.give_up.wait, outage.report(error))
    return True


def pool_for(trainers: TrainerSettings) -> Pool:
    if trainers.dask is None:
        return LocalPool(trainers.workers)
    try:
        from evod.daemon.dask_pool import DaskPool
    except ImportError:
        raise InputError("trainers.dask needs evod's `dask` extra: Dask 2025.4 or later.") from None
    return DaskPool(trainers.dask)
