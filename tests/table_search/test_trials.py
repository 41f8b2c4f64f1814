from dataclasses import replace
from random import Random

import numpy as np
import pytest
from small_tables import RULES, coding, evolve, scored, table, trainer

import evod
from evod.problems.tables.scores import standard_error as error_of_a_test
from evod.problems.tables.search import evaluator, preparation
from evod.problems.tables.search.ranking import recommended
from evod.problems.tables.search.sparse import OPERATORS, Plan


def noisy(kind, rows, seed=0):
    """The rule applies to blurred inputs, so that much of the target cannot be known."""
    blur = np.random.default_rng(seed + 99).standard_normal((rows, 20), np.float32)
    return table(kind, rows, 20, seed, lambda x: RULES[kind](0.8 * x + 0.6 * blur))


def test_a_result_does_not_depend_on_what_was_trained_before():
    encoding = coding(table("multiclass"), epochs=1)
    busy, idle = trainer(encoding), trainer(encoding)
    elder = busy(encoding.random_genotype(Random(1), 1))
    for operator in OPERATORS.keys() - {"crossover"}:
        plan = elder.state | Plan(operator, 20).state()
        result = busy(elder.genotype, plan)
        assert encoding.size(result.genotype) == len(result.state["model"]) <= 20
    alone = idle(elder.genotype, plan)
    assert result._replace(state=None) == alone._replace(state=None)
    np.testing.assert_equal(result.state, alone.state)


def test_a_member_that_is_tried_again_keeps_its_wiring():
    train = trainer(coding(table("regression"), epochs=5))
    again = train("y1 linear: b x1 x3", train("y1 linear: b x1 x3").state)
    assert again.genotype is None
    assert again.state["model"] == pytest.approx([0, 0.8, -0.6], abs=0.03)


def test_rare_rows_count_as_often_as_they_are_repeated():
    task = table("binary", rule=lambda x: np.arange(len(x))[:, None] < 32)
    task = replace(task, repeats=np.where(task.targets[:, 0], 9, 1))
    result = trainer(coding(task))("y1 logistic: b")
    assert result.state["model"] == pytest.approx([0], abs=0.15)
    assert sum(result.values) == pytest.approx(0.25 * task.repeats.sum(), rel=0.15)


def test_the_standard_error_goes_by_the_rare_rows(monkeypatch):
    task = table("binary", 3000, rule=lambda x: x[:, :1] + x[:, 5:] > 3.1)
    task.inputs[:, 5] = 0
    task = replace(task, repeats=np.where(task.targets[:, 0], 70, 1))
    errors = []
    monkeypatch.setattr(evaluator, "margin", lambda error: errors.append(error) or error)
    evolve(coding(task, epochs=1), 4)
    expected = error_of_a_test("balanced accuracy", task.inputs[:, :1] - 0.4, task.targets)
    assert expected > 0.015
    assert errors[-1] == pytest.approx(expected, rel=0.6)


def test_a_wild_rate_leaves_no_score_and_no_weights():
    assert evolve(coding(table("regression"), rate=1e6), 12) == []


@pytest.mark.parametrize("name", ["matrix", "modular", "lsystem"])
def test_the_other_encodings_learn_a_table(name):
    assert evolve(coding(table("multiclass"), network={"encoding": name}), 16)[-1].score > 0.9


@pytest.mark.parametrize(("rows", "columns"), [(30, 3), (200, 400)])
def test_tiny_and_wide_tables_are_learnt(rows, columns):
    encoding = coding(table("regression", rows, columns))
    best = evolve(encoding, 60)[-1]
    assert scored(encoding, best, table("regression", 500, columns, seed=1)) > 0.9


@pytest.mark.parametrize(("kind", "most", "least"), [("regression", 2, 0.99), ("binary", 40, 0.93)])
def test_the_recommended_network_is_small_and_right_on_new_rows(kind, most, least):
    encoding = coding(table(kind), epochs=3)
    chosen = recommended(evolve(encoding, 200))
    assert chosen.size <= most
    assert scored(encoding, chosen, table(kind, 2000, seed=1)) > least


def test_a_sharp_step_is_found():
    def step(x):
        return (x[:, :1] > 0.7) * 2 + 0.3 * x[:, 1:2]

    encoding = coding(table("regression", 1000, rule=step), epochs=3)
    small = [member for member in evolve(encoding, 60) if member.size <= 15][-1]
    assert scored(encoding, small, table("regression", 2000, seed=1, rule=step)) > 0.97


@pytest.mark.parametrize("kind", ["regression", "multiclass"])
@pytest.mark.parametrize("has_teacher", [True, False])
def test_a_score_is_what_new_rows_will_give(kind, has_teacher, monkeypatch):
    if not has_teacher:
        monkeypatch.setattr(preparation, "MOST_ANSWERS", 0)
    encoding, unseen = coding(noisy(kind, 600 if has_teacher else 4000)), noisy(kind, 5000, seed=1)
    for member in evolve(encoding, 150)[-3:]:
        assert member.score == pytest.approx(scored(encoding, member, unseen), abs=0.05)


def test_a_long_search_finds_nothing_in_noise():
    coins = np.random.default_rng(6).random((600, 1)) < 0.5
    encoding = coding(table("binary", 600, 20, rule=lambda _: coins))
    best = evolve(encoding, 150)[-1]
    assert scored(encoding, best, encoding.task) > 0.6
    assert best.score == pytest.approx(0.5, abs=0.05)


def test_two_groups_are_enough():
    task = table("regression")
    task = replace(task, folds=task.folds % 2, groups=task.folds % 2)
    assert evolve(coding(task), 10)[-1].score > 0.95


def test_hundreds_of_classes_that_lie_apart_are_told_apart():
    rng = np.random.default_rng(0)
    centres, labels = rng.standard_normal((400, 12)), np.arange(2400) % 400
    task = table("multiclass", 2400, 12, rule=lambda _: np.eye(400)[labels])
    task.inputs[:] = centres[labels] + 0.1 * task.inputs
    task = replace(task, folds=np.arange(2400) // 150)
    assert evolve(coding(task, epochs=10), 1)[-1].score > 0.98


def shop(rows=400):
    rng = np.random.default_rng(0)
    data = {name: rng.uniform(0, 10, rows) for name in ("price", "size", "age", "noise")}
    data["town"] = rng.choice(["Ayr", "Bude", "Cork", "Deal"], rows)
    bonus = np.select([data["town"] == "Ayr", data["town"] == "Bude"], [9, -9])
    return data | {"sales": 50 - 3 * data["price"] + bonus + data["size"] / 2 + data["age"] / 5}


def run(**settings):
    return evod.run(shop(), "sales", trials=50, workers=0, training={"epochs": 2}, **settings)


@pytest.mark.parametrize(("bound", "most"), [("connections", 4), ("columns", 2), ("bytes", 260)])
def test_every_network_is_within_the_bound_and_the_best_use_it_well(bound, most):
    experiment = run(**{f"max_{bound}": most})
    assert max(member[bound] for member in experiment.front()) <= most
    assert [*experiment.best()["importance"]][:2] == ["price", "town"]
    assert experiment.best()["test_score"] > 0.95


def test_too_few_bytes_are_refused():
    with pytest.raises(evod.InputError, match="reads no column takes"):
        run(max_bytes=20)
