"""Every kind of genome improves, repeats exactly, and can be read without its code."""

import itertools
import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
from functions import own_problems
from hypothesis import given
from hypothesis import strategies as st
from support import output
from support.history import history
from support.runs import begin, load, save

import evod
from evod.api.plan import plan_one
from evod.core.settings import SearchSettings
from evod.daemon.evaluation import Evaluation


def states(url):
    return evod.open(url).sql("SELECT individual, content FROM weights ORDER BY 1")


@pytest.mark.parametrize("kind", own_problems.ALL)
def test_it_improves_and_resumes_exactly_from_any_moment(kind):
    """The second run is dropped and loaded again and again, in its playoff too."""
    problem, settings = getattr(own_problems, kind), {"evaluations": 340, "seed": 3}
    whole = evod.run(problem, **settings, name="a", url="whole.db", workers=0)
    founders = [whole.show(n)["fitness"] for n in range(1, 11)]
    sign = 1 if problem.direction == "maximize" else -1
    assert sign * whole.best()["fitness"] > np.quantile(sign * np.array(founders), 0.8) - 0.1

    written, rng = {"problem": problem, **settings}, Random(1)
    database, run = begin("broken.db", "a", written)
    catalogue, calls = plan_one("a", "broken.db", written).catalogue, 0
    evaluation = Evaluation(run.job)
    while not run.is_over:
        batches = [run.take(1) for _ in range(3) if run.has_work]
        for trials in rng.sample(batches, len(batches)):
            run.receive(trials, evaluation.answer(trials))
        calls += len(batches)
        if rng.random() < 0.15 and not run.is_over:
            save(database, run)
            run = load(database, "a", catalogue)
    save(database, run)
    assert history("broken.db", "a") == history("whole.db", "a")
    assert states("broken.db") == states("whole.db")
    assert bool(states("whole.db")) == (kind == "inheriting")
    assert 244 + 8 <= calls <= 340


@pytest.mark.parametrize("algorithm", ["genitor", "generational", "random"])
@pytest.mark.parametrize("kind", ["space", "front", "controller", "matrix", "own"])
def test_every_command_reads_it(kind, algorithm):
    search = {"algorithm": algorithm}
    best = evod.run(
        getattr(own_problems, kind), name="a", trials=60, search=search, workers=0
    ).best()
    assert json.loads(output("best", "a", "--json"))["genome"] == best["genome"]
    assert f"winner is individual {best['individual']}" in output("best", "a")
    assert "fitness" in output("status")
    assert "recommended" in output("front", "a") or kind == "front"
    assert "Individual 1: founder" in output("show", "a", "1")
    assert str(best["individual"]) in output("lineage", "a")
    assert "no trained network" in output("export", "a", "a.c", code=2)


def test_a_cost_gives_a_front():
    experiment = evod.run(own_problems.front, trials=400, workers=0)
    rows = experiment.front()
    assert [row["cost"] for row in rows] == [10 * row["genome"]["width"] for row in rows]
    assert all(
        a["cost"] < b["cost"] and a["fitness"] < b["fitness"] for a, b in itertools.pairwise(rows)
    )
    assert len(rows) > 8
    assert rows[0]["cost"] == 40
    assert rows[-1]["fitness"] > 0


def test_other_numbers_go_to_sql(url):
    best = evod.run(own_problems.space, trials=30, url=url, workers=0).best()
    assert best["metrics"] == {"parameters": 10 * best["genome"]["width"]}
    rows = evod.open(url).sql(
        "SELECT genotype, value FROM outcomes JOIN metrics USING (experiment_id, trial, replicate)"
    )
    assert len(rows) == 30
    assert all(row["value"] == 10 * json.loads(row["genotype"])["width"] for row in rows)


def test_state_passes_from_parent_to_child():
    experiment = evod.run(own_problems.inheriting, trials=200, workers=0)
    assert np.abs(experiment.state()["x"]).max() < 10 * 0.7**3  # More than three steps.


def test_a_subclass_of_genome_may_name_its_attributes_as_it_likes():
    class Bits(evod.Genome):
        size = description = reads = read = write = checked = tuned = axes = 6

        def random_genotype(self, rng):
            return [rng.randrange(2) for _ in range(self.size)]

        def mutate(self, bits, rng):
            bits[rng.randrange(self.size)] ^= 1
            return bits

    problem = evod.Problem(lambda bits, seed: sum(bits), Bits(), "maximize")
    assert evod.run(problem, evaluations=100, workers=0).best()["genome"] == [1] * 6


def test_founders_come_first():
    founder = {"width": 60, "rate": 0.01, "act": "tanh"}
    founders = [founder, json.dumps(founder | {"width": 5})]
    experiment = evod.run(own_problems.space, founders=founders, trials=5, workers=0)
    assert [experiment.show(n)["genome"]["width"] for n in (1, 2)] == [60, 5]
    with pytest.raises(evod.InputError, match=r"founders: 999 is not within Integer\(4, 256"):
        evod.run(own_problems.space, founders=[founder | {"width": 999}])


def test_options_reach_the_function_as_they_were_given():
    options, seen = [(8, 8), dict, None, 1.5], []

    def note(genome, seed):
        seen.append(genome["option"])
        return 0

    evod.run(evod.Problem(note, evod.Space(option=evod.Choice(*options))), trials=40, workers=0)
    assert {options.index(option) for option in seen} == {0, 1, 2, 3}


