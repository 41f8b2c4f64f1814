"""The exported C, built by real compilers and run here and in emulators of two chips."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from chip_models import sparse_model
from random_models import random_model
from support import chips
from support.chips import M0, UNO, build, caller, linked_size, needs, run

from evod.export import export
from evod.export.integer.conversion import Conversion
from evod.networks.chip_size import Parts, flash_bytes

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wshadow"]
CHECKED = ["-fsanitize=undefined,address", "-fno-sanitize-recover=all"]
for_m0, for_uno = needs("arm-none-eabi-gcc"), needs("avr-gcc", "simavr")


def scaled(model, factor):
    return replace(model, weights=model.weights * np.float32(factor))


MODELS = {
    **{f"sparse-{seed}": sparse_model(seed) for seed in range(14)},
    **{f"odd-{seed}": random_model(seed) for seed in range(4)},
    **{f"empty-{seed}": random_model(seed, density=0) for seed in range(2)},
    **{f"huge-weights-{seed}": scaled(random_model(seed), 1e6) for seed in (1, 2)},
    "tiny-weights": scaled(random_model(2), 1e-20),
    "past-128-values": sparse_model(2, inputs=40, hidden=100, fan_in=12),
    "past-256-inputs": sparse_model(3, inputs=300, hidden=0),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


@cache
def converted(model):
    return Conversion.of(model, None)


@cache
def empty_flash():
    return chips.size(build(M0, "int main(void) {}", "empty")).flash


def exported(model, ordinary, extreme):
    """Writes net.h. Returns the integer model, and readings that are ordinary or extreme."""
    conversion = converted(model)
    Path("net.h").write_text(conversion.render("net.h", self_test=True), "utf-8")
    rng, shape = np.random.default_rng(0), (extreme, len(conversion.plan.all))
    ends = rng.choice([-32768, -32767, -1, 0, 1, 32767], shape)
    wild = np.where(rng.random((extreme, 1)) < 0.5, ends, rng.integers(-32768, 32768, shape))
    readings = np.vstack([conversion.plan.of(conversion.inputs[:ordinary]), wild])
    return conversion.twin, readings.astype(np.int16)


def call_and_answers(twin, readings):
    """An expression of `row` that is one number, and what it must be for these readings."""
    answers = twin.answers(readings)
    if twin.kind != "patterns":
        return "net_predict(row)", answers.tolist()
    call = "({ int32_t out[NET_LABELS]; net_predict(row, out); out[NET_LABELS - 1]; })"
    return call, answers[:, -1].tolist()


@each_model
def test_no_sum_can_overflow(model):
    twin = converted(model).twin
    largest = [12289] * len(twin.numbers) + [2048] * len(twin.matches)
    largest += [2048 if unit.curve == "tanh" else 32768 for unit in twin.hidden]
    for unit in twin.hidden + twin.outputs:
        terms = [abs(w) * largest[s] for s, w in zip(unit.sources, unit.weights, strict=True)]
        assert sum(terms) + abs(unit.bias << twin.bias_shift) < 2**30
        assert max(map(abs, unit.weights), default=0) < 2 ** (twin.weight_bits - 1)


@each_model
def test_integer_c_matches_the_reference_bit_for_bit_with_nothing_undefined(model):
    twin, readings = exported(model, 200, 400)
    readings.tofile("rows")
    expected = twin.answers(readings).reshape(600, -1)
    print_all = 'for (int i = 0; i < NET_LABELS; i++) printf("%d ", (int)out[i]);'
    body = 'printf("%d ", (int)net_predict(row));'
    if twin.kind == "patterns":
        body = f"int32_t out[NET_LABELS]; net_predict(row, out); {print_all}"
    elif twin.kind != "regression":
        body += f'int32_t out[NET_LABELS]; printf("%d ", net_scores(row, out)); {print_all}'
        expected = np.hstack([expected, expected, twin.scores(readings)])
    source = f"""#include <stdio.h>
        #include "net.h"
        int main(void) {{
            FILE *file = fopen("rows", "rb");
            int16_t row[NET_READINGS + 1];
            for (int n = 0; n < 600 && fread(row, 2, NET_READINGS, file) == NET_READINGS; n++) {{
                {body}
            }}
            return fclose(file) + net_self_test();
        }}
    """
    program = build(["gcc", "-std=c99", *STRICT, *CHECKED], source, "main").resolve()
    printed = run(program, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert list(map(int, printed.split())) == expected.ravel().tolist()
    run("g++", "-std=c++11", "-x", "c++", *STRICT, "-fsyntax-only", "main.c")


@for_m0
@each_model
def test_on_a_cortex_m0_it_matches_and_is_as_small_as_estimated(model):
    twin, readings = exported(model, 4, 6)
    call, answers = call_and_answers(twin, readings)
    program = build(M0, caller("net.h", call), "main")
    chip = chips.CortexM0(program, counts=True)
    assert [chip.answer(row) for row in readings] == answers
    assert not re.search("__aeabi|__gnu", run("arm-none-eabi-nm", program))

    parts, size = Parts.of(model.network, model.preprocessing), linked_size(M0, program)
    estimate = parts.flash_bytes(twin.weight_bits)
    with_call = chips.size(program).flash - empty_flash()
    assert with_call <= estimate <= max(1.1 * with_call, 500)
    assert size.ram == 0
    assert chip.stack <= parts.ram_bytes() + 4 * parts.outputs * (twin.kind == "patterns")


@for_uno
@each_model
def test_on_an_uno_it_matches_with_its_tables_in_flash(model, tmp_path):
    twin, readings = exported(model, 6, 14)
    call, answers = call_and_answers(twin, readings)
    assert chips.on_uno("net.h", call, readings, tmp_path)[0] == answers
    assert linked_size(UNO, build(UNO, caller("net.h", call), "main")).ram == 0


def test_both_layouts_are_among_the_models():
    parts = [Parts.of(model.network, model.preprocessing) for model in MODELS.values()]
    assert 4 <= sum(each.is_unrolled(each.weight_bits) for each in parts) <= len(parts) - 4


@pytest.mark.parametrize("seed", range(30))
def test_the_estimate_does_not_rise_when_a_link_is_cut(seed):
    model, rng = sparse_model(seed), np.random.default_rng(seed)
    network, sizes = model.network, []
    while network.connections:
        sizes.append(flash_bytes(network, model.preprocessing))
        source, unit = list(network.links())[rng.integers(network.connections)]
        units = list(network.units)
        cut = units[unit - network.inputs]
        units[unit - network.inputs] = cut._replace(
            sources=tuple(sorted({*cut.sources} - {source}))
        )
        network = network._replace(units=tuple(units)).trimmed()
    assert sizes == sorted(sizes, reverse=True)


def ordinary_model(seed):
    """With every kind of input, and none that single precision is too coarse for."""
    model = random_model(seed)
    features = [
        replace(f, center=f.center % 1e5, origin=f.origin % 1e5)
        if max(f.center, f.origin) > 1e5
        else f
        for f in model.preprocessing.features
    ]
    target = replace(model.preprocessing.target, center=3.0, low=None, high=3.2)
    preprocessing = replace(model.preprocessing, features=tuple(features), target=target)
    return replace(model, preprocessing=preprocessing)


@for_m0
@for_uno
@pytest.mark.parametrize("single", [False, True], ids=["double", "float"])
@pytest.mark.parametrize("seed", range(4))
def test_floating_point_c_passes_its_self_test_on_both_chips(seed, single, tmp_path):
    export(ordinary_model(seed), "net.h", single=single, self_test=True)
    source, nothing = caller("net.h", "net_self_test()"), np.zeros((1, 0), np.int16)
    program = build(M0, source, "main", *STRICT, "-Wdouble-promotion")
    assert chips.CortexM0(program).answer(nothing) == 0
    assert bool(re.search("__aeabi_d", run("arm-none-eabi-nm", program))) != single
    assert chips.on_uno("net.h", "net_self_test()", nothing, tmp_path)[0] == [0]


@for_uno
def test_floating_point_c_keeps_its_tables_in_flash_on_an_uno():
    export(ordinary_model(2), "net.c")
    source = caller("net.c", "net_predict(row, (const char **)row)", "double")
    assert linked_size(UNO, build(UNO, source, "main")).ram == 0


@pytest.mark.parametrize(
    ("options", "right", "wrong"),
    [
        ({"integer": True}, "return x + ", "return 1 + x + "),
        ({}, "return answer;", "return -answer;"),
    ],
)
def test_a_self_test_fails_when_the_file_is_wrong(options, right, wrong):
    export(ordinary_model(2), path := Path("net.h"), self_test=True, **options)
    path.write_text(path.read_text().replace(right, wrong))
    source = '#include "net.h"\nint main(void) { return net_self_test() < 4; }'
    run(build(["gcc"], source, "main").resolve())


@pytest.mark.parametrize("options", [{}, {"integer": True}], ids=str)
def test_a_header_can_be_included_in_several_files_of_a_program(options):
    export(random_model(0), "net.h", self_test=True, **options)
    Path("other.c").write_text('#include "net.h"\nint other(void) { return net_self_test(); }')
    source = (
        '#include "net.h"\nint other(void);\nint main(void) { return net_self_test() + other(); }'
    )
    run(build(["gcc", *STRICT], source, "main", "other.c").resolve())
