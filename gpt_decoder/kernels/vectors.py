"""Explicit SIMD for Numba: a vector type with +, -, * and /, so that the kernels read as plain Python.

Everything here is generic LLVM, which splits a vector over whatever registers the CPU has.
An index is a tuple, and is not checked.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numba.np.arrayobj import populate_array

from .compiling import inlined

FLOAT, INT8, INT16, INT32 = ir.FloatType(), ir.IntType(8), ir.IntType(16), ir.IntType(32)


class Vector(types.Type):
    def __init__(self, lanes: int, floating: bool = True) -> None:
        self.lanes, self.floating = lanes, floating
        self.llvm = ir.VectorType(FLOAT if floating else INT32, lanes)
        super().__init__(f"{lanes} x {'float32' if floating else 'int32'}")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def address_of(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """The address of array[index], for an intrinsic whose first two arguments are those."""
    array_type, index_type = signature.args[:2]
    index = cgutils.unpack_tuple(builder, arguments[1])
    index = [context.cast(builder, value, kind, types.intp) for value, kind in zip(index, index_type, strict=True)]
    array = context.make_array(array_type)(context, builder, arguments[0])
    return builder.bitcast(cgutils.get_item_pointer(context, builder, array_type, array, index), pointee.as_pointer())


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    function_type = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments)


def pick(builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> Any:
    """Concatenate the two vectors, and return the chosen lanes."""
    lanes = list(lanes)
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(INT32, len(lanes)), lanes))


def repeat(builder: Any, scalar: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, 1), None), scalar, INT32(0))
    return pick(builder, single, single, [0] * lanes)


def evens_and_odds(builder: Any, first: Any, second: Any, count: int) -> tuple[Any, Any]:
    return pick(builder, first, second, range(0, count, 2)), pick(builder, first, second, range(1, count, 2))


def _as_floats(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if not isinstance(kind, Vector):
        return repeat(builder, context.cast(builder, value, kind, types.float32), vector.lanes)
    return value if kind.floating else builder.sitofp(value, vector.llvm)


def _binary(emit: Callable[..., Any]) -> Any:
    """A lane-by-lane operation in float32. Either side may be a single number."""

    @intrinsic
    def operation(typing: Any, left: Any, right: Any) -> Any:
        vector = Vector((left if isinstance(left, Vector) else right).lanes)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            sides = zip(arguments, signature.args, strict=True)
            return emit(builder, *(_as_floats(context, builder, value, kind, vector) for value, kind in sides))

        return vector(left, right), generate

    return operation


def _define_operator(instruction: str, *symbols: Any) -> None:
    operation = _binary(lambda builder, left, right: getattr(builder, instruction)(left, right, flags=["contract"]))

    def implementation(left, right):  # type: ignore[no-untyped-def]  # Numba wants the same signature twice
        if isinstance(left, Vector) or isinstance(right, Vector):
            return lambda left, right: operation(left, right)

    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True})(implementation)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub)
_define_operator("fmul", operator.mul)
_define_operator("fdiv", operator.truediv)
maximum = _binary(lambda builder, left, right: builder.select(builder.fcmp_ordered(">", left, right), left, right))
minimum = _binary(lambda builder, left, right: builder.select(builder.fcmp_ordered("<", left, right), left, right))


def unary(emit: Callable[..., Any], result: Any = None) -> Any:
    @intrinsic
    def operation(typing: Any, vector: Any) -> Any:
        return (result or vector)(vector), lambda context, builder, signature, arguments: emit(builder, arguments[0])

    return operation


def _round(builder: Any, vector: Any) -> Any:
    return call_llvm(builder, f"llvm.rint.v{vector.type.count}f32", vector.type, vector)


def _reduce(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        while (count := vector.type.count) > 1:
            halves = (pick(builder, vector, vector, range(start, start + count // 2)) for start in (0, count // 2))
            vector = combine(builder, *halves)
        return builder.extract_element(vector, INT32(0))

    return unary(emit, types.float32)


def _hadamard(builder: Any, vector: Any) -> Any:
    """In each round, two lanes `distance` apart become their sum and their difference."""
    lanes, distance = range(vector.type.count), 1
    while distance < len(lanes):
        signs = ir.Constant(vector.type, [-1.0 if lane & distance else 1.0 for lane in lanes])
        partners = pick(builder, vector, vector, (lane ^ distance for lane in lanes))
        vector = builder.fadd(builder.fmul(vector, signs, flags=["contract"]), partners, flags=["contract"])
        distance *= 2
    return vector


def _add_neighbour(builder: Any, vector: Any) -> Any:
    return builder.fadd(vector, pick(builder, vector, vector, (lane ^ 1 for lane in range(vector.type.count))))


def _power_of_two(builder: Any, exponents: Any) -> Any:
    integers = ir.VectorType(INT32, exponents.type.count)
    biased = builder.add(builder.fptosi(exponents, integers), ir.Constant(integers, 127))
    return builder.bitcast(builder.shl(biased, ir.Constant(integers, 23)), exponents.type)


rounded = unary(_round)
hadamard = unary(_hadamard)  # It multiplies the vector by weights.HADAMARD.
pair_sums = unary(_add_neighbour)  # a b c d gives a+b a+b c+d c+d.
power_of_two = unary(_power_of_two)
total = _reduce(lambda builder, left, right: builder.fadd(left, right))
largest = _reduce(lambda builder, left, right: builder.select(builder.fcmp_ordered(">", left, right), left, right))


@inlined
def exp(x: Any) -> Any:
    """e^x = 2^n e^r, where n is whole and r is small enough for a short Taylor series."""
    x = minimum(maximum(x, -60.0), 60.0)  # Smaller results would be subnormal numbers, which are slow.
    n = rounded(x * 1.4426950409)
    r = x - n * 0.6931471806
    return power_of_two(n) * (
        1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    )


@intrinsic(prefer_literal=True)
def filled(typing: Any, value: Any, lanes: Any) -> Any:
    """Return a vector with `value` in every lane. The lanes are int32 for an integer, and otherwise float32."""
    vector = Vector(lanes.literal_value, floating=isinstance(value, types.Float))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scalar = context.cast(builder, arguments[0], value, types.float32 if vector.floating else types.int32)
        return repeat(builder, scalar, vector.lanes)

    return vector(value, lanes), generate


@intrinsic(prefer_literal=True)
def vectors(typing: Any, count: Any, first_value: Any) -> Any:
    """Return a list of `count` equal vectors. If every index is a constant, LLVM keeps them all in registers."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with builder.goto_entry_block():
            slots = builder.alloca(ir.ArrayType(first_value.llvm, count.literal_value))
        for index in range(count.literal_value):
            builder.store(arguments[1], builder.gep(slots, [INT32(0), INT32(index)]))
        return builder.gep(slots, [INT32(0), INT32(0)])

    return types.CPointer(first_value)(count, first_value), generate


