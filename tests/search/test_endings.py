"""Budgets of evaluations, goals, the playoff and the winner's interval."""

import random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from service.scene import HOURS
from support import output
from support.history import history
from support.runs import begin, load, save

import evod
from evod.core.uncertainty import Estimate, student
from evod.daemon import stopping
from evod.daemon.messages import Answer

LADDER = evod.Space(x=evod.Integer(0, 9))


def rung(genome, seed):
    return genome["x"] + random.Random(seed).gauss(0, 2)


def smooth(x, seed):
    return float(x @ x) + random.Random(seed).gauss(0, 0.001)


@pytest.mark.parametrize(("budget", "replicates"), [(3, 1), (10, 1), (101, 1), (300, 1), (200, 3)])
def test_a_budget_of_evaluations_counts_every_call(budget, replicates):
    calls = []

    def counted(genome, seed):
        calls.append(seed)
        return rung(genome, seed)

    for _ in range(2):  # The second time, there is nothing left to do.
        problem = evod.Problem(counted, LADDER, "maximize")
        best = evod.run(problem, evaluations=budget, replicates=replicates, workers=0).best()
    assert 0.9 * budget <= len(calls) == len(set(calls)) <= budget
    assert best["confirmed"]


def test_a_longer_run_begins_with_the_shorter_one_and_a_raised_budget_equals_it():
    problem = evod.Problem(smooth, evod.Vector(2, -1, 1))
    evod.run(problem, evaluations=100, name="a", url="raised.db", workers=0)
    short = history("raised.db", "a")["evaluations"]
    for url in "raised.db", "long.db":
        evod.run(problem, evaluations=700, name="a", url=url, workers=0)
    assert history("raised.db", "a") == (long := history("long.db", "a"))
    assert long["evaluations"][: len(short)] == short


def test_the_playoff_beats_the_luckiest_mean():
    def winners(playoff):
        search = {"algorithm": "random", "playoff": playoff}
        problem = evod.Problem(rung, LADDER, "maximize")
        runs = (evod.run(problem, trials=250, seed=n, search=search, workers=0) for n in range(12))
        return fmean(run.best()["genome"]["x"] for run in runs)

    assert winners(400) > max(winners(0), 8.8)


def test_a_function_without_noise_gets_no_playoff_and_no_width():
    problem = evod.Problem(lambda genome, seed: genome["x"] / 10, LADDER, "maximize")
    best = evod.run(problem, trials=200, workers=0).best()
    assert (best["fitness"], best["interval"]) == (0.9, (0.9, 0.9))
    assert evod.open().sql("SELECT * FROM playoffs") == []


def test_a_goal_ends_a_run_at_one_trial_on_any_trainers():
    settings = {"task": "xor", "until": 0.02, "trials": 10**6, "training": {"replicates": 4}}
    for workers in 0, 2:
        row = evod.run(**settings, url=f"{workers}.db", workers=workers).status()
    assert row["ended_by"] == "goal"
    assert history("0.db", "xor") == history("2.db", "xor")
    evod.run(**settings | {"until": None, "trials": row["trials"]}, workers=0)
    assert history("evod.db", "xor") == history("0.db", "xor")

    assert evod.run(**settings, url="0.db", workers=0).status()["trials"] == row["trials"]
    assert "has reached its goal" in output("resume", "xor", "--url", "0.db", code=2)
    output("resume", "xor", "--url", "0.db", "--trials", str(row["trials"] + 5))
    assert evod.open("0.db")["xor"].status()["until"] is None


def test_one_lucky_evaluation_reaches_no_goal():
    problem = evod.Problem(rung, LADDER, "maximize")
    row = evod.run(problem, until=11, trials=300, workers=0).status()
    assert evod.open().sql("SELECT max(fitness) AS top FROM outcomes")[0]["top"] > 11
    assert row["ended_by"] == "trials"
    assert (
        evod.run(problem, until=7, trials=300, name="b", workers=0).status()["ended_by"] == "goal"
    )


def evaluate_next(run):
    trials = run.take(1)
    run.receive(trials, Answer(run.job.make_evaluator().evaluate(trials)))


