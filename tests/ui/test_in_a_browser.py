"""The live page in Chromium, as a user meets it."""

import csv
import json
import re
from contextlib import chdir
from pathlib import Path
from random import Random

import numpy as np
import pytest
from playwright.sync_api import expect
from support import trials_done, wait_for
from support.browser import CHROMIUM, chromium, drawn, served

import evod
from evod.core.wording import figure
from evod.store.queries import documented

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

ODD = "<img src=x onerror=alert(1)>&'\"/?#"
COLUMN = "</script><b>\"a\\b'.c[0]"
PATIENCE = 120_000
HURRY = "const later = setTimeout; setTimeout = (call, ms) => later(call, Math.min(ms, 400))"
"""The page then hardly rests between its updates."""

expect.set_options(timeout=PATIENCE)


def flaky(genome, seed):
    if genome["n"] > 80:
        raise ValueError(ODD)
    return genome["n"] + Random(seed).gauss(0, 1)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """One run of each kind, and a study."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=120)
    rows = {COLUMN: x, "noise": rng.normal(size=120), "kind": np.where(x > 0, "<b>up", "down")}
    genes = evod.Space(n=evod.Integer(0, 100), how=evod.Choice(ODD, "plain"))
    with chdir(tmp_path_factory.mktemp("lab")):
        here = {"url": "evod.db", "workers": 0}
        evod.run(task="xor", trials=150, training={"epochs": 100}, **here)
        evod.run(rows, "kind", name=ODD, trials=12, **here)
        evod.run(problem=evod.Problem(flaky, genes, "maximize"), name="flaky", trials=80, **here)
        Path("evod.toml").write_text("""
            [experiments.study]
            task = "xor"
            trials = 30
            seeds = 3
            training.epochs = 50
            sweep = { "search.population" = [5, 10] }
        """)
        evod.run_config(**here)
        return evod.open("evod.db")


@pytest.fixture(scope="module")
def server(lab):
    with served("--url", lab.database.file) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """No script may fail, open a dialog, or fetch from anywhere but the server."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page.on("request", lambda r: "//127.0.0.1:" in r.url or faults.append(r.url))
        yield page
    assert not faults


@pytest.fixture
def home(page, server):
    page.goto(server.address)
    return page


