"""Small networks for real tables: evod beside its own random search and three kinds of MLP.

    scripts/benchmark tables FOLDER digits=340 letter

FOLDER holds NAME.train.csv and NAME.test.csv, with the answer in the column `target`. Nothing is
chosen on the test file. Scores are accuracy or R², in percent.
"""

import argparse
import statistics
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.metrics import accuracy_score, r2_score

import evod
from benchmarks.measuring import heading, row
from benchmarks.peers.mlps import mlps

CORES = 2
CONTENDERS = "mlps", "genitor", "random"


def search(path, test, algorithm, limit, seconds, seed):
    """The test score and the size of the front's members that a user might pick."""
    with TemporaryDirectory() as folder:
        experiment = evod.run(
            path,
            "target",
            url=Path(folder, "evod.db"),
            workers=CORES,
            holdout=0.0,
            time=seconds,
            seed=seed,
            kind="regression" if is_regression(test) else "classification",
            search={"algorithm": algorithm},
        )
        front = experiment.front()
        picks = {}
        if limit:
            within = [member for member in front if member["connections"] <= limit]
            picks[f"within {limit:,}"] = within[-1] if within else None
        picks["recommended"] = next(member for member in front if member["recommended"])
        picks["best validated"] = front[-1]
        for label, member in picks.items():
            if member:
                answers = experiment.model(member["individual"]).predict(test)
                yield f"evod {algorithm}, {label}", score(test, answers), member["connections"]


def is_regression(table):
    return table["target"].dtype.kind == "f"


def score(test, answers):
    if is_regression(test):
        return r2_score(test["target"], answers)
    return accuracy_score(test["target"].astype(str), pd.Series(answers).astype(str))


def measure(name, limit, options):
    path = options.folder / f"{name}.train.csv"
    train, test = pd.read_csv(path), pd.read_csv(options.folder / f"{name}.test.csv")
    seeds = range(1, options.seeds + 1)
    if "mlps" in options.contenders:
        cpu_seconds, regression = CORES * options.seconds, is_regression(test)
        found = [
            (label, score(test, answers), size)
            for seed in seeds
            for label, answers, size in mlps(train, test, regression, cpu_seconds, seed)
        ]
        smallest = report(name, found)
        limit = limit or smallest // 2
    for algorithm in options.contenders:
        if algorithm != "mlps":
            runs = (search(path, test, algorithm, limit, options.seconds, seed) for seed in seeds)
            report(name, [pick for run in runs for pick in run])


def report(name, found):
    """Prints the medians of each label's runs. Returns the least of the median sizes."""
    runs = defaultdict(list)
    for label, *figures in found:
        runs[label].append(figures)
    medians = []
    for label, figures in runs.items():
        scores, sizes = zip(*figures, strict=True)
        medians.append(statistics.median_low(sizes))
        each = ", ".join(f"{100 * value:.1f}" for value in scores)
        row(name, label, f"{100 * statistics.median(scores):.1f}", f"{medians[-1]:,}", each)
    return min(medians)


def main(arguments):
    parser = argparse.ArgumentParser(
        "scripts/benchmark tables",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "sets",
        nargs="*",
        metavar="NAME[=LIMIT]",
        help="by default all; LIMIT is in connections, by default half the smallest MLP's",
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=30, help=f"of each run, on {CORES} cores")
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    options = parser.parse_args(arguments)
    present = sorted(
        path.name.removesuffix(".train.csv") for path in options.folder.glob("*.train.csv")
    )
    heading("set", "contender", "median test score", "connections", "each seed")
    for entry in options.sets or present:
        name, _, limit = entry.partition("=")
        measure(name, int(limit or 0), options)
