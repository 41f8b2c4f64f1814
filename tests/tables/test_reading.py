"""A file as people really save it reads as the clean one does, or the message names the cause."""

import csv
import gzip
import io
from datetime import date, timedelta
from pathlib import Path
from random import Random

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evod import InputError
from evod.problems.tables import limits
from evod.problems.tables.prepare import prepare
from evod.problems.tables.reading import spelling
from evod.problems.tables.reading.frames import as_columns
from evod.problems.tables.settings import TableSettings

HEADER = ["Price (€)", "size", "town", "sold", "wet", "grade"]
rng = Random(1)
ROWS = [
    [
        f"{rng.uniform(900, 9000):.2f}",
        "" if n % 9 == 4 else str(rng.randint(1, 12)),
        rng.choice(["Århus", "Bergen, N", 'The "Hague"']),
        str(date(2024, 1, 1) + timedelta(rng.randrange(300))),
        rng.choice(["Yes", "No"]),
        rng.choice(["low", "mid", "high"]),
    ]
    for n in range(80)
]
TOTAL = f"{sum(float(row[0]) for row in ROWS):.2f}"
MEAN = [f"{float(TOTAL) / 80:.1f}", "", "Average", "", "", ""]


def text(rows=(HEADER, *ROWS), **dialect):
    csv.writer(buffer := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(rows)
    return buffer.getvalue()


def changed(column, change):
    return [HEADER, *([*row[:column], change(row[column]), *row[column + 1 :]] for row in ROWS)]


def with_cell(row, column, value):
    rows = [HEADER, *map(list, ROWS)]
    rows[row - 1][column] = value
    return text(rows)


def dates(pattern):
    return text(changed(3, lambda day: date.fromisoformat(day).strftime(pattern)))


def table(content, name="t.csv", target="grade", **settings):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return prepare(Path(name), TableSettings(target=target, **settings), seed=1)


def assert_same(found, clean):
    assert found.digest == clean.digest
    np.testing.assert_array_equal(found.task.inputs, clean.task.inputs)
    np.testing.assert_array_equal(found.task.targets, clean.task.targets)


def test_the_clean_file():
    found = table(text(), holdout=0.0)
    roles = [column.role for column in found.summary.columns]
    assert roles == ["number", "number", "category", "date", "category"]
    assert found.preprocessing.target.labels == ("high", "low", "mid")
    prices = np.array([float(row[0]) for row in ROWS])
    np.testing.assert_allclose(
        found.task.inputs[:, 0], (prices - prices.mean()) / prices.std(), atol=1e-6
    )


VARIANTS = {
    "semicolons": text(delimiter=";"),
    "tabs": text(delimiter="\t"),
    "bars": text(delimiter="|"),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "windows": "\ufeff" + text(lineterminator="\r\n"),
    "old mac": text(lineterminator="\r"),
    "mixed line ends": text().replace("\n", "\r\n", 30),
    "no last line end": text().rstrip(),
    "title": "Sales by grade\n\n" + text(),
    "padded title": "grade,,,,,\n,,,,,\n" + text(),
    "notes": "Exported,2024-05-01\nBy,The shop\n" + text(),
    "excel's separator line": "sep=;\n" + text(delimiter=";"),
    "empty rows": text([HEADER, [], *ROWS[:9], [""] * 6, [" "], *ROWS[9:], [], [""] * 6, [""] * 2]),
    "trailing separators": text(lineterminator=",\n"),
    "padding": text([[f" {cell} " for cell in row] for row in (HEADER, *ROWS)]),
    "header case": text([[name.upper() for name in HEADER], *ROWS]),
    "column order": text([row[::-1] for row in (HEADER, *ROWS)]),
    "value case": with_cell(5, 4, ROWS[3][4].upper()),
    "decimal commas": text(changed(0, lambda price: price.replace(".", ",")), delimiter=";"),
    "thousands": text(changed(0, lambda price: f"{float(price):,.2f}")),
    "continental": text(changed(0, lambda p: f"{float(p):,.2f} €".translate({44: 46, 46: 44}))),
    "spelt missing": text(changed(1, lambda size: size or rng.choice(["NA", "?", "n/a", "-"]))),
    "whole with point": text(changed(1, lambda size: size and f"{size}.0")),
    "day first": dates("%d/%m/%Y"),
    "month first": dates("%m/%d/%y"),
    "dots": dates("%d.%m.%Y"),
    "western": text().encode("cp1252"),
    "utf-16": text(delimiter="\t").encode("utf-16"),
    "utf-16 with no mark": text().encode("utf-16-le"),
    "a unit": text(changed(0, lambda price: f"{price} kg")),
    "a currency": text(changed(0, lambda price: f"CHF {price}")),
    "month names": dates("%b %d, %Y"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_file(variant):
    assert_same(table(VARIANTS[variant]), table(text()))


MARGINS = {
    "units": text([HEADER, ["EUR", "m²", "", "UTC", "-", ""], *ROWS]),
    "units and notes": text([HEADER, ["[€]", "", "[name]", "", "", ""], ["net"] + [""] * 5, *ROWS]),
    "a total by name": text([HEADER, *ROWS, ["Total", "517", "", "", "", ""]]),
    "a short total": text([HEADER, *ROWS, [], ["Grand total:", "517"]]),
    "a total with no name": text([HEADER, *ROWS, [TOTAL, "", "", "", "", "low"]]),
    "a total in money": text([*changed(0, "${}".format), [f"${TOTAL}", "", "", "", "", ""]]),
    "a total and a mean": text([HEADER, *ROWS, [TOTAL, "", "Sum", "", "", ""], MEAN]),
    "notes": text() + "\nSource: the shop\nPrices include tax\n\n",
    "padded notes": text([HEADER, *ROWS, [""] * 6, ["(80 rows, all é)"] + [""] * 5]),
}


@pytest.mark.parametrize("variant", MARGINS)
def test_units_totals_and_notes_are_skipped_and_named(variant):
    assert_same(found := table(MARGINS[variant]), table(text()))
    assert any("skipped" in note for note in found.summary.notes)


def test_numpys_header_is_no_column():
    np.savetxt("t.txt", np.random.default_rng(0).normal(size=(20, 3)), header="a b grade")
    assert table(None, "t.txt").task.input_names == ("a", "b")


def test_gzip_parquet_and_data_frames_read_the_same():
    clean = table(text())
    assert_same(table(gzip.compress(text().encode()), "t.CSV.gz"), clean)
    with duckdb.connect() as connection:
        connection.execute("COPY (FROM read_csv('t.csv', types = {wet: VARCHAR})) TO 't.parquet'")
    assert_same(table(None, "t.parquet"), clean)
    columns = as_columns(pd.read_csv("t.csv", parse_dates=["sold"]))
    assert_same(prepare(columns, TableSettings(target="grade"), 1), clean)


def test_a_file_with_no_header_loses_no_row():
    found = table(text(ROWS), target=6)
    assert (found.summary.rows, found.summary.target) == (80, "column 6")


@pytest.mark.parametrize(
    "names",
    [[""], ["__index_level_0__"], ["", "Unnamed: 0"], []],
    ids=["csv", "parquet", "twice", "R"],
)
def test_the_row_names_of_pandas_and_r_are_left_out(names):
    rows = ([7 * n * n] * max(len(names), 1) + row for n, row in enumerate(ROWS))
    found = table(text([names + HEADER, *rows], quoting=csv.QUOTE_ALL))
    assert found.summary.columns[0].detail == "id"
    np.testing.assert_array_equal(found.task.inputs, table(text()).task.inputs)


@pytest.mark.parametrize(
    ("content", "target", "rows"),
    [
        ("0,1,2\n" + "0,1,2\n1,0,1\n" * 9, "2", 18),
        ('a,b\n"Flat 1, Rose House\n2 High St, Leeds\nUK",x\n' + "u,x\nv,y\n" * 9, "b", 19),
        ("a,b\n" + "u,x,\nv,y,\n" * 9 + "v,y,check\n", "b", 19),
        ("a,b\n" + "".join(f"ICD 250.{n % 12:02},{n % 2}\n" for n in range(60)), "b", 60),
        ("a,b\n" + "09:00,x\n13:00,y\nclosed,x\n" * 9, "b", 27),
        ("a,n,b\n" + "Partial,1,x\nNone,2,y\n" * 9 + "Total,2,x\n", "b", 19),
        ("b,a\n" + "x,u\ny,v\n" * 9 + 'x,"Dear all\n\nsee you soon"\n', "b", 19),
        ("a,b\n" + "[u],(x)\n[v],(y)\n" * 9, "b", 18),
    ],
    ids=[
        "a row like the header",
        "an address",
        "a remark",
        "codes",
        "hours",
        "a kind",
        "a letter",
        "brackets",
    ],
)
def test_what_only_looks_like_a_flaw_is_read(content, target, rows):
    assert table(content, target=target).summary.rows == rows


def test_codes_go_by_value_unless_that_would_confuse_two():
    def features(codes):
        rows = "".join(f"{code},{n}.5\n" for n in range(30) for code in codes)
        return table(f"a,grade\n{rows}", categorical=["a"]).preprocessing.features

    assert [feature.by_value for feature in features(["038", "380"])] == [True, True]
    assert [feature.by_value for feature in features(["0380", "380"])] == [False, False]


def test_the_digest_is_that_which_databases_hold():
    """If it changed, a stored experiment would refuse its own file."""
    rows = "".join(
        f"{n}.5,{n % 2 == 0},0{n % 3},2024-01-0{n % 9 + 1},{'ab'[n % 2]}\n" for n in range(20)
    )
    assert (
        table(f"x,flag,code,day,grade\n{rows}", categorical=["code"]).digest
        == "675b64833c43ae5b1cafa87e558bfebb"
    )


def test_a_header_of_mostly_blank_names_is_found():
    found = table(text([[""] * 5 + ["grade"], *ROWS]))
    assert (found.summary.rows, found.summary.target) == (80, "grade")


def test_one_of_two_columns_with_one_name_can_be_dropped():
    found = table(text([["size", *HEADER[1:]], *ROWS]), drop=[1])
    assert found.task.input_names[:2] == ("size", "size is missing")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$719,400", "$1,200", "$ -"], [719_400, 1200, 0]),
        (["06:00", "6:00 PM", "12:00:00", *(f"1:{n}" for n in range(10, 20))], [0.25, 0.75, 0.5]),
    ],
)
def test_whole_dollars_and_times_of_day(cells, values):
    found = table(text([["x", "grade"], *zip(cells * 9, "ab" * 14, strict=False)]), holdout=0.0)
    (feature,) = found.preprocessing.features
    read = found.task.inputs[:3, 0] * feature.scale + feature.center
    np.testing.assert_allclose(read, values, atol=1e-6 * max(values))


def test_a_percentage_shows_the_decimal_mark():
    found = table("km;off;grade\n" + "7.194;12,5%;a\n950;3,5%;b\n" * 9, holdout=0.0)
    assert found.preprocessing.features[0].center == (7194 + 950) / 2


@pytest.mark.parametrize("in_memory", [False, True])
def test_codes_keep_their_digits(in_memory):
    frame = pd.DataFrame({"dose": np.float32([0.1, 0.2] * 9), "shop": 2**60 + np.arange(18) % 3})
    frame["grade"] = ["a"] * 9 + ["b"] * 9
    with duckdb.connect() as connection:
        connection.from_df(frame).select("*, [1.5, 2.5] AS list").write_parquet("t.parquet")
    settings = TableSettings(target="grade", categorical=["dose", "shop"], holdout=0.0)
    found = prepare(as_columns(frame) if in_memory else Path("t.parquet"), settings, 1)
    shops = [f"shop={2**60 + n}" for n in range(3)]
    assert found.task.input_names == ("dose=0.1", "dose=0.2", *shops)


def test_a_note_names_what_is_odd_in_the_target():
    (note,) = table(with_cell(9, 0, "8800000"), target=1).summary.notes
    assert "row 9, 8800000, outweighs" in note
    (note,) = table(text().replace("mid", "NA")).summary.notes
    assert "'NA' counts as no target" in note


def test_a_path_is_no_pattern_and_a_name_is_no_sql():
    Path("t1.csv").write_text("a,b\n")
    name = '"); DROP TABLE x; --'
    assert table(text([[*HEADER[:5], name], *ROWS]), "t[1]*.csv", name).summary.rows == 80


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_cell(70, 0, "about 12"), r"row 70, column 'Price \(€\)': 'about 12' is not a number"),
        ("Title\n\n" + with_cell(7, 1, "#DIV/0!"), "row 9, column 'size': '#DIV/0!'"),
        (with_cell(7, 0, "inf"), "row 7, column 'Price.*'inf'"),
        (with_cell(7, 3, "2024-13-45"), "row 7, column 'sold': '2024-13-45' is not a date"),
        (text([HEADER, ["#REF!", "#REF!", "", "", "", ""], *ROWS]), "row 2.*'#REF!'"),
        (text([HEADER, ["lost", "lost", *ROWS[0][2:]], *ROWS]), "row 2.*'lost'"),
        (text() + "Bergen, N\n", "row 82: .* fewer cells"),
        (text(changed(3, lambda _: f"0{rng.randint(1, 9)}/11/2024")), "day or its month first"),
        (text([HEADER, *ROWS[:5], ROWS[5][:3], *ROWS[6:]]), "row 7: .* fewer cells"),
        (text([HEADER, *ROWS[:5], [*ROWS[5], "7"], *ROWS[6:]]), "row 7: .* more cells"),
        ("a;b;grade\n" + "1,5;3.650;x\n2.5;4.100;y\n" * 9, "'2.5' is not a number"),
        (
            "a;b;c;grade\n" + "1,5;3.650;0.5;x\n2,5;4.100;1.5;y\n" * 9,
            "'3.650' could have a decimal",
        ),
        (text([["size", *HEADER[1:]], *ROWS]), "columns 1 and 2 are both named 'size'"),
        ("km;rooms;grade\n" + "7.194;1;x\n950;2;y\n" * 9, "'7.194' could have a decimal"),
        (with_cell(7, 0, "CHF 12"), "row 7.*'CHF 12' is not a number"),
        (
            text(changed(0, lambda price: f"{price} kg")).replace(" kg", " g", 1),
            "row 2.* g' is not a number in kg",
        ),
        (with_cell(7, 1, "five"), "row 7, column 'size': 'five' is not a number"),
        ("id,grade\n" + "".join(f"{n},{n % 2},9\n" for n in range(20)), "header has 2 names"),
        (with_cell(7, 3, "14:30"), "row 7, column 'sold': '14:30' is not a date"),
        (text([HEADER[1:], *ROWS]), "header has 5 names, but the rows have 6"),
        ("a,grade\n" + "u,x\nv,y\n" * 5 + "a,grade\nu,x\n", "header twice"),
        ('a,b,grade\n1,"big,x\n' + "2,u,y\n" * 9 + '3,5",x\n' + "4,v,y\n" * 9, "quote in the row"),
        (bytes(range(256)) * 9, "is not .* text"),
        (text([HEADER]), "no rows of data"),
        ("\n\n", "is empty"),
        (text().replace("grade", "grades"), "no column 'grade'. Did you mean 'grades'"),
        (text(changed(5, lambda _: "low")), "only one class"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_what_cannot_be_read_is_named(content, message):
    with pytest.raises(InputError, match=message):
        table(content)


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("ROWS", 50),
        ("COLUMNS", 5),
        ("CELLS", 300),
        ("CHARACTERS", 999),
        ("CATEGORIES", 2),
        ("CLASSES", 2),
    ],
)
def test_a_table_past_a_limit_is_refused(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="limit"):
        table(text())


@given(st.integers(-(10**11), 10**11))
def test_numbers_in_either_convention(cents):
    english = f"{cents / 100:,.2f}"
    assert spelling.number(english, ".") == cents / 100
    assert spelling.number(english.translate({44: 46, 46: 44}), ",") == cents / 100


@given(
    st.dates(date(1000, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%d %B %Y", "%Y/%m/%d 00:00"]),
)
def test_dates_in_any_spelling(day, pattern):
    assert spelling.days(day.strftime(pattern), "dmy") == (day - date(1970, 1, 1)).days
