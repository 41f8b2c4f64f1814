"""The report's samples, against what plain Python makes of the whole history."""

from collections import Counter
from functools import cache
from itertools import permutations
from random import Random
from statistics import median

import pytest

import evod
from evod.store import trends
from evod.views import history
from evod.views.genomes import genes
from evod.views.noise import Noise
from evod.views.traits import Traits

SEARCHES = {
    "islands": {"population": 8, "islands": 3, "migration_interval": 10, "merge_twins": False},
    "generational": {"population": 10, "algorithm": "generational"},
}


def run(url, search, trials=155):
    training = {"epochs": 50}
    return evod.run(task="xor", url=url, workers=0, trials=trials, search=search, training=training)


def populations_of(experiment):
    return history.History(experiment, experiment.status()["trials"])


@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
def test_populations_and_payoffs_agree_with_the_whole_history(url, search):
    experiment, lab = run(url, search), evod.open(url)
    stays = lab.sql("SELECT * FROM membership")
    people = {row["id"]: row for row in lab.sql("SELECT * FROM individuals")}
    links = lab.sql("SELECT * FROM lineage")

    def alive(trial):
        return sorted(
            (stay["island"], stay["individual"])
            for stay in stays
            if stay["entered_trial"] <= trial < (stay["left_trial"] or 10**9)
        )

    with experiment.database.reading() as connection:
        for trials in [0], [3, 9, 10, 77, 78], list(range(155)):
            assert trends.populations(connection, experiment.id, trials) == list(map(alive, trials))
    payoffs = populations_of(experiment).payoffs()

    assert {row.operator for row in payoffs} == {row["operator"] for row in people.values()}
    for row in payoffs:
        ids = {id_ for id_, person in people.items() if person["operator"] == row.operator}
        assert row.births == len(ids)
        assert row.entered == len(ids & {stay["individual"] for stay in stays}) / len(ids)
        if row.operator == "founder":
            assert (row.improved, row.gain) == (None, None)
            continue
        steps = [
            min(people[link["parent"]]["mean"] for link in links if link["child"] == id_)
            - people[id_]["mean"]
            for id_ in ids
        ]
        gains = [step for step in steps if step > 0]
        assert row.improved == len(gains) / len(ids)
        assert row.gain == (median(gains) if gains else None)

    found = populations_of(experiment)
    first = "SELECT individual FROM population WHERE rank = 1 ORDER BY loss LIMIT 1"
    assert [{"individual": found.leaders[-1].id}] == evod.open(url).sql(first)
    assert len(found.island_leaders()) == search.get("islands", 1)


def test_growth_that_is_written_back_counts_for_the_operator_that_bred_it(url):
    experiment = evod.run(
        task="xor",
        url=url,
        workers=0,
        trials=30,
        network={"encoding": "modular"},
        search={"inheritance": "lamarckian", "population": 6, "window": 2, "retrials": 0.0},
        growth={"until": 0.0, "steps": 2},
    )
    with experiment.database.reading() as connection:
        births = trends.births(connection, experiment.id, range(1, 100), 1, 1)
    trials = evod.open(url).sql("SELECT tsse FROM trials ORDER BY trial")
    assert evod.open(url).sql("SELECT id FROM individuals WHERE operator = 'write-back'")
    assert [birth.mean for birth in births] == [row["tsse"] for row in trials]
    assert [(birth.operator, birth.entered) for birth in births[:6]] == [("founder", True)] * 6


def test_generations_are_seen_whole():
    found = populations_of(run("evod.db", SEARCHES["generational"], trials=35))
    assert found.moments == [10, 20, 30, 35]


def test_frequencies_and_distance_are_of_the_living():
    experiment = run("evod.db", {"population": 10})
    living = evod.open().sql("SELECT individual, genotype FROM population")
    outputs = [experiment.show(row["individual"])["network"][-1] for row in living]
    traits = Traits(populations_of(experiment), experiment.best()["genotype"])
    shares = traits.frequencies()
    for source in "x1", "x2", "bias":
        assert shares[f"{source} → y"][-1] == sum(source in line for line in outputs) / 10
    assert set(list(shares)[: experiment.best()["connections"]]) == traits.winning
    links = [set(genes(experiment.problem, row["genotype"])) for row in living]
    pairs = list(permutations(links, 2))
    lacking = sum(len(a - b) for a, b in pairs) / sum(len(a) for a, _ in pairs)
    assert traits.distance()[-1] == pytest.approx(lacking)


@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
def test_families_are_shares_of_the_pedigree(search):
    experiment = run("evod.db", search)

    @cache
    def blood(id_):
        parents = experiment.individual(id_).parents
        mixed = sum(map(blood, parents), Counter())
        return Counter({one: part / len(parents) for one, part in mixed.items()} or {id_: 1})

    found = populations_of(experiment)
    moments, shares = found.families()
    assert moments == found.moments
    for moment, members in enumerate(found.members):
        expected = sum((blood(member.id) for member in members), Counter())
        assert {one: row[moment] for one, row in shares.items() if row[moment]} == pytest.approx(
            {one: part / len(members) for one, part in expected.items()}
        )


def noisy(x, seed):
    return x["n"] + Random(seed).gauss(0, 2)


def test_a_maximised_function_with_twins_and_single_evaluations(url):
    problem = evod.Problem(noisy, evod.Space(n=evod.Integer(0, 150)), "maximize")
    experiment, lab = evod.run(problem=problem, url=url, trials=400, workers=0), evod.open(url)
    payoffs = populations_of(experiment).payoffs()
    twins = Counter(row["operator"] for row in lab.sql("SELECT operator FROM twins"))
    assert twins
    assert {row.operator: row.twins for row in payoffs if row.twins} == twins
    everyone = experiment.lineage  # Its `gain` is worked out apart from the payoffs'.
    born = [everyone(row["id"], 0)[0] for row in lab.sql("SELECT id FROM individuals")]
    for row in payoffs:
        gains = [b["gain"] for b in born if b["operator"] == row.operator and b["gain"] is not None]
        assert row.improved == (sum(gain > 0 for gain in gains) / len(gains) if gains else None)

    once = lab.sql("SELECT id FROM individuals WHERE evaluations = 1")[0]["id"]
    low, high = Noise(experiment, 400).interval(experiment.individual(once))
    assert (high - low) / 2 == pytest.approx(1.96 * 2, rel=0.25)


def test_a_long_run_is_sampled(monkeypatch):
    experiment = run("evod.db", SEARCHES["islands"])
    for name, value in {"LONG": 100, "MOMENTS": 3, "DOTS": 5, "BIRTHS": 40}.items():
        monkeypatch.setattr(history, name, value)
    found = populations_of(experiment)
    assert found.moments == [1, 12, 155]
    assert len(found.dots) == 5
    births = len(evod.open().sql("SELECT id FROM individuals"))
    assert sum(row.births for row in found.payoffs()) == pytest.approx(births, abs=2)
