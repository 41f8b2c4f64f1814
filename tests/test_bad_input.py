"""Bad input gets one clear message, exit code 2, and nothing is written."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import invoke
from support.history import history
from support.postgres import free_port

import evod
from evod.core.budget import Budget, Progress, parse_duration

XOR = '[experiments.a]\ntask = "xor"\n'
TABLE = '[experiments.a]\ndata = "t.csv"\ntarget = "y"\n'
ROWS = "x,z,y\n" + "".join(f"{n % 7}.5,{n * n % 11}.25,{n % 2}\n" for n in range(60))


def refusal(*arguments):
    before = set(Path().iterdir())
    result = invoke(*arguments, code=2)
    assert result.stdout == ""
    assert set(Path().iterdir()) == before
    return result.stderr


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (XOR + "trails = 5", "[experiments.a]: trails: unknown key. Did you mean 'trials'?"),
        (XOR + "search.populaton = 5", "search.populaton: unknown key. Did you mean 'population'?"),
        (XOR + "population = 5", "Did you mean 'search.population'?"),
        (XOR + "search.seed = 5", "It belongs outside this section"),
        ("[trainer]\nworkers = 2", "Did you mean 'trainers'?"),
        (
            "[trainers]\nworkers = 0",
            "trainers.workers: should be greater than or equal to 1, not 0",
        ),
        (XOR + "search.bias = 3", "search.bias: should be less than or equal to 2, not 3"),
        (XOR + "training.rate = nan", "training.rate: should be a finite number"),
        (XOR + "trials = true", "trials: should be a valid integer"),
        (XOR + "seed = 9223372036854775807\nseeds = 2", "seed: should be less than"),
        (XOR + "search = {window = 10000, islands = 1000}", "must not exceed 20,000"),
        (
            XOR + 'network = {encoding = "modular", constraints = ["absent", "positive"]}',
            "network.constraints: no effect",
        ),
        (XOR + 'time = "soon"', "time: should be a duration such as"),
        (XOR + "search = 3", "search: should be a section"),
        (
            XOR + 'network.constraints = ["absent", "big"]',
            "network.constraints: should be 'absent'",
        ),
        ('[experiments.a]\ntask = "xnor"', "task: should be 'xor', 'four-quadrant'"),
        ('[experiments]\ntask = "xor"', "under a heading [experiments.NAME]"),
        ("[experiments.a]\nseed = 1", "Give either `task`, `patterns`"),
        (XOR + 'data = "t.csv"', "Give either `task`, `patterns`"),
        (XOR + "holdout = 0.1", "holdout: only for a table"),
        (XOR + 'search.inheritance = "baldwinian"', "a matrix has no modules to grow"),
        (XOR + 'search.inheritance = "lamarckian"\nnetwork.encoding = "lsystem"', "to a recipe"),
        (XOR + 'seeds = 2\n[experiments.a-1]\ntask = "xor"', "'a-1' is used twice"),
        (XOR + "trials = = 5", "not valid TOML: Invalid value (at line 3"),
        (TABLE.replace("t.csv", "gone.csv"), "gone.csv"),
        (TABLE.replace('"y"', '"weight"'), "'weight'"),
        ("", "There are no experiments"),
        ('[store]\nurl = "mysql://h/db"\n' + XOR, "not one that evod can use"),
        ('[store]\nurl = "no/such/folder.db"\n' + XOR, "folder.db"),
    ],
)
def test_a_wrong_config(config, message):
    Path("evod.toml").write_text(config)
    Path("t.csv").write_text(ROWS)
    assert message in refusal("submit")


def test_a_config_as_windows_saves_it():
    Path("evod.toml").write_text(XOR, "utf-8-sig", newline="\r\n")
    assert "a: queued" in invoke("submit").stdout


@pytest.mark.parametrize("command", ["run", "start", "submit"])
def test_no_config_says_how_to_get_one(command):
    assert "`evod init`" in refusal(command)


def test_init_overwrites_nothing():
    Path("evod.toml").write_text("# mine")
    assert "exists" in refusal("init")
    assert Path("evod.toml").read_text() == "# mine"


@pytest.mark.parametrize("command", ["status", "best a", "front a", "pause a", "sql 1", "stop"])
def test_reading_makes_no_database(command):
    assert "`evod run`" in refusal(*command.split())


@pytest.mark.parametrize(
    ("genotype", "message"),
    [("0101", "has 4 entries, but 5 units need 5 x 6 = 30"), ("2" * 30, "holds '2'")],
)
def test_a_wrong_genotype(genotype, message):
    assert message in refusal("evaluate", "--task", "xor", "--genotype", genotype)


def test_an_unreachable_database():
    url = f"postgresql://me:hunter2@127.0.0.1:{free_port()}/runs"
    message = refusal("submit", "--task", "xor", "--url", url)
    assert "me@127.0.0.1" in message
    assert "hunter2" not in message


def test_a_wrong_name_or_individual():
    evod.run(task="xor", trials=5, workers=0)
    assert "Did you mean 'xor'?" in refusal("best", "XOR")
    assert "no individual 999" in refusal("show", "xor", 999)
    assert "no individual" in refusal("lineage", "xor", 10**30)


def test_changed_settings_or_data_are_refused_by_name():
    Path("t.csv").write_text(ROWS)
    evod.run("t.csv", "y", trials=3, workers=0)
    before = history("evod.db", "t")
    with pytest.raises(
        evod.InputError, match=r"seed was 1, now 2; search\.bias was 2\.0, now 1\.5"
    ):
        evod.run("t.csv", "y", trials=9, seed=2, search={"bias": 1.5})
    Path("t.csv").write_text(ROWS.replace("3.5", "3.6", 1))
    with pytest.raises(evod.InputError, match="data has changed"):
        evod.run("t.csv", "y", trials=9)
    assert history("evod.db", "t") == before
    assert evod.open().status()[0]["max_trials"] == 3


def test_a_run_goes_on_after_its_file_is_gone():
    Path("t.csv").write_text(ROWS)
    evod.run("t.csv", "y", trials=3, workers=0)
    Path("t.csv").unlink()
    assert evod.run("t.csv", "y", trials=9, workers=0).status()["trials"] == 9


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("30s", 30),
        ("90", 90),
        ("1h30m", 5400),
        ("2 Minutes", 120),
        (" 1.5 d ", 129600),
        ("5 secs", 5),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "0s", "-5s", "5ms", "1,5h", "1:30", "h", "1 30"])
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="duration"):
        parse_duration(text)


limits = st.none() | st.integers(1, 9)


@given(
    st.builds(Budget, limits, limits, limits, limits),
    st.builds(Budget, limits, limits, limits, limits),
    st.integers(0, 9),
)
def test_a_file_never_lowers_a_budget_or_ends_a_run(stored, asked, used):
    progress = Progress(used, used, used, used)
    raised = stored.raised_to(asked, progress)
    assert all(new >= old for old, new in zip(stored, raised, strict=True) if old and new)
    assert stored.is_spent(progress) or not raised.is_spent(progress)
    assert not any(asked) or asked.is_spent(progress) or not raised.is_spent(progress)
