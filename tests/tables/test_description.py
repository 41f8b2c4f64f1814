"""What is inferred of a table can be overridden, is kept in the model, and reads new rows."""

import gzip
import io
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import evod
from evod import InputError
from evod.networks.model import Model
from evod.networks.network import Network, Unit
from evod.problems.tables import limits
from evod.problems.tables.arguments import table_keys
from evod.problems.tables.prepare import prepare
from evod.problems.tables.reading.frames import as_columns
from evod.problems.tables.settings import TableSettings

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=120).round(2)
SHUFFLED = RNG.permutation(120)


def saved(columns, name="t.csv", encoding="utf-8", separator=","):
    rows = [columns, *zip(*columns.values(), strict=True)]
    Path(name).write_text("".join(separator.join(map(str, r)) + "\n" for r in rows), encoding)
    return Path(name)


def prepared(source, target="y", **settings):
    source = source if isinstance(source, Path) else as_columns(source)
    return prepare(source, TableSettings(target=target, **{"holdout": 0.0} | settings), 1)


def cycle(*values):
    return [values[n % len(values)] for n in SHUFFLED]


def echo(source, **settings):
    """A model, by way of JSON, that answers with the value of its first input as it reads it."""
    preprocessing = prepared(source, **settings).preprocessing
    first = preprocessing.features[0]
    network = Network(len(preprocessing.features), 1, (Unit((0,), "linear"),))
    model = Model(network, np.ones(1, np.float32), preprocessing)
    evod.Predictor(model.with_target(center=first.center, scale=first.scale, low=None)).export(
        "m.json"
    )
    return evod.load_model("m.json")


def read_by(model, *cells, **reading):
    return model.predict(saved({"x": cells, "z": cells}, "new.csv", separator="\t"), **reading)


def days(year, month, day):
    return pytest.approx((date(year, month, day) - date(1970, 1, 1)).days, abs=0.01)


def test_a_date_is_read_in_the_training_order_whatever_stands_beside_it(caplog):
    dates = [f"{date(2021, 1, 1) + timedelta(3 * int(n)):%d/%m/%Y}" for n in SHUFFLED]
    model = echo(saved({"x": dates, "y": NOISE}))
    assert read_by(model, "05/06/2021")[0] == days(2021, 6, 5)
    assert read_by(model, "05/06/2021", "30/06/2021")[0] == days(2021, 6, 5)
    with pytest.raises(InputError, match=r"row 2.*day first, but this one has the month first"):
        read_by(model, "05/06/2021", "06/30/2021")
    assert read_by(model, "05/06/2021", "06/30/2021", date_order="mdy")[0] == days(2021, 5, 6)
    assert not caplog.text
    assert read_by(model, "06/30/2021")[0] == days(2021, 6, 30)
    assert "this one has the month first" in caplog.text


@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_a_number_is_read_with_the_training_mark_whatever_stands_beside_it(mark, other):
    model = echo(
        saved({"x": [f"{n * 20}{mark}5" for n in SHUFFLED], "y": range(120)}, separator=";")
    )
    assert read_by(model, f"1{mark}250") == pytest.approx([1.25], abs=1e-3)
    assert read_by(model, f"1{other}250") == pytest.approx([1250])
    assert read_by(model, f"1{other}250", f"700{mark}5") == pytest.approx([1250, 700.5])
    assert read_by(model, f"700{other}5") == pytest.approx([700.5])
    with pytest.raises(InputError, match="the training table had decimal"):
        read_by(model, f"1{other}250", f"700{other}5")
    assert read_by(model, f"1{other}250", decimal=other) == pytest.approx([1.25], abs=1e-3)


def test_a_unit_may_be_left_off_but_not_changed():
    model = echo(saved({"x": [f"{n}.5 kg" for n in SHUFFLED], "y": NOISE}))
    assert read_by(model, "60 kg", "70") == pytest.approx([60, 70])
    with pytest.raises(InputError, match="'60 lb' is not a number"):
        read_by(model, "60 lb")


