"""Reported scores beside the truth where rows are tied together, and calibration.

`scripts/benchmark splits FOLDER`, where FOLDER holds `ordered/` and `suite/`.
"""

import argparse
import logging
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import evod
from benchmarks.measuring import heading, row
from evod.problems.tables.prepare import prepare
from evod.problems.tables.settings import TableSettings


def real_tables(folder, rng):
    """Each with the rows on which its truth is known: new subjects, or later rows."""
    for name in "parkinsons", "vowel", "eeg", "occupancy", "bike_hourly":
        table = pd.read_csv(folder / f"{name}.csv.gz")
        is_new = table.index >= (528 if name == "vowel" else 0.75 * len(table))
        if name == "parkinsons":
            is_new = table["subject"].isin(rng.choice(table["subject"].unique(), 10, replace=False))
        yield name, table[~is_new], table[is_new]


def made_up_tables(rng):
    def table(inputs, target):
        return pd.DataFrame(inputs, columns=list("abcdef")).assign(target=target)

    def subjects(count, spread):
        """Half of the target goes with one input, and half with the subject alone."""
        who = np.arange(40 * count) // 40
        inputs = rng.normal(size=(count, 6))[who] + rng.normal(0, spread, (len(who), 6))
        target = inputs[:, 0] + rng.normal(size=count)[who] + rng.normal(0, 0.2, len(who))
        return table(inputs, target).assign(subject=[f"s{n}" for n in who])

    keyed, loose, tight = subjects(50, 0.5), subjects(50, 0.5), subjects(50, 0.2)
    yield "subjects, a key", keyed, subjects(500, 0.5)
    yield "subjects, a key, shuffled", keyed.sample(frac=1, random_state=1), subjects(500, 0.5)
    yield "subjects, no key", loose.drop(columns="subject"), subjects(500, 0.5)
    shuffled = tight.drop(columns="subject").sample(frac=1, random_state=1)
    yield "subjects, no key, shuffled", shuffled, subjects(500, 0.2)

    time, inputs = np.linspace(0, 1.25, 2500), rng.normal(size=(2500, 6))
    target = inputs[:, 0] + inputs[:, 1] * inputs[:, 2] / 2 + 1.5 * time + rng.normal(0, 0.3, 2500)
    drift = table(inputs, target)
    yield "a slow drift", drift[:2000], drift[2000:]
    dated = drift.assign(date=pd.date_range("2024-01-01", periods=2500, freq="h"))
    yield "a slow drift, dated, shuffled", dated[:2000].sample(frac=1, random_state=1), dated[2000:]


def honesty(tables, run):
    heading(
        "table", "split", "reported", "95% interval", "truth", "holds", "beats trivial", "at random"
    )
    for name, train, new in tables:
        experiment = run(train)
        best, split = experiment.best(), experiment.model().description.split
        truth, (low, high) = experiment.score(new)["score"], best["interval"]
        holds = low <= truth <= high or truth >= best["test_score"] - 0.05
        row(
            name,
            f"{split.by} {split.column}".strip(),
            f"{best['test_score']:.3f}",
            f"{low:.2f} to {high:.2f}",
            f"{truth:.3f}",
            "yes" if holds else "NO",
            "no" if best["trivial_is_as_good"] else "yes",
            f"{run(train, split='random').best()['test_score']:.3f}",
        )


def keyless_table(rng, groups, rows, columns, spread, are_classes):
    """Shuffled. Half of the target goes with one input, and half with the group alone."""
    who = rng.permutation(np.repeat(np.arange(groups), rows))
    centers, levels = rng.normal(size=(groups, columns)), rng.normal(size=groups)
    inputs = centers[who] + rng.normal(0, spread, (len(who), columns))
    target = inputs[:, 0] + levels[who] + rng.normal(0, 0.3, len(who))
    target = (centers[:, 0] + levels > 0)[who] if are_classes else target
    return pd.DataFrame(inputs).add_prefix("x").assign(target=target)


def keyless(rng, run):
    """A score misleads if the truth is below its interval, and over 5 points below itself."""
    heading("spread", "tables", "found", "of those, mislead", "missed", "of those, mislead")
    for spread in 0.15, 0.35, 0.6, 1.0:
        misleads = {True: [], False: []}
        for size, *kind in product([(15, 100), (50, 30), (200, 6)], [4, 8, 20], [False, True]):
            experiment = run(keyless_table(rng, *size, kind[0], spread, kind[1]))
            truth = experiment.score(keyless_table(rng, 2000, 1, kind[0], spread, kind[1]))["score"]
            best = experiment.best()
            lowest = min(best["interval"][0], best["test_score"] - 0.05)
            misleads[best["groups"] is not None].append(truth < lowest)
        counts = [count(cases) for cases in misleads.values() for count in (len, sum)]
        row(*map(str, (spread, counts[0] + counts[2], *counts)))


def calibration(folder, run):
    heading("table", "rate", "mean probability", "Brier", "uncalibrated", "a constant's", "score")
    for name in "bank_marketing", "bank_marketing_900", "adult_600", "spambase_400", "pima":
        train, test = (pd.read_csv(folder / f"{name}.{part}.csv.gz") for part in ("train", "test"))
        model = run(train, holdout=0).model()
        raw = evod.Predictor(model.model.with_target(sharpness=1.0, shifts=()))
        truth = (test["target"] == model.predictions(test).labels[1]).to_numpy()
        shares = [m.predictions(test).probabilities[:, 1] for m in (model, raw)]
        briers = [np.mean((share - truth) ** 2) for share in (*shares, truth.mean())]
        figures = truth.mean(), shares[0].mean(), *briers, model.score(test)["score"]
        row(name, *(f"{figure:.3f}" for figure in figures))


def independent_tables(folder):
    files = [*sorted(folder.glob("suite/*.train.csv.gz")), folder / "ordered/dry_bean.csv.gz"]
    tables = (prepare(file, TableSettings(target="target", holdout=0.0), 1) for file in files)
    tied = [f.name for f, table in zip(files, tables, strict=True) if table.task.groups is not None]
    print(f"{len(files) - len(tied)} of {len(files)} are split at random.", *tied)


def main(arguments):
    parts = ["real", "made-up", "no-key", "calibration", "independent"]
    parser = argparse.ArgumentParser("scripts/benchmark splits", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args(arguments)
    logging.getLogger("evod").setLevel(logging.ERROR)
    with TemporaryDirectory() as scratch:

        def run(table, **settings):
            settings |= {"trials": given.trials, "seed": given.seed, "workers": 0, "quiet": True}
            return evod.run(table, "target", url=Path(scratch, "evod.db"), **settings)

        for part in given.only or parts:
            rng = np.random.default_rng(given.seed)
            if part == "real":
                honesty(real_tables(given.folder / "ordered", rng), run)
            elif part == "made-up":
                honesty(made_up_tables(rng), run)
            elif part == "no-key":
                keyless(rng, run)
            elif part == "calibration":
                calibration(given.folder / "suite", run)
            else:
                independent_tables(given.folder)
            print()
