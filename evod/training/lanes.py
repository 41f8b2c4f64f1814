"""A Numba type for sixteen floats that are computed as one.

In compiled code `+ - * /` work on it, and a plain number stands for itself in every lane. Each
operation is one IEEE operation in each lane, so every processor gives the same bits.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from evod.core.arrays import Floats
from evod.training.compiling import inlined

WIDTH = 16
EVERY_LANE = 2**WIDTH - 1

Lanes: TypeAlias = Any
"""Exists in compiled code only."""

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_ZEROS = ir.Constant(_FLOATS, None)


def zeros(*shape: int) -> Floats:
    """A `[*shape, lane]` array that starts on a cache line, as `vectors` needs."""
    size = math.prod(shape) * WIDTH
    spare = np.zeros(size + WIDTH, np.float32)
    start = -spare.__array_interface__["data"][0] % 64 // 4
    return spare[start : start + size].reshape(*shape, WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)  # type: ignore[no-untyped-call]


def _lower(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A Numba code generator that calls `emit(builder, *vectors)`, with numbers splatted."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def vector(value: Any, kind: Any) -> Any:
            if kind == _lanes:
                return value
            scalar = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(_ZEROS, scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(first, _ZEROS, ir.Constant(_INTEGERS, None))

        return emit(builder, *map(vector, arguments, signature.args))

    return generate


def _define_operator(name: str) -> None:
    emit = getattr(ir.IRBuilder, "f" + name.removeprefix("true"))
    for function in getattr(operator, name), getattr(operator, "i" + name):
        type_callable(function)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)
        for operands in (_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes):
            lower_builtin(function, *operands)(_lower(emit))


for _name in "add", "sub", "mul", "truediv":
    _define_operator(_name)


def _intrinsic(definition: Callable[..., Any]) -> Callable[..., Lanes]:
    return intrinsic(definition)


@_intrinsic
def vectors(_: Any, array: Any) -> Any:
    """An array made by `zeros`, as a pointer whose items are `Lanes`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.bitcast(data, _FLOATS.as_pointer())

    return types.CPointer(_lanes)(array), generate


@_intrinsic
def splat(_: Any, number: Any) -> Any:
    """`number` in every lane."""
    return _lanes(number), _lower(lambda builder, vector: vector)


@_intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""

    def emit(builder: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        name = f"llvm.fma.v{WIDTH}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)

    return _lanes(a, b, c), _lower(emit)


@_intrinsic
def sqrt(_: Any, x: Any) -> Any:
    def emit(builder: Any, operand: Any) -> Any:
        kind, name = ir.FunctionType(_FLOATS, [_FLOATS]), f"llvm.sqrt.v{WIDTH}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [operand])

    return _lanes(x), _lower(emit)


@_intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where `a < b`, and `otherwise` in the rest, NaN's included."""

    def emit(builder: Any, left: Any, right: Any, *choices: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), *choices)

    return _lanes(a, b, then, otherwise), _lower(emit)


@_intrinsic
def only(_: Any, mask: Any, value: Any) -> Any:
    """`value` in the lanes whose bit is set in `mask`, and 0 in the rest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), WIDTH))
        return builder.select(bits, arguments[1], _ZEROS)

    return _lanes(types.uint16, value), generate


@_intrinsic
def _power_of_two(_: Any, low_bits: Any) -> Any:
    """The float whose biased exponent is the last bits of `low_bits`."""

    def emit(builder: Any, vector: Any) -> Any:
        shifted = builder.shl(builder.bitcast(vector, _INTEGERS), _INTEGERS([23] * WIDTH))
        return builder.bitcast(shifted, _FLOATS)

    return _lanes(low_bits), _lower(emit)


def _folding(gap: int) -> Callable[..., Lanes]:
    """Add the lanes that are `gap` apart. The sums of `a` and of `b` take turns in the result."""
    near = [lane if lane & gap == 0 else WIDTH + lane for lane in range(WIDTH)]

    def emit(builder: Any, a: Any, b: Any) -> Any:
        far = _INTEGERS([lane ^ gap for lane in near])
        return builder.fadd(
            builder.shuffle_vector(a, b, _INTEGERS(near)), builder.shuffle_vector(a, b, far)
        )

    return _intrinsic(lambda _, a, b: (_lanes(a, b), _lower(emit)))


_fold8, _fold4, _fold2, _fold1 = map(_folding, (8, 4, 2, 1))


@inlined
def _fold_four(items: Lanes, at: int) -> Lanes:
    return _fold4(_fold8(items[at], items[at + 8]), _fold8(items[at + 4], items[at + 12]))


@inlined
def totals(items: Lanes, at: int) -> Lanes:
    """In lane `n`, the sum of the lanes of `items[at + n]`."""
    even = _fold2(_fold_four(items, at), _fold_four(items, at + 2))
    return _fold1(even, _fold2(_fold_four(items, at + 1), _fold_four(items, at + 3)))


@inlined
def clip(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """NaN stays NaN."""
    x = if_less(x, low, low, x)
    return if_less(high, x, high, x)


@inlined
def absolute(x: Lanes) -> Lanes:
    return if_less(x, 0.0, 0.0 - x, x)


_LOG2_E = math.log2(math.e)
# Adding this rounds to a whole number, and leaves it plus 127 in the last bits.
_ROUNDER = 1.5 * 2**23 + 127


@inlined
def exp(x: Lanes, scale: float) -> Lanes:
    """`e ** (scale * x)` to about a millionth, as `2**whole` times a polynomial in the rest.

    It levels off beyond `2**+-36`, which keeps the products of small errors out of the slow
    denormal range.
    """
    power = clip(x * (scale * _LOG2_E), -36.0, 36.0)
    whole = power + _ROUNDER
    rest = power - (whole - _ROUNDER)
    square = rest * rest
    high = fma(fma(rest, 0.0013266971, 0.0096754596), square, fma(rest, 0.0555074262, 0.2402212176))
    return fma(high, square, fma(rest, 0.6931469492, 1.0000000754)) * _power_of_two(whole)
