"""Each fault ends in the history of an undisturbed run."""

import signal

import pytest
from service import faults
from service.scene import Scene, wait_for_log
from support import wait_for

from evod.store import lock

CASES = [
    *(("sqlite", fault) for fault in faults.OF_TRAINERS + faults.OF_THE_DAEMON),
    *((kind, fault) for kind in ("sqlite", "postgres") for fault in faults.OF_ANY_DATABASE),
    *(("postgres", fault) for fault in faults.OF_POSTGRES),
]


@pytest.fixture
def scene(request, url, processes):
    cluster = request.getfixturevalue("postgres") if url.startswith("postgres") else None
    return Scene(processes, url, cluster, seed=5, workers=1)


@pytest.mark.parametrize(("url", "fault"), CASES, indirect=["url"])
def test_a_fault_leaves_no_trace(scene, fault):
    fault(scene)
    scene.wait_for_progress()
    scene.finish()


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_a_daemon_that_lost_the_lock_writes_nothing_until_it_has_it_again(scene):
    def everything():
        return [scene.lab.sql(f"SELECT * FROM {table}") for table in ("experiments", "daemon")]

    with faults.frozen(scene.daemon):
        faults.drop_the_connection(scene)
        with lock.locked(scene.lab.database):
            before = everything()
            scene.daemon.send_signal(signal.SIGCONT)
            wait_for_log(scene.daemon, "A daemon is already running")
            assert everything() == before
    wait_for(lambda: (daemon := scene.lab.daemon()) and daemon["pid"] == scene.daemon.pid)
    scene.wait_for_progress()
    scene.finish()
