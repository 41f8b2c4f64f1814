"""A SQLite database that some may only read, that an older daemon serves, or that is damaged."""

import fcntl
import os
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from service.scene import ENDLESS, ISLANDS, disc, submit, wait_for_progress
from support import PATIENCE, output, released, wait_for
from support.runs import drive

import evod
from evod.cli import main
from evod.store import sqlite_file

IS_ROOT = os.geteuid() == 0
# Without its capabilities, root obeys permissions as any user does.
AS_A_USER = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if IS_ROOT else []

COMMANDS = """
import shlex, sys, evod.cli
for line in sys.argv[1:]:
    print("exit", evod.cli.main(shlex.split(line), standalone_mode=False) or 0, flush=True)
"""


def as_a_user(*lines, url="shared/evod.db"):
    """Each command's exit code, and all that they printed."""
    command = [*AS_A_USER, sys.executable, "-c", COMMANDS, *(f"{x} --url {url}" for x in lines)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return [int(x[5:]) for x in done.stdout.splitlines() if x.startswith("exit ")], done.stdout


@pytest.fixture
def file():
    Path("shared").mkdir()
    evod.run(task="xor", name="islands", trials=20, url="shared/evod.db", workers=0)
    yield Path("shared/evod.db")
    Path("shared").chmod(0o755)


def test_a_reader_leaves_nothing_that_would_stop_the_owner(file):
    file.chmod(0o444)
    before = set(file.parent.iterdir())
    codes, said = as_a_user("status", "resume islands --trials 30")
    assert codes == [0, 1]
    assert "you may only read it" in said
    assert set(file.parent.iterdir()) == before


@pytest.mark.parametrize("whose", ["own", "a colleague's"])
def test_the_owner_goes_on_after_another_program_has_left_its_files(file, whose):
    if whose != "own" and not IS_ROOT:
        pytest.skip("Only root can make another user's files")
    file.chmod(0o444)
    read = f"import sqlite3; sqlite3.connect('{file}').execute('SELECT * FROM experiments')"
    subprocess.run([*AS_A_USER, sys.executable, "-c", read], check=True)
    file.chmod(0o644)
    left = list(file.parent.glob("*-???"))
    assert len(left) == 2
    for leftover in left if whose != "own" else []:
        shutil.chown(leftover, "nobody")
    assert as_a_user("resume islands --trials 30")[0] == [0]


@pytest.mark.parametrize("age", ["current", "0.1.0"])
def test_every_reading_command_works_in_a_read_only_folder(file, age):
    if age != "current":
        released(age, file)
    before = file.read_bytes()
    file.parent.chmod(0o555)
    reading = (
        "status",
        "best islands",
        "front islands",
        "show islands",
        "lineage islands",
        "export islands islands.json",
    )
    reading += "sql 'SELECT * FROM outcomes LIMIT 1'", "backup copy.db"
    codes, said = as_a_user(*reading, "delete islands --yes")
    assert codes == [0] * len(reading) + [1], said
    assert file.read_bytes() == before
    assert "islands" in evod.open("copy.db")


def test_a_reader_sees_what_is_only_in_the_log(file, processes):
    """Beside the daemon, after its death, and in a copy that lacks the log's index."""

    def sees_it():
        file.parent.chmod(0o555)
        codes, said = as_a_user("status late")
        file.parent.chmod(0o755)
        return codes == [0] and said

    daemon = processes.evod("start", "--url", file, "--workers", 1)
    wait_for(evod.open(file).daemon)
    wait_for_progress(submit(file, "late", **ISLANDS, trials=ENDLESS), "late")
    assert f"Daemon {daemon.pid}" in sees_it()
    daemon.kill()
    daemon.wait()
    assert "interrupted" in sees_it()
    Path(f"{file}-shm").unlink()
    assert "interrupted" in sees_it()


def test_a_reader_with_no_lock_notices_a_writer(file):
    os.utime(file, (0, 0))
    with closing(sqlite_file.connect(file.resolve(), read_only=True)) as reader:
        reader.commit()
        submit(file, "meanwhile")
        with pytest.raises(sqlite3.OperationalError, match="changed while it was being read"):
            reader.commit()


def test_a_database_is_not_upgraded_under_an_older_daemon_which_can_be_stopped(processes):
    def ask(query):
        with closing(sqlite3.connect("old.db")) as connection:
            return connection.execute(query).fetchone()[0]

    released("0.1.0", "old.db")
    with Path("old.db.lock").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # As its daemon does.
        for command in ["status"], ["submit", "--task", "copy"]:
            assert "older evod's daemon" in output(*command, "--url", "old.db", code=2)
        stop = processes.evod("stop", "--url", "old.db")
        wait_for(lambda: ask("SELECT stopping FROM daemon"))
    assert stop.wait(PATIENCE) == 0
    assert ask("SELECT * FROM alembic_version") == "0001"
    assert "islands" in output("status", "--url", "old.db")


@pytest.mark.parametrize(("mode", "umask"), [(0o600, 0o022), (0o660, 0o022), (0o644, 0)])
def test_a_backup_is_as_private_as_its_database(file, mode, umask):
    file.chmod(mode)
    before = os.umask(umask)
    try:
        evod.open(file).backup("copy.db")
    finally:
        os.umask(before)
    assert stat.S_IMODE(Path("copy.db").stat().st_mode) == mode


def test_no_zeroed_sector_gives_a_traceback():
    """The run has one commit, so that the same rows are always in the same sectors."""
    drive("sound.db", "islands", {"task": "xor", "trials": 20}, reloading=False)
    sound, refusals = Path("sound.db").read_bytes(), 0
    for start in range(512, len(sound), 512):
        if any(sound[start : start + 512]):
            Path("bad.db").write_bytes(sound[:start] + bytes(512) + sound[start + 512 :])
            result = CliRunner().invoke(
                main, ["best", "islands", "--url", "bad.db"], catch_exceptions=False
            )
            refusals += "is damaged" in result.output
    assert refusals > 10


def test_a_truncated_blob_is_called_damage():
    evod.run(**disc(40), name="a", trials=2, workers=0)
    with evod.open().database.writing() as connection:
        connection.exec_driver_sql(
            "UPDATE weights SET content = substr(content, 1, length(content) - 3)"
        )
    assert "database is damaged" in output("export", "a", "a.json", code=1)
