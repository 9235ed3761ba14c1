"""The same checks with bounds checking on, compiled for AVX2, and in the shape of Arm's NEON."""

import pytest
from kernels.processes import run_python
from llvmlite.binding import get_host_cpu_features

AVX2 = "+sse4.2,+avx,+avx2,+fma,+bmi,+bmi2,-avx512f"
needs_avx2 = pytest.mark.skipif(
    not get_host_cpu_features().get("avx2"), reason="this processor cannot run AVX2"
)
OVERHANG = "from kernels import probes; print(probes.notices_an_overhang())"


def test_no_kernel_reaches_outside_its_arrays():
    code = """
        from unittest.mock import patch

        import pytest
        from network.cases import random_case

        from glassnet.solvers import run
        from kernels import agreement

        agreement.check_every_kernel()

        def with_a_row_too_few(*examples, whole=run.make_example_arrays):
            rows = whole(*examples)
            return rows._replace(weights=rows.weights[:-1])

        case = random_case(agreement.TANH, 0, rows=7)
        case = case._replace(sample_weight=1 + case.X[:, 0] ** 2)
        too_few = patch.object(run, "make_example_arrays", with_a_row_too_few)
        with too_few, pytest.raises(IndexError):
            agreement.check_single_rows(case, "float32")
    """
    run_python(code, NUMBA_BOUNDSCHECK=1)


def test_bounds_checking_reaches_vectors_even_when_unchecked_kernels_are_cached(tmp_path):
    assert run_python(OVERHANG, NUMBA_BOUNDSCHECK=0, NUMBA_CACHE_DIR=tmp_path).stdout == "False\n"
    assert run_python(OVERHANG, NUMBA_BOUNDSCHECK=1, NUMBA_CACHE_DIR=tmp_path).stdout == "True\n"


@pytest.mark.skipif(
    not get_host_cpu_features().get("avx512f"), reason="the other tests use AVX2, or cannot"
)
def test_the_kernels_agree_when_compiled_for_avx2(tmp_path):
    code = """
        from glassnet.kernels.vector import VECTOR_BYTES
        from kernels import agreement, probes

        agreement.check_every_kernel()
        print(VECTOR_BYTES, *probes.vector_registers())
    """
    # The cache is fresh because a kernel loaded from one has no assembly to read.
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": AVX2, "NUMBA_CACHE_DIR": tmp_path}
    assert run_python(code, **target).stdout.split() == ["32", "xmm", "ymm"]


def test_the_kernels_agree_in_the_shape_of_neon_and_assemble_for_arm(tmp_path):
    code = r"""
        import re

        from numba.core.codegen import JITCPUCodegen

        JITCPUCodegen.magic_tuple = lambda _: ("arm64-apple-darwin", "apple-m1", "+neon")

        from glassnet.kernels.vector import REGISTERS, VECTOR_BYTES
        from kernels import agreement, probes

        assert (VECTOR_BYTES, REGISTERS) == (16, 32)
        agreement.check_every_kernel()
        assembly = probes.arm_assembly()
        for name in ("descent_epochs", "marquardt", "run_instructions"):
            # The largest tile of the matrix product stays in the registers.
            loops = re.findall(r"(?s)(LBB\w+):((?:(?!LBB).)*)\1\n", assembly[name])
            assert any(loop.count("fmla.") == 16 and "[sp" not in loop for _, loop in loops), name
        print(*sorted(name for name in assembly if re.search(r"fmla\.(4s|2d)", assembly[name])))
    """
    assert run_python(code, NUMBA_CACHE_DIR=tmp_path).stdout.split() == [
        *("descent_epochs", "lbfgs", "marquardt", "online_epochs", "rprop"),
        *("run_instructions", "run_lanes"),
    ]


@needs_avx2
def test_the_search_for_avx512_finds_it_when_it_is_there(tmp_path):
    code = """
        from kernels import probes

        probes.double_a_vector.compile("(float64[::1], int64)")  # never run
        print(*probes.vector_registers())
    """
    features = AVX2.replace("-avx512f", "+avx512f")
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": features}
    assert "zmm" in run_python(code, NUMBA_CACHE_DIR=tmp_path, **target).stdout
