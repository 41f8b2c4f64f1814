from dataclasses import replace
from random import Random

import numpy as np
import pytest
from small_tables import RULES, answers, coding, evolve, table, train
from table_search.test_front import front

from evod.core.trial import Trial
from evod.problems.tables.scores import metric, score
from evod.problems.tables.search.cross_validation import CrossValidation
from evod.problems.tables.search.ranking import recommended
from evod.problems.tables.search.sgd import NOISES


def founder(encoding, number=2):
    return encoding.random_genotype(Random(1), number)


def scored(encoding, genotype, weights, task):
    outputs = answers(encoding.develop(genotype), weights["model"], task)
    return score(metric(task), outputs, task.targets)


@pytest.mark.parametrize("kind", RULES)
def test_tsse_and_score_are_of_each_lanes_own_fold(kind):
    task = table(kind)
    encoding = coding(task)
    result, network = train(encoding, founder(encoding)), encoding.develop(founder(encoding))
    lanes = np.array([answers(network, lane, task) for lane in result.state["lanes"].T])
    held_out = lanes[task.folds, np.arange(len(task.folds))]
    errors = ((held_out - task.targets) ** 2).sum(axis=1)
    assert result.values == pytest.approx(np.bincount(task.folds, errors), rel=1e-3)
    assert result.score == pytest.approx(score(metric(task), held_out, task.targets))


def test_a_lane_never_learns_from_its_fold():
    task = table("regression")
    spoilt = replace(task, targets=np.where(task.folds[:, None] == 3, -task.targets, task.targets))
    genotype = founder(coding(task))
    inherited = train(coding(task), genotype).state
    a, b = (train(coding(t), genotype, inherited).state["lanes"] for t in (task, spoilt))
    assert (a == b).all(axis=0).tolist() == [lane == 3 for lane in range(16)]


def test_the_model_saliency_and_wanted_links_find_a_known_rule():
    encoding = coding(table("regression"))
    whole = train(encoding, "y1 linear: b x1 x2 x3").state
    assert whole["model"].dtype == np.float32
    assert whole["model"] == pytest.approx([0, 0.8, 0, -0.6], abs=0.02)
    assert np.argsort(-whole["saliency"])[:2].tolist() == [1, 3]
    assert train(encoding, "y1 linear: x1").state["wanted"].tolist() == [[2, 6]]


def test_one_lane_ships_when_the_mean_of_the_lanes_is_useless():
    task = table("regression")
    encoding, genotype = coding(task), "h1 tanh: x1 x3; y1 linear: h1"
    weights = train(encoding, genotype).state
    weights["lanes"][:, ::2] *= -1  # The same function, mirrored.
    assert scored(encoding, genotype, train(encoding, genotype, weights).state, task) > 0.95


def test_rare_rows_count_as_often_as_they_are_repeated():
    task = table("binary", rule=lambda x: np.arange(len(x))[:, None] < 32)
    task = replace(task, repeats=np.where(task.targets[:, 0], 9, 1))
    result = train(coding(task), "y1 logistic: b")
    assert result.state["model"] == pytest.approx([0], abs=0.15)
    assert sum(result.values) == pytest.approx(0.25 * task.repeats.sum(), rel=0.02)


def test_a_founder_keeps_more_noise_on_a_noisy_target():
    def noise(rule):
        encoding = coding(table("regression", rule=rule), epochs=5)
        return NOISES[train(encoding, founder(encoding, 3)).state["noise"][0]]

    assert noise(None) < 0.1 < 0.25 < noise(lambda x: np.roll(x[:, :1], 1))


def test_divergence_leaves_no_score_and_no_weights():
    encoding = coding(table("regression"), rate=1e6)
    result = train(encoding, founder(encoding))
    assert (result.values, result.score, result.state) == ([None] * 16, None, None)
    assert front(evolve(encoding, 20)) == []


def test_a_result_does_not_depend_on_what_was_trained_before():
    encoding = coding(table("multiclass"))
    trials = [Trial(n, n, founder(encoding, n), n, 16) for n in range(3)]
    together = CrossValidation(encoding).evaluate(trials)[-1]
    [alone] = CrossValidation(encoding).evaluate(trials[-1:])
    assert together._replace(weights=None) == alone._replace(weights=None)
    np.testing.assert_equal(together.state, alone.state)


@pytest.mark.parametrize("name", ["matrix", "modular", "lsystem"])
def test_the_other_encodings_learn_a_table(name):
    members = evolve(coding(table("multiclass"), network={"encoding": name}), 16)
    assert front(members)[-1].score > 0.9


@pytest.mark.parametrize(("rows", "columns"), [(10, 3), (200, 800)])
def test_tiny_and_wide_tables_are_learnt(rows, columns):
    members = evolve(coding(table("regression", rows, columns), epochs=1), 200)
    assert front(members)[-1].score > 0.9


@pytest.mark.parametrize(
    ("kind", "most_connections", "least_score"),
    [("regression", 2, 0.99), ("binary", 30, 0.9)],
)
def test_the_recommended_network_is_small_and_right_on_new_rows(
    kind, most_connections, least_score
):
    encoding = coding(table(kind), epochs=3)
    chosen = recommended(front(evolve(encoding, 250)), 320)
    assert chosen.connections <= most_connections
    assert scored(encoding, chosen.genotype, chosen.state, table(kind, 2000, seed=1)) > least_score
