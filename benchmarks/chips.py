"""evod's integer C beside emlearn's best tree, forest or MLP, linked for two chips.

    scripts/benchmark chips FOLDER [NAME ...]

FOLDER holds NAME.train.csv and NAME.test.csv, gzipped or not, with the answer in the column
`target`. evod's networks are chosen without the test file, and scored by running their C on an
emulated Cortex-M0+. Sizes are those of a linked program, less one with no model.
"""

import argparse
import json
import statistics
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, balanced_accuracy_score, r2_score
from support.chips import M0, UNO, CortexM0, build, caller, linked_size, on_uno

import evod
from benchmarks.measuring import heading, row, times
from benchmarks.peers.emlearn_models import frontier
from evod.export.integer.arithmetic import MISSING

LIMITS = 1024, 2048, 8192
METRICS = {"R²": r2_score, "accuracy": accuracy_score, "balanced accuracy": balanced_accuracy_score}


class Measured(NamedTuple):
    connections: int
    score: float
    float_score: float
    estimate: int
    flash: int
    instructions: int
    uno_flash: int
    uno_ram: int


def read(folder, name, part):
    path = next(folder.glob(f"{name}.{part}.csv*"))
    return path, pd.read_csv(path, keep_default_na=False, na_values=[""])


def scorer(test, metric):
    kind = float if metric == "R²" else str
    truth = test["target"].astype(kind)
    return lambda answers: 100 * METRICS[metric](truth, pd.Series(answers).astype(kind))


def readings_of(test, readings):
    """As the header tells a user to make them."""
    columns = [np.zeros(len(test))] * (not readings)
    for reading in readings:
        values = test[reading.column]
        if reading.codes:
            texts = values.astype(str).str.strip()
            codes = texts.map(reading.codes).fillna(texts.str.lower().map(reading.codes))
            columns.append(codes.fillna(MISSING))
        else:
            columns.append(reading.of(values.to_numpy(float)))
    return np.column_stack(columns).astype(np.int16)


def measure(experiment, individual, estimate, test, score):
    exported = experiment.export("net.h", individual, integer=True)
    predictor, report, call = experiment.model(individual), exported.integer, "net_predict(row)"
    rows = readings_of(test, report.readings)
    program = build(M0, caller("net.h", call), "main")
    chip, counter = CortexM0(program), CortexM0(program, counts=True)
    answers = np.array([chip.answer(each) for each in rows])
    assert [counter.answer(each) for each in rows[:20]] == answers[:20].tolist()
    uno_answers, stack = on_uno("net.h", call, rows[:20], Path())
    assert uno_answers == answers[:20].tolist()
    labels = np.array(predictor.model.preprocessing.target.labels)
    return Measured(
        exported.connections,
        score(report.answer.values(answers * 1.0) if report.answer else labels[answers]),
        score(predictor.predict(test)),
        estimate,
        linked_size(M0, program).flash,
        max(counter.instructions),
        linked_size(UNO, build(UNO, caller("net.h", call), "uno")).flash,
        stack,
    )


def search(name, options):
    path, train = read(options.folder, name, "train")
    is_regression = pd.api.types.is_numeric_dtype(train["target"])
    return evod.run(
        path,
        "target",
        name=f"{name}-{options.seed}-{options.max_bytes or 'any'}",
        url=options.keep / "evod.db",
        kind="regression" if is_regression else "classification",
        holdout=0.0,
        work=options.work,
        seed=options.seed,
        workers=options.workers,
        max_bytes=options.max_bytes,
    )


def contest(name, experiment, options):
    """evod's recommended network, its best validated one within each limit, and the peers."""
    (_, train), (_, test) = (read(options.folder, name, part) for part in ("train", "test"))
    best, sizes = experiment.best(), {m["individual"]: m["bytes"] for m in experiment.front()}
    picks = [best["individual"], *([n for n in sizes if sizes[n] <= most][-1] for most in LIMITS)]
    score = scorer(test, best["metric"])
    measured = {pick: measure(experiment, pick, sizes[pick], test, score) for pick in set(picks)}

    kept = options.keep / f"{name}, {best['metric']}.json"
    if not kept.exists():
        is_regression, is_balanced = (best["metric"] == m for m in ("R²", "balanced accuracy"))
        kept.write_text(json.dumps(frontier(train, test, is_regression, is_balanced, score)))
    return [measured[pick] for pick in picks], json.loads(kept.read_text())


