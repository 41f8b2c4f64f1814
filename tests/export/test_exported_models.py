"""The C file and the ONNX graph, run for real, answer as `predict` does."""

import ctypes
import json
import re
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from random_models import random_model, random_rows, random_weights
from support.networks import random_network

from evod.export import export
from evod.networks.model import Model
from evod.networks.network import BIAS, Network, Unit
from evod.networks.preprocessing import Feature, Preprocessing, Target
from evod.problems.tables.predict import predict

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wshadow"]
C99, CPP = ["gcc", "-std=c99", *STRICT], ["g++", "-std=c++11", "-x", "c++", *STRICT]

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


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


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
def test_the_usage_comments_compile_and_models_share_a_program(compiler, tmp_path):
    program = ""
    for seed, name in enumerate(["int.c", "2 Fast-2.c", "模型.c", "_größe.v2.c"]):
        export(random_model(seed), tmp_path / name)
        header = (tmp_path / name).read_text("utf-8").partition("*/")[0]
        include, *usage = re.findall(r"^ \*     ([^.].*)", header, re.MULTILINE)
        result = re.search(r"(label|value) = ", usage[-1])
        usage += [f"(void){result[1]};"] if result else []
        program += "\n".join([include, f"void use{seed}(void) {{", *usage, "}\n"])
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
        assert needed <= {"expf", "expm1f", "tanhf", "_GLOBAL_OFFSET_TABLE_"}
    connections, source, compiled = np.diff(sizes, axis=0).T
    assert (source > 10 * connections).all()
    assert (compiled > 4 * connections).all()


def onnx_session(model, path):
    export(model, path)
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
    assert session.get_modelmeta().custom_metadata_map["labels"] == '["Adelie", "Chinstrap"]'
