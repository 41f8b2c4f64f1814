"""Run evod as users do, and compare what it stored."""

import gzip
import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import psutil
from click.testing import CliRunner

import evod
from evod.cli import main

ROOT = Path(__file__).parents[2]
EVOD = [sys.executable, "-m", "evod"]

PATIENCE = 300
"""Seconds after which a wait is taken for a hang. No test passes or fails by a shorter one."""


def cli(*arguments, code=0, **options):
    """Run a command to its end. Whatever it says, it must not be a traceback."""
    command = [*EVOD, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stderr
    return done


def invoke(*arguments, code=0, **options):
    """As `cli`, but in this process, which spares a second of imports."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == code, result.output
    return result


def output(*arguments, **options):
    """All that a command prints, run in this process."""
    return invoke(*arguments, **options).output


def cli_json(*arguments):
    return json.loads(invoke(*arguments, "--json").stdout)


def released(version, file):
    """Write the database that a release made."""
    packed = ROOT / f"tests/releases/{version}.db.gz"
    Path(file).write_bytes(gzip.decompress(packed.read_bytes()))


def wait_for(condition, seconds=PATIENCE):
    """The first true value of `condition()`. A database or row not there yet counts as false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(evod.EvodError, IndexError):
            if value := condition():
                return value
        time.sleep(0.02)
    raise AssertionError(f"Still false after {seconds} s.")


def trials_done(url, name=None):
    return sum(row["trials"] for row in evod.open(url).status(name))


class Processes:
    """Processes in the background, which end with the test. `process.log` is their output."""

    def __init__(self):
        self._started = []

    def spawn(self, *command, **options):
        with NamedTemporaryFile(dir=".", suffix=".log", delete=False) as log:
            command = list(map(str, command))
            process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        process.log = Path(log.name)
        self._started.append(process)
        return process

    def evod(self, *arguments, **options):
        return self.spawn(*EVOD, *arguments, **options)

    def evod_after(self, prelude, *arguments):
        """A command that first runs the code `prelude`, to plant a fault or shorten a wait."""
        program = f"{prelude}\nimport evod.cli\nevod.cli.main()"
        return self.spawn(sys.executable, "-c", program, *arguments)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            if process.poll() is None:
                for child in children(process):
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
                process.kill()
            process.wait()


def children(process):
    """A daemon's trainers."""
    with suppress(psutil.NoSuchProcess):
        return [child for child in psutil.Process(process.pid).children() if _is_trainer(child)]
    return []


def _is_trainer(process):
    with suppress(psutil.NoSuchProcess):
        return is_alive(process) and "evod-trainer" in process.cmdline()
    return False


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
