"""An integer export from start to end: choosing its widths, and measuring what they cost."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Array, Floats
from evod.core.errors import InputError
from evod.export.integer import c_format
from evod.export.integer.arithmetic import LARGEST, MISSING, TANH_NET_BITS, IntegerModel
from evod.export.integer.quantize import answer_reading, quantize
from evod.export.integer.readings import Reading, Readings
from evod.export.rows import Rows, some_inputs
from evod.export.self_test import varied_rows
from evod.networks.chip_size import WORD, Parts
from evod.networks.model import Model
from evod.networks.preprocessing import Target
from evod.problems.tables.scores import score

MOVED = 0.05
"""A quantity has changed if it moves by this many of the target's deviations, and a pattern's
output if it moves by this much."""

TOLERATED = 0.01
"""If a larger share of the search rows' answers change, weights of 16 bits are tried."""


@dataclass(frozen=True)
class IntegerReport:
    flash: int
    ram: int
    """In bytes on a Cortex-M0+, at most."""
    weight_bits: int
    readings: tuple[Reading, ...]
    answer: Reading | None
    """The steps of a quantity."""
    compared_on: str
    """Which rows `changed` counts: "test", "search" or "invented"."""
    rows: int
    changed: int
    metric: str | None = None
    test_score: float | None = None
    float_test_score: float | None = None


class Conversion(NamedTuple):
    model: Model
    plan: Readings
    twin: IntegerModel
    inputs: Floats
    """The rows that it was fitted on."""

    @classmethod
    def of(cls, model: Model, rows: Rows | None, max_bytes: int | None = None) -> "Conversion":
        parts, pruned = Parts.of(model.network, model.preprocessing), model.pruned()
        if parts.values + parts.outputs > LARGEST:
            raise InputError(
                f"An integer model can have {LARGEST:,} inputs and units. Export a smaller one."
            )
        inputs = some_inputs(model, rows)
        plan = Readings(model, inputs if rows else None)
        readings = plan.of(inputs)
        narrow = cls(model, plan, quantize(pruned, plan, readings, parts.weight_bits), inputs)
        may_widen = parts.weight_bits < WORD and parts.flash_bytes(WORD) <= (max_bytes or np.inf)
        if may_widen and (changed := narrow.changed(inputs)) > TOLERATED * len(inputs) + 1:
            wide = narrow._replace(twin=quantize(pruned, plan, readings, WORD))
            if wide.changed(inputs) < changed / 2:
                return wide
        return narrow

    def answers(self, inputs: Floats) -> Array:
        """The integer model's, in the terms of `Model.answers`."""
        answers, target = self.twin.answers(self.plan.of(inputs)), self.model.preprocessing.target
        if target.kind == "regression":
            steps = answer_reading(target)
            return answers * steps.step + steps.zero
        return answers / 2**TANH_NET_BITS if target.kind == "patterns" else answers

    def changed(self, inputs: Floats) -> int:
        moves = np.abs(self.answers(inputs) - self.model.answers(inputs).values)
        moved = moves > MOVED * self.model.preprocessing.target.scale
        return int(moved.reshape(len(inputs), -1).any(axis=1).sum())

    def report(self, rows: Rows | None) -> IntegerReport:
        model, bits = self.model, self.twin.weight_bits
        parts, target = Parts.of(model.network, model.preprocessing), model.preprocessing.target
        inputs, compared_on = self.inputs, "search" if rows else "invented"
        metric = test_score = float_test_score = None
        if rows and rows.test is not None and rows.test_targets is not None:
            inputs, compared_on, metric = rows.test, "test", rows.metric
            test_score, float_test_score = (
                score(metric, _as_outputs(target, answers), rows.test_targets)
                for answers in (self.answers(inputs), model.answers(inputs).values)
            )
        return IntegerReport(
            flash=parts.flash_bytes(bits),
            ram=parts.ram_bytes(),
            weight_bits=bits,
            readings=self.plan.all,
            answer=answer_reading(target) if target.kind == "regression" else None,
            compared_on=compared_on,
            rows=len(inputs),
            changed=self.changed(inputs),
            metric=metric,
            test_score=test_score,
            float_test_score=float_test_score,
        )

    def named_readings(self, file_name: str) -> list[c_format.Named]:
        """With values at the middle of their columns, for examples."""
        middle = np.full((1, self.model.network.inputs), -1e-9, np.float32)
        usual = self.plan.of(middle)[0]
        usual[usual == MISSING] = 0
        return c_format.named(self.model, file_name, self.plan.all, usual.tolist())

    def render(self, file_name: str, self_test: bool = False) -> str:
        parts = Parts.of(self.model.network, self.model.preprocessing)
        unrolled = parts.is_unrolled(self.twin.weight_bits)
        tested = self.inputs[varied_rows(self.model, self.inputs) if self_test else []]
        readings = self.named_readings(file_name)
        return c_format.render(
            self.model, self.twin, readings, file_name, unrolled, self.plan.of(tested)
        )


def _as_outputs(target: Target, answers: Array) -> Floats:
    """Answers in the form of a table's targets."""
    if target.kind == "multiclass":
        return np.asarray(answers[:, None] == np.arange(len(target.labels)), np.float32)
    return np.asarray((answers[:, None] - target.center) / target.scale, np.float32)
