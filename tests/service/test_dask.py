"""Real `dask scheduler` and `dask worker` processes, with every address on loopback."""

import re
import socket
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread

import psutil
import pytest
from service.faults import frozen
from service.scene import (
    ENDLESS,
    FUNCTION,
    ISLANDS,
    assert_as_if_undisturbed,
    disc,
    pause_and_confirm,
    status,
    submit,
    wait_for_log,
    wait_for_progress,
    wait_for_status,
    wait_for_trainers,
)
from support import PATIENCE, children, is_alive, wait_for
from support.misbehaviour import write
from support.postgres import free_port

pytest.importorskip("distributed")

URL = "evod.db"
POOL = "import evod.daemon.dask_pool as pool; pool"
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


def configure(port, protocol="tcp"):
    Path("evod.toml").write_text(f"trainers.dask = '{protocol}://127.0.0.1:{port}'")


class Cluster:
    def __init__(self, processes):
        self._processes, self.port = processes, free_port()
        configure(self.port)
        self.start_the_scheduler()

    def _dask(self, *arguments, **options):
        return self._processes.spawn(sys.executable, "-m", "dask", *arguments, *LOOPBACK, **options)

    def start_the_scheduler(self):
        # Or it imports them as it greets its first client, which waits for only a few seconds.
        preload = "--preload", "import numpy, pandas"
        self.scheduler = self._dask("scheduler", "--port", self.port, *preload)
        wait_for_log(self.scheduler, "Scheduler at")

    def add_a_worker(self, threads=1, **options):
        own = "--no-nanny", "--nthreads", threads, "--local-directory", Path.cwd()
        return self._dask("worker", f"tcp://127.0.0.1:{self.port}", *own, **options)


@pytest.fixture
def cluster(processes):
    return Cluster(processes)


def stop(lab, daemon):
    assert lab.stop()
    assert daemon.wait(PATIENCE) == 0
    for line in daemon.log.read_text().splitlines():
        assert re.match(r"\d\d:\d\d:\d\d |Stopped", line), "not one of evod's own lines"


def finish(lab, daemon):
    wait_for_progress(lab, "a")
    pause_and_confirm(lab, "a")
    stop(lab, daemon)
    assert_as_if_undisturbed(URL, "a", ISLANDS)


def test_workers_join_and_leave_and_another_version_is_refused(cluster, processes):
    lab = submit(URL, "a", **ISLANDS, trials=ENDLESS)
    daemon = processes.evod("start")
    Path("old").mkdir()
    Path("old/evod.py").write_text("__version__ = '0.0.1'")
    cluster.add_a_worker(cwd="old")
    for library in "numpy", "numba":
        (about := Path(f"libraries/{library}-0.1.dist-info")).mkdir(parents=True)
        (about / "METADATA").write_text(f"Name: {library}\nVersion: 0.1")
    cluster.add_a_worker(cwd="libraries")
    wait_for_log(daemon, "it has evod 0.0.1")
    wait_for_log(daemon, "it has NumPy 0.1 and Numba 0.1")
    assert [status(lab, "a")[key] for key in ("trials", "seconds", "trainers")] == [0, 0, 0]

    leaving = cluster.add_a_worker()
    wait_for_progress(lab, "a")
    cluster.add_a_worker(threads=2)
    wait_for_trainers(URL, 3)
    leaving.terminate()
    wait_for_trainers(URL, 2)
    finish(lab, daemon)


def test_the_only_worker_freezes_and_its_stand_in_dies(cluster, processes):
    lab = submit(URL, "a", **ISLANDS, trials=ENDLESS)
    daemon = processes.evod_after(f"{POOL}.FROZEN = 6", "start")
    worker = cluster.add_a_worker()
    wait_for_progress(lab, "a")
    with frozen(worker):
        wait_for_log(daemon, "is not answering")
        wait_for_trainers(URL, 0)
        stand_in = cluster.add_a_worker()
        wait_for_progress(lab, "a")
    wait_for_trainers(URL, 2)
    stand_in.kill()
    wait_for_trainers(URL, 1)
    finish(lab, daemon)


def test_the_scheduler_is_lost_and_started_again(cluster, processes):
    lab = submit(URL, "a", **ISLANDS, trials=ENDLESS)
    daemon = processes.evod("start")
    cluster.add_a_worker()
    wait_for_progress(lab, "a")
    cluster.scheduler.kill()
    wait_for_log(daemon, "Lost the Dask scheduler")
    wait_for_trainers(URL, 0)
    assert status(lab, "a")["rate"] is None
    cluster.start_the_scheduler()
    cluster.add_a_worker()  # Dask's workers end with their scheduler.
    wait_for_trainers(URL, 1)
    finish(lab, daemon)


