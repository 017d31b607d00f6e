import pytest
from support import run_python


@pytest.mark.slow
def test_arms_dot_product_is_found_though_llvm_does_not_list_it():
    arm = """
import numba.core.codegen, numpy
numba.core.codegen.get_host_cpu_features = lambda: "+neon,+lse"
numpy.show_config = lambda mode: {"SIMD Extensions": {"baseline": ["ASIMD"], "found": ["ASIMDDP"]}}
import gpt_decoder.kernels.compiling as compiling
print(compiling.DOT_PRODUCT, numba.config.CPU_FEATURES)
"""
    assert run_python("-c", arm).split() == ["dotprod", "+neon,+lse,+dotprod"]
