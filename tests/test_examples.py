"""The examples that ship, run as their README says."""

import itertools
import runpy

import numpy as np
import pytest
from support import ROOT

import evod

EXAMPLES = ROOT / "examples"


def example(name, **settings):
    return evod.run(problem=f"{EXAMPLES / name}.py:problem", workers=0, **settings)


def test_the_tour_goes_round_the_circle():
    tour = runpy.run_path(f"{EXAMPLES}/tour.py", run_name="__main__")["best"]["genome"]
    assert {(b - a) % 12 for a, b in itertools.pairwise(tour)} in ({1}, {11})


def test_the_poles_are_balanced():
    experiment = example(
        "double_pole", until=100_000, evaluations=10_000, search={"playoff": 0, "confirmations": 2}
    )
    assert experiment.best()["fitness"] == 100_000
    assert experiment.status()["trials"] < 1800


def test_the_mlp_search_gives_a_front():
    rows = example("mlp_search", evaluations=14).front()
    assert rows[0]["cost"] < rows[-1]["cost"]
    assert rows[-1]["fitness"] > 0.9


def test_parity_and_the_encoder_are_learnt():
    parity, encoder = evod.run_config(EXAMPLES / "patterns.toml", url="evod.db")
    for experiment, file, inputs in (parity, "parity.csv", 5), (encoder, "encoder.csv", 8):
        rows = np.loadtxt(EXAMPLES / file, delimiter=",", skiprows=1)
        answers = experiment.model().predict(EXAMPLES / file)
        assert answers.reshape(len(rows), -1) == pytest.approx(rows[:, inputs:], abs=0.3)
    network = encoder.model().model.network
    assert all(
        unit.sources[-1] in range(8, 11) and not set(unit.sources) & set(range(8))
        for unit in network.units[3:]
    )