@intrinsic(prefer_literal=True)
def unrolled(typing: Any, count: Any, body: Any, arguments: Any) -> Any:
    """The same as `for index in range(count): body(index, *arguments)`, but always compiled with no loop."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    call = typing.resolve_function_type(body, (types.intp, *arguments), {})

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        function, others = context.get_function(body, call), cgutils.unpack_tuple(builder, values[2])
        for index in range(count.literal_value):
            function(builder, [context.get_constant(types.intp, index), *others])

    return types.void(count, body, arguments), generate


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Load `lanes` numbers from array[index] onwards, as float32. int16 stands for bfloat16, which NumPy lacks."""
    vector = Vector(lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(array.dtype), vector.lanes)
        values = builder.load(address_of(context, builder, signature, arguments, stored), align=1)
        if array.dtype == types.int16:
            wide = ir.VectorType(INT32, vector.lanes)
            return builder.bitcast(builder.shl(builder.zext(values, wide), ir.Constant(wide, 16)), vector.llvm)
        return builder.sitofp(values, vector.llvm) if array.dtype == types.int8 else values

    return vector(array, index, lanes), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes to a float32 or int8 array, from array[index] onwards."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = arguments[2]
        if array.dtype == types.int8:
            whole = builder.fptosi(values, ir.VectorType(INT32, vector.lanes))
            values = builder.trunc(whole, ir.VectorType(INT8, vector.lanes))
        builder.store(values, address_of(context, builder, signature, arguments, values.type), align=1)

    return types.void(array, index, vector), generate


@intrinsic(prefer_literal=True)
def load_bytes(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Load four bytes into each lane, with no conversion."""
    vector = Vector(lanes.literal_value, floating=False)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address_of(context, builder, signature, arguments, vector.llvm), align=1)

    return vector(array, index, lanes), generate


def _prefetch(locality: int) -> Any:
    @intrinsic
    def operation(typing: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            address = address_of(context, builder, signature, arguments, INT8)
            call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT32(0), INT32(locality), INT32(1))

        return types.void(array, index), generate

    return operation


# prefetch(array, index) starts to fetch array[index] from memory. An address past the end is harmless.
prefetch = _prefetch(3)
# This stops at the CPU's second cache. The first is so small that data fetched far ahead would leave it unused.
prefetch_far = _prefetch(2)
# This tells the CPU that the data is read only once, so that it does not push other data out of the caches.
prefetch_once = _prefetch(0)


@intrinsic
def array_at(typing: Any, address: Any, shape: Any, dtype: Any) -> Any:
    """The memory at `address`, seen as a contiguous array."""
    array_type = types.Array(dtype.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array_slot = cgutils.alloca_once(builder, context.get_value_type(array_type))
        array = context.make_array(array_type)(context, builder, ref=array_slot)
        sizes = cgutils.unpack_tuple(builder, arguments[1])
        strides = [context.get_constant(types.intp, dtype.dtype.bitwidth // 8)]
        for size in sizes[:0:-1]:
            strides.insert(0, builder.mul(strides[0], size))
        populate_array(array, builder.inttoptr(arguments[0], array.data.type), sizes, strides, strides[-1], None)
        return builder.load(array_slot)

    return array_type(address, shape, dtype), generate
