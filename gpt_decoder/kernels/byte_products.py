"""Dot products of bytes, with the best instruction that each kind of CPU has for them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from .compiling import ADDS_PAIRS_IN_16_BITS, DOT_PRODUCT
from .vectors import INT8, INT16, INT32, address_of, call_llvm, evens_and_odds, pick, repeat, unary

# Without VNNI, each pair of products loses its lowest bits, so that the sum of 16 pairs fits in 16 bits.
# This error is five times smaller than the one that comes from rounding the weights and the inputs to int8.
DROPPED_BITS = 4


def _computed_now(builder: Any, sums: Any) -> Any:
    """Keep the loop in the order that we wrote, with an empty assembly statement that LLVM cannot move.

    Left alone, LLVM puts off the arithmetic. The prefetches then come in bursts, between which memory is idle,
    and the products that wait to be added overflow the registers.
    """
    return builder.asm(ir.FunctionType(sums.type, [sums.type]), "", "=v,0", [sums], side_effect=True)


def _dot_with_vnni(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    name = f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}"
    return _computed_now(builder, call_llvm(builder, name, sums.type, sums, unsigned, signed))


def _multiply_pairs(builder: Any, unsigned: Any, signed: Any) -> Any:
    """Neighbouring products are added in 16 bits, so two neighbouring int8 must add up to at most ±128."""
    lanes = unsigned.type.count
    name = "avx512.pmaddubs.w.512" if lanes == 16 else "avx2.pmadd.ub.sw"
    octets = (builder.bitcast(vector, ir.VectorType(INT8, 4 * lanes)) for vector in (unsigned, signed))
    return call_llvm(builder, f"llvm.x86.{name}", ir.VectorType(INT16, 2 * lanes), *octets)


def _dot_in_16_bits(dropped_bits: int, builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """Keep two sums of 16 bits in each lane. Widening each pair at once would take a second multiplication."""
    pairs = _multiply_pairs(builder, unsigned, signed)
    pairs = builder.ashr(pairs, ir.Constant(pairs.type, dropped_bits))
    added = builder.add(builder.bitcast(sums, pairs.type), pairs)
    return builder.bitcast(_computed_now(builder, added), sums.type)


def _negate_second_pairs(builder: Any, inputs: Any) -> Any:
    """a b c d gives a b -c -d. `_widen` subtracts the second sum, which restores its sign.

    Dropping bits rounds both sums down, so their errors then cancel on average instead of adding up.
    """
    return builder.fmul(inputs, ir.Constant(inputs.type, [1.0, 1.0, -1.0, -1.0] * (inputs.type.count // 4)))


def _widen(dropped_bits: int, builder: Any, sums: Any) -> Any:
    """In each lane, subtract the second sum of 16 bits from the first, and give the result its true size."""
    name = "avx512.pmaddw.d.512" if sums.type.count == 16 else "avx2.pmadd.wd"
    halves = ir.VectorType(INT16, 2 * sums.type.count)
    factors = ir.Constant(halves, [2**dropped_bits, -(2**dropped_bits)] * sums.type.count)
    return call_llvm(builder, f"llvm.x86.{name}", sums.type, builder.bitcast(sums, halves), factors)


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
        sums = builder.add(sums, builder.add(*evens_and_odds(builder, products, products, count)))
    return sums


def _each_half(builder: Any, emit: Callable[..., Any], *vectors: Any) -> Any:
    """Apply an instruction to each half of the vectors, which are two registers wide on x86 and four on Arm."""
    count = vectors[0].type.count
    halves = (range(count // 2), range(count // 2, count))
    first, second = (emit(*(pick(builder, vector, vector, lanes) for vector in vectors)) for lanes in halves)
    return pick(builder, first, second, range(count))


def _dot(dropped_bits: int, with_sdot: Callable[..., Any]) -> Any:
    on_x86 = partial(_dot_in_16_bits, dropped_bits) if ADDS_PAIRS_IN_16_BITS else _dot_with_vnni
    dot: Any = {"portable": _dot_portably, "dotprod": with_sdot}.get(DOT_PRODUCT, on_x86)

    @intrinsic
    def operation(typing: Any, array: Any, index: Any, unsigned: Any, sums: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            four = builder.load(address_of(context, builder, signature, arguments, INT32), align=1)
            signed = repeat(builder, four, sums.lanes // 2)
            return _each_half(
                builder, lambda old, weights: dot(builder, old, weights, signed), arguments[3], arguments[2]
            )

        return sums(array, index, unsigned, sums), generate

    return operation


def _nibbles(builder: Any, vector: Any, shift: int) -> Any:
    return builder.and_(builder.lshr(vector, ir.Constant(vector.type, shift)), ir.Constant(vector.type, 0x0F0F0F0F))


def _finish(dropped_bits: int) -> Any:
    return _without_vnni(lambda builder, sums: _each_half(builder, partial(_widen, dropped_bits, builder), sums))


def _without_vnni(emit: Callable[..., Any]) -> Any:
    """Return an operation that only x86 without VNNI needs. On other CPUs, it leaves the vector as it is."""
    return unary(emit if ADDS_PAIRS_IN_16_BITS else lambda builder, vector: vector)


# dot_bytes(array, index, unsigned, sums) adds to each lane of `sums` the dot product of its four `unsigned` bytes
# with the four int8 at array[index]. On Arm, it first takes 128 from each unsigned byte.
# The int8 must come from prepare_inputs. Start from zero, call it at most 16 times, and read the sums only through
# finish_bytes: without VNNI, each lane holds two partial sums until then.
prepare_inputs = _without_vnni(_negate_second_pairs)
dot_bytes, finish_bytes = _dot(DROPPED_BITS, _dot_centred_with_sdot), _finish(DROPPED_BITS)
# The same for bytes below 16. Their sums are at most 16 × 15 × 128, which fits in 16 bits whole.
dot_nibbles, finish_nibbles = _dot(0, _dot_with_sdot), _finish(0)
low_nibbles = unary(lambda builder, vector: _nibbles(builder, vector, 0))
high_nibbles = unary(lambda builder, vector: _nibbles(builder, vector, 4))