def follow(page, name, role="link"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()
    return drawn(page)


def headings(page):
    return page.locator("h2").all_inner_texts()


def check_figures(page):
    expect(page.locator("figure:not(:has(> svg))")).to_have_count(0)
    assert not re.search(r"\b(NaN|nan|None|undefined)\b", page.inner_text("main"))
    assert not page.locator("main img, main script").count()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(
    ("name", "own"),
    [("xor", "The front"), (ODD, "Each column's effect"), ("flaky", "Each gene against fitness")],
)
def test_every_view_of_each_kind_is_drawn_in_a_narrow_dark_window(home, lab, name, own):
    home.set_viewport_size({"width": 380, "height": 700})
    home.emulate_media(color_scheme="dark")
    follow(home, name)
    assert home.inner_text("h1") == name
    result = lab[name].problem.objective.text(lab[name].status()["result"])
    assert home.inner_text(".lead dd") == result
    ink = home.locator("figure text").first.evaluate("text => getComputedStyle(text).fill")
    assert min(map(int, re.findall(r"\d+", ink))) > 128
    seen = []
    for tab in home.locator(".tabs a").all_inner_texts():
        check_figures(follow(home, tab))
        seen += headings(home)
    assert {own, "Progress", "The population", "Diversity", "Its family tree"} <= set(seen)
    assert home.inner_text(".lead dd") == result


def test_a_study_shows_the_figures_of_compare(home, lab):
    check_figures(follow(home, "study"))
    shown = home.get_by_role("region", name="Variants").locator("tbody tr").all_inner_texts()
    for line, row in zip(shown, lab.compare("study"), strict=True):
        assert line.split()[:3] == [row["name"].removeprefix("study:"), "3", figure(row["median"])]
    follow(home, "Experiments")
    home.get_by_label("Compare xor").check()
    home.get_by_label("Compare flaky").check()
    follow(home, "Compare the ticked", "button")
    assert {"Compared by TSSE", "Compared by fitness"} <= set(headings(home))


def test_failures_are_shown_as_text_with_their_tracebacks(home):
    follow(follow(home, "flaky"), "Failures")
    assert ODD in home.inner_text("summary")
    assert "raise ValueError(ODD)" in home.inner_text("pre")


def test_a_family_is_walked_both_ways_by_keyboard_and_by_a_click(home, lab, server):
    (link,) = lab.sql("SELECT max(child) AS child FROM lineage WHERE experiment_id = 1")
    parent = lab["xor"].show(child := link["child"])["parents"][0]
    home.goto(f"{server.root}/individual?name=xor&id={child}")
    for _ in range(30):
        home.keyboard.press("Tab")
        if home.evaluate("document.activeElement.textContent") == f"Individual {parent}":
            break
    with home.expect_navigation():
        home.keyboard.press("Enter")
    assert drawn(home).inner_text("h1").endswith(f"individual {parent}")
    youngest = home.locator("#its-family-tree .mark-rect path").first
    with home.expect_navigation():
        youngest.click()
    assert f"Individual {parent}" in home.inner_text("#parents")


def test_a_model_is_tried_and_downloaded(home, lab):
    follow(follow(follow(home, ODD), "Winner →"), "Try and download")
    for typed, label in ("2", "<b>up"), ("-2.5", "down"):
        home.get_by_label(COLUMN).fill(typed)
        assert follow(home, "Predict", "button").inner_text("output") == label
    home.get_by_label(COLUMN).fill("tall")
    assert "tall" in follow(home, "Predict", "button").get_by_role("alert").inner_text()
    with home.expect_download() as download:
        home.get_by_role("link", name="JSON").click()
    lab[ODD].export("model.json")
    assert json.loads(download.value.path().read_text()) == json.loads(
        Path("model.json").read_text()
    )


def test_sql_by_example_by_keyboard_and_as_csv(home, lab):
    title, query = documented("xor", "sqlite")[0]
    follow(follow(home, "SQL"), title.partition(". ")[0].removesuffix("."))
    assert home.locator("#answer tbody tr").count() == len(lab.sql(query)) > 0
    home.get_by_role("textbox").fill("SELECT name, '=1+1' AS formula FROM experiments WHERE id = 2")
    with home.expect_navigation():
        home.keyboard.press("Control+Enter")
    assert [text.strip() for text in home.locator("td").all_inner_texts()] == [ODD, "=1+1"]
    with home.expect_download() as download:
        home.get_by_role("button", name="Download CSV").click()
    lines = download.value.path().read_text().splitlines()
    assert list(csv.reader(lines)) == [["name", "formula"], [ODD, "'=1+1"]]


def test_a_shared_address_asks_for_the_token_and_then_drops_it(page, server):
    page.goto(shared := f"{server.root}/experiment/population?name=xor")
    for token, heading in ("wrong", "Token needed"), (server.token, "xor"):
        page.get_by_label("Token").fill(token)
        assert follow(page, "Open", "button").inner_text("h1") == heading
    expect(page).to_have_url(shared)


def test_it_follows_a_live_daemon_from_before_its_start_to_after_its_end(page, url, processes):
    page.add_init_script(HURRY)
    if not url.startswith("sqlite"):
        evod.run(task="xor", name="old", trials=1, workers=0, url=url)
        evod.open(url).delete("old")
    with served("--url", url) as server:
        page.goto(server.address)
        expect(page.locator(".empty")).to_contain_text("evod run")
        slow = "--set", "training.epochs=3000", "--workers", 1
        daemon = processes.evod("run", "--task", "xor", "--time", "1h", "--url", url, *slow)
        expect(page.locator("#health")).to_contain_text("1 trainer")
        page.get_by_label("Compare xor").check()
        wait_for(lambda: trials_done(url))
        expect(page.locator("tbody")).not_to_have_text(page.text_content("tbody"))
        expect(page.get_by_label("Compare xor")).to_be_checked()
        expect(page.get_by_label("Compare xor")).to_be_focused()

        with page.expect_navigation():  # A slow click outlasts an update.
            page.get_by_role("link", name="xor", exact=True).click(delay=1000)
        expect(page.locator(".lead dt")).to_have_text("TSSE, unconfirmed")
        expect(page.locator("#tiles")).not_to_have_text(page.text_content("#tiles"))
        evod.open(url).pause("xor")
        result = wait_for(lambda: evod.open(url).status()[0]["result"])
        expect(page.locator(".lead dd")).to_have_text(figure(result))
        expect(page.locator("#verdict")).to_contain_text("fresh trainings")
        expect(page.locator("#the-front .key")).to_contain_text("confirmed")
        check_figures(drawn(page))
        daemon.kill()
        expect(page.locator("#health")).to_have_text("no daemon")
        evod.open(url).delete("xor")
        expect(page.get_by_role("status")).to_contain_text("no experiment named 'xor'")
    expect(page.get_by_role("status")).to_contain_text("Cannot reach evod ui")
