"""Faults to throw at a `Scene`. Each returns when its cause has passed."""

import resource
import signal
import sqlite3
import time
from contextlib import closing, contextmanager, suppress

import psutil
from service.scene import submit, wait_for_log, wait_for_status
from support import PATIENCE, is_alive, wait_for

_OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"


def connect(scene):
    """As another program would."""
    if scene.cluster:
        import psycopg

        return closing(psycopg.connect(scene.url, autocommit=True))
    return closing(sqlite3.connect(scene.lab.database.file, isolation_level=None, timeout=60))


@contextmanager
def frozen(process):
    watched, still = psutil.Process(process.pid), (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
    process.send_signal(signal.SIGSTOP)
    try:
        with suppress(psutil.NoSuchProcess):  # A frozen trainer is soon ended by its daemon.
            wait_for(lambda: watched.status() in still)
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGCONT)


def _kill(scene, trainers):
    deaths = scene.logged("died (signal 9)")
    for trainer in trainers:
        trainer.kill()
    wait_for_log(scene.daemon, "died (signal 9)", deaths + len(trainers))


def kill_a_trainer(scene):
    _kill(scene, [scene.a_trainer()])


def kill_every_trainer(scene):
    _kill(scene, wait_for(scene.trainers))


def kill_an_idle_trainer(scene):
    scene.pause()
    kill_a_trainer(scene)
    scene.resume()


def freeze_a_trainer(scene):
    trainer = scene.a_trainer()
    with frozen(trainer):
        wait_for(lambda: not is_alive(trainer))


def freeze_the_daemon(scene):
    with frozen(scene.daemon):
        time.sleep(scene.rng.uniform(0.1, 1))


def pause_and_resume(scene):
    name = scene.rng.choice(list(scene.experiments))
    scene.lab.pause(name)
    time.sleep(scene.rng.uniform(0, 0.6))
    scene.lab.resume(name)


def terminate_the_daemon(scene):
    scene.trainers()
    scene.daemon.terminate()
    assert scene.daemon.wait(PATIENCE) == 0
    scene.daemon = scene.start_a_daemon()


def kill_the_daemon(scene):
    """And the next one too, as it starts."""
    scene.kill_the_daemon()
    scene.daemon = scene.start_a_daemon()
    time.sleep(scene.rng.uniform(0.3, 1.5))
    scene.kill_the_daemon()
    scene.daemon = scene.start_a_daemon()


def _someone_writes(scene, connection):
    if scene.cluster:
        return connection.execute(f"SELECT 1 {_OTHERS} AND backend_xid IS NOT NULL").fetchone()
    try:
        connection.executescript("PRAGMA busy_timeout = 0; BEGIN IMMEDIATE; ROLLBACK")
    except sqlite3.OperationalError:
        return True
    return False


def kill_the_daemon_in_a_commit(scene):
    def killed():
        for _ in range(100):
            time.sleep(0.001)
            if _someone_writes(scene, connection):
                with frozen(scene.daemon):
                    if _someone_writes(scene, connection):
                        scene.kill_the_daemon()
                        return True
        return False

    with connect(scene) as connection:
        wait_for(killed)
    scene.daemon = scene.start_a_daemon()


def start_two_daemons_at_once(scene):
    scene.kill_the_daemon()
    both = [scene.start_a_daemon(), scene.start_a_daemon()]
    (refused,) = wait_for(lambda: [daemon for daemon in both if daemon.poll() is not None])
    (scene.daemon,) = set(both) - {refused}
    assert refused.returncode == 2
    assert "A daemon is already running" in refused.log.read_text()


def fill_the_disk(scene):
    """For SQLite, no file may grow past 32 kB. Postgres is made to answer as it would."""
    complaints = scene.logged("disk full")
    if scene.cluster:
        with connect(scene) as connection:
            connection.execute(
                "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS "
                "$$ BEGIN RAISE 'disk full' USING ERRCODE = 'disk_full'; END $$; "
                "CREATE TRIGGER no_room AFTER INSERT ON evaluations EXECUTE FUNCTION no_room()"
            )
            wait_for_log(scene.daemon, "disk full", complaints + 1)
            connection.execute("DROP FUNCTION no_room CASCADE")
    else:
        room = resource.prlimit(scene.daemon.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(scene.daemon.pid, resource.RLIMIT_FSIZE, (2**15, room[1]))
        wait_for_log(scene.daemon, "disk full", complaints + 1)
        time.sleep(scene.rng.uniform(0, 1))
        assert scene.lab.daemon()["pid"] == scene.daemon.pid
        resource.prlimit(scene.daemon.pid, resource.RLIMIT_FSIZE, room)


def hold_a_read_transaction(scene, seconds=0):
    """The daemon goes on meanwhile."""
    with connect(scene) as connection:
        connection.execute("BEGIN")
        connection.execute("SELECT * FROM evaluations").fetchone()
        time.sleep(seconds)
        scene.wait_for_progress()


def hold_a_write_transaction(scene, seconds=1):
    """The daemon waits, and others can read."""
    with connect(scene) as connection:
        connection.execute(
            "BEGIN; LOCK experiments IN EXCLUSIVE MODE" if scene.cluster else "BEGIN IMMEDIATE"
        )
        before = [row["trials"] for row in scene.lab.status()]
        time.sleep(seconds)
        assert [row["trials"] for row in scene.lab.status()] == before


def trim_and_delete(scene):
    """The other two experiments keep every evaluation, for the comparison."""
    wide = {"replicates": 2048, "epochs": 1}
    submit(scene.url, "passing", training=wide, search={"confirmations": 2}, trials=20)
    wait_for_status(scene.lab, "passing", "done")
    scene.lab.delete("passing")
    scene.trimmed.add("function")
    scene.lab.trim("function")


def drop_the_connection(scene):
    with connect(scene) as connection:
        assert connection.execute(f"SELECT pg_terminate_backend(pid, 60000) {_OTHERS}").fetchall()


def restart_postgres(scene, mode="fast"):
    scene.cluster.stop(mode)
    time.sleep(scene.rng.uniform(0, 1))
    scene.cluster.start()


def crash_postgres(scene):
    restart_postgres(scene, "immediate")


OF_TRAINERS = [kill_a_trainer, kill_every_trainer, kill_an_idle_trainer, freeze_a_trainer]
OF_THE_DAEMON = [pause_and_resume, freeze_the_daemon, terminate_the_daemon, kill_the_daemon]
OF_ANY_DATABASE = [
    kill_the_daemon_in_a_commit,
    start_two_daemons_at_once,
    fill_the_disk,
    hold_a_read_transaction,
    hold_a_write_transaction,
    trim_and_delete,
]
OF_POSTGRES = [drop_the_connection, restart_postgres, crash_postgres]
