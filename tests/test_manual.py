"""The manual is true of today's product."""

import re
import shlex
from pathlib import Path

import pytest
from support import ROOT, output
from support.reference import DOCS, PAGES

import evod
from evod.store.queries import documented


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_a_generated_page_is_current(page):
    assert (DOCS / page).read_text("utf-8") == PAGES[page](), "Run scripts/reference."


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in (ROOT / "README.md", *DOCS.glob("*.md"))
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    ]
    assert len(links) > 15
    assert [link for link in links if not link.exists()] == []


def _flaky(x, seed):
    return {"fitness": x[0] / (seed % 5), "parity": seed % 2}


def test_the_documented_queries_answer_alike_on_both_databases(postgres):
    def answers(url, dialect):
        shared = {"url": url, "workers": 0}
        islands = {"islands": 2, "population": 10, "migration_interval": 20}
        copy = evod.run(task="copy", trials=150, search=islands, **shared)
        growing = {"search": {"inheritance": "lamarckian"}, "growth": {"epochs": 1, "steps": 2}}
        evod.run(task="what-where", trials=5, **growing, **shared)
        evod.run(evod.Problem(_flaky, evod.Vector(1, 0, 1)), name="it's", trials=30, **shared)
        found = [
            [evod.open(url).sql(query.sql) for query in documented(name, dialect)]
            for name in ("copy", "what-where", "it's")
        ]
        assert {row["id"] for row in found[0][0]} == {row["individual"] for row in copy.lineage()}
        return found

    found = answers("evod.db", "sqlite")
    assert len(found[0]) == len(documented()) - 1
    assert all(map(any, zip(*found, strict=True)))
    assert answers(postgres.new_database(), "postgresql") == found


def test_the_tutorial_runs():
    Path("examples").symlink_to(ROOT / "examples")
    lines = [line for block in blocks("tutorial.md", "sh") for line in block.splitlines()]
    assert len(lines) > 6
    for line in lines:
        program, *arguments = shlex.split(
            line.partition(" > ")[0].replace("--time 10s", "--trials 20 --workers 1")
        )
        assert program == "evod"
        assert "--time" not in arguments
        output(*arguments)
    assert {"penguins.c", "penguins.html", "penguins.onnx"} <= {
        path.name for path in Path().iterdir()
    }
