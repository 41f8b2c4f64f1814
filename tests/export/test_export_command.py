"""From a table to a chip, by the commands."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, cli, output
from support.chips import M0, CortexM0, build, caller, linked_size, needs

import evod


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    """A table with whole numbers, fractions, a long tail, a category and gaps, and its database."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("machines")
    table = pd.DataFrame(
        {
            "rpm": rng.integers(500, 3000, 900),
            "volts": np.where(rng.random(900) < 0.1, np.nan, rng.normal(12, 0.5, 900).round(2)),
            "shake": rng.lognormal(0, 1.5, 900).round(3),
            "oil": rng.choice(["new", "old"], 900),
        }
    )
    wear = table.rpm / 900 + np.log(table.shake) / 2 + 2 * table.volts.fillna(13) - 24
    table["wear"] = (wear + 2 * (table.oil == "old")).round(2)
    table["state"] = pd.qcut(table.wear, 3, ["fine", "worn", "broken"]).astype(str)
    for target, other in ("state", "wear"), ("wear", "state"):
        data = table.drop(columns=other)
        evod.run(
            data,
            target,
            name=target,
            trials=24,
            training={"epochs": 1},
            max_bytes=700,
            workers=0,
            url=folder / "evod.db",
        )
    return table, folder / "evod.db"


@needs("arm-none-eabi-gcc")
@pytest.mark.parametrize("name", ["state", "wear"])
def test_readings_made_as_the_export_says_give_the_models_answers(name, machines):
    table, url = machines
    printed = cli("export", name, "net.h", "--integer", "--json", "--url", url).stdout
    report, predictor = json.loads(printed)["integer"], evod.open(url)[name].model()
    assert [reading["column"] for reading in report["readings"]] == predictor.columns
    assert {"column": "rpm", "step": 1, "zero": 0}.items() <= report["readings"][
        predictor.columns.index("rpm")
    ].items()
    columns = [
        table[r["column"]].map(r["codes"])
        if r["codes"]
        else (table[r["column"]] - r["zero"]) / r["step"]
        for r in report["readings"]
    ]
    rows = pd.concat(columns, axis=1).round().clip(-32767, 32767).fillna(-32768).to_numpy(np.int16)

    program = build(M0, caller("net.h", "net_predict(row)"), "main")
    chip = CortexM0(program)
    answers = np.array([chip.answer(row) for row in rows])
    if report["answer"]:
        errors = answers * report["answer"]["step"] - predictor.predict(table)
        assert np.abs(errors).mean() < 0.01
    else:
        labels = np.array(predictor.model.preprocessing.target.labels)
        assert (labels[answers] == predictor.predict(table)).mean() > 0.99
    assert linked_size(M0, program).flash <= report["flash"] <= 700
    assert report["float_test_score"] == pytest.approx(evod.open(url)[name].best()["test_score"])
    assert report["test_score"] == pytest.approx(report["float_test_score"], abs=0.012)


def test_it_prints_the_score_the_changes_and_the_sizes(machines):
    printed = output("export", "state", "--arduino", "State", "--url", str(machines[1]))
    for part in "Test accuracy: ", " in integers, ", " of 180 answers changed", "bytes of flash":
        assert part in printed
    assert Path("State/src/state.h").exists()


def test_patterns_of_zeros_and_ones_are_passed_as_they_are():
    report = evod.run(task="xor", trials=30, workers=0).export("xor.h", integer=True).integer
    assert [reading.step for reading in report.readings] == [1, 1]
    assert (report.compared_on, report.rows, report.changed) == ("search", 4, 0)


def test_the_walk_in_the_manual_runs():
    Path("examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/chips.md").read_text("utf-8"), re.DOTALL)
    for line in "".join(blocks).splitlines():
        output(*shlex.split(line.replace("--trials 300", "--trials 8 --workers 1"))[1:])
    assert "penguins_self_test" in Path("penguins.h").read_text("utf-8")
    assert Path("libraries/Penguins/examples/Predict/Predict.ino").exists()
