"""XOR with single evaluations: how good the winners truly are, and how often intervals hold."""

from statistics import fmean, median

import evod
from benchmarks.measuring import heading, row

SEEDS, TRAININGS = 100, 16_384


def main():
    heading("ending", "median true TSSE", "mean", "95% intervals that cover it")
    for name, search in ("playoff", {}), ("no playoff", {"playoff": 0}):
        runs = evod.run_study(
            task="xor", name=name, seeds=SEEDS, search=search, training={"replicates": 1}
        )
        winners = [run.best() for run in runs]
        truths = [
            evod.evaluate("xor", w["genotype"], replicates=TRAININGS)["mean"] for w in winners
        ]
        covered = sum(
            w["interval"][0] <= t <= w["interval"][1] for w, t in zip(winners, truths, strict=True)
        )
        row(name, f"{median(truths):.4f}", f"{fmean(truths):.4f}", f"{covered} of {SEEDS}")
