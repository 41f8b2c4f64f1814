"""`status --watch`, the pictures of `show` and `lineage`, and the forms of `sql`."""

import csv
import json
import os
import signal
from pathlib import Path

import pytest
from rich.cells import cell_len
from support import output, wait_for

import evod
from evod.api.plan import plan_config
from evod.api.running import submit
from evod.cli.status_watch import View
from evod.core.wording import figure


def run(name="xor", trials=80, **options):
    return evod.run(task="xor", name=name, trials=trials, workers=0, **options)


def test_the_view_follows_the_front():
    run(trials=1)
    view = View(evod.open(), None)
    before = view.lines(200, 24)
    front = run().front()
    assert view.lines(200, 24)[-1] != before[-1]
    assert view.lines(200, 24)[-1].split("  ") == [
        "xor",
        *(f"{'*' * r['recommended']}{r['connections']}: {figure(r['tsse'])}" for r in front),
    ]
    assert "*" in view.lines(50, 24)[-1]


@pytest.mark.parametrize("height", [6, 24, 100])
def test_the_view_fits_the_screen_with_the_unfinished_first(height):
    run("実験" * 40)
    entries = (f'[experiments.queued-{n}]\ntask = "xor"\n' for n in range(40))
    Path("evod.toml").write_text("".join(entries))
    lines = View(submit(plan_config(None, None)), None).lines(80, height)
    assert len(lines) == min(height, 46)
    assert max(map(cell_len, lines)) <= 80
    assert lines[-1].startswith("実験")
    if height == 24:
        assert lines[2].startswith("queued-0 ")
        assert lines[-4] == "and 23 more lines: see `evod status`"


def test_a_file_is_appended_to_and_not_redrawn(processes):
    run()
    watcher = processes.evod("status", "--watch", env=os.environ | {"FORCE_COLOR": "1"})
    wait_for(lambda: "Fronts" in watcher.log.read_text())
    watcher.send_signal(signal.SIGINT)
    assert watcher.wait() == 0
    assert "\x1b" not in watcher.log.read_text()


def test_a_wrong_name_is_not_watched():
    run(trials=1)
    assert "Did you mean 'xor'?" in output("status", "xorr", "--watch", code=2)


@pytest.mark.parametrize("command", ["show", "lineage"])
def test_pictures_go_by_their_suffix(command):
    run()
    starts = {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml", "dot": b"digraph"}
    for suffix, start in starts.items():
        output(command, "xor", "-o", f"picture.{suffix}")
        assert Path(f"picture.{suffix}").read_bytes().startswith(start)
    assert ".dot" in output(command, "xor", "-o", "picture.gif", code=2)
    assert "no folder nowhere" in output(command, "xor", "-o", "nowhere/picture.dot", code=2)


def test_dot_holds_the_individual_that_was_asked_for():
    experiment = run()
    child = max(evod.open().sql("SELECT child FROM lineage"), key=lambda row: row["child"])["child"]
    shown = experiment.show(child)
    output("lineage", "xor", str(child), "--depth", "1", "-o", "family.dot")
    assert all(f"{p} -> {child};" in Path("family.dot").read_text() for p in shown["parents"])
    output("show", "xor", str(child), "-o", "network.dot")
    drawn = Path("network.dot").read_text()
    assert drawn.count("->") + drawn.count("bias") == shown["connections"]


def test_sql_gives_the_same_answer_in_three_forms(url):
    run("a,b", trials=3, url=url)
    query = "SELECT name, reason, sum(trials) AS n, 0.5 AS half FROM experiments GROUP BY 1, 2"
    ask = "sql", query, "--url", url
    assert output(*ask).splitlines() == ["name  reason  n  half", "a,b     NULL  3   0.5"]
    assert json.loads(output(*ask, "--json")) == [
        {"name": "a,b", "reason": None, "n": 3, "half": 0.5}
    ]
    assert list(csv.reader(output(*ask, "--csv").splitlines())) == [
        ["name", "reason", "n", "half"],
        ["a,b", "", "3", "0.5"],
    ]
    assert json.loads(output("sql", f"{query} LIMIT 0", "--url", url, "--json")) == []
