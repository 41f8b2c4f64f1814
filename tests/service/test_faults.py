"""Each fault ends in the history of an undisturbed run."""

import signal
from contextlib import chdir

import pytest
from service import faults
from service.scene import Scene, wait_for_log
from support import Processes, wait_for

from evod.store import lock


def paused_scene(folder, url, cluster):
    """The tests of a database share it, which spares each the start of a daemon."""
    with Processes() as processes:
        with chdir(folder):
            scene = Scene(processes, url, cluster, seed=5, workers=1)
        scene.folder = folder
        scene.pause()
        yield scene
        scene.stop()


@pytest.fixture(scope="module")
def on_sqlite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    yield from paused_scene(folder, folder / "evod.db", None)


@pytest.fixture(scope="module")
def on_postgres(tmp_path_factory, postgres):
    yield from paused_scene(tmp_path_factory.mktemp("faults"), postgres.new_database(), postgres)


@pytest.fixture
def scene(request, monkeypatch):
    scene = request.getfixturevalue(f"on_{request.param}")
    monkeypatch.chdir(scene.folder)
    scene.resume()
    scene.wait_for_progress()
    return scene


@pytest.mark.parametrize(
    ("scene", "group"),
    [("sqlite", group) for group in ("OF_TRAINERS", "OF_THE_DAEMON", "OF_ANY_DATABASE")]
    + [("postgres", group) for group in ("OF_ANY_DATABASE", "OF_POSTGRES")],
    indirect=["scene"],
)
def test_faults_leave_no_trace(scene, group):
    for fault in getattr(faults, group):
        print(fault.__name__)
        fault(scene)
        scene.wait_for_progress()
    scene.check()


@pytest.mark.parametrize("scene", ["postgres"], indirect=True)
def test_a_daemon_that_lost_the_lock_writes_nothing_until_it_has_it_again(scene):
    def everything():
        return [scene.lab.sql(f"SELECT * FROM {table}") for table in ("experiments", "daemon")]

    with faults.frozen(scene.daemon):
        faults.drop_the_connection(scene)
        with lock.locked(scene.lab.database):
            before = everything()
            refusals = scene.logged("A daemon is already running")
            scene.daemon.send_signal(signal.SIGCONT)
            wait_for_log(scene.daemon, "A daemon is already running", refusals + 1)
            assert everything() == before
    wait_for(lambda: (daemon := scene.lab.daemon()) and daemon["pid"] == scene.daemon.pid)
    scene.wait_for_progress()
    scene.check()
