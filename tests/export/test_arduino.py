"""The Arduino library, built by Arduino's own tools and run in an emulated Uno."""

import re
import subprocess
from pathlib import Path

import pytest
from chip_models import sparse_model
from random_models import random_model
from support.chips import needs, run

from evod.core.errors import InputError
from evod.export import export

HARDWARE = "/usr/share/arduino/hardware"


def first_lines(program, count):
    """A sketch never ends, so it is stopped after these."""
    command = ["simavr", "-m", "atmega328p", "-f", "16000000", program]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as chip:
        try:
            lines = [chip.stderr.readline().decode() for _ in range(count)]
        finally:
            chip.kill()
    return [re.sub(r"\x1b\[\d+m|\.*\n", "", line) for line in lines]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """Arduino's core is compiled once, into this."""
    return tmp_path_factory.mktemp("arduino")


@needs("arduino-builder", "simavr")
@pytest.mark.parametrize(
    ("seed", "single"), [(0, False), (1, False), (2, False), (13, False), (2, True)]
)
def test_the_example_sketch_builds_and_passes_its_self_test(seed, single, cache):
    model, folder = sparse_model(seed), Path("libraries/My Model").resolve()
    export(model, folder, arduino=True, single=single, self_test=True)
    (built := Path("built").resolve()).mkdir()
    run(
        *("arduino-builder", "-compile", "-fqbn", "arduino:avr:uno", "-hardware", HARDWARE),
        *("-hardware", "/usr/share/arduino-builder"),
        *("-tools", "/usr/bin", "-libraries", folder.parent, "-build-path", built),
        *("-build-cache", cache),
        "-prefs=compiler.cpp.extra_flags=-DDECIMAL_DIG=9",  # Debian 12's core needs it.
        folder / "examples/Predict/Predict.ino",
    )
    verdict, answer = first_lines(built / "Predict.ino.elf", 2)
    assert verdict == "The self-test passed"
    target = model.preprocessing.target
    assert answer in target.labels or re.fullmatch(r"-?[\d.]+", answer)


def test_a_library_is_written_over_only_if_evod_made_it():
    for seed in 0, 1:
        export(random_model(seed), "Net", arduino=True)
    assert "net_scores" in Path("Net/src/net.h").read_text("utf-8")
    Path("Net/library.properties").write_text("name=Servo")
    with pytest.raises(InputError, match="another library"):
        export(random_model(0), "Net", arduino=True)
    assert Path("Net/library.properties").read_text() == "name=Servo"