def at_equal_score(results):
    """Where no model of emlearn's scores as well, its best stands in, marked with *."""
    heading(
        *("table", "score", "in float", "bytes", "instructions", "Uno bytes", "Uno RAM"),
        *("emlearn's smallest as good", "bytes", "Uno bytes", "ratio"),
    )
    ratios, uno_ratios = [], []
    for name, ((own, *_), peers) in results.items():
        peer = next((each for each in peers if each["score"] >= own.score), peers[-1])
        short = "" if peer["score"] >= own.score else f", {peer['score']:.1f}*"
        ratios.append(peer["flash"] / own.flash)
        uno_ratios += [peer["uno"] / own.uno_flash] if peer["uno"] else []
        row(
            *(name, f"{own.score:.2f}", f"{own.float_score:.2f}"),
            *map(float, (own.flash, own.instructions, own.uno_flash, own.uno_ram)),
            *(peer["name"] + short, float(peer["flash"])),
            *(float(peer["uno"]) if peer["uno"] else "too large", times(ratios[-1])),
        )
    print(f"\nMedian on the Cortex-M0+: {times(statistics.median(ratios))} less flash.")
    if uno_ratios:
        median = times(statistics.median(uno_ratios))
        print(f"On the Uno: {median}, of the {len(uno_ratios)} where emlearn's model fits.\n")


def within_limits(results):
    heading(
        "table", *(f"{who}, {most // 1024} kB" for most in LIMITS for who in ("evod", "emlearn"))
    )
    scores = []
    for name, ((_, *owns), peers) in results.items():
        cells = []
        for own, most in zip(owns, LIMITS, strict=True):
            peer = [each for each in peers if each["flash"] <= most][-1]
            cells += [f"{own.score:.1f}", f"{peer['score']:.1f} {peer['name'].split()[0]}"]
            scores += [own.score, peer["score"]]
        row(name, *cells)
    row("mean", *(f"{mean:.1f}" for mean in np.reshape(scores, (len(results), -1)).mean(axis=0)))


def costs(results):
    networks = {own for owns, _ in results.values() for own in owns}
    losses = [own.float_score - own.score for own in networks]
    print(f"\nOver these {len(networks)} networks, integers lose {statistics.mean(losses):z.3f}")
    print(f"points on average, and {max(losses):z.2f} at worst.")
    under = sum(own.estimate < own.flash for own in networks)
    over = max((own.estimate / own.flash - 1 for own in networks if own.estimate > 500), default=0)
    print(f"The estimate is under the linked size {under} times.")
    print(f"Above 500 bytes it is at most {over:.1%} over.")


def formats(runs):
    """The smallest and the largest of the recommended networks, and the middle one, in each C."""
    ordered = sorted(runs, key=lambda name: runs[name].best()["connections"])
    print()
    heading("table", "connections", "C", "Cortex-M0+ bytes", "Uno bytes")
    for name in dict.fromkeys([ordered[0], ordered[len(ordered) // 2], ordered[-1]]):
        call = "*net_predict(row, (const char **)row, 0)"
        if runs[name].best()["metric"] == "R²":
            call = "(int32_t)net_predict(row, (const char **)row)"
        for kind, option in (
            ("double", {}),
            ("float", {"single": True}),
            ("int16_t", {"integer": True}),
        ):
            exported = runs[name].export("net.h", **option)
            source = caller("net.h", "net_predict(row)" if exported.integer else call, kind)
            sizes = [linked_size(chip, build(chip, source, "main")).flash for chip in (M0, UNO)]
            row(
                name,
                exported.connections,
                "integer" if exported.integer else kind,
                *map(float, sizes),
            )


def main(arguments):
    parser = argparse.ArgumentParser("scripts/benchmark chips", description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("names", nargs="*", help="by default, every table in the folder")
    parser.add_argument("--work", type=float, default=1e10, help="evod's budget for each table")
    parser.add_argument("--max-bytes", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--keep", type=Path, help="a folder that keeps runs for the next time")
    options = parser.parse_args(arguments)
    every = sorted(path.name.split(".")[0] for path in options.folder.glob("*.train.csv*"))
    with TemporaryDirectory() as folder:
        options.keep = (options.keep or Path(folder)).resolve()
        options.keep.mkdir(exist_ok=True)
        with chdir(folder):
            runs = {name: search(name, options) for name in options.names or every}
            results = {name: contest(name, run, options) for name, run in runs.items()}
            for part in at_equal_score, within_limits, costs:
                part(results)
            formats(runs)
