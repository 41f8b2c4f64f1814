"""Odd terminals, paths and processors."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from support import EVOD, PATIENCE, cli

import evod

SLOW_PROCESSOR = "from evod.training.processor import warn_if_slow; warn_if_slow()"


@pytest.fixture
def named_in_greek():
    evod.run(task="xor", name="λé", trials=5, workers=0)


@pytest.mark.usefixtures("named_in_greek")
def test_what_latin1_lacks_is_printed_as_a_question_mark():
    latin1 = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert "?é" in cli("best", "λé", env=latin1, encoding="latin-1").stdout


@pytest.mark.usefixtures("named_in_greek")
@pytest.mark.parametrize(
    ("closed", "command"),
    [
        (">&-", ["sql", "SELECT * FROM trials", "--csv"]),
        ("<&- >&- 2>&-", ["run", "--task", "xor", "--trials", "5", "--workers", "1"]),
    ],
)
def test_closed_output_is_no_error(closed, command):
    shell = ["sh", "-c", f'exec "$@" {closed}', "sh", *EVOD, *command]
    done = subprocess.run(shell, capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (0, b"")
    assert {row["status"] for row in evod.open().status()} == {"done"}


def test_a_path_object_in_sys_path_does_no_harm(monkeypatch):
    monkeypatch.setattr(sys, "path", [Path.cwd(), *sys.path])
    assert evod.run(task="xor", trials=5, workers=1).status()["trials"] == 5


@pytest.mark.parametrize("features", ["+sse2", "+avx2,+fma"])
def test_a_processor_without_fma_is_named(features):
    env = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    done = subprocess.run([sys.executable, "-c", SLOW_PROCESSOR], env=env, capture_output=True)
    is_slow = platform.machine() == "x86_64" and "fma" not in features
    assert (done.returncode, b"no FMA" in done.stderr) == (0, is_slow)
