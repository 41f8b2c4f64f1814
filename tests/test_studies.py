"""Sweeps, comparisons, forks and the genealogy."""

import csv
import json
import math
from pathlib import Path
from random import Random
from statistics import median
from xml.etree import ElementTree

import numpy as np
import pytest
from functions import own_problems
from scipy import stats
from support import ROOT, output
from support.history import history

import evod
from evod.core.wording import figure
from evod.results.compare import quartiles
from evod.results.significance import holm, mann_whitney

STUDY = """
[experiments.study]
task = "copy"
trials = 90
seeds = 4
sweep = { "search.algorithm" = ["genitor", "random"], search.population = [6, 12] }
search = { bias = 1.9, confirmations = 2 }
training = { epochs = 1, replicates = 2 }
"""


def test_a_study_is_run_compared_and_steered_as_one():
    Path("evod.toml").write_text(STUDY)
    lab = evod.run_config(workers=0) and evod.open()
    assert len(lab.status("study")) == 16
    one = lab["study:algorithm=random,population=12-3"]
    assert (one.settings.seed, one.settings.search.population) == (3, 12)

    rows = json.loads(output("compare", "study", "--json"))
    assert [row["variant"]["search.algorithm"] for row in rows] == ["genitor"] * 2 + ["random"] * 2
    assert [row["best"] for row in rows] == [True, False, False, False]
    results = [[run.best()["fitness"] for run in lab.experiments(row["name"])] for row in rows]
    for row, values in zip(rows, results, strict=True):
        assert [row["q1"], row["median"], row["q3"]] == pytest.approx(
            np.quantile(values, [0.25, 0.5, 0.75])
        )
        assert row["confirmed"]
        for command in "status", "compare":
            (line,) = (
                line for line in output(command, "study").splitlines() if row["name"] in line
            )
            assert figure(median(values)) in line
    assert [row["p"] for row in rows[1:]] == holm(
        [mann_whitney(r, results[0]) for r in results[1:]]
    )
    assert rows[0]["trials_to_goal"] < 90
    table = list(csv.DictReader(output("compare", "study", "--csv").splitlines()))
    assert [float(line["median"]) for line in table] == [row["median"] for row in rows]
    assert table[0]["search.algorithm"] == "genitor"
    output("compare", "study", "-o", "curves.svg")
    assert "<svg" in Path("curves.svg").read_text()

    lab.resume("study", trials=100)
    assert {row["status"] for row in lab.status()} == {"queued"}
    with pytest.raises(evod.InputError, match="cannot name both"):
        evod.run(task="xor", name="study")
    lab.delete("study")
    assert lab.status() == []


def test_a_function_is_compared_in_its_own_direction():
    sweep = {"search.algorithm": ["random", "genitor"]}
    evod.run_study(own_problems.own, name="bits", seeds=5, sweep=sweep, trials=150, workers=0)
    best, worst = evod.open().compare("bits", goal=22)
    assert best["variant"] == {"search.algorithm": "genitor"}
    assert (best["reached"], worst["reached"], worst["trials_to_goal"]) == (5, 0, None)
    assert worst["p"] == pytest.approx(2 / math.comb(10, 5))
    evod.run(task="xor", trials=5, workers=0)
    assert "cannot be compared" in output("compare", "bits", "xor", code=2)
    assert "should be a number" in output("compare", "bits", "--goal", "nan", code=2)


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("search.mutaton=0.1,0.2", "Did you mean 'mutation'"),
        ("search.bias=1.5,1.5", "used twice"),
        ("network.rewrites=1,2", "no effect"),
        ("seeds=1,2", "cannot be swept"),
    ],
)
def test_a_wrong_sweep(sweep, message):
    assert message in output("submit", "--task", "xor", "--sweep", sweep, code=2)


def test_the_statistics_are_scipys():
    rng = Random(1)
    for sizes, method in ((3, 5), "exact"), ((10, 10), "exact"), ((50, 40), "asymptotic"):
        digits = 9 if method == "exact" else 1  # Only there does SciPy allow for ties.
        a, b = (
            [round(rng.gauss(n / 2, 1), digits) for _ in range(size)]
            for n, size in enumerate(sizes)
        )
        assert mann_whitney(a, b) == pytest.approx(stats.mannwhitneyu(a, b, method=method).pvalue)
        assert quartiles(a) == pytest.approx(np.quantile(a, [0.25, 0.5, 0.75]))
    assert mann_whitney([1, 1, 1], [1, 1]) == 1
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


