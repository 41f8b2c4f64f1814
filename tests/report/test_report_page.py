import re
import shutil
from html.parser import HTMLParser
from pathlib import Path
from statistics import median

import numpy as np
import pytest
from support import ROOT, cli, output

import evod
from evod.core.wording import figure

QUICK = {"workers": 0, "training": {"epochs": 100}}
CONFIRMED = "confirmed, with its 95% interval"
EVOLUTION = [
    "Diversity",
    "The founders' families",
    "Which operators pay",
    "Traits in the population",
]


class Page(HTMLParser):
    """The text of a report, by the element that holds it. `text` is that of the figures."""

    def __init__(self, path="report.html"):
        super().__init__()
        self.texts, self.addresses, self._tag = {}, [], None
        self._is_key = False
        self.source = Path(path).read_text("utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self._tag = tag
        self._is_key = tag == "i" and "data-ink" in dict(attributes)
        self.texts.setdefault(tag, [])
        self.addresses += [value for key, value in attributes if key.endswith(("href", "src"))]

    def handle_data(self, data):
        if data.strip():
            self.texts.setdefault("key" if self._is_key else self._tag, []).append(
                " ".join(data.split())
            )

    def __getitem__(self, tag):
        return self.texts.get(tag, [])

    def says(self, words):
        return any(words in text for text in self["p"] + self["li"])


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
    assert {"Progress", "The front", "The winner", "Its family tree", *EVOLUTION} < {*page["h2"]}
    assert page["dd"][:3] == [figure(best["tsse"]), "120", "1,920"]
    assert page.says("over 128 fresh trainings.")
    assert {"each island's best", "its 95% interval"} <= set(page["key"])
    assert "x1 → y" in page["text"]
    assert "search.islands" in page["dt"]
    assert not {"holdout", "growth.steps"} & set(page["dt"])
    assert "script" not in page.texts
    assert not page.addresses
    assert report(experiment).source == page.source


def test_a_table_shows_one_test_score_and_its_names_stay_text():
    column, name = "<script>$a^$</script>", "<i>&amp;"
    experiment = evod.run(table(column), "kind", name=name, trials=12, workers=0)
    page, best = report(experiment), experiment.best()
    assert page["h1"] == [name]
    assert (page["dt"][0], page["dd"][0]) == ("accuracy, confirmed", f"{best['test_score']:.1%}")
    assert page["key"].count(CONFIRMED) == 1
    assert f"linear model: {best['linear_score']:.1%}" in page["key"]
    assert column in page["text"]
    assert page["h3"] == list(best["importance"])
    assert {"<b>up", "$down$"} <= set(page["key"])
    assert not {"script", "b"} & page.texts.keys()


def test_a_table_with_no_sealed_rows_claims_no_test_score():
    columns = table()
    page = report(evod.run(columns, "length", holdout=0.0, trials=12, workers=0))
    assert page["dt"][0] == "R², unconfirmed"
    assert CONFIRMED not in page["key"]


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
    assert {f"module {module} gained a unit" for module in grown} <= set(page["key"])


def test_one_unconfirmed_trial():
    experiment = evod.run(task="xor", trials=1, **QUICK)
    with experiment.database.writing() as connection:
        connection.exec_driver_sql(
            "UPDATE experiments SET confirmed_trials = 0, result = NULL, status = 'paused'"
        )
    page = report(experiment)
    assert (page["dt"][0], page["dd"][0]) == (
        "TSSE, unconfirmed",
        figure(experiment.show()["tsse"]),
    )
    assert CONFIRMED not in page["key"]


@pytest.mark.parametrize("subject", [{"task": "copy"}, {"data": table(), "target": "length"}])
def test_a_run_in_which_every_training_diverged(subject):
    with pytest.raises(evod.EvodError, match="every evaluation failed"):
        evod.run(**subject, name="a", trials=3, workers=0, training={"rate": 1e38})
    page = report(evod.open()["a"])
    assert page.says("Training diverged: try a lower training.rate.")
    assert page.says("Its wiring alone")
    assert set(EVOLUTION) < set(page["h2"])
    assert not re.search(r"\b(nan|None)\b", " ".join(page["text"] + page["td"] + page["dd"]))


def test_a_series_is_compared_by_its_median():
    Path("evod.toml").write_text("""
        [experiments._steady]
        task = "xor"
        seeds = 3
        trials = 30
        training.epochs = 100
        [experiments.paper]
        task = "xor"
        trials = 120
        training.epochs = 100
        search.algorithm = "generational"
    """)
    *repeats, _ = evod.run_config(workers=0)
    output("report", "_steady", "paper", "report.html")
    page = Page()
    _, (_, name), _ = results = sorted((r.best()["tsse"], r.name) for r in repeats)
    assert page["h1"] == ["_steady, paper", name, "paper"]
    assert figure(median(value for value, _ in results)) in page["td"]
    assert page["key"][:2] == ["_steady", "paper"]
    for suffix, start in ("svg", b"<?xml"), ("pdf", b"%PDF"):
        output("compare", "_steady", "paper", "-o", f"curves.{suffix}")
        assert Path(f"curves.{suffix}").read_bytes().startswith(start)
    assert {"_steady", "paper", "trials"} <= set(Page("curves.svg")["text"])


def test_a_run_that_has_not_begun_is_listed_and_has_no_chapter():
    evod.run(task="xor", trials=1, **QUICK)
    output("submit", "--task", "xor", "--name", "later")
    assert "has no results yet" in output("report", "later", "report.html", code=2)
    output("report", "xor", "later", "report.html")
    assert Page()["h1"] == ["xor, later", "xor"]
    assert "queued" in Page()["span"]


FUNCTIONS = {
    "space": ("Each gene against fitness", "act = tanh"),
    "front": ("The front", "parameters"),
    "own": ("Each gene against fitness", "[0] = 1"),
    "controller": ("The winner", "y1"),
    "matrix": ("The winner", "connections"),
}


def test_functions_are_reported_without_their_code():
    code = Path(shutil.copy(ROOT / "tests/functions/own_problems.py", "."))
    runs = [evod.run(problem=f"{code}:{n}", name=n, trials=60, workers=0) for n in FUNCTIONS]
    code.write_text("raise SystemExit('imported')")
    cli("report", *FUNCTIONS, "report.html")
    _, _comparison, *chapters = Page().source.split("<article>")
    for run, (heading, text), chapter in zip(runs, FUNCTIONS.values(), chapters, strict=True):
        Path("chapter.html").write_text(chapter, "utf-8")
        page = Page("chapter.html")
        assert page["dd"][0] == figure(run.best()["fitness"])
        assert heading in page["h2"]
        assert text in page["text"]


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
