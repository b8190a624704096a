"""Fixed-width float32 vectors for Numba.

LLVM's loop vectoriser does not keep a tile of sums in registers, so the kernel states its
vectors itself. LLVM maps each width to the registers that the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_jitable, register_model

intrinsic: Any = (
    numba.extending.intrinsic
)  # Its type hints count the typing context as an argument.

_FAST = ("contract", "nsz")
_INT64 = ir.IntType(64)


_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
    "no_cfunc_wrapper": True,
    # Nothing here allocates, so reference counts would only cost time, to compile and to run.
    "_nrt": False,
}

# For functions that only compiled code calls: they are cached as part of their callers.
inner: Callable[..., Any] = register_jitable(**_OPTIONS)
# For those that only choose between others, all of which Numba would otherwise optimise again.
inlined: Callable[..., Any] = numba.njit(inline="always", **_OPTIONS)


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, and cache beside the source or else in the user's cache folder."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Numba found neither place writable.
        return numba.njit(**_OPTIONS)(function)


class Vector(types.Type):
    """The Numba type of ``width`` float32 lanes."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"float32x{width}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.FloatType(), vector.width))


def _shuffle(builder: Any, a: Any, b: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(a, b, mask)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    empty = ir.Constant(context.get_value_type(vector), None)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return _shuffle(builder, first, first, [0] * vector.width)


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Vector) -> Any:
    kinds = signature.args
    array = context.make_array(kinds[0])(context, builder, args[0])
    index = [context.cast(builder, args[i], kinds[i], types.intp) for i in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(pointer, context.get_value_type(vector).as_pointer())


def _is_matrix(kind: Any) -> bool:
    return (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C")


def _constructors(width: int) -> tuple[Any, Any]:
    """``load(matrix, row, column)``, without a bounds check, and ``fill(value)``."""
    vector = Vector(width)

    @intrinsic
    def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_address(context, builder, signature, args, vector), align=4)

        return (vector(matrix, row, column), build) if _is_matrix(matrix) else None

    @intrinsic
    def fill(_: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return _as_vector(context, builder, args[0], signature.args[0], vector)

        return vector(value), build

    return load, fill


load8, fill8 = _constructors(8)
load16, fill16 = _constructors(16)
load32, fill32 = _constructors(32)


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """Write a vector at ``matrix[row, column:]``, without a bounds check."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args, value), align=4)

    return (types.void(matrix, row, column, value), build) if _is_matrix(matrix) else None


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's lanes, always added in the same order."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, width = args[0], vector.width
        while width > 1:
            width //= 2
            low = _shuffle(builder, value, value, list(range(width)))
            high = _shuffle(builder, value, value, list(range(width, 2 * width)))
            value = builder.fadd(low, high)
        return builder.extract_element(value, ir.IntType(32)(0))

    return types.float32(vector), build


@intrinsic
def add_totals(_: Any, matrix: Any, row: Any, column: Any, vectors: Any) -> Any:
    """Add the totals of eight 8-lane vectors to the 4 × 2 tile at ``matrix[row, column]``."""
    neighbours = [0, 2, 8, 10, 4, 6, 12, 14], [1, 3, 9, 11, 5, 7, 13, 15]
    halves = [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values = cgutils.unpack_tuple(builder, args[3])
        for pattern in (neighbours, neighbours, halves):
            values = [
                builder.fadd(*(_shuffle(builder, a, b, lanes) for lanes in pattern))
                for a, b in zip(values[::2], values[1::2], strict=True)
            ]
        for i in range(4):
            place = (args[0], builder.add(args[1], args[1].type(i)), args[2])
            address = _address(context, builder, signature, place, Vector(2))
            pair = _shuffle(builder, values[0], values[0], [2 * i, 2 * i + 1])
            builder.store(builder.fadd(builder.load(address, align=4), pair), address, align=4)

    return (types.void(matrix, row, column, vectors), build) if _is_matrix(matrix) else None


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """``2.0 ** exponent`` as a float32, for -126 <= exponent <= 127, in a form that vectorises."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        biased = builder.add(args[0], args[0].type(127))
        return builder.bitcast(builder.shl(biased, biased.type(23)), ir.FloatType())

    return types.float32(types.int32), build


def _atomic(operate: Callable[[Any, Any], Any]) -> Any:
    """``function(counters, i)``: one indivisible step on an int64, which returns its old value."""

    @intrinsic
    def function(_: Any, counters: Any, i: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            data = context.make_array(counters)(context, builder, args[0]).data
            return operate(builder, builder.gep(data, [args[1]]))

        return types.int64(counters, types.intp), build

    return function


read = _atomic(lambda builder, at: builder.load_atomic(at, "seq_cst", 8))
increment = _atomic(lambda builder, at: builder.atomic_rmw("add", at, _INT64(1), "seq_cst"))
reset = _atomic(lambda builder, at: builder.atomic_rmw("xchg", at, _INT64(0), "seq_cst"))


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Hint that the byte at an integer address will be read soon. Any address is harmless."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(hint, [builder.inttoptr(args[0], cgutils.voidptr_t), *map(word, (0, 2, 1))])

    return types.void(types.intp), build


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """Give vectors an arithmetic operator, with a scalar allowed on either side."""

    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        vector = a if isinstance(a, Vector) else b

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            operands = (
                _as_vector(context, builder, value, kind, vector)
                for value, kind in zip(args, signature.args, strict=True)
            )
            return getattr(builder, instruction)(*operands, flags=_FAST)

        return vector(a, b), build

    def select(a, b):  # type: ignore[no-untyped-def]  # Numba wants the lambda's exact signature.
        if isinstance(a, Vector) or isinstance(b, Vector):
            return lambda a, b: apply(a, b)
        return None

    overload(operation)(select)


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
