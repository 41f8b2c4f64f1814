"""Ten million evaluations on each database: does anything slow down or grow?"""

import time
from pathlib import Path

import numpy as np
import psutil
from support import Processes, trials_done, wait_for
from support.postgres import Cluster

import evod
from benchmarks.commands import first_trial, waiting_time
from benchmarks.measuring import heading, row

TRIALS = 625_000


def follow(url):
    """Samples of the trials stored, the time, and the daemon's megabytes."""
    samples = []
    with Processes() as processes:
        daemon = processes.evod("run", "--task", "xor", "--trials", TRIALS, "--url", url)
        memory = psutil.Process(daemon.pid).memory_info
        while (trials := wait_for(lambda: trials_done(url))) < TRIALS:
            samples.append((trials, time.perf_counter(), memory().rss / 1e6))
            time.sleep(0.5)
        daemon.wait()
    return np.array(samples).T


def measure(name, url, size):
    trials, clock, megabytes = follow(url)
    first, last = (
        np.polyfit(clock[part], trials[part], 1)[0]
        for part in (trials < TRIALS / 10, trials > TRIALS * 0.9)
    )
    memory = f"{np.interp(TRIALS / 10, trials, megabytes):.0f}, {megabytes[-1]:.0f}"
    waits = [
        waiting_time(*command, "--url", url)
        for command in (["status"], ["best", "xor"], ["lineage", "xor"])
    ]
    each = size() / (16 * TRIALS)
    resume = first_trial(url, "--trials", 2 * TRIALS)
    row(name, float(first), f"{last / first:.0%}", memory, f"{resume:.1f}", *waits, each)


def main():
    rates = "trials/s, first tenth", "last tenth", "daemon MB, early and late"
    heading(
        "database",
        *rates,
        "resume s",
        "`status` s",
        "`best` s",
        "`lineage` s",
        "bytes an evaluation",
    )
    measure("SQLite", "long.db", lambda: Path("long.db").stat().st_size)
    with Cluster(durable=True) as postgres:
        url, query = postgres.new_database(), "SELECT pg_database_size(current_database()) AS size"
        measure("Postgres", url, lambda: evod.open(url).sql(query)[0]["size"])
