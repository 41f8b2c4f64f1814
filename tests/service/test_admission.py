"""What would stall the daemon is refused before it is stored."""

import json
import time
from pathlib import Path

import pytest
from service.scene import disc, status, submit

import evod

LARGE = {"network": {"hidden": 500}}
GENERATIONS = {"algorithm": "generational", "population": 100_000}


class Dear:
    """A genome that is small, and slow to make."""

    def random_genotype(self, rng):
        until = time.thread_time() + 0.005
        while time.thread_time() < until:
            pass
        return rng.random()

    def mutate(self, genotype, rng):
        return rng.random()


def on(genome):
    return {"problem": evod.Problem(lambda genome, seed: 0.0, genome)}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (LARGE | {"search": GENERATIONS}, r"100,000 genotypes of 253.5 kB .* 25.4 GB.*population"),
        (LARGE | {"search": {"window": 10_000}}, r"2.5 GB.*Lower search.window,"),
        (LARGE | {"search": {"islands": 100}}, "search.window or search.islands"),
        (LARGE | {"seeds": 100}, "search.window or seeds"),
        (LARGE | {"search": {"population": 100_000}}, "in memory.*Lower search.population"),
        ({"search": {"population": 100_000, "islands": 1000}}, "in memory"),
        ({"search": {"window": 10_000}, "training": {"replicates": 100_000}}, "Lower replicates"),
        (on(evod.Vector(10_000, 0, 1)) | {"search": {"window": 10_000}}, "at once"),
        (on(Dear()) | {"search": {"window": 10_000}}, "at once, which takes about"),
        (disc(40) | {"search": {"population": 100_000, "islands": 1000}}, "in memory"),
    ],
)
def test_it_is_refused(settings, message):
    with pytest.raises(evod.InputError, match=message):
        submit("evod.db", "a", **settings)
    assert not Path("evod.db").exists()


@pytest.mark.parametrize(
    "settings",
    [LARGE, {"search": GENERATIONS | {"population": 10_000}}, {"search": {"window": 10_000}}],
)
def test_what_is_large_in_one_way_alone_is_taken(settings):
    assert list(submit("evod.db", "a", **settings)) == ["a"]


def test_one_that_an_older_evod_stored_fails_and_the_others_run():
    lab = submit("evod.db", "huge", **LARGE)
    settings = json.loads(lab.sql("SELECT settings FROM experiments")[0]["settings"])
    settings["search"]["window"] = 10_000
    with lab.database.writing() as connection:
        connection.exec_driver_sql("UPDATE experiments SET settings = ?", (json.dumps(settings),))
    evod.run(task="xor", trials=20, workers=0)
    assert "It would breed 10,000 genotypes" in status(lab, "huge")["reason"]
    assert [row["status"] for row in lab.status()] == ["failed", "done"]