@pytest.mark.parametrize("restart_every", [7, 1000])
def test_a_budget_of_time_has_room_for_the_playoff_and_holds_across_restarts(restart_every):
    database, run = begin("evod.db", "a", {"task": "xor", "time": 100})
    while not run.is_over:
        run.pass_time(0.5)
        if run.has_work:
            evaluate_next(run)
        if run.is_searching and run.state.progress.trials % restart_every == 0:
            save(database, run)
            run = load(database, "a")
    save(database, run)
    experiment = evod.open()["a"]
    assert (experiment.status()["ended_by"], experiment.best()["confirmed"]) == ("seconds", True)
    assert 95 <= experiment.status()["seconds"] <= 101


@pytest.mark.parametrize(("trials", "grace", "ending"), [(0, 10, "failed"), (3, 2, "done")])
def test_what_is_overdue_is_given_up_after_a_grace(trials, grace, ending):
    _, run = begin("evod.db", "a", {"task": "xor", "time": 1})
    for _ in range(trials):
        evaluate_next(run)
    run.pass_time(1 + grace)
    assert not run.is_over
    run.pass_time(0.01)
    assert (run.is_over, run.state.status) == (True, ending)


def test_a_budget_of_time_holds_when_no_trial_ends(monkeypatch):
    monkeypatch.setattr(stopping, "FIRST_GRACE", 0.1)
    with pytest.raises(evod.EvodError, match="first trial takes longer than"):
        evod.run(**HOURS, time="0.1s", workers=1)


def test_twins_are_stored_with_their_parents():
    evod.run(task="xor", trials=600, workers=0)
    found = history("evod.db", "xor")
    assert {row["kind"] for row in found["trials"]} == {"birth", "twin", "retrial"}
    genotypes = {row["id"]: row["genotype"] for row in found["individuals"]}
    develop = evod.open()["xor"].problem.encoding.develop
    for twin in found["twins"]:
        assert develop(twin["genotype"]) == develop(genotypes[twin["individual"]])
        assert (twin["mate"] is not None) == twin["operator"].startswith("crossover")
        assert twin["parent"] in genotypes or twin["operator"] == "founder"


@pytest.mark.parametrize(("freedom", "value"), [(1, 12.706), (2, 4.303), (3, 3.182), (30, 2.042)])
def test_students_quantiles(freedom, value):
    assert student(0.975, freedom) == pytest.approx(value, abs=0.005)


@given(st.lists(st.floats(-1e6, 1e6)), st.lists(st.floats(-1e6, 1e6), min_size=1))
def test_pooling_equals_estimating_at_once(a, b):
    pooled, whole = Estimate.of(a).pooled(Estimate.of(b)), Estimate.of(a + b)
    assert pooled == pytest.approx(whole, rel=1e-6, abs=1e-3)


def test_an_interval_allows_for_a_rare_failure_that_the_samples_missed():
    rng, truth, covered = random.Random(1), 0.01 + 0.005 * 0.5, [0, 0]
    for _ in range(400):
        values = [rng.gauss(0.01, 0.001) + 0.5 * (rng.random() < 0.005) for _ in range(128)]
        for n, surprises in enumerate([(), (0.5,)]):
            low, high = Estimate.of(values).interval(surprises)
            covered[n] += low <= truth <= high
    assert covered[0] < 240
    assert covered[1] > 380


def test_a_stuck_search_starts_afresh_keeps_its_best_and_resumes_exactly():
    """A wide hill hides a narrow, higher one that no small step reaches."""

    def hills(x, seed):
        return round(max(1 - abs(x[0] - 0.1), 1.5 - 40 * abs(x[0] - 0.95)), 3)

    problem = evod.Problem(hills, evod.Vector(1, 0, 1), "maximize")
    search = {"population": 4, "patience": 40, "window": 6}

    def run(url, trials, **changes):
        keys = {"trials": trials, "search": search | changes, "url": url, "workers": 0}
        return evod.run(problem, name="a", **keys).best()["fitness"]

    assert run("patient.db", 4000, patience=0) == 1
    assert run("whole.db", 4000) > 1.49
    for trials in (*range(50, 150, 7), 4000):
        run("parts.db", trials)
    assert history("parts.db", "a") == history("whole.db", "a")
