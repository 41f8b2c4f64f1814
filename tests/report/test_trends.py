"""The report's samples, against what plain Python makes of the whole history."""

from statistics import median

import pytest

import evod
from evod.report import history
from evod.store import trends

SEARCHES = {
    "islands": {"population": 8, "islands": 3, "migration_interval": 10, "merge_twins": False},
    "generational": {"population": 10, "algorithm": "generational"},
}


def run(url, search, trials=155):
    training = {"epochs": 50}
    return evod.run(task="xor", url=url, workers=0, trials=trials, search=search, training=training)


def populations_of(experiment):
    with experiment.database.reading() as connection:
        trials = experiment.status()["trials"]
        return history.Populations(connection, experiment.id, experiment.problem.encoding, trials)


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
        payoffs = history.payoffs(connection, experiment.id, search.get("islands", 1))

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
    assert len(found.islands) == search.get("islands", 1)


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
        births = history.dots(connection, experiment.id, 1)
    trials = evod.open(url).sql("SELECT tsse FROM trials ORDER BY trial")
    assert evod.open(url).sql("SELECT id FROM individuals WHERE operator = 'write-back'")
    assert [birth.tsse for birth in births] == [row["tsse"] for row in trials]
    assert [(birth.operator, birth.entered) for birth in births[:6]] == [("founder", True)] * 6


def test_generations_are_seen_whole():
    found = populations_of(run("evod.db", SEARCHES["generational"], trials=35))
    assert found.moments == [10, 20, 30, 35]


def test_frequencies_are_shares_of_the_living():
    experiment = run("evod.db", {"population": 10})
    living = [row["individual"] for row in evod.open().sql("SELECT individual FROM population")]
    outputs = [experiment.show(id_)["network"][-1] for id_ in living]
    winner = experiment.problem.encoding.develop(experiment.best()["genotype"])
    found = populations_of(experiment)
    shares = found.frequencies(winner)
    for source in "x1", "x2", "bias":
        assert shares[source, "y"][-1] == sum(source in line for line in outputs) / 10
    assert set(list(shares)[: winner.connections]) == found.link_names(winner)


def test_a_long_run_is_sampled(monkeypatch):
    experiment = run("evod.db", SEARCHES["islands"])
    for name, value in {"LONG": 100, "MOMENTS": 3, "DOTS": 5, "BIRTHS": 40}.items():
        monkeypatch.setattr(history, name, value)
    assert populations_of(experiment).moments == [1, 12, 155]
    with experiment.database.reading() as connection:
        assert len(history.dots(connection, experiment.id, 3)) == 5
        assert sum(row.births for row in history.payoffs(connection, experiment.id, 3)) == 40