def test_what_the_cells_leave_open_can_be_said():
    file = saved(
        {
            "x": cycle("01/02/2024", "03/02/2024"),
            "z": cycle("1,500", "2,500"),
            "y": cycle("u", "v", "w"),
        },
        separator=":",
    )
    Path(file).write_text("a:b:c\n" + file.read_text())
    table = prepared(file, separator=":", header=2, decimal=",", date_order="mdy")
    first, second = table.preprocessing.features
    assert (first.low, first.high, second.high) == (days(2024, 1, 2), days(2024, 3, 2), 2.5)
    assert table.summary.reading == (
        "Read: separated by ':'; header in row 2; the month first; decimal commas"
    )
    assert (
        prepared(saved({"a": cycle("u", "v"), "b": cycle("p", "q")}), 2, header=0).summary.rows
        == 121
    )


def test_a_ceiling_is_no_code_for_missing_values():
    assert not prepared({"x": np.minimum(950 + 50 * NOISE, 999), "y": NOISE[::-1]}).summary.notes


def test_a_code_for_missing_values_is_named_and_can_be_declared():
    file = saved(
        {"x": np.where(SHUFFLED < 9, -99, NOISE), "y": np.where(SHUFFLED > 99, -99, NOISE**2)}
    )
    assert "say --missing -99." in prepared(file).summary.notes[0]
    assert prepared(file, missing=[-99]).summary.dropped_rows == 20
    assert prepared(file, missing=["x=-99"]).summary.dropped_rows == 0
    model = echo(file, missing=[-99])
    assert read_by(model, "-99.0") == read_by(model, "?")


@pytest.mark.parametrize(
    ("labels", "settings", "count", "note"),
    [
        (["mW", "MW", "kW"], {}, 3, "--case ignore"),
        (["a", "A", "b"], {}, 3, "--case ignore"),
        (["mW", "MW", "kW"], {"case": "ignore"}, 2, ""),
        (["yes", "Yes", "no", "NO"], {}, 2, "--case keep"),
        (["yes", "Yes", "no", "NO"], {"case": "keep"}, 4, ""),
        (["mW"] * 59 + ["MW"] + ["kW"] * 60, {}, 2, ""),
        (["EU", "NA", "AS"], {}, 2, "--not-missing NA"),
        (["EU", "NA", "AS"], {"not_missing": ["NA"]}, 3, ""),
    ],
)
def test_labels_are_told_apart_as_they_are_meant(labels, settings, count, note):
    data = {"x": NOISE, "y": cycle(*labels)}
    summary = prepared(saved(data), **settings).summary
    assert len(summary.classes) == count
    assert note in summary.notes[0] if note else not summary.notes
    pd.DataFrame(data).to_parquet("t.parquet")
    for typed in data, Path("t.parquet"):
        assert set(prepared(typed).summary.classes) == set(labels)


def test_telling_labels_or_codes_apart_leaves_the_digest_as_it_is():
    """Or else an experiment that had merged them would refuse its own file."""
    codes = cycle(*(10**17 + n for n in range(4)))
    table = prepared(saved({"code": codes, "x": cycle("a  b", "c"), "y": cycle("mW", "MW", "kW")}))
    assert (len(table.summary.classes), len(table.task.input_names)) == (3, 6)
    assert table.digest == "f0522bcaaf398c712e0108a13d228bcd"


@pytest.mark.parametrize(
    ("cells", "role"),
    [
        (cycle(1, 2, 3, "4+"), ("category", "4 values")),
        ([f"{'AB ' * (n % 4 == 0)}{n * 7919}" for n in SHUFFLED.tolist()], ("left out", "id")),
        ([*cycle("Good", "Poor")[:-1], "Average"], ("category", "3 values")),
    ],
)
def test_words_among_codes_and_a_last_grade_are_no_flaws(cells, role):
    summary = prepared(
        saved({"c": cells, "x": NOISE + 9 * (np.arange(120) == 119), "y": cycle(0, 1, 1)})
    ).summary
    assert (summary.rows, summary.columns[0].role, summary.columns[0].detail) == (120, *role)