ORIGINS = {
    "islands": {"task": "xor", "search": {"islands": 2, "population": 8, "migration_interval": 9}},
    "generational": {"task": "xor", "search": {"algorithm": "generational", "population": 10}},
    "table": {
        "data": ROOT / "examples/penguins.csv",
        "target": "Species",
        "training": {"epochs": 1},
    },
    "front": {"problem": own_problems.front},
    "inheriting": {"problem": own_problems.inheriting},
}


@pytest.mark.parametrize("kind", ORIGINS)
def test_a_fork_with_no_change_repeats_its_origin(kind):
    origin = evod.run(**ORIGINS[kind], name="a", trials=45, workers=0)
    code = {"problem": ORIGINS[kind].get("problem"), "workers": 0}
    fork = evod.fork("a", "b", at=27, **code)
    assert (fork.status()["origin"], fork.status()["origin_trial"]) == ("a", 27)
    assert history("evod.db", "b") == history("evod.db", "a")
    assert fork.best() == origin.best()


@pytest.mark.parametrize(
    "search",
    [{"mutation": 0.3}, {"population": 5}, {"algorithm": "generational"}, {"merge_twins": True}],
)
def test_a_fork_keeps_the_past_and_changes_the_future(search, url):
    shared = {"url": url, "workers": 0}
    first = {"population": 12, "window": 2, "merge_twins": False}
    evod.run(task="xor", name="a", trials=150, search=first, **shared)
    evod.fork("a", "b", at=60, search=search, **shared)
    a, b = (history(url, name)["evaluations"] for name in "ab")
    assert a[: 60 * 16] == b[: 60 * 16]
    assert a != b
    assert len(a) == len(b)
    evod.open(url).delete("a")
    evod.fork("b", "c", at=100, **shared)
    assert history(url, "c") == history(url, "b")


def test_a_fork_does_not_call_a_function_again_for_the_past():
    calls = []

    def counted(x, seed):
        calls.append(seed)
        return {"fitness": x[0] / (seed % 7), "size": seed % 3}

    problem = evod.Problem(counted, evod.Vector(2, 0, 1), cost="size")
    evod.run(problem, name="a", trials=50, workers=0)
    first = list(calls)
    with pytest.raises(evod.InputError, match="Name the code"):
        evod.fork("a", "b", at=40)
    evod.fork("a", "b", at=40, problem=problem, workers=0)
    assert calls[len(first) :] == first[40:]
    assert history("evod.db", "b") == history("evod.db", "a")


def test_the_fork_command():
    evod.run(task="xor", trials=50, workers=0)
    output("fork", "xor", "b", "--at", 20, "--set", "seed=2", "--trials", 30, "--workers", 1)
    assert evod.open()["b"].status()["trials"] == 30
    for arguments, message in (
        (["b"], "cannot name both"),
        (["c", "--at", "51"], "has had 50 trials"),
        (["c", "--set", "training.rate=1"], "a fork can change"),
        (["c", "--set", "search.migrants=1"], "no effect"),
        (["c", "--trials", "10"], "at least 50"),
    ):
        assert message in output("fork", "xor", *arguments, code=2)


def test_the_genealogy_as_graphml(url):
    genes = evod.Space(x=evod.Real(0, 1), tag=evod.Choice("<a>", "&"))
    problem = evod.Problem(lambda genome, seed: genome["x"], genes)
    evod.run(problem, name="<&>", trials=60, url=url, workers=0)
    output("lineage", "<&>", "-o", "all.graphml", "--url", url)
    root, found = ElementTree.parse("all.graphml"), history(url, "<&>")
    nodes = {
        int(n.get("id")): n.find("{*}data[@key='genotype']").text
        for n in root.iterfind(".//{*}node")
    }
    assert nodes == {row["id"]: row["genotype"] for row in found["individuals"]}
    edges = [(int(e.get("target")), int(e.get("source"))) for e in root.iterfind(".//{*}edge")]
    assert edges == [(row["child"], row["parent"]) for row in found["lineage"]]


def test_status_and_best_agree_on_a_noisy_table():
    """There the recommendation goes by the scores' standard error, in the daemon and after it."""
    rng = np.random.default_rng(5)
    x = rng.normal(size=(80, 8))
    y = x @ 0.7 ** np.arange(8) + rng.normal(size=80)
    experiment = evod.run(x, y, trials=60, training={"epochs": 2}, workers=0)
    best = max(row["score"] for row in experiment.front())
    assert experiment.best()["score"] < best - 0.004
    assert experiment.status()["result"] == experiment.best()["test_score"]
