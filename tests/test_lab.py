"""Stored experiments as people come back to them: names, budgets and questions."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from support import output, wait_for

import evod
from evod.cli.result_text import print_outcome


def command(line, code=0):
    return output(*shlex.split(line), code=code)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("--name s --seeds 2", "--name s", "cannot name both"),
        ("--name s", "--name s --seeds 2", "cannot name both"),
        ("--name s-1", "--name s --seeds 2", "outside the series"),
    ],
)
def test_a_name_means_one_thing(first, second, message):
    command(f"submit --task xor {first}")
    before = list(evod.open())
    assert message in command(f"submit --task xor {second}", code=2)
    assert list(evod.open()) == before


def test_a_series_takes_in_only_its_like():
    command("submit --task xor --name s --seeds 2")
    evod.open().delete("s-1")
    assert "task was 'xor'" in command("submit --task copy --name s --seeds 1", code=2)
    command("submit --task xor --name s --seeds 3")
    assert sorted(evod.open()) == ["s-1", "s-2", "s-3"]


def test_what_becomes_of_a_budget_is_said():
    assert "budget" not in command("submit --task xor --trials 5000")
    assert "budget of 5,000 trials stands" in command("submit --task xor --trials 10")
    assert "is now 60 s, not 5,000 trials" in command("submit --task xor --time 1m")


def test_a_finished_series_needs_a_higher_budget():
    Path("evod.toml").write_text("[experiments.s]\ntask = 'xor'\nseeds = 2\ntrials = 5")
    evod.run_config(workers=0)
    assert "Give a higher total" in command("resume s", code=2)
    assert "s-2: queued" in command("resume s --trials 6")


def test_a_spoilt_file_does_not_keep_the_service_from_starting(processes):
    Path("t.csv").write_text("x,y\n" + "".join(f"{n}.5,{n % 2}\n" for n in range(40)))
    Path("evod.toml").write_text("[experiments.t]\ndata = 't.csv'\ntarget = 'y'\ntrials = 2")
    command("submit")
    Path("t.csv").write_text("")
    assert "is empty" in command("run", code=2)
    daemon = processes.evod("start", "--workers", 1)
    wait_for(lambda: evod.open()["t"].status()["status"] == "done")
    assert "the stored copy of its table is used" in daemon.log.read_text()


def test_numpy_numbers_are_numbers():
    experiment = evod.run(task="xor", seed=np.int64(2), trials=np.int64(5), workers=0)
    assert experiment.status()["trials"] == 5
    assert experiment.show(np.int64(3))["individual"] == 3


def test_columns_of_one_name_all_come_back():
    command("submit --task xor")
    assert evod.open().sql("SELECT 1 AS id, 2 AS id") == [{"id": 1, "id_2": 2}]
    assert "1798910000" in output("sql", "SELECT 1798910000.25 AS heartbeat")
    assert evod.open().sql("PRAGMA TABLE_INFO(lineage)")[1]["name"] == "child"


def test_no_name_deletes_nothing():
    command("submit --task xor")
    with pytest.raises(evod.InputError, match="no experiment"):
        evod.open().delete(None)
    assert "xor" in evod.open()


def test_a_run_whose_experiment_was_deleted_says_so():
    command("submit --task xor")
    evod.open().delete("xor")
    assert print_outcome(evod.open(), ["xor"], as_json=False) == ["xor was deleted meanwhile."]


def test_a_size_at_birth_is_not_passed_off_as_the_grown_one():
    search = {"inheritance": "baldwinian", "confirmations": 2}
    evod.run(task="what-where", trials=1, search=search, growth={"steps": 1}, workers=0)
    assert "connections at birth" in command("best what-where")
    grow = ["--grow", "--replicates", "1", "--set", "growth.steps=1"]
    genotype = "h1=1(i1) h2=1(i1) o1(h1) o2(h2)"
    shown = output("evaluate", "--task", "what-where", "--genotype", genotype, *grow)
    assert "88 connections, grown to 123" in shown