def test_a_last_row_of_means_is_skipped():
    cells = {"c": [*cycle("u", "v"), "Average"], "x": [*NOISE, NOISE.mean().round(2)]}
    cells["y"] = [*NOISE**2, (NOISE**2).mean()]
    assert prepared(saved(cells)).summary.rows == prepared(cells).summary.rows == 120


@pytest.mark.parametrize("y", [NOISE * 3, np.where(NOISE > 0, "up", "down")])
def test_a_column_that_gives_the_answer_away_is_named(y):
    (note,) = prepared({"x": NOISE[::-1], "the copy": NOISE, "y": y}).summary.notes
    assert "--drop 'the copy'" in note


def test_aligned_columns():
    rows = (
        f'{x:8.2f} {n:5d}  "{"ab"[n % 2]} c"\n' for n, x in zip(SHUFFLED**2, NOISE, strict=True)
    )
    Path("t.data").write_text("".join(rows))
    summary = prepared(Path("t.data"), 3).summary
    assert (len(summary.columns), summary.classes) == (2, {"a c": 60, "b c": 60})


@pytest.mark.parametrize(
    ("encoding", "labels", "settings"),
    [
        ("latin-1", ["5 °C", "Genève"], {}),
        ("cp1251", ["Казань", "Москва"], {}),
        ("cp1250", ["Kraków", "Łódź"], {"charset": "cp1250"}),
    ],
)
def test_other_encodings(encoding, labels, settings):
    table = prepared(saved({"x": NOISE, "y": cycle(*labels)}, encoding=encoding), **settings)
    assert set(table.summary.classes) == set(labels)


def test_an_accent_may_come_late_in_a_file():
    rows = "x,y\n" + "0.5,u\n1.5,v\n" * 100_000 + "2.5,é\n"
    Path("t.csv").write_text(rows, "cp1252")
    assert prepared(Path("t.csv")).summary.classes["é"] == 1


def test_a_workbook_reads_as_its_csv_does():
    data = {
        "day": [date(2024, 1, 1) + timedelta(int(n)) for n in SHUFFLED],
        "x": [*NOISE[1:], "NA"],
    }
    data |= {"code": cycle(7, 9), "y": cycle("u", "v", "w")}
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in ["A title"], [], data, *zip(*data.values(), strict=True):
        sheet.append([None, *row])
    sheet.append([None, "Total", 3.5])
    book.save("t.xlsx")
    assert prepared(Path("t.xlsx")).digest == prepared(saved(data)).digest
    sheet["C9"] = "lost"
    book.save("t.xlsx")
    with pytest.raises(InputError, match="row 9, column 'x': 'lost'"):
        prepared(Path("t.xlsx"))


def test_standard_input(monkeypatch):
    file = saved({"x": NOISE, "y": SHUFFLED})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(file.read_bytes())))
    assert prepared(Path("-")).digest == prepared(file).digest


@pytest.mark.parametrize(("name", "message"), [("t.arff", "an ARFF file"), ("t.xlsx", "workbook")])
def test_another_format_is_refused_as_what_it_is(name, message):
    Path(name).write_text("@relation t\n")
    with pytest.raises(InputError, match=message):
        prepared(Path(name))


@pytest.mark.parametrize("row", [3, 900])
def test_a_row_that_is_too_long_is_named(row):
    lines = ["x,y\n", *["1.5,u\n", "2.5,v\n"] * 500]
    lines[row - 1] = "9" * (limits.ROW_CHARACTERS + 1) + ",u\n"
    Path("t.csv").write_text("".join(lines))
    with pytest.raises(InputError, match=f"row {row} is too long"):
        prepared(Path("t.csv"))


def test_too_many_rows_are_refused_before_the_rest_is_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 1000)
    Path("t.csv.gz").write_bytes(gzip.compress(b"x,y\n" + b"1,2\n" * 2**20)[:-99])
    with pytest.raises(InputError, match="more than 1,000 rows"):
        prepared(Path("t.csv.gz"))


