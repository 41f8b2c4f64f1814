"""Which code runs: only what the user names, and only the version that began the run."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from service.scene import status, wait_for_status
from support import PATIENCE, cli, output, wait_for
from support.history import history

import evod
from evod.problems.functions.fingerprint import fingerprint
from evod.problems.functions.loading import code_for

MINE = """
import random, pathlib
import evod

pathlib.Path("imported").touch()
CENTRE = 3

def distance(x):
    return abs(x - CENTRE)

def error(genome, seed):
    return distance(genome["x"]) + random.Random(seed).random()

problem = evod.Problem(error, evod.Space(x=evod.Real(0, 10)))
"""
CONFIG = '[experiments.mine]\nproblem = "mine.py:problem"\nevaluations = 60\n'


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr


def test_a_script_a_prompt_a_config_and_a_module_give_one_history():
    call = "evod.run(problem, evaluations=60, name='mine', url='{}', workers=2)\n"
    Path("script.py").write_text(MINE + call.format("script.db"))
    python("script.py")
    python("-", input=MINE + call.format("prompt.db"))
    Path("project").mkdir()
    Path("project/mine.py").write_text(MINE)
    Path("project/evod.toml").write_text(CONFIG)
    cli("run", "project/evod.toml", "--url", "config.db", "--workers", 1)
    cli("run", "--problem", "project.mine:problem", "--name", "mine", "--evaluations", 60)
    first, *others = (
        history(f"{url}.db", "mine") for url in ("script", "prompt", "config", "evod")
    )
    assert others == [first] * 3
    error = cli("run", "--problem", "script.py:problem", code=2).stderr
    assert "it starts a run itself" in error


def test_the_database_never_chooses_code(processes):
    Path("mine.py").write_text(MINE)
    cli("submit", "--problem", "mine.py:problem", "--evaluations", 20)  # A process loads it once.
    Path("imported").unlink()
    daemon = processes.evod("start", "--url", "evod.db", "--workers", 1)
    lab = evod.open()
    assert "mine.py:problem" in wait_for(lambda: status(lab, "mine")["reason"])
    assert "mine waits: the daemon was not given" in output("status")
    assert lab.stop()
    daemon.wait(PATIENCE)
    assert not Path("imported").exists()

    processes.evod("start", "--problem", "mine.py:problem", "--workers", 1)
    assert wait_for_status(lab, "mine", "done")["reason"] is None
    Path("imported").unlink()
    for command in "status", "best", "front", "show", "lineage":
        output(command, "mine")
    output("report", "mine", "mine.html")
    assert not Path("imported").exists()


def of_text(text):
    Path("mine.py").write_text(text)
    return code_for("mine.py:problem", Path()).fingerprint


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("CENTRE = 3", "CENTRE = 4", True),
        ("abs(x - CENTRE)", "(x - CENTRE) ** 2", True),
        (".random()", ".random() / 2", True),
        ("Real(0, 10)", "Real(0, 11)", True),
        ("10)))", "10)), 'maximize')", True),
        ("def distance(x):", "\n\ndef distance(x):  # From the centre.", False),
        ("import evod", "import evod\nOTHER = 5", False),
    ],
)
def test_a_fingerprint_follows_what_the_function_uses(old, new, counts):
    assert (of_text(MINE) != of_text(MINE.replace(old, new))) == counts


def test_a_fingerprint_tells_apart_what_a_function_was_made_with():
    def scaled(genome, seed, scale):
        return scale

    def closure(scale):
        return lambda genome, seed: scale

    functions = [partial(scaled, scale=1), partial(scaled, scale=2), closure(1), closure(2)]
    problems = [evod.Problem(f, evod.Vector(1, 0, 1)) for f in [*functions, closure(2)]]
    assert len(set(map(fingerprint, problems))) == 4


def test_changed_code_is_refused_unless_its_version_stays():
    def run(text, trials):
        Path("mine.py").write_text(text)
        return evod.run(problem="mine.py:problem", name=name, trials=trials, workers=0)

    name, changed = "plain", MINE.replace("CENTRE = 3", "CENTRE = 4")
    run(MINE, 5)
    with pytest.raises(evod.InputError, match="its code or its genome has changed"):
        run(changed, 9)
    name = "versioned"
    run(MINE.replace("10)))", "10)), version=1)"), 5)
    assert run(changed.replace("10)))", "10)), version=1)"), 9).status()["trials"] == 9


@pytest.mark.parametrize(
    ("text", "reference", "message"),
    [
        (MINE, "mine.py", "should read like 'mine.py:problem'"),
        (MINE, "yours.py:problem", "Cannot read"),
        (MINE, "mine.py:problme", "Did you mean 'problem'?"),
        (MINE, "no.such:problem", "ModuleNotFoundError"),
        ("\n1 / 0", "mine.py:problem", "mine.py, line 2: ZeroDivisionError"),
        ("def", "mine.py:problem", "SyntaxError"),
    ],
)
def test_code_that_cannot_be_loaded_is_named(text, reference, message):
    Path("mine.py").write_text(text)
    assert message in output("run", "--problem", reference, code=2)
    assert not Path("evod.db").exists()


def test_two_problems_with_one_version_each_run_their_own_code():
    for name, value in ("a", 1), ("b", 2):
        problem = f"evod.Problem(lambda x, seed: {value}, evod.Vector(1, 0, 1), version=1)"
        Path(f"{name}.py").write_text(f"import evod\nproblem = {problem}")
    output("submit", "--problem", "b.py:problem", "--name", "other", "--trials", "3")
    assert evod.run(problem="a.py:problem", trials=3, workers=0).best()["fitness"] == 1
    assert "b.py:problem" in status(evod.open(), "other")["reason"]
    entries = (f'[experiments.{n}2]\nproblem = "{n}.py:problem"\ntrials = 3\n' for n in "ab")
    Path("evod.toml").write_text("".join(entries))
    assert [run.best()["fitness"] for run in evod.run_config(workers=0)] == [1, 2]
