"""evod beside the best small models of other kinds, at equal size, on real tables.

    scripts/benchmark tables FOLDER [NAME ...]

FOLDER holds NAME.train.csv and NAME.test.csv, gzipped or not, with the answer in the column
`target`. Nothing is chosen on the test file. The rivals' scores are read from FOLDER/scores.csv
where that has the table, and are otherwise computed, which takes minutes for each table.

Tables are dealt alternately, by name, into two halves; NAME_600 goes with NAME. Develop on the
first half only, so that the second says how the method does on new tables.
"""

import argparse
import csv
import math
import re
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.metrics import accuracy_score, balanced_accuracy_score, r2_score

import evod
from benchmarks.measuring import heading, row

CORES = 2
SIZES = 25, 100, 400, 1600
METRICS = {"r2": r2_score, "accuracy": accuracy_score, "balanced": balanced_accuracy_score}
METRIC_NAMES = {"R²": "r2", "accuracy": "accuracy", "balanced accuracy": "balanced"}


def read(folder, name, part):
    path = next(folder.glob(f"{name}.{part}.csv*"))
    return path, pd.read_csv(path, keep_default_na=False, na_values=[""])


def search(path, test, metric, options):
    """The metric, and the test scores of the members that a user would pick from the front."""
    kind = metric and ("regression" if metric == "r2" else "classification")
    with TemporaryDirectory() as folder:
        experiment = evod.run(
            path,
            "target",
            url=Path(folder, "evod.db"),
            workers=CORES,
            holdout=0.0,
            time=options.seconds,
            seed=options.seed,
            kind=kind,
        )
        metric, front = metric or METRIC_NAMES[experiment.best()["metric"]], experiment.front()

        def tested(member):
            answers = pd.Series(experiment.model(member["individual"]).predict(test))
            kind = float if metric == "r2" else str
            return METRICS[metric](test["target"].astype(kind), answers.astype(kind))

        within = {size: [m for m in front if m["connections"] <= size] for size in SIZES}
        found = {size: tested(fit[-1]) if fit else math.nan for size, fit in within.items()}
        chosen = next(member for member in front if member["recommended"])
        found |= {"test": tested(chosen), "shown": chosen["score"], "size": chosen["connections"]}
    return metric, found


def measure(name, stored, options):
    """One table's figures, in points. Each score goes with the size of the same network."""
    (path, train), (_, test) = (read(options.folder, name, part) for part in ("train", "test"))
    metric, ours = search(path, test, stored.get("metric"), options)
    if not stored or options.own_rivals:
        from benchmarks.peers.small_models import rivals

        stored = rivals(train, test, metric, METRICS[metric], SIZES)

    def lead(mine, theirs):
        return 100 * (ours[mine] - float(stored[theirs]))

    return {
        **{f"within {size:,}": lead(size, f"rival_{size}") for size in SIZES},
        "100 against 400": lead(100, "rival_400"),
        "recommended: test": 100 * ours["test"],
        "connections": ours["size"],
        "against any size": lead("test", "large"),
        "against linear": lead("test", "linear"),
        "shown less test": 100 * (ours["shown"] - ours["test"]),
    }


def summarise(label, tables):
    means = {key: statistics.mean(table[key] for table in tables) for key in tables[0]}
    means["connections"] = round(statistics.geometric_mean(t["connections"] for t in tables))
    behind = sum(table["against linear"] < -1 for table in tables)
    apart = statistics.mean(abs(table["shown less test"]) for table in tables)
    show(f"**{label}**, {len(tables)} tables", means, digits=2)
    return f"{label}: {behind} over a point behind linear; shown and test {apart:.2f} apart."


def show(name, figures, digits=1):
    row(name, *(f"{v:.{digits}f}" if isinstance(v, float) else v for v in figures.values()))


def main(arguments):
    parser = argparse.ArgumentParser(
        "scripts/benchmark tables",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default all")
    parser.add_argument("--seconds", type=float, default=15, help=f"of each run, on {CORES} cores")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--own-rivals", action="store_true", help="compute them in any case")
    options = parser.parse_args(arguments)
    present = sorted(path.name.split(".train.")[0] for path in options.folder.glob("*.train.csv*"))
    source = {name: re.sub(r"_\d+$", "", name) for name in present}
    first_half = sorted(set(source.values()))[::2]
    scores = options.folder / "scores.csv"
    lines = scores.read_text().splitlines() if scores.exists() else []
    stored = {line["name"]: line for line in csv.DictReader(lines)}

    found = {}
    for name in options.names or present:
        found[name] = measure(name, stored.get(name, {}), options)
        if len(found) == 1:
            heading("table", *found[name])
        show(name, found[name])
    halves = {
        "first half": [found[name] for name in found if source[name] in first_half],
        "second half": [found[name] for name in found if source[name] not in first_half],
        "all": list(found.values()),
    }
    print("", *[summarise(*half) for half in halves.items() if half[1]], sep="\n")