@pytest.mark.parametrize("trained_on", ["frame", "file"])
def test_durations_are_the_same_in_a_frame_and_in_its_parquet_file(trained_on):
    frame = pd.DataFrame({"x": pd.to_timedelta(SHUFFLED * 61.5, "s"), "y": NOISE})
    frame.to_parquet("t.parquet")
    model = echo(frame if trained_on == "frame" else Path("t.parquet"))
    answers = model.predict(frame)
    assert np.corrcoef(answers, SHUFFLED)[0, 1] > 0.999
    np.testing.assert_array_equal(model.predict("t.parquet"), answers)


def test_where_names_are_numbers_a_number_is_a_name():
    frame = pd.DataFrame(RNG.normal(size=(60, 3)))
    assert prepared(frame, 2, drop=[0]).task.input_names == ("1",)
    with pytest.raises(InputError, match="no column 3"):
        prepared(frame, 3)


def test_a_category_is_known_however_it_is_typeset():
    model = echo({"x": cycle("Côte-d'Émeraude", "Var"), "y": NOISE})
    spelt = ["CÔTE-D'ÉMERAUDE", "Co\u0302te\u2013d\u2019E\u0301meraude", "Cote"]
    assert model.predict({"x": spelt}).tolist() == [1, 1, 0]


def test_rows_in_any_container():
    frame = pd.DataFrame({"x": NOISE, "z": cycle("u", "v"), "y": NOISE[::-1]})
    model = echo(pa.Table.from_pandas(frame))
    for rows in pa.Table.from_pandas(frame), frame.to_dict("records"), frame["x"]:
        np.testing.assert_allclose(model.predict(rows), NOISE, atol=1e-5)
    for row in frame.iloc[3], frame.iloc[3].to_dict():
        np.testing.assert_allclose(model.predict(row), NOISE[3:4], atol=1e-5)


def test_an_array_is_read_by_place_with_or_without_the_target():
    rows = np.c_[NOISE[::-1], NOISE, NOISE**2]
    model = echo(rows, target=1)
    for given in rows, rows[:, 1:]:
        np.testing.assert_allclose(model.predict(given), NOISE, atol=1e-5)
    with pytest.raises(InputError, match="has 4 columns"):
        model.predict(np.c_[SHUFFLED, rows])


def test_labels_that_are_text_are_not_merged_by_value():
    assert prepared({"x": NOISE, "y": cycle("01", "1")}).summary.classes == {"01": 60, "1": 60}


def test_test_rows_may_be_a_pair_and_copies_among_them_are_named():
    x = RNG.normal(size=(120, 2))

    def notes(test):
        keys = table_keys({"data": x[:80], "target": NOISE[:80], "test": (x[test], NOISE[test])})
        return prepare(keys["data"], TableSettings(target="target"), 1, keys["test"]).summary.notes

    assert "20 of 60 are in the training table" in notes(slice(60, None))[-1]
    assert "training table" not in str(notes(slice(80, None)))


def test_rows_outside_what_the_model_knows_are_counted_and_marked():
    found = echo({"x": SHUFFLED / 10, "y": NOISE}).predictions({"x": [1, 12.5, 25, None, -9]})
    assert found.outside.tolist() == [False, False, True, False, True]
    assert found.notes[0].startswith("In 2 of 5 rows, 'x' has a value outside")
    towns = ["Le Mans", "le\N{NO-BREAK SPACE}mans", "Paris", "NA", "Lyon"]
    found = echo(saved({"x": cycle("Le Mans", "Lyon"), "y": NOISE})).predictions({"x": towns})
    assert found.prediction.tolist() == [1, 1, 0, 0, 0]
    assert found.outside.tolist() == [False, False, True, False, False]
    assert "1 of 5 rows" in found.notes[0]
    assert "'Paris'" in found.notes[0]
