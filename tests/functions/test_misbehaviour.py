"""Functions that fail, hang, print and start processes, in real trainers."""

import json
import signal
from pathlib import Path

import psutil
import pytest
from support import PATIENCE, children, cli, is_alive, output, wait_for
from support.history import history
from support.misbehaviour import write

import evod


def founders(*values):
    return "--set", f"founders={json.dumps([json.dumps({'x': x}) for x in values])}"


def run(*arguments, **options):
    return cli("run", "--problem", "mine.py:problem", *arguments, **options)


def test_each_kind_of_failure_is_stored_with_its_traceback_and_ranks_last(url):
    write(
        """
        if x == 99: raise ValueError("no \\0 luck at postgresql://me:hunter2@host")
        if x == 98: return float("nan")
        if x == 97: ctypes.string_at(0)
        if x == 96: os._exit(3)
        if x == 95: hang()
        if x == 94: sys.exit("enough")
        if x == 93: return "high"
        return x
        """
    )
    settings = *founders(99, 98, 97, 96, 95, 94, 93, 50), "--set", "timeout=0.1", "--trials", 8
    done = run(*settings, "--url", url, "--workers", 2)
    assert "x = 50" in done.stdout
    lab = evod.open(url)
    failures = lab.sql("SELECT kind, message, traceback FROM failures ORDER BY trial")
    assert [(row["kind"], row["message"]) for row in failures] == [
        ("exception", "ValueError: no \ufffd luck at postgresql://me:***@host"),
        ("nan", "its fitness is nan"),
        ("crash", "its process ended with signal 11"),
        ("crash", "its process ended with exit code 3"),
        ("timeout", "it ran past its time-out"),
        ("exception", "SystemExit: enough"),
        ("exception", "what the function returns should be a number, not 'high'"),
    ]
    for row in failures[0], failures[2], failures[4]:
        assert "mine.py" in row["traceback"]
        assert "hunter2" not in row["traceback"]
    assert lab.sql("SELECT individual FROM population WHERE rank = 1") == [{"individual": 8}]
    assert "in function" in lab["mine"].show(3)["failure"]["traceback"]


def test_a_crash_in_a_batch_is_the_guilty_trials_alone():
    write("if x % 25 == 0: os._exit(1)\nreturn x")
    for workers in 1, 2:
        run(
            "--trials",
            60,
            "--set",
            "search.window=16",
            "--url",
            f"{workers}.db",
            "--workers",
            workers,
        )
    assert history("1.db", "mine") == history("2.db", "mine")
    rows = evod.open("1.db").sql("SELECT genotype, failure FROM outcomes")
    crashed = [row["failure"] == "crash" for row in rows]
    assert crashed == [json.loads(row["genotype"])["x"] % 25 == 0 for row in rows]
    assert any(crashed)


def test_a_run_in_which_all_fail_stops_early_and_says_why():
    write("return genome['y']")
    done = run("--evaluations", 10_000, "--workers", 1, code=1)
    assert "every evaluation failed (the last: KeyError: 'y')" in done.stderr
    (row,) = evod.open().status()
    assert (row["status"], row["trials"]) == ("failed", 32)
    assert "genome['y']" in output("show", "mine")


def test_it_may_print_hold_the_gil_and_use_threads_and_processes():
    write(
        """
        print("chatter")
        open("calls", "a").write(".")
        if os.path.getsize("calls") == 1: hold_the_gil(6)
        threading.Thread(target=time.sleep, args=[3600]).start()
        with multiprocessing.Pool(1) as pool:
            return pool.apply(abs, [x])
        """
    )
    done = run("--evaluations", 4, "--workers", 1, "--json")
    assert json.loads(done.stdout)[0]["confirmed"]
    assert done.stderr.count("chatter") == 4 == len(Path("calls").read_text())
    assert "starting another" not in done.stderr


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_daemon(processes, ending):
    write(
        """
        near = subprocess.Popen(["sleep", "3600"], env={})
        far = subprocess.Popen(["sleep", "3600"], start_new_session=True)
        open("pids.new", "w").write(f"{os.getpid()} {near.pid} {far.pid}")
        os.rename("pids.new", "pids")
        hold_the_gil(3600)
        """
    )
    daemon = processes.evod("run", "--problem", "mine.py:problem", "--workers", 1)
    wait_for(Path("pids").exists)
    started = [psutil.Process(int(pid)) for pid in Path("pids").read_text().split()]
    started += psutil.Process(daemon.pid).children()
    daemon.send_signal(ending)
    wait_for(lambda: daemon.poll() is not None and not any(map(is_alive, started)))


def test_a_trainer_killed_from_outside_leaves_no_trace(processes):
    write(
        """
        if not os.path.exists("begun"):
            open("begun", "w").close()
            time.sleep(3600)
        return x
        """
    )
    daemon = processes.evod("run", "--problem", "mine.py:problem", "--trials", 9, "--workers", 1)
    wait_for(Path("begun").exists)
    children(daemon)[0].kill()
    assert daemon.wait(PATIENCE) == 0
    assert evod.open().sql("SELECT * FROM failures") == []
