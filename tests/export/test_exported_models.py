"""The floating-point C, Python and ONNX exports, run for real, answer as `predict` does."""

import ctypes
import json
import re
import runpy
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from random_models import random_model, random_rows, random_weights
from support.chips import needs, run
from support.networks import random_network

from evod.export import export
from evod.networks.model import Model
from evod.networks.network import BIAS, Network, Unit
from evod.networks.preprocessing import Feature, Preprocessing, Target
from evod.problems.tables.predict import predict

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wshadow"]
C99, CPP = ["gcc", "-std=c99", *STRICT], ["g++", "-std=c++11", "-x", "c++", *STRICT]
MICROPYTHON = ["micropython", "-X", "heapsize=16m"]

MODELS = {
    **{f"random-{seed}": random_model(seed) for seed in range(16)},
    **{f"sparse-{seed}": random_model(seed, density=0.04) for seed in range(8)},
    **{f"empty-{seed}": random_model(seed, density=0) for seed in range(4)},
    "past-256-units": random_model(1, hidden=300, density=0.9),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)

PENGUINS = Model(
    Network(2, 1, (Unit((BIAS, 0, 1)),)),
    np.float32([-1, 2, 3]),
    Preprocessing(
        (Feature("bill length", "number", 44, 5), Feature("island", "category", level="dream")),
        Target("species", "binary", ("Adelie", "Chinstrap")),
    ),
)


def assert_answers(model, rows, prediction, probabilities):
    expected, target = predict(model, rows), model.preprocessing.target
    if target.kind in ("binary", "multiclass"):
        assert list(prediction) == list(expected.prediction)
        np.testing.assert_allclose(probabilities, expected.probabilities, atol=1e-5, rtol=0)
    else:
        np.testing.assert_allclose(prediction, expected.prediction, atol=1e-5, rtol=0)


def listed_columns(source, array):
    """The columns in the order of the file's own list, as a reader would find them."""
    quoted = re.findall(rf'^    NET_{array}_\w+, /\* "(.*)"', source, re.MULTILINE)

    def unescape(match):
        return bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1]

    return [re.sub(rb"\\(\d{3}|.)", unescape, text.encode()).decode() for text in quoted]


@each_model
def test_c_matches_predict(model, tmp_path):
    export(model, tmp_path / "net.c")
    run(*C99, "-O2", "-shared", "-fPIC", tmp_path / "net.c", "-o", tmp_path / "net.so", "-lm")
    source, rows = (tmp_path / "net.c").read_text("utf-8"), random_rows(model)
    numbers, texts = ([rows[c] for c in listed_columns(source, a)] for a in ("NUMBER", "TEXT"))
    target = model.preprocessing.target
    function = ctypes.CDLL(tmp_path / "net.so").net_predict
    function.restype = {"regression": ctypes.c_double, "patterns": None}.get(
        target.kind, ctypes.c_char_p
    )
    answers, outputs = [], np.zeros((60, len(target.labels)), np.float32)
    for row, output in enumerate(outputs):
        answer = function(
            (ctypes.c_double * len(numbers))(*[column[row] for column in numbers]),
            (ctypes.c_char_p * len(texts))(*[column[row].encode() or None for column in texts]),
            output.ctypes,
        )
        answers.append(answer.decode() if isinstance(answer, bytes) else answer)
    assert_answers(model, rows, outputs if target.kind == "patterns" else answers, outputs)


@pytest.mark.parametrize("compiler", [C99, CPP], ids=["c", "c++"])
@pytest.mark.parametrize("options", [{}, {"single": True}, {"integer": True}], ids=str)
def test_the_usage_comments_compile_and_models_share_a_program(options, compiler, tmp_path):
    program = ""
    for seed, name in enumerate(["int.c", "2 Fast-2.h", "模型.c", "_größe.v2.c"]):
        export(random_model(seed), tmp_path / name, **options)
        header = (tmp_path / name).read_text("utf-8").partition("*/")[0]
        include, *usage = re.findall(r"^ \*     ([^.].*)", header, re.MULTILINE)
        result = re.search(r"(label|value) = ", usage[-1])
        usage += [f"(void){result[1]};"] if result else []
        program += "\n".join([include, include, f"void use{seed}(void) {{", *usage, "}\n"])
    (tmp_path / "main.c").write_text(program, "utf-8")
    run(*compiler, "-fsyntax-only", tmp_path / "main.c")


def test_c_by_named_columns(tmp_path):
    export(PENGUINS, tmp_path / "penguins.c")
    (tmp_path / "main.c").write_text(r"""
        #include <stdio.h>
        #include "penguins.c"
        int main(void) {
            double numbers[PENGUINS_NUMBERS] = {[PENGUINS_NUMBER_BILL_LENGTH] = 41.5};
            const char *texts[PENGUINS_TEXTS] = {[PENGUINS_TEXT_ISLAND] = "Dream"};
            float p[PENGUINS_LABELS];
            const char *label = penguins_predict(numbers, texts, p);
            texts[PENGUINS_TEXT_ISLAND] = "";
            printf("%s %.4f %s", label, p[1], penguins_predict(numbers, texts, NULL));
        }
    """)
    run(*C99, "-fsanitize=undefined", tmp_path / "main.c", "-o", tmp_path / "main", "-lm")
    assert run(tmp_path / "main") == "Chinstrap 0.7311 Adelie"


