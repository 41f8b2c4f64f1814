"""The commands, as a user meets them, on the papers' tasks and on the shipped table."""

import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, cli_json, invoke

import evod

PENGUINS = ROOT / "examples/penguins.csv"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    cli("init", cwd=folder)
    tasks = cli("run", "--trials", 300, "--name", "xor", cwd=folder)
    table = cli("run", PENGUINS, "--target", "Species", "--trials", 60, cwd=folder)
    return folder, tasks, table


@pytest.fixture
def stored(made):
    """Moving the database moves the run."""
    shutil.copy(made[0] / "evod.db", "evod.db")


def test_the_shipped_config_is_what_init_writes(made):
    assert (made[0] / "evod.toml").read_text() == (ROOT / "evod.toml").read_text()


def test_run_prints_a_readable_winner_and_logs_apart(made):
    _, tasks, _ = made
    assert "128 fresh trainings" in tasks.stdout
    assert "y = logistic(" in tasks.stdout
    assert "xor: done after 300 trials" in tasks.stderr
    assert "\x1b" not in tasks.stderr


def test_run_on_a_table_says_what_it_understood_and_recommends(made):
    *_, table = made
    assert "344 rows" in table.stderr
    assert "Individual ID" in table.stderr
    assert table.stdout.count("<- recommended") == 1
    assert "sealed rows" in table.stdout


@pytest.mark.usefixtures("stored")
class TestReading:
    def test_status(self):
        rows = [(r["name"], r["status"], r["trials"], r["evaluations"]) for r in cli_json("status")]
        assert rows == [("xor", "done", 300, 4800), ("penguins", "done", 60, 960)]
        assert max(map(len, invoke("status").stdout.splitlines())) <= 80

    def test_the_winner_is_the_leader_measured_afresh(self):
        best, lab = cli_json("best", "xor"), evod.open()
        (leader,) = lab.sql("SELECT * FROM population WHERE experiment_id = 1 AND rank = 1")
        fresh = [row["tsse"] for row in lab.sql("SELECT tsse FROM confirmations")]
        assert (best["individual"], best["genotype"]) == (leader["individual"], leader["genotype"])
        assert best["confirmed"]
        assert best["tsse"] == pytest.approx(sum(fresh) / 128)
        assert 0 < best["standard_error"] < best["tsse"] < 0.05
        assert not set(fresh) & {row["tsse"] for row in lab.sql("SELECT tsse FROM evaluations")}

    def test_only_the_recommended_network_has_a_test_score(self):
        best, front = cli_json("best", "penguins"), cli_json("front", "penguins")
        assert [row["individual"] for row in front if row["recommended"]] == [best["individual"]]
        assert best["interval"][0] < best["test_score"] <= best["interval"][1]
        assert best["test_score"] > 0.9 > best["trivial_score"]
        for key in "connections", "score":
            assert [row[key] for row in front] == sorted({row[key] for row in front})
        assert "test" not in json.dumps(
            [front, cli_json("show", "penguins", front[0]["individual"])]
        )

    def test_lineage_lists_each_ancestor_once(self):
        rows = cli_json("lineage", "xor", "--depth", 1000)
        ids = [row["individual"] for row in rows]
        assert ids[0] == cli_json("best", "xor")["individual"]
        assert sorted(ids[1:]) == sorted({parent for row in rows for parent in row["parents"]})
        assert all(bool(row["change"]) == (row["operator"] != "founder") for row in rows)
        assert cli_json("lineage", "xor", "--depth", 1) == [r for r in rows if r["depth"] <= 1]

    def test_predict_from_the_database_or_an_exported_model(self):
        printed = invoke("predict", "penguins", PENGUINS).stdout
        invoke("export", "penguins", "model.json")
        Path("evod.db").unlink()
        assert cli("predict", "model.json", PENGUINS).stdout == printed
        truth = [row["Species"] for row in csv.DictReader(io.StringIO(PENGUINS.read_text()))]
        found = [row["prediction"] for row in csv.DictReader(io.StringIO(printed))]
        assert sum(a == b for a, b in zip(truth, found, strict=True)) > 0.95 * 344
        assert [row["prediction"] for row in cli_json("predict", "model.json", PENGUINS)] == found

    def test_predict_for_a_papers_task(self):
        Path("in.csv").write_text("x2,x1\n0,0\n0,1\n1,0\n1,1\n")
        rows = csv.DictReader(io.StringIO(invoke("predict", "xor", "in.csv").stdout))
        assert [round(float(row["prediction"])) for row in rows] == [0, 1, 1, 0]

    @pytest.mark.parametrize(
        ("command", "spared"),
        [
            ("--help", {"sqlalchemy", "numpy"}),
            ("status", {"numpy", "pydantic", "alembic"}),
            ("best xor", {"numba", "duckdb", "matplotlib"}),
        ],
    )
    def test_a_command_imports_only_what_it_uses(self, command, spared):
        timed = [sys.executable, "-X", "importtime", "-m", "evod", *command.split()]
        log = subprocess.run(timed, capture_output=True, text=True, check=True).stderr
        imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
        assert "click" in imported
        assert not spared & imported


def test_the_url_comes_from_the_option_then_the_environment_then_the_config(monkeypatch):
    Path("lab").mkdir()
    Path("lab/evod.toml").write_text('store.url = "sqlite:///c.db"\nexperiments.a.task = "xor"')
    invoke("submit", "lab/evod.toml")
    assert cli_json("status", "--config", "lab/evod.toml")[0]["name"] == "a"
    monkeypatch.setenv("EVOD_URL", "sqlite:///e.db")
    invoke("submit", "lab/evod.toml")
    invoke("submit", "lab/evod.toml", "--url", "o.db")
    assert {str(path) for path in Path().rglob("*.db")} == {"lab/c.db", "e.db", "o.db"}


def test_a_work_budget_ends_at_the_trial_that_reaches_it():
    evod.run(task="xor", work=2e7, workers=0)
    works = [row["work"] for row in evod.open().sql("SELECT work FROM trials ORDER BY trial")]
    assert sum(works[:-1]) < 2e7 <= sum(works)
