import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from support import cli

import evod
from evod.core.wording import figure

QUICK = {"workers": 0, "training": {"epochs": 100}}
HEADINGS = ["Its ancestry", "Which operators paid", "Connections in the population"]


class Page(HTMLParser):
    """The text of a report, by the element that holds it. `text` is that of the figures."""

    def __init__(self, path="report.html"):
        super().__init__()
        self.texts, self.addresses, self._tag = {}, [], None
        self.source = Path(path).read_text("utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self._tag = tag
        self.texts.setdefault(tag, [])
        self.addresses += [value for key, value in attributes if key.endswith(("href", "src"))]

    def handle_data(self, data):
        if data.strip():
            self.texts.setdefault(self._tag, []).append(" ".join(data.split()))

    def __getitem__(self, tag):
        return self.texts.get(tag, [])

    def says(self, words):
        return any(words in text for text in self["p"])


def report(experiment):
    experiment.report("report.html")
    return Page()


def table(name="length"):
    rng = np.random.default_rng(0)
    x = rng.normal(size=120)
    return {name: x, "noise": rng.normal(size=120), "kind": np.where(x > 0, "<b>up", "$down$")}


def test_a_task_with_islands(url):
    search = {"islands": 2, "population": 10}
    experiment = evod.run(task="xor", url=url, trials=120, search=search, **QUICK)
    page, best = report(experiment), experiment.best()
    assert page["h1"] == ["xor"]
    assert page["h2"] == ["Progress", "Size against error", "The winner", *HEADINGS, "Settings"]
    assert page["dd"][:4] == [figure(best["tsse"]), str(best["connections"]), "120", "1,920"]
    assert page.says("over 128 fresh trainings.")
    assert {"each island's leader", "its noise", "chance: 1", "x1 → y"} <= set(page["text"])
    assert "search.islands" in page["dt"]
    assert not {"holdout", "growth.steps"} & set(page["dt"])
    assert "script" not in page.texts
    assert all(address.startswith(("#", "data:")) for address in page.addresses)
    assert report(experiment).source == page.source


def test_a_table_shows_one_test_score_and_its_names_stay_text():
    column, name = "<script>$a^$</script>", "<i>&amp;"
    experiment = evod.run(table(column), "kind", name=name, trials=40, workers=0)
    page, best = report(experiment), experiment.best()
    assert page["h1"] == [name]
    assert (page["dt"][0], page["dd"][0]) == ("test accuracy", f"{best['test_score']:.1%}")
    assert page["text"].count("recommended: test") == 1
    assert f"linear model: {best['linear_score']:.1%}" in page["text"]
    assert {column, f"{column} → <b>up"} <= set(page["text"])
    assert not {"script", "b"} & page.texts.keys()


def test_a_table_with_no_sealed_rows_claims_no_test_score():
    columns = table()
    page = report(evod.run(columns, "length", holdout=0.0, trials=12, workers=0))
    assert page["dt"][0] == "validation R²"
    assert page.says("It is optimistic")
    assert "recommended: test" not in page["text"]


def test_growth_is_drawn():
    experiment = evod.run(
        task="xor",
        trials=1,
        workers=0,
        network={"encoding": "modular", "module_size": 1},
        search={"inheritance": "baldwinian", "confirmations": 2},
        growth={"until": 0.0, "steps": 3},
    )
    page = report(experiment)
    assert "Its growth" in page["h2"]
    grown = {step["module"] for step in experiment.best()["growth"][1:]}
    assert {f"module {module} gained a unit" for module in grown} <= set(page["text"])


def test_one_unconfirmed_trial():
    experiment = evod.run(task="xor", trials=1, **QUICK)
    with experiment.database.writing() as connection:
        connection.exec_driver_sql("UPDATE experiments SET confirmed_trials = 0, status = 'paused'")
    page = report(experiment)
    assert (page["dt"][0], page["dd"][0]) == ("unconfirmed TSSE", figure(experiment.show()["tsse"]))
    assert "winner, unconfirmed" in page["text"]


@pytest.mark.parametrize("subject", [{"task": "copy"}, {"data": table(), "target": "length"}])
def test_a_run_in_which_every_training_diverged(subject):
    with pytest.raises(evod.EvodError, match="every evaluation failed"):
        evod.run(**subject, name="a", trials=3, workers=0, training={"rate": 1e38})
    page = report(evod.open()["a"])
    assert page.says("Training diverged: try a lower training.rate.")
    assert page.says("Its wiring alone")
    assert page["h2"][1:4] == HEADINGS
    assert not re.search(r"\b(nan|None)\b", " ".join(page["text"] + page["td"] + page["dd"]))


def test_a_series_is_compared_by_its_median_seed():
    Path("evod.toml").write_text("""
        [experiments._steady]
        task = "xor"
        seeds = 3
        trials = 30
        [experiments.paper]
        task = "xor"
        trials = 120
        search.algorithm = "generational"
    """)
    *repeats, _ = evod.run_config(workers=1)
    cli("report", "_steady", "paper", "report.html")
    page = Page()
    (least, _), (middle, name), (most, _) = sorted((r.best()["tsse"], r.name) for r in repeats)
    assert page["h1"] == ["_steady, paper", name, "paper"]
    assert page["h2"][0] == "Progress on the xor task"
    assert page["b"][0] == figure(middle)
    assert f"{figure(least)} to {figure(most)}" in page["td"]
    assert {"_steady (3 seeds)", "paper"} <= set(page["text"])


@pytest.mark.parametrize(
    ("names", "path", "message"),
    [
        ("xor", "evod.db", "End its name with .html"),
        ("xor", "nowhere/report.html", "no folder nowhere"),
        (["xor", "xro"], "report.html", "no experiment named 'xro'"),
        ([], "report.html", "Name an experiment"),
    ],
)
def test_refusals(names, path, message):
    evod.run(task="xor", trials=1, **QUICK)
    with pytest.raises(evod.InputError, match=message):
        evod.open().report(names, path)
    assert not Path("report.html").exists()
