"""Explicit SIMD for Numba: a vector type with +, -, * and /, so that the kernels read as plain Python.

Everything here is generic LLVM, which splits a vector over whatever registers the CPU has. Only
the dot products name instructions. An index is a tuple, and is not checked.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numba.np.arrayobj import populate_array

from .compiling import ADDS_PAIRS_IN_16_BITS, DOT_PRODUCT, inlined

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


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """The address of array[index], for an intrinsic whose first two arguments are those."""
    array_type, index_type = signature.args[:2]
    index = cgutils.unpack_tuple(builder, arguments[1])
    index = [context.cast(builder, value, kind, types.intp) for value, kind in zip(index, index_type, strict=True)]
    array = context.make_array(array_type)(context, builder, arguments[0])
    return builder.bitcast(cgutils.get_item_pointer(context, builder, array_type, array, index), pointee.as_pointer())


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    function_type = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments)


def _pick(builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> Any:
    """Concatenate the two vectors, and return the chosen lanes."""
    lanes = list(lanes)
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(INT32, len(lanes)), lanes))


def _repeat(builder: Any, scalar: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, 1), None), scalar, INT32(0))
    return _pick(builder, single, single, [0] * lanes)


def _evens_and_odds(builder: Any, first: Any, second: Any, count: int) -> tuple[Any, Any]:
    return _pick(builder, first, second, range(0, count, 2)), _pick(builder, first, second, range(1, count, 2))


def _as_floats(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if not isinstance(kind, Vector):
        return _repeat(builder, context.cast(builder, value, kind, types.float32), vector.lanes)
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


@intrinsic(prefer_literal=True)
def fold(typing: Any, left: Any, right: Any, span: Any) -> Any:
    """Add the lanes that are `span` apart, which halves each vector, and interleave the two in runs of `span`.

    With a span of 2:  a b c d  and  A B C D  give  a+c b+d A+C B+D.
    """
    apart, count = span.literal_value, left.lanes
    firsts = [lane - apart + count if lane & apart else lane for lane in range(count)]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(
            *(_pick(builder, arguments[0], arguments[1], (lane + gap for lane in firsts)) for gap in (0, apart))
        )

    return left(left, right, span), generate


def _unary(emit: Callable[..., Any], result: Any = None) -> Any:
    @intrinsic
    def operation(typing: Any, vector: Any) -> Any:
        return (result or vector)(vector), lambda context, builder, signature, arguments: emit(builder, arguments[0])

    return operation


def _round(builder: Any, vector: Any) -> Any:
    return call_llvm(builder, f"llvm.rint.v{vector.type.count}f32", vector.type, vector)


def _reduce(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        while (count := vector.type.count) > 1:
            halves = (_pick(builder, vector, vector, range(start, start + count // 2)) for start in (0, count // 2))
            vector = combine(builder, *halves)
        return builder.extract_element(vector, INT32(0))

    return _unary(emit, types.float32)


def _butterfly(builder: Any, vector: Any) -> Any:
    evens, odds = _evens_and_odds(builder, vector, vector, vector.type.count)
    return _pick(builder, builder.fadd(evens, odds), builder.fsub(evens, odds), range(vector.type.count))


def _power_of_two(builder: Any, exponents: Any) -> Any:
    integers = ir.VectorType(INT32, exponents.type.count)
    biased = builder.add(builder.fptosi(exponents, integers), ir.Constant(integers, 127))
    return builder.bitcast(builder.shl(biased, ir.Constant(integers, 23)), exponents.type)


rounded = _unary(_round)
butterfly = _unary(_butterfly)  # It gives the sums of neighbouring lanes, then their differences.
power_of_two = _unary(_power_of_two)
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
        return _repeat(builder, scalar, vector.lanes)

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
        values = builder.load(_address(context, builder, signature, arguments, stored), align=1)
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
        builder.store(values, _address(context, builder, signature, arguments, values.type), align=1)

    return types.void(array, index, vector), generate


@intrinsic(prefer_literal=True)
def load_bytes(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Load four bytes into each lane, with no conversion."""
    vector = Vector(lanes.literal_value, floating=False)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, vector.llvm), align=1)

    return vector(array, index, lanes), generate


