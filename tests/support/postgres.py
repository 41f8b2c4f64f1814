"""A throwaway Postgres cluster on loopback."""

import os
import shutil
import socket
import subprocess
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

PASSWORD = "s3cr3t-Pa55"


def programs():
    on_path = shutil.which("pg_ctl")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    return found[-1].parent if found else None


def free_port():
    """One that the system gives nobody else while this process lives, even between two servers.

    It is held by a socket that never listens, so it refuses connections until a server binds it.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    holder.detach()
    return port


class Cluster:
    """With `durable` it syncs and vacuums as a real one does, which a benchmark must pay for.

    Without, nothing happens at a time that a test did not choose.
    """

    def __init__(self, durable=False):
        self.port, self._durable, self._numbers = free_port(), durable, count()
        self._user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root.

    def _run(self, program, *arguments):
        command = [programs() / program, *arguments]
        subprocess.run(command, check=True, capture_output=True, user=self._user, cwd=self.folder)

    def __enter__(self):
        self.folder = Path(mkdtemp(prefix="evod-postgres-"))
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
        login = "--username=evod", "--pwfile=password", "--auth=password"
        self._run("initdb", "--pgdata=data", *login, "--no-sync", "--encoding=UTF8", "--no-locale")
        self.start()
        return self

    def start(self):
        upkeep = f"-c fsync={self._durable} -c autovacuum={self._durable}"
        options = f"-p {self.port} -h 127.0.0.1 -k '' {upkeep}"
        self._run("pg_ctl", "start", "--wait", "--pgdata=data", "--log=log", "-o", options)

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "--wait", "--pgdata=data", f"--mode={mode}")

    def __exit__(self, *_):
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def url(self, name):
        return f"postgresql://evod:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def execute(self, statement, name="postgres"):
        import psycopg

        with psycopg.connect(self.url(name), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self, options=""):
        name = f"test{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)
