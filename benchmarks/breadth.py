"""Every feature through its interface, small and large, on inputs that nothing was tuned to."""

from collections import defaultdict
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification
from support import Processes, cli, wait_for
from support.postgres import free_port

import evod
from benchmarks.measuring import command, heading, new_database, row, seconds

SECONDS = 3


def settings(**keys):
    return [
        part
        for key, value in keys.items()
        for part in ("--set", f"{key.replace('__', '.')}={value}")
    ]


def search(label, *arguments, time=SECONDS):
    url = new_database()
    finished = command("run", *arguments, "--time", time, "--url", url)
    rows = evod.open(url).status()
    took = max(r["seconds"] for r in rows)
    trials, work = (sum(r[key] for r in rows) / took for key in ("trials", "work"))
    row(
        label,
        f"{trials:,.{0 if trials > 100 else 1}f}",
        f"{work / 1e9:.1f}" if work else "",
        finished.megabytes,
        finished.resident,
    )


def searches():
    heading("search", "trials/s", "10⁹ updates/s", "peak MB", "summed RSS")
    xor, copy, shapes = (("--task", task) for task in ("xor", "copy", "what-where"))
    for size in 50, 5000:
        search(
            f"XOR, population {size:,}",
            *xor,
            *settings(search__population=size, search__merge_twins="false"),
        )
    search("XOR, 200 experiments", *xor, "--seeds", 200)
    search("XOR, 16 islands", *xor, *settings(search__islands=16))
    for size in 50, 5000:
        keys = settings(search__population=size, search__algorithm="generational")
        search(f"XOR, generational, population {size:,}", *xor, *keys)
    for hidden in 0, 40:
        search(f"copying, matrix of {20 + hidden} units", *copy, *settings(network__hidden=hidden))
    for size in 8, 80:
        keys = settings(network__module_size=size)
        search(f"What/Where, modules of up to {size}", *shapes, *keys, time=20)
    for steps in 3, 8:
        keys = settings(network__encoding="lsystem", network__rewrites=steps)
        search(f"What/Where, L-system, {steps} rewrites", *shapes, *keys)
    for steps in 3, 30:
        keys = settings(search__inheritance="baldwinian", growth__steps=steps)
        search(f"What/Where, growth by up to {steps}", *shapes, *keys)
    for genome in "Vector(10, 0, 1)", "Vector(100, 0, 1)", "Controller(6, 1)", "Controller(20, 3)":
        problem = f"evod.Problem(lambda genome, seed: seed, evod.{genome})"
        Path("idle.py").write_text(f"import evod\nproblem = {problem}")
        search(f"a function that does nothing, {genome}", "--problem", "idle.py:problem")
    with Processes() as processes:
        port, local = (
            free_port(),
            ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
        )
        address = f"tcp://127.0.0.1:{port}"
        scheduler = processes.spawn("dask", "scheduler", "--port", port, *local)
        wait_for(lambda: "Scheduler at" in scheduler.log.read_text())
        workers = [
            processes.spawn("dask", "worker", address, "--nthreads", 1, "--no-nanny", *local)
            for _ in range(2)
        ]
        wait_for(lambda: all("Registered to" in worker.log.read_text() for worker in workers))
        for where, trainers in ("local", ""), ("Dask", f'[trainers]\ndask = "{address}"\n'):
            for islands in 1, 16:
                Path("evod.toml").write_text(f'{trainers}[experiments.q]\ntask = "four-quadrant"\n')
                search(
                    f"four-quadrant, {where}, {islands} x 16 trials at a time",
                    *settings(search__islands=islands),
                )


def table(rows, columns, seed=7):
    useful = min(columns, 10)
    x, y = make_classification(
        rows, columns, n_informative=useful, n_redundant=0, n_classes=3, random_state=seed
    )
    return pd.DataFrame(x.round(4)).add_prefix("c").assign(target=y)


def tables():
    heading(
        "table, 10 s",
        "s beyond the budget",
        "trials",
        "peak MB",
        "test score",
        "linear",
        "connections",
        "export s",
        "integer export s",
        "report s",
    )
    for rows, columns in (150, 4), (20_000, 30), (200_000, 30), (5_000, 80), (5_000, 800):
        table(rows, columns).to_csv("table.csv", index=False)
        url = "--url", new_database()
        finished = command("run", "table.csv", "--target", "target", "--time", 10, *url)
        best, status = (experiment := evod.open(url[1])["table"]).best(), experiment.status()
        waits = [
            seconds(lambda c=c, url=url: cli(*c, *url))
            for c in (
                ["export", "table", "m.c"],
                ["export", "table", "m.h", "--integer"],
                ["report", "table", "r.html"],
            )
        ]
        scores = (f"{best[key]:.1%}" for key in ("test_score", "linear_score"))
        cells = f"{finished.wall - 10:.1f}", f"{status['trials']:,}", finished.megabytes, *scores
        row(f"{rows:,} x {columns}", *cells, best["connections"], *(f"{s:.1f}" for s in waits))


def python():
    heading("from Python, 50 trials", "150 x 4", "20,000 x 30")
    frames = table(150, 4), table(20_000, 30)
    calls = {
        "`evod.run`, two trainers": lambda f: evod.run(
            f, "target", trials=50, quiet=True, url=new_database()
        ),
        "`EvodClassifier.fit`": lambda f: evod.EvodClassifier(trials=50).fit(
            f.iloc[:, :-1], f["target"]
        ),
    }
    for label, call in calls.items():
        call(frames[0])
        row(label, *(f"{seconds(lambda f=f, call=call: call(f)):.1f} s" for f in frames))


def studies():
    heading("seconds, as a command", "4 x 5 runs", "4 x 50 runs")
    took = defaultdict(list)
    for seeds in 5, 50:
        url = "--url", new_database()
        sweep = "--sweep", "search.bias=1.2,1.5,1.8,2", "--seeds", seeds, "--trials", 100
        for arguments in ("run", "--task", "xor", *sweep), ("status",), ("compare", "xor"):
            took[arguments[0]].append(seconds(lambda a=arguments, url=url: cli(*a, *url)))
    for name, each in took.items():
        row(f"`{name}`", *(f"{s:.1f}" for s in each))
    print()
    heading("seconds, as a command", "3,000 trials", "30,000 trials")
    took.clear()
    for trials in 3000, 30_000:
        url = "--url", new_database()
        for label, arguments in {
            "`run` on XOR": ("run", "--task", "xor", "--trials", trials),
            "`fork` at its end": ("fork", "xor", "other"),
            "the genealogy as GraphML": ("lineage", "xor", "-o", "all.graphml"),
            "`trim`": ("trim", "xor", "--yes"),
        }.items():
            took[label].append(seconds(lambda a=arguments, url=url: cli(*a, *url)))
    for label, each in took.items():
        row(label, *(f"{s:.1f}" for s in each))


def main():
    for part in searches, tables, python, studies:
        part()
        print()