def test_a_stop_while_the_scheduler_is_lost_is_quiet(cluster, processes):
    lab = submit(URL, "a", **ISLANDS, trials=ENDLESS)
    daemon = processes.evod("start")
    wait_for_log(daemon, "no workers yet")
    cluster.scheduler.kill()
    cluster.scheduler.wait()
    stop(lab, daemon)


class Meter:
    """A relay to `port`, which counts the bytes that go there."""

    def __init__(self, port):
        self.sent, self._target = [], ("127.0.0.1", port)
        self.server = socket.create_server(("127.0.0.1", 0))
        Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = self.server.accept()[0], socket.create_connection(self._target)
                for way in (near, far, self.sent), (far, near, []):
                    Thread(target=self._relay, args=way, daemon=True).start()

    @staticmethod
    def _relay(source, destination, sizes):
        with suppress(OSError), source:
            while data := source.recv(2**16):
                sizes.append(len(data))
                destination.sendall(data)
            destination.shutdown(socket.SHUT_WR)


def test_a_table_is_sent_once(cluster, processes):
    settings = disc(30_000) | {"search": {"window": 1}, "training": {"epochs": 1}}
    lab = submit(URL, "table", **settings, trials=12)
    (stored,) = lab.sql("SELECT length(content) AS size FROM datasets WHERE part = 'search'")
    meter = Meter(cluster.port)
    with meter.server:
        configure(meter.server.getsockname()[1])
        daemon = processes.evod("start")
        cluster.add_a_worker(threads=2)
        wait_for_status(lab, "table", "done")
        assert lab.stop()
    joins = daemon.log.read_text().count(" joined.")  # A worker that was held up joins again.
    assert stored["size"] < sum(meter.sent) < (joins + 1) * stored["size"]
    assert_as_if_undisturbed(URL, "table", settings)


MISBEHAVING = """
if x == 99: ctypes.string_at(0)
if x == 98: hang()
if x == 97:
    child = subprocess.Popen(["sleep", "3600"], start_new_session=True)
    open(f"{os.getpid()}-{child.pid}.pids", "w").close()
    hold_the_gil(3600)
return x
"""


def test_users_functions(cluster, processes):
    """They share a cluster, since to start one takes longer than all of them."""
    write(MISBEHAVING)
    write("return +x", "versioned.py")
    Path("worker").mkdir()
    write("return -x", "worker/versioned.py")
    failing = {"problem": "mine.py:problem", "founders": [{"x": x} for x in (99, 98, 5)]}
    lab = submit(URL, "sound", **FUNCTION, trials=40)
    submit(URL, "failing", **failing, timeout=0.1, trials=3)
    submit(URL, "other", problem="versioned:problem")
    sources = FUNCTION["problem"], "mine.py:problem", "versioned:problem"
    daemon = processes.evod("start", *(f"--problem={source}" for source in sources))
    worker = cluster.add_a_worker(cwd="worker")

    assert "another version of the code" in wait_for_status(lab, "other", "failed")["reason"]
    wait_for_status(lab, "sound", "done")
    assert_as_if_undisturbed(URL, "sound", FUNCTION)
    wait_for_status(lab, "failing", "done")
    outcomes = f"SELECT * FROM outcomes WHERE experiment_id = {lab['failing'].id} ORDER BY trial"
    found = [(row["failure"], row["fitness"]) for row in lab.sql(outcomes)]
    assert found == [("crash", None), ("timeout", None), (None, 5)]

    submit(URL, "endless", problem="mine.py:problem", founders=[{"x": 97}])
    (file,) = wait_for(lambda: list(Path("worker").glob("*.pids")))
    started = [psutil.Process(int(pid)) for pid in file.stem.split("-")]
    daemon.kill()
    wait_for(lambda: not any(map(is_alive, started)) and not children(worker))
    assert worker.poll() is None


@pytest.mark.parametrize(("protocol", "advice"), [("tcp", "Start it"), ("tls", "certificates")])
def test_a_scheduler_that_cannot_be_reached_is_an_error(processes, protocol, advice):
    configure(port := free_port(), protocol)
    daemon = processes.evod_after(f"{POOL}.TIMEOUT = 0.2", "start")
    assert daemon.wait(PATIENCE) == 2
    said = daemon.log.read_text()
    assert "Traceback" not in said
    assert f"Cannot reach the Dask scheduler at {protocol}://127.0.0.1:{port}" in said
    assert advice in said
