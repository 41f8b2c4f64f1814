"""Patterns of the user's own, by every method of both papers."""

from pathlib import Path

import numpy as np
import pytest
from support import output
from support.history import history

import evod

X = [[0, 0], [0, 1], [1, 0], [1, 1]]
HALF_ADDER = [[0, 0], [1, 0], [1, 0], [0, 1]]
GROWTH = {"epochs": 20, "steps": 2}
METHODS = {
    "matrix": {},
    "generational": {"search": {"algorithm": "generational", "population": 10}},
    "modular": {"network": {"encoding": "modular", "output_groups": [1, 1]}},
    "lsystem": {"network": {"encoding": "lsystem"}},
    "baldwin": {
        "network": {"encoding": "lsystem"},
        "search": {"inheritance": "baldwinian"},
        "growth": GROWTH,
    },
    "lamarck": {
        "network": {"encoding": "modular"},
        "search": {"inheritance": "lamarckian"},
        "growth": GROWTH,
    },
}


@pytest.mark.parametrize("method", METHODS)
def test_no_network_has_a_forbidden_link(method):
    settings = METHODS[method] | {
        "network": METHODS[method].get("network", {}) | {"forbid": ["inputs>outputs"]}
    }
    experiment = evod.run(evod.Patterns(X, HALF_ADDER), name="a", trials=60, workers=0, **settings)
    for row in history("evod.db", "a")["individuals"]:
        network = experiment.problem.encoding.develop(row["genotype"])
        assert not {0, 1} & {source for unit in network.units[-2:] for source in unit.sources}
    assert experiment.best()["tsse"] < 1.75  # What the outputs' biases alone can do.


def test_a_file_and_arrays_of_xor_have_the_tasks_history():
    Path("xor.csv").write_text("y;x1;x2\n0;0;0\n1;0;1\n\n1;1;0\n0;1;1\n")
    shared = {"trials": 70, "network": {"hidden": 2}, "workers": 0}
    evod.run(task="xor", name="task", **shared)
    evod.run(patterns="xor.csv", outputs=["y"], name="file", **shared)
    evod.run(evod.Patterns(X, [0, 1, 1, 0]), name="arrays", **shared)
    assert history("evod.db", "task") == history("evod.db", "file") == history("evod.db", "arrays")
    with pytest.raises(evod.InputError, match="the patterns have changed"):
        evod.run(evod.Patterns(X, [1, 1, 1, 0]), name="arrays", **shared)


def test_one_link_of_a_matrix_can_be_forbidden():
    network = {"hidden": 0, "forbid": ["x2>y1", "bias>y2"]}
    found = evod.evaluate(evod.Patterns(X, HALF_ADDER), "1" * 20, network=network)
    assert found["network"] == ["y1 = logistic(bias, x1)", "y2 = logistic(x1, x2, y1)"]


def test_a_model_takes_large_inputs_as_training_did():
    patterns = evod.Patterns([[-20], [8], [12], [30]], [0, 0, 1, 1])
    training = {"rate": 0.02, "epochs": 20_000}
    model = evod.run(
        patterns, network={"hidden": 0}, training=training, trials=20, workers=0
    ).model()
    assert np.ravel(model.predict({"x1": [-20, 8, 12, 30]})) == pytest.approx([0, 0, 1, 1], abs=0.2)


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("a,y\n0,0\n1,1\n", [], "Name the columns"),
        ("a,y\n0,0\n1,2\n", ["--outputs", "y"], "'y' is 2 in pattern 2"),
        ("a,y\n0,0\n,1\n1,1\n", ["--outputs", "y"], "'a'"),
        ("a,y\n0,0\n1,1\n", ["--outputs", "a", "--outputs", "y"], "Leave some as inputs"),
        (
            "a,y\n0,0\n1,1\n",
            ["--outputs", "y", "--set", "network.forbid=['a>z']"],
            "'z' is unknown",
        ),
    ],
)
def test_wrong_patterns(text, arguments, message):
    Path("p.csv").write_text(text)
    assert message in output("run", "--patterns", "p.csv", *arguments, code=2)
