"""Throw random faults at a run on each database, and compare it with an undisturbed one."""

import argparse
import shutil
import time
from collections import Counter
from contextlib import chdir, nullcontext
from tempfile import mkdtemp

from service import faults
from service.scene import Scene
from support import Processes
from support.postgres import Cluster

SLOW = {
    *(faults.kill_every_trainer, faults.kill_an_idle_trainer, faults.freeze_a_trainer),
    *(faults.terminate_the_daemon, faults.kill_the_daemon, faults.start_two_daemons_at_once),
    *(faults.kill_the_daemon_in_a_commit, faults.restart_postgres, faults.crash_postgres),
    faults.trim_and_delete,
}
"""These take seconds each, and are thrown less often."""


def soak(kind, count, minutes, seed):
    started, thrown = time.monotonic(), Counter()
    with Cluster() if kind == "postgres" else nullcontext() as cluster, Processes() as processes:
        scene = Scene(processes, cluster.new_database() if cluster else "soak.db", cluster, seed)
        choices = faults.OF_TRAINERS + faults.OF_THE_DAEMON + faults.OF_ANY_DATABASE
        choices += faults.OF_POSTGRES if cluster else []
        weights = [1 if fault in SLOW else 3 for fault in choices]
        for number, fault in enumerate(scene.rng.choices(choices, weights, k=count), 1):
            print(f"{kind} {number}/{count}: {fault.__name__}", flush=True)
            time.sleep(scene.rng.uniform(0, 0.25))
            fault(scene)
            scene.wait_for_progress()
            thrown[fault] += 1
            if time.monotonic() - started > 60 * minutes:
                break
        if not cluster:
            for fault in faults.hold_a_read_transaction, faults.hold_a_write_transaction:
                print(f"{kind}: {fault.__name__} for a minute", flush=True)
                fault(scene, seconds=60)
                scene.wait_for_progress()
        scene.check()
        scene.stop()
        trials = ", ".join(f"{row['name']} {row['trials']:,}" for row in scene.lab.status())
    print(
        f"{kind}: {thrown.total()} faults of {len(thrown)} kinds (trials: {trials}). The history "
        f"and the weights are those of an undisturbed run ({time.monotonic() - started:.0f} s)."
    )


def main():
    parser = argparse.ArgumentParser("scripts/soak", description=__doc__)
    parser.add_argument("--faults", type=int, default=200, help="on each database; default: 200")
    parser.add_argument("--minutes", type=float, default=60, help="throw none after that long")
    parser.add_argument("--seed", type=int, default=1, help="decides the faults and their order")
    parser.add_argument("--only", choices=["sqlite", "postgres"])
    options = parser.parse_args()
    for kind in [options.only] if options.only else ["sqlite", "postgres"]:
        folder = mkdtemp(prefix="evod-soak-")
        print(f"If it fails, the logs stay in {folder}.")
        with chdir(folder):
            soak(kind, options.faults, options.minutes, options.seed)
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
