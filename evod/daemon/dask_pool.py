"""Trainers as the threads of an existing Dask cluster's workers.

Every task is pinned to a worker, so that none reaches a worker with other versions of evod or
its libraries, and the daemon itself decides what happens when one is lost. Tasks carry bytes, and
name their function by text: the scheduler needs no evod.
"""

import asyncio
import logging
import operator
import pickle
import threading
import warnings
from collections.abc import Coroutine
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from distributed import Client
from distributed.client import ClosedClientError
from distributed.versions import VersionMismatchWarning

import evod
from evod.core.errors import InputError
from evod.daemon.dask_worker import versions
from evod.daemon.messages import Death, Job
from evod.daemon.pool import Batch, Pool, Trainer

log = logging.getLogger(__name__)

TIMEOUT = 5
"""Seconds that the scheduler may take to answer."""
FROZEN = 20
"""Surveys that show no new heartbeat, after which a worker's trials go to others."""

_CONNECTION_ERRORS = ClosedClientError, OSError
"""What Dask raises when a connection is lost, for which no trial is to blame."""


def _silence_dask() -> None:
    """Dask prints tracebacks for a lost connection, which the pool reports in its own words.

    Only the daemon's thread is silenced, since a program may have Dask clients of its own.
    """
    warnings.filterwarnings("ignore", category=VersionMismatchWarning)  # Workers are checked here.
    daemon = threading.current_thread()
    for handler in logging.getLogger("distributed").handlers:
        handler.addFilter(lambda _: threading.current_thread() is not daemon)


class Worker:
    def __init__(self, pool: "DaskPool", client: Any, address: str, threads: int) -> None:
        self._client, self.address = client, address
        self.threads = [Thread(pool, self) for _ in range(threads)]
        self.works: dict[int, Any] = {}
        self._functions: dict[str, Any] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self.is_lost = False
        self.watch(self._greet(pool))

    def _submit(self, *call: Any) -> Any:
        return self._client.submit(*call, workers=[self.address], pure=False)

    def call(self, function: str, *arguments: Any) -> Any:
        if function not in self._functions:
            name = f"evod.daemon.dask_worker:{function}"
            self._functions[function] = self._submit(resolve_name, name)
        with warnings.catch_warnings(action="ignore"):  # Data does make a large graph.
            return self._submit(operator.call, self._functions[function], *arguments)

    async def fetch(self, future: Any) -> Any:
        """The client's own way joins requests, so that one frozen worker would hold up others."""
        if error := await future.exception():
            raise error
        reply = await self._client.scheduler.gather(keys=[future.key])
        if reply["status"] != "OK":
            raise ConnectionError("the result was lost")
        return reply["data"][future.key]

    def watch(self, coroutine: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(coroutine))
        task.add_done_callback(self._tasks.discard)

    async def _greet(self, pool: Pool) -> None:
        ours = versions()
        try:
            theirs = await self.fetch(self._submit(resolve_name, "evod:__version__"))
            if theirs != evod.__version__:
                raise InputError(f"it has evod {theirs}")
            found = await self.fetch(self.call("versions"))
            if other := [f"{name} {found[name]}" for name in ours if found[name] != ours[name]]:
                raise InputError(f"it has {' and '.join(other)}")
        except _CONNECTION_ERRORS:
            self.is_lost = True
        except Exception as error:
            wanted = ", ".join(f"{name} {version}" for name, version in ours.items())
            advice = f"Install evod {evod.__version__} there, with {wanted}, and start it again."
            log.warning("Refused the Dask worker %s: %s. %s", self.address, error, advice)
        else:
            log.info("The Dask worker %s joined.", self.address)
            for thread in self.threads:
                pool.enlist(thread)

    def retire(self, killer: str | None) -> None:
        self.is_lost = True
        for task in self._tasks:
            task.cancel()
        for thread in self.threads:
            thread.retire(Death(killer) if killer else None)
        self.works.clear()
        self._functions.clear()


