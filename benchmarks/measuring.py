"""Timing, and tables of the results."""

import statistics
import time
from contextlib import suppress
from itertools import count
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil
from support import EVOD

import evod

_databases = count()


def heading(*names):
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells):
    print(
        "| " + " | ".join(f"{c:,.0f}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def times(ratio):
    return f"**{ratio:.{0 if ratio >= 20 else 1 if ratio >= 2 else 2}f}x**"


def seconds(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def side_by_side(contenders, rounds=3):
    """The median of what each function returns. They take turns, so that noise hits all alike."""
    results = [{name: measure() for name, measure in contenders.items()} for _ in range(rounds)]
    return {name: statistics.median(result[name] for result in results) for name in contenders}


class Finished(NamedTuple):
    wall: float
    megabytes: float
    """The peak of the command and its children together, with shared pages counted once (PSS)."""
    resident: float
    """The same, with those pages counted in each process (RSS)."""
    cpu: float
    """Seconds, of the command's own process."""


def command(*arguments, **options):
    started, peak, resident, cpu = time.perf_counter(), 0, 0, 0.0
    with TemporaryFile("w+") as output:
        process = psutil.Popen(
            [*EVOD, *map(str, arguments)], stdout=output, stderr=output, **options
        )
        while True:
            with suppress(psutil.TimeoutExpired):
                code = process.wait(0.2)
                break
            with suppress(psutil.Error):
                cpu = sum(process.cpu_times()[:2])
                family = [p.memory_full_info() for p in (process, *process.children())]
                peak = max(peak, sum(one.pss for one in family))
                resident = max(resident, sum(one.rss for one in family))
        output.seek(0)
        assert code == 0, output.read()
    return Finished(time.perf_counter() - started, peak / 1e6, resident / 1e6, cpu)


def new_database():
    return f"{next(_databases)}.db"


def trial_rate(*arguments, url=None):
    """Trials stored a second by `evod run`, from when its trainers are ready."""
    url = url or new_database()
    command("run", *arguments, "--url", url)
    rows = evod.open(url).status()
    return sum(r["trials"] for r in rows) / max(r["seconds"] for r in rows)
