import io
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import evod
from evod.networks.model import Model
from evod.networks.network import BIAS, Network, Unit
from evod.networks.preprocessing import Feature, Preprocessing, Target
from evod.problems.tables.predict import predict
from evod.problems.tables.writing import write_csv

FEATURES = (
    Feature("size", "number", 10.0, 2.0),
    Feature("size", "missing"),
    Feature("town", "category", level="oslo"),
    Feature("unused", "number"),
)


def model(target, activation, features=FEATURES, columns=()):
    network = Network(4, 1, (Unit((BIAS, 0, 1, 2), activation),))
    weights = np.array([0.5, 1, 10, 100], np.float32)
    return Model(network, weights, Preprocessing(features, target, columns))


PRICE = model(Target("price", "regression", (), 1000.0, 2.0), "linear")


def predicted(content, by=PRICE):
    Path("new.csv").write_text(content)
    return predict(by, Path("new.csv")).prediction.tolist()


def test_values_come_back_in_the_targets_units():
    """In any order, with extra columns, a missing number and an unseen category."""
    rows = "TOWN;note;Size\n OSLO ;a;12\nParis;b;9,5\n;c;\n"
    assert predicted(rows) == [1203, 1000.5, 1021]


def test_one_row_and_one_column_are_enough():
    by_size = replace(
        PRICE, network=Network(4, 1, (Unit((0,), "linear"),)), weights=np.ones(1, np.float32)
    )
    assert predicted("size\n12\n", by_size) == [1002]
    assert predicted("size\n12,5\n9,5\n", by_size) == [1002.5, 999.5]
    assert predicted("size\n12\n\n14\n", by_size) == [1002, 1000, 1004]
    assert predicted("size\n12\n14\n\n\n", by_size) == [1002, 1004]


@pytest.mark.parametrize(
    ("level", "spellings"), [("true", ["1", "1.0", "TRUE"]), ("02134", ["2134", "2134.0", "02134"])]
)
def test_a_code_is_known_however_a_program_rewrote_it(level, spellings):
    features = (*FEATURES[:2], replace(FEATURES[2], level=level, by_value=True), FEATURES[3])
    rows = "".join(f"12,{town}\n" for town in [*spellings, "0"])
    by = model(PRICE.preprocessing.target, "linear", features)
    assert predicted(f"size,town\n{rows}", by) == [1203, 1203, 1203, 1003]


def test_a_last_row_may_be_of_the_category_average():
    assert predicted("town,size\nOslo,12\nAverage,12\n") == [1203, 1003]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("size,town\n12,a\n,\n12,b\n", "bare separators are skipped"),
        ("Sales\nsize,town\n12,a\n12,b\n", "starts in row 2"),
        ("size,town\ncm,\n12,a\n12,b\n", "Row 2 is skipped"),
        ("size,town\n12,a\n12,b\nTotal,\n", "skipped: 'Total'"),
        ("size,town\n12,\n12,\n", "'town' is empty"),
        ("size,town\n1200,a\n900,b\n", "2 of 2 rows, 'size' has a value outside"),
    ],
)
def test_skipped_rows_and_other_units_are_pointed_out(content, warning, caplog):
    assert len(predicted(content)) == 2
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sise,town\n1,a\n", "no column 'size', which the model needs. Did you mean 'sise'"),
        ("size,town\n1,a\nbig,b\n", "row 3, column 'size': 'big' is not a number"),
        ("1,a\n2,a\n", "has no header"),
    ],
)
def test_what_cannot_be_predicted_is_named(content, message):
    with pytest.raises(evod.InputError, match=message):
        predicted(content)


def test_without_a_header_the_target_may_be_there_or_not():
    places = {"size": "column 3", "town": "column 1", "unused": "column 4"}
    features = tuple(replace(feature, column=places[feature.column]) for feature in FEATURES)
    target = replace(PRICE.preprocessing.target, column="column 2")
    evod.Predictor(
        model(target, "linear", features, tuple(f"column {n}" for n in range(1, 5)))
    ).export("m.json")
    loaded = evod.load_model("m.json").model
    assert predicted("oslo,999,12,7\n", loaded) == predicted("oslo,12,7\n", loaded) == [1203]
    assert predicted("bergen,?,x\noslo,12,7\nrome,12,7\n", loaded) == [1021, 1203, 1003]
    with pytest.raises(evod.InputError, match="same columns"):
        predicted("oslo,12\n", loaded)


def test_labels_are_written_as_in_training_but_never_as_formulas():
    classes = model(Target("y", "binary", ("-1", '=cmd|"x",1')), "logistic")
    write_csv(
        predict(classes, {"size": [9, 8, 20], "town": ["", "", "oslo"]}).cells(),
        out := io.BytesIO(),
    )
    header, even, low, high = out.getvalue().decode().splitlines()
    assert header == 'prediction,probability of -1,"probability of =cmd|""x"",1"'
    assert (even, high) == ("-1,0.5,0.5", '"\'=cmd|""x"",1",0,1')
    assert float(low.split(",")[2]) == pytest.approx(1 / (1 + math.exp(0.5)))


def test_probabilities_are_written_to_seven_digits():
    shares = 10 ** -np.random.default_rng(0).uniform(0, 9, 20_000)
    edges = np.float32(10.0 ** -np.arange(46))
    shares = np.float32([0, 0.25, 0.1000001, *shares, *edges, *np.nextafter(edges, 0)])
    write_csv({"p": shares}, out := io.BytesIO())
    assert out.getvalue().decode().split()[1:] == [f"{share:.7g}" for share in shares.tolist()]


def test_a_model_of_format_1_answers_as_it_did():
    Path("old.json").write_text(
        """{"format": "evod-model", "version": 1, "columns": [],
        "target": {"column": "y", "kind": "binary", "labels": ["0", "1"]},
        "features": [{"column": "town", "kind": "category", "level": "le mans"},
                     {"column": "town", "kind": "category", "level": "le  mans"}],
        "units": [{"activation": "logistic", "sources": [0, 1], "weights": [1.0, -3.0]}]}"""
    )
    found = evod.load_model("old.json").predictions({"town": ["Le Mans", "Le  Mans"]})
    assert found.prediction.tolist() == ["1", "0"]
    assert found.probabilities[0, 1] == pytest.approx(1 / (1 + math.exp(-1)))