def _dot_with_vnni(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    return call_llvm(builder, f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}", sums.type, sums, unsigned, signed)


def _multiply_pairs(builder: Any, unsigned: Any, signed: Any) -> Any:
    """Neighbouring products are added in 16 bits, so two neighbouring int8 must add up to at most ±128."""
    lanes = unsigned.type.count
    name = "avx512.pmaddubs.w.512" if lanes == 16 else "avx2.pmadd.ub.sw"
    octets = (builder.bitcast(vector, ir.VectorType(INT8, 4 * lanes)) for vector in (unsigned, signed))
    return call_llvm(builder, f"llvm.x86.{name}", ir.VectorType(INT16, 2 * lanes), *octets)


def _add_pairs(builder: Any, pairs: Any) -> Any:
    """Add the two 16-bit halves of each lane, in 32 bits."""
    name = "avx512.pmaddw.d.512" if pairs.type.count == 16 else "avx2.pmadd.wd"
    halves = ir.VectorType(INT16, 2 * pairs.type.count)
    return call_llvm(builder, f"llvm.x86.{name}", pairs.type, builder.bitcast(pairs, halves), ir.Constant(halves, 1))


def _dot_with_pairs(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    return builder.add(
        sums, _add_pairs(builder, builder.bitcast(_multiply_pairs(builder, unsigned, signed), sums.type))
    )


def _dot_in_16_bits(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """A group of 4-bit products is at most 16 × 15 × 128, which fits, so we need half the multiplications."""
    pairs = _multiply_pairs(builder, unsigned, signed)
    return builder.bitcast(builder.add(builder.bitcast(sums, pairs.type), pairs), sums.type)


def _dot_with_sdot(builder: Any, sums: Any, weights: Any, signed: Any) -> Any:
    """Arm's instruction, four sums at a time. It takes the weights as signed too, which those below 128 are."""

    def sdot(old: Any, *bytes_: Any) -> Any:
        octets = (builder.bitcast(vector, ir.VectorType(INT8, 16)) for vector in bytes_)
        return call_llvm(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", old.type, old, *octets)

    return _each_half(builder, sdot, sums, weights, signed)


def _dot_centred_with_sdot(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """Flipping a byte's top bit takes 128 from it, and makes it signed."""
    top_bits = ir.Constant(unsigned.type, 0x80808080 - 2**32)
    return _dot_with_sdot(builder, sums, builder.xor(unsigned, top_bits), signed)


def _dot_portably(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """Multiply in 16-bit pairs, a pattern that LLVM turns into a multiply-and-add where the CPU has one."""
    count = 2 * sums.type.count
    halves, words = ir.VectorType(INT16, count), ir.VectorType(INT32, count)
    unsigned, signed, eight = builder.bitcast(unsigned, halves), builder.bitcast(signed, halves), ir.Constant(halves, 8)
    for left, right in ((builder.shl(unsigned, eight), builder.shl(signed, eight)), (unsigned, signed)):
        products = builder.mul(
            builder.sext(builder.lshr(left, eight), words), builder.sext(builder.ashr(right, eight), words)
        )
        sums = builder.add(sums, builder.add(*_evens_and_odds(builder, products, products, count)))
    return sums


def _each_half(builder: Any, emit: Callable[..., Any], *vectors: Any) -> Any:
    """Apply an instruction to each half of the vectors, which are two registers wide on x86 and four on Arm."""
    count = vectors[0].type.count
    halves = (range(count // 2), range(count // 2, count))
    first, second = (emit(*(_pick(builder, vector, vector, lanes) for vector in vectors)) for lanes in halves)
    return _pick(builder, first, second, range(count))


def _dot(with_pairs: Callable[..., Any], with_sdot: Callable[..., Any]) -> Any:
    on_x86 = with_pairs if ADDS_PAIRS_IN_16_BITS else _dot_with_vnni
    dot: Any = {"portable": _dot_portably, "dotprod": with_sdot}.get(DOT_PRODUCT, on_x86)

    @intrinsic
    def operation(typing: Any, array: Any, index: Any, unsigned: Any, sums: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            four = builder.load(_address(context, builder, signature, arguments, INT32), align=1)
            signed = _repeat(builder, four, sums.lanes // 2)
            return _each_half(
                builder, lambda old, weights: dot(builder, old, weights, signed), arguments[3], arguments[2]
            )

        return sums(array, index, unsigned, sums), generate

    return operation


def _nibbles(builder: Any, vector: Any, shift: int) -> Any:
    return builder.and_(builder.lshr(vector, ir.Constant(vector.type, shift)), ir.Constant(vector.type, 0x0F0F0F0F))


def _finish_nibbles(builder: Any, sums: Any) -> Any:
    return _each_half(builder, lambda pairs: _add_pairs(builder, pairs), sums) if ADDS_PAIRS_IN_16_BITS else sums


# dot_bytes(array, index, unsigned, sums) adds to each lane of `sums` the dot product of its four `unsigned` bytes
# with the four int8 at array[index]. On Arm, it first takes 128 from each unsigned byte.
dot_bytes = _dot(_dot_with_pairs, _dot_centred_with_sdot)
# The same for bytes below 16, at most 16 times over. The sums start at zero, and end with finish_nibbles.
dot_nibbles = _dot(_dot_in_16_bits, _dot_with_sdot)
finish_nibbles = _unary(_finish_nibbles)
low_nibbles = _unary(lambda builder, vector: _nibbles(builder, vector, 0))
high_nibbles = _unary(lambda builder, vector: _nibbles(builder, vector, 4))


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching array[index] from memory. An address past the end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, INT8)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT32(0), INT32(3), INT32(1))

    return types.void(array, index), generate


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
