"""The live page: how soon it is drawn, beside optuna-dashboard, and what it costs the daemon.

Databases that are already in the working folder are used again.
"""

import json
import math
import random
import socket
import sqlite3
import sys
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from statistics import fmean, stdev

import optuna
import psutil
from support import Processes, trials_done, wait_for
from support.browser import chromium, drawn, served

import evod
from benchmarks.measuring import heading, row, seconds, side_by_side, times

VIEWS = {
    "all experiments": "/",
    "progress": "/experiment?name=run",
    "population": "/experiment/population?name=run",
    "evolution": "/experiment/evolution?name=run",
    "genes": "/experiment/inputs?name=run",
    "failures": "/experiment/failures?name=run",
    "settings": "/experiment/settings?name=run",
    "individual": "/individual?name=run",
    "comparison": "/compare?name=run",
    "SQL": "/sql?q=SELECT+*+FROM+trials",
}
GENES = "x", "y", "z"
SPELL, SPELLS = 12, 12
"""Seconds for which the page is open or closed, and how many such spells are measured."""


def bowl(genome, seed):
    return sum(value**2 for value in genome.values()) + random.Random(seed).gauss(0, 0.1)


def evod_run(trials, algorithm="genitor"):
    """A real run. In the generational search every child enters the population."""
    if not (file := Path(f"{algorithm}-{trials}.db")).exists():
        space = evod.Space(**{name: evod.Real(-5, 5) for name in GENES})
        given = {"problem": evod.Problem(bowl, space), "search": {"algorithm": algorithm}}
        evod.run(**given, name="run", trials=trials, workers=0, url=file)
    return file


def optuna_study(source):
    """The same trials. Optuna stores the first, and the rest are copied in with plain SQL."""
    if (file := Path("optuna.db")).exists():
        return file
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(storage=f"sqlite:///{file}")
    study.optimize(lambda trial: sum(trial.suggest_float(name, -5, 5) for name in GENES), 1)
    query = "SELECT trial, tsse, genotype FROM trials JOIN individuals ON id = individual"
    tried = [
        (r["trial"], r["tsse"], json.loads(r["genotype"])) for r in evod.open(source).sql(query)
    ]
    copies = {
        "INSERT INTO trials SELECT ?1 + 1, ?1, study_id, state, datetime_start, datetime_complete "
        "FROM trials WHERE trial_id = 1": [(n,) for n, _, _ in tried if n],
        "INSERT INTO trial_values (trial_id, objective, value, value_type) "
        "VALUES (? + 1, 0, ?, 'FINITE')": [(n, value) for n, value, _ in tried if n],
        "INSERT INTO trial_params (trial_id, param_name, param_value, distribution_json) "
        "SELECT ? + 1, ?, ?, distribution_json FROM trial_params WHERE param_id = 1": [
            (n, *gene) for n, _, genome in tried if n for gene in genome.items()
        ],
    }
    with closing(sqlite3.connect(file)) as connection, connection:
        for statement, rows in copies.items():
            connection.executemany(statement, rows)
    return file


@contextmanager
def opened(browser, address):
    """A new profile that has seen the front page, as a user's has."""
    with browser.new_page(viewport={"width": 1280, "height": 900}) as page:
        page.set_default_timeout(300_000)
        page.goto(address, wait_until="networkidle")
        yield page


def painted(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")


def evod_view(browser, file, path):
    """From a server that has just started, and so has kept nothing."""
    with served("--url", file) as server, opened(browser, server.address) as page:

        def visit():
            assert page.goto(server.root + path).ok
            page.wait_for_function("() => !document.querySelector('figure:not([data-drawn])')")
            painted(page)

        taken = seconds(visit)
        assert page.locator("figure > svg").count() == page.locator("figure").count()
        return taken


def optuna_history(browser, file):
    """Until its chart of the history has points. It too has just started."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    code = "import sys; from optuna_dashboard._cli import main; sys.exit(main())"
    with Processes() as processes:
        processes.spawn(sys.executable, "-c", code, f"sqlite:///{file}", "--port", port, "--quiet")
        wait_for(lambda: is_listening(port))
        with opened(browser, root := f"http://127.0.0.1:{port}/dashboard") as page:
            # Its page also asks for this, which would hold up the history.
            page.route("**/param_importances", lambda route: route.abort())

            def visit():
                page.goto(f"{root}/studies/1")
                page.wait_for_function(
                    "() => document.querySelector('#plot-history')?._fullData?.some(d => d.x?.[9])"
                )
                painted(page)

            return seconds(visit)


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def watching(browser):
    """XOR on every core, with its page open and closed by turns: shut, open, open, shut, ..."""
    rates, cpu, url = {False: [], True: []}, {False: 0.0, True: 0.0}, "watched.db"
    with Processes() as processes:
        daemon = processes.evod(
            "run", "--task", "xor", "--name", "run", "--time", "1h", "--url", url
        )
        wait_for(lambda: trials_done(url) > 5_000)
        with served("--url", url) as server, opened(browser, server.address) as page:
            for spell in range(SPELLS):
                is_open = spell % 4 in (1, 2)
                if is_open != ("name=run" in page.url) or not spell:
                    page.goto(server.root + VIEWS["progress"] if is_open else "about:blank")
                    drawn(page)
                before = progress(url), cpu_besides(daemon)
                page.wait_for_timeout(SPELL * 1000)
                trials, taken = (
                    now - then for now, then in zip(progress(url), before[0], strict=True)
                )
                rates[is_open].append(trials / taken)
                cpu[is_open] += (cpu_besides(daemon) - before[1]).total()
    for file in Path().glob(f"{url}*"):
        file.unlink()
    shut, open_ = fmean(rates[False]), fmean(rates[True])
    error = math.hypot(*(stdev(found) / math.sqrt(len(found)) for found in rates.values())) / shut
    share = (cpu[True] - cpu[False]) / (SPELL * SPELLS / 2 * psutil.cpu_count())
    heading("trials a second, page shut", "page open", "slower by", "page's share of the cores")
    row(shut, open_, f"{1 - open_ / shut:.1%} ± {error:.1%}", f"{share:.1%}")


def progress(url):
    (status,) = evod.open(url).status()
    return status["trials"], status["seconds"]


def cpu_besides(daemon):
    """By process, seconds used by the server and the browser: our other descendants."""
    its = {daemon.pid, *(child.pid for child in psutil.Process(daemon.pid).children(True))}
    used = Counter()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            used[process.pid] = 0 if process.pid in its else sum(process.cpu_times()[:2])
    return used


def views(browser):
    runs = {algorithm: evod_run(10**6, algorithm) for algorithm in ("genitor", "generational")}
    heading("seconds to draw, at 1,000,000 trials", *runs)
    for name, path in VIEWS.items():
        row(name, *(f"{evod_view(browser, file, path):.2f}" for file in runs.values()))


def beside_optuna(browser):
    study = optuna_study(run := evod_run(50_000))
    taken = side_by_side(
        {
            "evod": lambda: evod_view(browser, run, VIEWS["progress"]),
            "optuna": lambda: optuna_history(browser, study),
        },
        rounds=1,
    )
    heading("seconds to draw, at 50,000 trials", "evod ui", "optuna-dashboard", "ratio")
    row("progress", *(f"{t:.2f}" for t in taken.values()), times(taken["optuna"] / taken["evod"]))


def main():
    with chromium() as browser:
        for part in views, beside_optuna, watching:
            part(browser)
            print()