@given(st.floats(-1e9, 1e9), st.floats(1e-3, 1e9), st.booleans(), st.booleans(), st.randoms())
def test_genes_stay_within_their_range(low, width, log, whole, rng):
    low = abs(low) + 1 if log else low
    low, high = (int(low), int(low + width) + 1) if whole else (low, low + width)
    gene = (evod.Integer if whole else evod.Real)(low, high, log=log)
    space = evod.Space(x=gene).tuned(SearchSettings())
    a, b = space.random_genotype(rng), space.random_genotype(rng)
    for _ in range(20):
        a, b = b, space.mutate(space.crossover(a, b, rng), rng)
        assert low <= b["x"] <= high
        assert isinstance(b["x"], int if whole else float)


def test_a_log_range_is_even_in_its_logarithm():
    gene, rng = evod.Real(1e-4, 1, log=True), Random(1)
    counts, _ = np.histogram([gene.draw(rng) for _ in range(8000)], [1e-4, 1e-3, 0.01, 0.1, 1])
    assert counts == pytest.approx([2000] * 4, rel=0.08)


def test_a_controller_gains_units_and_stays_feedforward():
    genome, rng = evod.Controller(3, 2), Random(1)
    a, b, hidden = genome.random_genotype(rng), genome.random_genotype(rng), 0
    for _ in range(1500):
        a, b = b, genome.mutate(genome.crossover(a, b, rng), rng)
        assert genome.checked(b) == b
        assert all(-1 <= value <= 1 for value in genome.develop(b)([0.3, -2, 5]))
        hidden += any("h" in link for link in b)
    assert hidden > 100
    network = genome.develop({"x1>h5": 2.0, "b>h5": -1.0, "h5>y2": 0.5, "x3>y1": 1.0})
    assert network([1, 0, 0.2]) == pytest.approx([np.tanh(0.2), np.tanh(0.5 * np.tanh(1))])


def test_controllers_with_the_same_gains_lie_together_for_the_guess():
    place = evod.Controller(2, 1).coordinates
    direct = place({"x1>y1": 3.0, "x2>y1": -1.0})
    assert place({"x1>h4": 2.0, "x2>y1": -1.0, "h4>y1": 1.5}) == direct
    assert np.sign(direct).tolist() == [0, 1, -1]
    assert place({"x1>y1": 30.0}) == pytest.approx(place({"x1>y1": 15.0}), rel=0.01)


def test_a_controller_grows_the_hidden_unit_that_xor_needs():
    def errors(controller, seed):
        return sum((controller([a, b])[0] + a * b) ** 2 for a in (-1, 1) for b in (-1, 1))

    problem = evod.Problem(errors, evod.Controller(2, 1))
    assert evod.run(problem, until=1, trials=4000, workers=0).best()["fitness"] <= 1


def test_ask_and_tell_has_the_history_of_a_run():
    def search():
        return evod.Search(own_problems.genes, "maximize", name="a", evaluations=70, url="told.db")

    first = search()
    early = [first.ask() for _ in range(4)]
    with pytest.raises(evod.InputError, match=r"widen search\.window"):
        first.ask()
    for asked in early[:0:-1]:  # The first is never told, and so is asked again.
        first.tell(asked, own_problems.tuned(asked.genome, asked.seed))
    with pytest.raises(evod.InputError, match="told already"):
        first.tell(early[1], 0)
    for asked in (second := search()):
        second.tell(asked, own_problems.tuned(asked.genome, asked.seed))
    run = evod.run(own_problems.space, name="a", evaluations=70, url="run.db", workers=0)
    assert history("told.db", "a") == history("run.db", "a")
    assert second.best() == run.best()
    assert search().ask() is None


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: evod.Real(1, 1), "the lower first"),
        (lambda: evod.Real(0, 1, log=True), "above 0"),
        (lambda: evod.Integer(0.5, 3), "whole number"),
        (lambda: evod.Choice("a", "a"), "names that differ"),
        (lambda: evod.Space(x=(1, 2)), "x: a gene is"),
        (lambda: evod.Vector(3, [0, 0], 1), "one number, or 3"),
        (lambda: evod.Matrix(2, 1, rewrites=3), "rewrites: no effect on a Matrix"),
        (lambda: evod.Problem(lambda genome: 0, own_problems.genes), r"function\(genome, seed\)"),
        (lambda: evod.Problem(own_problems.tuned, {"x": 1}), "The genome is a Space"),
        (lambda: evod.Problem(own_problems.tuned, own_problems.genes, "up"), "direction"),
        (lambda: evod.run(own_problems.space, work=1e6), "no such budget"),
        (lambda: evod.run(own_problems.space, evaluations=2), "need 3, not 2"),
        (lambda: evod.run(own_problems.space, training={"epochs": 3}), "only for patterns"),
        (lambda: evod.run(own_problems.own, search={"mutation": 0.5}), "no effect"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(make, message):
    with pytest.raises(evod.InputError, match=message):
        make()
    assert not list(Path().iterdir())


def test_an_operator_that_raises_fails_its_run_and_is_named():
    problem = evod.Problem(own_problems.sphere, evod.Vector(2, 0, 1), mutate=lambda x, rng: x[5])
    with pytest.raises(evod.EvodError, match=r"raised IndexError.* in test_genomes\.py, line"):
        evod.run(problem, workers=0)
