"""SIMD vectors of float32 values held in registers, with `+`, `-` and `*`.

LLVM's own vectoriser cannot keep sums in registers across a loop of unknown length. It splits
these to fit whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from blurfit.operators._numba import REGISTER_WIDTH

Typed = tuple[Any, Callable[..., Any]]  # a signature, and what emits its code
_intrinsic: Any = intrinsic(prefer_literal=True)  # so that `zero_vector` sees its size


class Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        super().__init__(f"Vector({lanes})")
        self.lanes = lanes


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, value_type: Vector) -> None:
        super().__init__(manager, value_type, ir.VectorType(ir.FloatType(), value_type.lanes))


@_intrinsic
def zero_vector(_: Any, lanes: Any) -> Typed:
    value_type = Vector(lanes.literal_value)
    return value_type(lanes), lambda ctx, *_: ctx.get_constant_null(value_type)


@_intrinsic
def load_vector(_: Any, array: Any, offset: Any, template: Vector) -> Typed:
    """Load as many values as `template` has, from `offset` in the flattened array."""

    def emit_code(ctx: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_get_pointer(ctx, builder, array, values, values[2].type), align=4)

    return template(array, types.intp, template), emit_code


@_intrinsic
def store_vector(_: Any, array: Any, offset: Any, vector: Vector) -> Typed:
    def emit_code(ctx: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _get_pointer(ctx, builder, array, values, values[2].type), align=4)

    return types.void(array, types.intp, vector), emit_code


@_intrinsic
def mask_missing(_: Any, vector: Vector, reference: Vector) -> Typed:
    """Return `vector`, with zero wherever `reference` is NaN."""

    def emit_code(ctx: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_known = builder.fcmp_ordered("ord", values[1], values[1])
        return builder.select(is_known, values[0], values[0].type(None))

    return vector(vector, reference), emit_code


@_intrinsic
def prefetch_line(_: Any, array: Any, offset: Any) -> Typed:
    """Prefetch a cache line; an offset past the array's end is harmless."""

    def emit_code(ctx: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _get_pointer(ctx, builder, array, values, ir.IntType(8))
        read, second_level, data = map(ir.IntType(32), (0, 2, 1))
        value_type = ir.FunctionType(ir.VoidType(), [pointer.type, *[read.type] * 3])
        function = cgutils.get_or_insert_function(builder.module, value_type, "llvm.prefetch.p0")
        builder.call(function, [pointer, read, second_level, data])

    return types.void(array, types.intp), emit_code


@_intrinsic
def transpose_block(_: Any, source: Any, offset: Any, out: Any, target: Any, stride: Any) -> Typed:
    """Copy a square that is one register wide, between arrays whose rows are `stride` long."""

    def emit_code(ctx: Any, builder: Any, signature: Any, values: Any) -> None:
        def get_row_pointers(array_type: Any, array: Any, start: Any) -> list[Any]:
            value_type = ir.VectorType(ir.FloatType(), REGISTER_WIDTH)
            starts = (
                builder.add(start, builder.mul(values[4], start.type(i)))
                for i in range(REGISTER_WIDTH)
            )
            return [_get_pointer(ctx, builder, array_type, (array, s), value_type) for s in starts]

        # Without the fence, LLVM forwards the preceding stores element by element.
        builder.fence("seq_cst", "singlethread")
        rows = [builder.load(pointer, align=4) for pointer in get_row_pointers(source, *values[:2])]
        for gap in (2, 1, 8, 4):
            # Interleave values within each four, which is cheapest, and then whole fours.
            unit, span = (1, 4) if gap < 4 else (4, REGISTER_WIDTH)
            order = np.arange(2 * REGISTER_WIDTH).reshape(2, REGISTER_WIDTH // span, 2, -1, unit)
            halves = order.transpose(2, 1, 3, 0, 4).reshape(2, REGISTER_WIDTH).tolist()
            masks = [ir.VectorType(ir.IntType(32), REGISTER_WIDTH)(half) for half in halves]
            for i in (i for i in range(REGISTER_WIDTH - gap) if not i & gap):
                pair = rows[i], rows[i + gap]
                rows[i], rows[i + gap] = (builder.shuffle_vector(*pair, mask) for mask in masks)
        for row, pointer in zip(rows, get_row_pointers(out, *values[2:4]), strict=True):
            builder.store(row, pointer, align=4)

    return types.void(source, types.intp, out, types.intp, types.intp), emit_code


def _get_pointer(ctx: Any, builder: Any, array_type: Any, values: Any, value_type: Any) -> Any:
    """Return a pointer to an element; `values` start with the array and the offset."""
    start = ctx.make_array(array_type)(ctx, builder, values[0]).data
    return builder.bitcast(builder.gep(start, [values[1]]), value_type.as_pointer())


def _define_operator(function: Callable[..., Any], first: Any, instruction: str) -> None:
    @type_callable(function)
    def infer_result_type(_: Any) -> Callable[..., Vector | None]:
        return lambda left, right: right if isinstance(right, Vector) else None

    @lower_builtin(function, first, Vector)
    def emit_code(ctx: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = values
        if left.type != right.type:
            lane_zero = ir.VectorType(ir.IntType(32), right.type.count)(None)
            left = builder.insert_element(right.type(None), left, ir.IntType(32)(0))
            left = builder.shuffle_vector(left, left, lane_zero)
        return getattr(builder, instruction)(left, right, flags=["contract", "nsz"])


_define_operator(operator.add, Vector, "fadd")
_define_operator(operator.sub, Vector, "fsub")
_define_operator(operator.mul, types.float32, "fmul")
_define_operator(operator.mul, Vector, "fmul")
