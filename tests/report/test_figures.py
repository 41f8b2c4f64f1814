"""What the charts and tables of the views hold, before anything draws them."""

from itertools import count

import numpy as np
import pytest

import evod
from evod.core.objective import Objective
from evod.views.experiment import ExperimentView
from evod.views.figures.axes import fitness_axis
from evod.views.study import studies


def view_of(experiment):
    return ExperimentView(experiment, experiment.status())


def searched(function, genome, trials=60, **settings):
    return view_of(evod.run(evod.Problem(function, genome), trials=trials, workers=0, **settings))


def scale(figure):
    return figure.spec["layer"][0]["encoding"]["y"]["scale"]["domain"]


def variants_of(*names):
    return {name: list(map(view_of, runs)) for name, runs in evod.open().variants(names).items()}


@pytest.mark.parametrize("offset", [0, -1e9, 1e9])
def test_an_axis_is_filled_by_its_values_however_far_from_zero(offset):
    low, high = fitness_axis(Objective("f", True), [offset + 7, offset + 20])["scale"]["domain"]
    assert low < offset + 7 < offset + 20 < high < low + 16


def test_hopeless_births_do_not_flatten_the_progress():
    calls = count(1)
    view = searched(lambda x, seed: x[0] + 1e3 * (next(calls) % 6 == 0), evod.Vector(1, 0, 1))
    assert sum(dot.mean > 100 for dot in view.history.dots) > 5
    assert scale(view.progress)[1] < 2


def test_failures_that_differ_only_in_numbers_have_one_cause():
    def greedy(x, seed):
        if x[0] > 0.7:
            raise MemoryError(f"{x[0] - 0.8:e} bytes at {object()}")
        return 1 / int(x[0] > 0.3)

    failed, causes = searched(greedy, evod.Vector(1, 0, 1)).failures
    assert sorted(cause.latest.message[:6] for cause in causes) == ["Memory", "ZeroDi"]
    assert sum(cause.times for cause in causes) == failed > 4


def test_traits_are_named_so_that_each_reads_one_way():
    genes = evod.Space(on=evod.Choice(True, False), n=evod.Integer(0, 99))
    traits = searched(lambda genome, seed: genome["n"], genes, name="genes").frequencies
    names = scale(traits)
    assert {"on = true", "on = false"} < set(names)
    assert any(" ≤ n < " in name for name in names)


def test_a_controller_s_traits_are_its_connections():
    traits = searched(lambda net, seed: abs(net([1])[0] - 0.5), evod.Controller(1, 1)).frequencies
    assert set(scale(traits)) <= {
        f"{source} → {unit}, {sign}"
        for source in ("x1", "bias", "hidden")
        for unit in ("y1", "hidden")
        for sign in ("positive", "negative")
    }


def test_the_families_before_a_restart_are_drawn():
    view = searched(lambda x, seed: max(x[0], 0.5), evod.Vector(1, 0, 1), trials=250)
    moments, shares = view.history.families()
    assert max(shares) > 100, "It has restarted."
    assert np.sum(list(shares.values())[:8], axis=0)[len(moments) // 2] > 0.5


def test_a_large_study_draws_its_best_variants_and_no_two_alike():
    problem = evod.Problem(lambda x, seed: x[0], evod.Vector(1, 0, 1))
    sweep = {"seed": list(range(1, 19)), "search.confirmations": [2]}
    evod.run_study(problem=problem, name="s", trials=2, sweep=sweep, workers=0)
    (study,) = studies(variants_of("s"))
    best = [row["name"].removeprefix("s:") for row in evod.open().compare("s")][:16]
    assert list(study.curves.key) == best
    assert len(set(study.curves.key.values())) == 16


def test_runs_without_a_result_count_as_they_do_in_compare():
    def fragile(x, seed):
        return x[0] if is_sound else 1 / 0

    problem, is_sound = evod.Problem(fragile, evod.Vector(1, 0, 1), version="1"), True
    evod.run_study(problem=problem, name="s", seeds=1, sweep={"trials": [5]}, workers=0)
    is_sound = False
    with pytest.raises(evod.EvodError, match="every evaluation failed"):
        evod.run_study(problem=problem, name="s", seeds=3, sweep={"trials": [5, 6]}, workers=0)
    (study,) = studies(variants_of("s"))
    assert study.rows == evod.open().compare("s")
    assert [(row["runs"], row["trials_to_goal"]) for row in study.rows] == [(1, None), (0, None)]
    assert (len(study.runs), list(study.curves.key)) == (6, ["trials=5"])