def test_c_shrinks_with_the_connections_and_needs_only_libm(tmp_path):
    rng, sizes = np.random.default_rng(0), []
    features = tuple(Feature(f"x{n}", "number") for n in range(30))
    for density in (0.05, 0.2, 0.8):
        network = random_network(rng, 30, 1, "linear", hidden=30, density=density)
        preprocessing = Preprocessing(features, Target("y", "regression"))
        export(Model(network, random_weights(rng, network), preprocessing), tmp_path / "net.c")
        run(*C99, "-Os", "-fno-stack-protector", "-c", tmp_path / "net.c", "-o", tmp_path / "net.o")
        files = [tmp_path / "net.c", tmp_path / "net.o"]
        sizes.append([network.connections, *(file.stat().st_size for file in files)])
        needed = set(run("nm", "-uj", tmp_path / "net.o").split())
        assert needed <= {"expf", "_GLOBAL_OFFSET_TABLE_"}
    connections, source, compiled = np.diff(sizes, axis=0).T
    assert (source > 10 * connections).all()
    assert (compiled > 4 * connections).all()


@pytest.mark.parametrize(
    "python",
    [[sys.executable], pytest.param(MICROPYTHON, marks=needs("micropython"))],
    ids=["c", "micro"],
)
@each_model
def test_python_matches_predict(model, python, tmp_path):
    export(model, tmp_path / "net.py", self_test=True)
    assert not re.search(r"^\s*(import|from) ", (tmp_path / "net.py").read_text(), re.MULTILINE)
    rows = random_rows(model)
    cells = [[None if v != v else v for v in column.tolist()] for column in rows.values()]
    (tmp_path / "main.py").write_text(f"""if True:
        import json, net
        rows = [dict(zip({list(rows)!a}, row)) for row in zip(*{cells!a})]
        answers = [net.predict(row) for row in rows]
        if hasattr(net, "probabilities"):
            listed = [[row[column] for column in net.COLUMNS] for row in rows]
            print(json.dumps([answers, [net.probabilities(row) for row in listed]]))
        else:
            print(json.dumps([answers, None]))
        assert net.self_test() == 0
    """)
    assert_answers(model, rows, *json.loads(run(*python, tmp_path / "main.py", encoding="utf-8")))


def test_python_names_what_a_row_lacks_and_its_self_test_can_fail(tmp_path):
    export(PENGUINS, path := tmp_path / "penguins.py", self_test=True)
    penguins = runpy.run_path(path)
    assert penguins["predict"]({"bill length": 41.5, "island": " DREAM"}) == "Chinstrap"
    with pytest.raises(KeyError, match="island"):
        penguins["predict"]({"bill length": 41.5})
    with pytest.raises(ValueError, match="2 values"):
        penguins["predict"]([41.5])
    path.write_text(path.read_text().replace("2.0 3.0", "-2.0 3.0"))
    assert runpy.run_path(path)["self_test"]() > 4


def onnx_session(model, path):
    export(model, path, self_test=True)
    onnx.checker.check_model(path, full_check=True)
    return onnxruntime.InferenceSession(path)


@each_model
def test_onnx_matches_predict(model, tmp_path):
    session = onnx_session(model, tmp_path / "net.onnx")
    columns = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
    assert set(columns) == {feature.column for feature in model.pruned().preprocessing.features}
    rows = random_rows(model, 60 if columns else 1)
    feed = {i.name: rows[column] for i, column in zip(session.get_inputs(), columns, strict=True)}
    answers = session.run(None, feed)
    assert_answers(model, rows, answers[0], answers[-1])


def test_onnx_by_named_columns(tmp_path):
    session = onnx_session(PENGUINS, tmp_path / "penguins.onnx")
    feed = {"bill length": np.array([41.5, np.nan, np.inf]), "island": np.array(["Dream", "", "?"])}
    labels, probabilities = session.run(["prediction", "probabilities"], feed)
    assert labels.tolist() == ["Chinstrap", "Adelie", "Chinstrap"]
    np.testing.assert_allclose(probabilities[:, 1], 1 / (1 + np.exp([-1, 1, -11])), atol=1e-6)
    metadata = session.get_modelmeta().custom_metadata_map
    assert metadata["labels"] == '["Adelie", "Chinstrap"]'
    examples = json.loads(metadata["self_test"])
    assert {example["label"] for example in examples} == {0, 1}
    for example in examples:
        feed = {column: np.array([value or ""]) for column, value in example["row"].items()}
        np.testing.assert_allclose(session.run(None, feed)[1][0], example["values"], atol=1e-6)


def test_a_category_that_keeps_its_case_does_so_in_every_export(tmp_path):
    features = (
        Feature("bill length", "missing"),
        Feature("unit", "category", level="mW", keep_case=True),
    )
    model = replace(PENGUINS, preprocessing=replace(PENGUINS.preprocessing, features=features))
    texts, expected = [" mW", "MW", "mw"], ["Chinstrap", "Adelie", "Adelie"]
    feed = {"bill length": np.zeros(3), "unit": np.array(texts)}
    assert onnx_session(model, tmp_path / "net.onnx").run(None, feed)[0].tolist() == expected
    export(model, tmp_path / "net.py")
    assert [runpy.run_path(tmp_path / "net.py")["predict"]([0, t]) for t in texts] == expected
    export(model, tmp_path / "net.c")
    run(*C99, "-shared", "-fPIC", tmp_path / "net.c", "-o", tmp_path / "net.so", "-lm")
    function, zero = ctypes.CDLL(tmp_path / "net.so").net_predict, (ctypes.c_double * 1)()
    function.restype = ctypes.c_char_p
    found = [function(zero, (ctypes.c_char_p * 1)(text.encode()), None) for text in texts]
    assert [label.decode() for label in found] == expected