class Thread(Trainer):
    def __init__(self, pool: Pool, worker: Worker) -> None:
        super().__init__(pool)
        self._worker = worker
        self._in_turn = asyncio.Lock()

    def _send(self, batch: Batch) -> None:
        worker, key = self._worker, batch.job.key
        try:
            if key not in worker.works:
                worker.works[key] = worker.call("learn", pickle.dumps(batch.job.portable()))
            future = worker.call("answer", worker.works[key], pickle.dumps(batch.trials))
        except _CONNECTION_ERRORS:
            worker.is_lost = True  # Upkeep takes the batch back.
        else:
            worker.watch(self._collect(future))

    async def _collect(self, future: Any) -> None:
        async with self._in_turn:
            try:
                answer = pickle.loads(await self._worker.fetch(future))
            except _CONNECTION_ERRORS:
                self._worker.retire(None)
            except Exception as error:  # Errors in trials come as answers, so this is Dask's.
                self._worker.retire(f"Dask raised {type(error).__name__}")
            else:
                self.answered(answer)

    def forget(self, job: Job) -> None:
        self._worker.works.pop(job.key, None)


class DaskPool(Pool):
    batch_seconds = 0.2

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address
        self._client: Any = None
        self._scheduler = ""
        self._workers: dict[str, Worker] = {}
        self._silences: dict[tuple[str, float], int] = {}
        """By worker and the time of its last heartbeat, how many surveys have shown that."""

    async def open(self) -> None:
        _silence_dask()
        try:
            await self._connect()
        except Exception as error:  # Dask has many ways to say so.
            await self.close()
            cause, advice = str(error).partition("\n")[0], "Start it, or correct trainers.dask."
            if self._address.startswith(("tls:", "wss:")):
                advice += " TLS needs certificates, in Dask's settings under distributed.comm.tls."
            raise InputError(
                f"Cannot reach the Dask scheduler at {self._address} ({cause}). {advice}"
            ) from None
        if not self._workers:
            log.warning("The Dask cluster has no workers yet.")

    async def _connect(self) -> None:
        self._client = Client(
            self._address, asynchronous=True, set_as_default=False, timeout=TIMEOUT
        )
        await self._client
        self._scheduler = ""
        await self._survey()

    async def upkeep(self) -> None:
        was_connected = self._client is not None
        try:
            await (self._survey() if was_connected else self._connect())
        except Exception as error:  # Dask has many ways to say that the connection is gone.
            if was_connected:
                log.warning(
                    "Lost the Dask scheduler (%s); waiting for it.", str(error) or "no answer"
                )
            await self.close()

    async def _survey(self) -> None:
        cluster = await asyncio.wait_for(self._client.scheduler.identity(n_workers=-1), TIMEOUT)
        if self._scheduler not in ("", cluster["id"]) or self._client.status != "running":
            raise ConnectionError("it was restarted")
        self._scheduler = cluster["id"]
        listed = cluster["workers"]
        self._silences = {
            (address, about["last_seen"]): self._silences.get((address, about["last_seen"]), 0) + 1
            for address, about in listed.items()
        }
        alive = {
            address
            for (address, _), silence in self._silences.items()
            if silence <= FROZEN and listed[address]["status"] == "running"
        }
        for address, worker in list(self._workers.items()):
            if worker.is_lost or address not in alive:
                how = "is not answering" if address in listed else "left"
                log.warning("The Dask worker %s %s.", address, how)
                self._workers.pop(address).retire(None if address in listed else "its worker left")
        for address in alive - self._workers.keys():
            threads = listed[address]["nthreads"]
            self._workers[address] = Worker(self, self._client, address, threads)

    async def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].retire(None)
        client, self._client = self._client, None
        if client is not None:
            with suppress(Exception):
                await asyncio.wait_for(client.close(), 1)
