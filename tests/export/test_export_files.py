"""The JSON format, and what any export does when it cannot be done."""

import json
import os
import stat
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from random_models import random_model, random_rows

from evod.core.errors import InputError
from evod.export import export
from evod.export.json_format import load
from evod.problems.tables.predict import predict


@pytest.fixture
def path(tmp_path):
    export(random_model(1), tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize("density", [0, 0.05, 0.5])
@pytest.mark.parametrize("seed", range(8))
def test_json_gives_back_the_pruned_model_bit_for_bit(seed, density, path):
    model = random_model(seed, density=density)
    export(model, path)
    loaded, pruned, rows = load(path), model.pruned(), random_rows(model)
    assert (loaded.network, loaded.preprocessing) == (pruned.network, pruned.preprocessing)
    assert loaded.weights.tobytes() == model.weights.tobytes()
    assert predict(loaded, rows).prediction.tolist() == predict(model, rows).prediction.tolist()


def edit(path, place, value):
    document = part = json.loads(path.read_bytes())
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    path.write_text(json.dumps(document))


def unit(*sources, activation="softmax", weight=1.0):
    return {"activation": activation, "sources": sources, "weights": [weight] * len(sources)}


NUMBER = {"column": "x", "kind": "number", "center": 0, "scale": 1}


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["format"], "other", "not an evod model"),
        (["version"], 99, "version 99.*Upgrade evod"),
        (["version"], "1", "no format version"),
        (["surprise"], 1, "surprise: Extra"),
        (["features", 0], NUMBER | {"scale": 0}, r"features\.0.*scale.*greater than 0"),
        (["features", 0], {"column": "x", "kind": "number"}, "center: Field required"),
        (["features"], [NUMBER, NUMBER | {"kind": "date"}], "'x' is of two kinds"),
        (["target", "kind"], "binary", "two labels"),
        (["target", "labels"], ["a"] * 5, "a label twice"),
        (["units"], [], "needs 5 output units"),
        (["units", -1], unit(999), "earlier units"),
        (["units", -1], unit(-1), "earlier units"),
        (["units", -1], unit(1, 1), "ascending"),
        (["units", -1], unit(0) | {"weights": []}, "one weight for each"),
        (["units", -1], unit(0, weight=float("nan")), "finite"),
        (["units", -1], unit(0, weight=1e39), "less than"),
        (["units", -1], unit(activation="relu"), "must be softmax"),
        (["units"], [unit()] * 6, "outputs alone"),
    ],
)
def test_a_wrong_json_model_is_refused_with_the_cause(place, value, message, path):
    edit(path, place, value)
    with pytest.raises(InputError, match=rf"model\.json .*{message}"):
        load(path)


@pytest.mark.parametrize(
    "content", [b"", b"[1]", b"a,b\n1,2", b"\x89PNG", b'{"format": "ev', b"[" * 10**5], ids=len
)
def test_a_foreign_file_is_refused(content, path):
    path.write_bytes(content)
    with pytest.raises(InputError, match="evod export"):
        load(path)


def test_any_changed_byte_is_refused_or_leaves_a_model_that_runs(path):
    rng, content = np.random.default_rng(0), path.read_bytes()
    for place in rng.integers(len(content), size=300):
        path.write_bytes(
            content[:place] + bytes([rng.choice([*b'019-e", '])]) + content[place + 1 :]
        )
        with suppress(InputError):
            model = load(path)
            assert model.forward(np.ones((1, model.network.inputs), np.float32)).shape == (1, 5)


def test_a_missing_json_model_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*gone\.json: No such file"):
        load(tmp_path / "gone.json")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("m.pkl", r"\.json, \.onnx, \.py, \.c or \.h"),
        ("gone/m.c", "no folder .*gone"),
        ("d.c", "directory"),
    ],
)
def test_a_bad_path_is_refused_and_leaves_nothing(name, message, tmp_path):
    (tmp_path / "d.c").mkdir()
    with pytest.raises(InputError, match=message):
        export(random_model(0), tmp_path / name)
    assert [each.name for each in tmp_path.rglob("*")] == ["d.c"]


def test_a_diverged_model_is_refused(path):
    model, before = random_model(0), path.read_bytes()
    with pytest.raises(InputError, match="diverged"):
        export(replace(model, weights=model.weights * np.nan), path)
    assert path.read_bytes() == before


def test_a_failed_write_or_a_missing_extra_leaves_the_old_file(path):
    script = """
import resource, sys
from evod.export import export, json_format
from evod.core.errors import InputError
assert not {"onnx", "matplotlib"} & set(sys.modules)
sys.modules["onnx"] = None
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
for name in ("model.json", "model.onnx"):
    try:
        export(json_format.load("model.json"), name)
    except InputError as error:
        print(error)
"""
    before = path.read_bytes()
    printed = subprocess.check_output([sys.executable, "-Bc", script], cwd=path.parent, text=True)
    assert "Cannot write model.json: File too large" in printed
    assert "`onnx` extra" in printed
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_file_that_is_written_over_stays_as_private_as_it_was(mode, path):
    path.chmod(mode)
    os.utime(path, (0, 0))
    export(random_model(2), path)
    assert load(path).preprocessing.target.kind == "regression"
    assert stat.S_IMODE(path.stat().st_mode) == mode
    assert path.stat().st_mtime > 0


def test_a_link_stays_and_its_file_is_written(path, tmp_path):
    path.chmod(0o600)
    (link := tmp_path / "link.json").symlink_to(path.name)
    export(random_model(2), link)
    assert link.is_symlink()
    assert load(path).preprocessing.target.kind == "regression"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(("to", "message"), [("link.c", "symbolic links"), ("gone/m.c", "gone")])
def test_a_link_that_leads_nowhere_is_refused(to, message, tmp_path):
    (link := tmp_path / "link.c").symlink_to(to)
    with pytest.raises(InputError, match=message):
        export(random_model(0), link)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("m.onnx", {"integer": True}, "--integer is for C"),
        ("m.py", {"single": True}, "--float is for C"),
        ("m.h", {"integer": True, "single": True}, "Leave out --integer or --float"),
        ("m.json", {"self_test": True}, "no self-test"),
    ],
)
def test_options_that_do_not_suit_the_format_are_refused(name, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        export(random_model(0), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_model_whose_sums_overflow_is_not_converted(tmp_path):
    model = random_model(2, hidden=8, density=0.9)
    with pytest.raises(InputError, match="diverged"):
        export(replace(model, weights=model.weights * 1e37), tmp_path / "m.h", integer=True)


def test_columns_that_a_float_cannot_resolve_are_named(tmp_path):
    model = random_model(0).pruned()
    far = {f.column for f in model.preprocessing.features if 1e9 in (f.center, f.origin)}
    assert set(export(model, tmp_path / "m.h", single=True).blurred) == far != set()
