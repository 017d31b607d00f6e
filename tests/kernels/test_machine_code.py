"""The product's machine code for x86 CPUs that the tests may never run on. It is compiled and read, but not run."""

import platform
import re

import pytest
from support import run_python

AVX2 = "+avx,+avx2,+fma"
AVX512 = f"{AVX2},+avx512f,+avx512bw,+avx512dq,+avx512vl"
PRINT_ASSEMBLY = """
import numba, numpy as np
from gpt_decoder.kernels import inputs, matmul, weights
arguments = weights.empty_matrices(1, 64, 64), 0, inputs.empty_activations(1, 64), np.empty((1, 64), np.float32), 0, 1
matmul.multiply.compile(signature := tuple(map(numba.typeof, arguments)))
print(matmul.multiply.inspect_asm(signature))
"""


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="LLVM compiles for the host's family.")
@pytest.mark.parametrize(
    ("cpu", "features", "instruction", "most_rows", "few_rows"),
    [
        ("znver3", f"{AVX2},+sse4a", "vpmaddubsw", 4, 3),
        ("skylake-avx512", AVX512, "vpmaddubsw", 6, 1),
        ("alderlake", f"{AVX2},+avxvnni", "vpdpbusd", 4, 1),
        ("znver4", f"{AVX512},+avx512vnni", "vpdpbusd", 6, 1),
        ("znver5", f"{AVX512},+avx512vnni,+avxvnni,+sse4a", "vpdpbusd", 6, 1),
    ],
)
def test_the_sums_stay_in_registers_and_the_prefetches_are_spread_out(cpu, features, instruction, most_rows, few_rows):
    """If LLVM leaves a loop over the rows, or moves the sums to the stack, a product runs at half its speed."""
    assembly = run_python("-c", PRINT_ASSEMBLY, NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES=features)
    loops = [block for block in re.split(r"\n\.?LBB\w+:", assembly) if instruction in block]
    products = [loop.count(instruction) for loop in loops]
    on_the_stack = [len(re.findall(r"[yz]mm.*\(%r[sb]p\)|\(%r[sb]p\).*[yz]mm", loop)) for loop in loops]
    assert len(loops) == 2 * (most_rows + few_rows), products  # one for each number of rows, in 8 bits and in 4
    for spilled, count in zip(on_the_stack, products, strict=True):
        assert spilled <= count / 2 + 2
    for loop in loops:  # A burst of prefetches makes int4 up to a fifth slower.
        assert max(between.count("prefetch") for between in loop.split(instruction)) <= 5
