"""Who is let in, what is refused, and what watching may not do."""

import gzip
import socket
from pathlib import Path
from unittest.mock import Mock, create_autospec
from urllib.request import urlopen

import numpy as np
import psutil
import pytest
from support import ROOT, cli
from support.browser import served
from support.history import history

import evod
from evod.problems.tables import problem
from evod.store import trends
from evod.ui import sql
from evod.ui.models import FORMATS
from evod.ui.server import create_app
from evod.ui.site import Site

TABS = "", "/population", "/evolution", "/inputs", "/failures", "/settings"
VIEWS = "/", "/compare", "/individual", "/individual/model", *(f"/experiment{t}" for t in TABS)


def client(url="evod.db"):
    found = create_app(lambda: evod.open(url), "secret").test_client()
    found.environ_base["HTTP_AUTHORIZATION"] = "token secret"
    return found


def xor(url="evod.db", **settings):
    return evod.run(task="xor", url=url, trials=60, workers=0, training={"epochs": 50}, **settings)


def is_whole(response):
    return response.text.endswith("</html>") and response.status_code == 200


def look_at_everything(web, name):
    for view in VIEWS:
        assert is_whole(web.get(view, query_string={"name": name})), view


def test_it_prints_its_address_first_and_listens_on_loopback_alone():
    xor()
    with served() as server:
        with urlopen(server.address) as response:
            assert b"xor" in response.read()
        sockets = psutil.Process(server.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


def test_a_port_in_use_and_a_foreign_database_are_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Give another --port" in cli("ui", "--port", taken.getsockname()[1], code=2).stderr
    Path("notes.db").write_text("Not a database, but long enough to be taken for one. " * 9)
    assert "notes.db" in cli("ui", "--url", "notes.db", code=2).stderr


def test_every_route_needs_the_token_and_the_right_host():
    xor(name="private")
    app = create_app(evod.open, "secret")
    paths = {rule.rule for rule in app.url_map.iter_rules() if "<" not in rule.rule}
    for path in paths - {"/style.css"} | {"/experiment/settings", "/nowhere"}:
        for offered in {}, {"token": ""}, {"token": "secre"}, {"token": "sécret"}:
            response = app.test_client().get(path, query_string=offered)
            assert response.status_code == 403
            assert not {"Set-Cookie"} & {*response.headers.keys()}
            assert "private" not in response.text
        for host in "example.test", "localhost.example.test:80":
            response = app.test_client().get(f"{path}?token=secret", headers={"Host": host})
            assert (response.status_code, response.mimetype) == (400, "text/plain")
    cookie = app.test_client().get("/?token=secret").headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite" in cookie


def test_it_only_reads(url):
    xor(url, search={"islands": 2, "population": 6})
    before, web = history(url, "xor"), client(url)
    look_at_everything(web, "xor")
    assert "only reads" in web.get("/sql", query_string={"q": "DELETE FROM trials"}).text
    assert web.get("/sql.csv", query_string={"q": "DELETE FROM trials"}).status_code == 400
    assert web.post("/sql").status_code == 405
    assert history(url, "xor") == before


def test_a_query_is_stopped_at_the_time_limit_and_a_long_answer_is_cut(url, monkeypatch):
    xor(url)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    assert (
        "The first 500 rows"
        in client(url).get(f"/sql?q={endless.format('i').replace('+', '%2B')}").text
    )
    monkeypatch.setattr(sql, "SECONDS", 0.2)
    for path, selected in ("/sql", "count(*)"), ("/sql.csv", "i"):
        response = client(url).get(path, query_string={"q": endless.format(selected)})
        assert "stopped after 0.2 s" in response.text


def test_the_sealed_rows_are_scored_once_after_a_run_and_never_during_it(monkeypatch):
    x = np.random.default_rng(0).normal(size=100)
    run = evod.run({"x": x, "y": np.sin(x)}, "y", name="sine", trials=8, workers=0)
    monkeypatch.setattr(problem, "verdict", scoring := Mock(wraps=problem.verdict))
    web = client()
    for _ in range(2):
        look_at_everything(web, "sine")
    assert scoring.call_count == 1
    evod.open().resume("sine", trials=100)
    look_at_everything(web, "sine")
    assert scoring.call_count == 1
    answer = run.model().predict({"x": [0.5]})[0]
    assert f">{answer:.4g}<" in web.get("/individual/model?name=sine&in.x=0.5&try").text
    assert "outside what the model knows" in web.get("/individual/model?name=sine&in.x=99&try").text


def test_an_open_comparison_reads_its_runs_again_only_when_one_has_changed(monkeypatch):
    xor(name="a"), xor(name="b")
    monkeypatch.setattr(Site, "view", viewing := create_autospec(Site.view, side_effect=Site.view))
    web, address = client(), "/compare?name=a&name=b"
    assert is_whole(web.get(address, headers={"Evod-Brief": "1"}))
    assert viewing.call_count == 0
    assert web.get(address).text == web.get(address).text
    assert viewing.call_count == 2
    evod.open().resume("b", trials=70)
    assert "1 unfinished" in web.get(address).text


def test_the_first_release_s_runs_and_a_random_search_can_be_looked_at():
    stored = (ROOT / "tests/releases/0.1.0.db.gz").read_bytes()
    Path("evod.db").write_bytes(gzip.decompress(stored))
    names = [row["name"] for row in evod.open().status() if row["trials"]]
    xor("random.db", search={"algorithm": "random"})
    look_at_everything(client("random.db"), "xor")
    assert names
    for name in names:
        look_at_everything(client(), name)


def test_runs_with_nothing_to_show_say_why():
    with pytest.raises(evod.EvodError, match="every evaluation failed"):
        evod.run(
            problem=evod.Problem(lambda x, seed: 1 / 0, evod.Vector(2, 0, 1)), name="bad", workers=0
        )
    cli("submit", "--task", "xor", "--name", "later")
    web = client()
    look_at_everything(web, "bad")
    assert "ZeroDivisionError" in web.get("/").text
    assert "Every evaluation has failed" in web.get("/experiment?name=bad").text
    assert ">winner<" not in web.get("/individual?name=bad").text
    evod.open().pause("later")
    for tab in TABS:
        assert is_whole(web.get(f"/experiment{tab}?name=later"))
    assert "evod resume later" in web.get("/experiment?name=later").text
    assert "No results yet" in web.get("/compare?name=later").text


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("/experiment?name=xro", "Did you mean"),
        ("/experiment", "See all experiments"),
        ("/experiment?name=%00", "no experiment named"),
        ("/individual?name=xor&id=99999999999999999999", "has no individual"),
        ("/individual?name=xor&id=seven", "whole number"),
        ("/individual/download?name=xor&format=../x", "The formats are"),
        ("/compare", "Tick the experiments"),
    ],
)
def test_a_wrong_address_is_explained(address, words):
    xor()
    response = client().get(address)
    assert response.status_code == 400
    assert words in response.text


@pytest.mark.parametrize(
    ("error", "words"), [(evod.EvodError("<Gone>"), "&lt;Gone&gt;"), (KeyError(), "fault in evod")]
)
def test_a_view_that_fails_after_its_top_was_sent_says_why(error, words, monkeypatch):
    xor()
    monkeypatch.setattr(trends, "populations", Mock(side_effect=error))
    top, reason = client().get("/experiment?name=xor").text.split('id="reason"')
    assert "<h1>xor</h1>" in top
    assert words in reason


def test_each_download_is_what_export_writes():
    run, web = xor(name="a/b c"), client()
    for name, (_, suffix, options) in FORMATS.items():
        file = Path(f"a_b_c_7{suffix}")
        run.export(file, 7, **options)
        response = web.get(f"/individual/download?name=a/b c&id=7&format={name}")
        assert response.headers["Content-Disposition"].endswith(file.name)
        assert response.data == file.read_bytes()
