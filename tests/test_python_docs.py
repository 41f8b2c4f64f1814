"""The examples of docs/python.md, run as a reader would run them."""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import PATIENCE, ROOT

import evod

PAGE = (ROOT / "docs" / "python.md").read_text("utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def examples(empty_folder):
    Path("examples").symlink_to(ROOT / "examples")


def test_the_first_example_runs_as_a_script_with_no_main_guard():
    Path("script.py").write_text(f"print('began')\n{EXAMPLES[0]}")
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, timeout=PATIENCE
    )
    assert done.returncode == 0
    assert done.stderr.startswith("penguins: 344 rows")
    assert "Traceback" not in done.stderr
    assert done.stdout.count("began") == 1
    assert [row["trials"] for row in evod.open().status()] == [40, 300]


def test_all_examples_run_inside_an_event_loop_as_in_a_notebook():
    names = {}

    async def cell(code):
        exec(code, names)

    for example in EXAMPLES:
        asyncio.run(cell(example))
    assert names["best"]["test_score"] > 0.9
    assert names["fitted"].score(names["X"], names["y"]) > 0.9
    assert all(Path(name).exists() for name in ("penguins.html", "rivals.html", "smallest.c"))


@pytest.mark.parametrize("path", ["docs/functions.md", "README.md"])
def test_the_examples_of_a_function_run_and_print_what_the_page_says(path):
    page = (ROOT / path).read_text("utf-8")
    Path("script.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, timeout=PATIENCE
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert f"```text\n{done.stdout.splitlines()[0]}\n```" in page


def test_every_public_name_is_on_the_page():
    members = (name for kind in (evod.Experiment, evod.Lab, evod.Predictor) for name in vars(kind))
    public = {name for name in [*dir(evod), *members] if not name.startswith("_")}
    assert public - set(re.findall(r"\w+", PAGE)) == set()
