"""The CUDA reference gives what the CPU's does. With no GPU, its kernels run emulated."""

import mmap

import numpy as np
import opparity.harness.bounds  # noqa: F401  (with the imports below, it declares every kernel)
import pytest
from gpus import cupy, has_real_gpu, needs_cuda_compiler, needs_no_gpu  # noqa: F401
from helpers import CHOSEN, valid_plans
from opparity.cases.catalogue import OPS
from opparity.protocol.dtypes import float32, float64
from opparity.reference_impls.evaluation import Evaluation, evaluating_on
from opparity.reference_impls.kernels.devices import on
from opparity.reference_impls.kernels.launch import KERNELS
from opparity.reference_impls.ops import row_pairs
from opparity.reference_impls.primitives import casts
from opparity.reference_impls.primitives.contraction import matrix_product
from opparity.reference_impls.readings import LENIENT, OVERFLOW, STRICT, Context, current
from opparity.reference_impls.tensor import EXACT, Tensor, moved_here

pytestmark = needs_cuda_compiler

VARIANTS = [(kernel, element) for kernel in KERNELS for element in kernel.elements]
# Each kernel takes half a second to compile, so CI has time for those of a few ops.
QUICK = ("clamp", "digamma", "softmax", "std")


def quick_if(is_quick, name):
    return pytest.param(name, marks=[] if is_quick else [pytest.mark.slow])


@pytest.mark.slow
@needs_no_gpu
@pytest.mark.parametrize(("kernel", "element"), VARIANTS, ids=lambda value: value.name)
def test_compiles_for_cuda(kernel, element, cupy):  # noqa: F811
    import launches

    assert "ptx_kernel" in launches.llvm_of(kernel, element)


def results_of(call, reading, device):
    with evaluating_on(device):
        evaluation = Evaluation(call.signature, call.inputs, call.differentiate, reading)
        return evaluation.outputs + (
            evaluation.gradients(call.upstream, call.derivative) if call.upstream else []
        )


def assert_agree(ours, theirs):
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    assert (ours.bounds is EXACT) == (theirs.bounds is EXACT)
    if ours.bounds is EXACT:
        assert np.array_equal(ours.values, theirs.values, equal_nan=ours.dtype.inexact)
        return
    # A bound may be the difference of two values, each of which differs in its last place.
    assert np.allclose(ours.bounds, theirs.bounds, rtol=0.2, atol=1e-320)
    room = ours.bounds * (1 if ours.dtype.real is float64 else 1e-6)
    alike = (ours.values == theirs.values) | np.isnan(ours.values) & np.isnan(theirs.values)
    assert (alike | (abs(ours.values - theirs.values) <= room) | np.isinf(room)).all()


@pytest.mark.parametrize("op", [quick_if(op.name in QUICK, op.name) for op in CHOSEN])
def test_both_devices_agree(op, cupy):  # noqa: F811
    names = [dtype.name for dtype in OPS[op].dtypes]
    for dtype in {"int8", "bfloat16", "float64", "complex64"}.intersection(names):
        for position, plan in enumerate(valid_plans(op, dtype, 50 if dtype == "float64" else 15)):
            call = max((check.call for check in plan.checks), key=lambda call: len(call.upstream))
            reading = (STRICT, STRICT, LENIENT, OVERFLOW)[position % 4]
            pairs = zip(*(results_of(call, reading, d) for d in (None, "cuda")), strict=True)
            for ours, theirs in pairs:
                assert_agree(ours, theirs)


def test_fused_distances_agree(cupy, monkeypatch):  # noqa: F811
    monkeypatch.setattr(row_pairs, "TERMS_AT_ONCE", 20)
    for plan in valid_plans("cdist", "float32", 30):
        call = max((check.call for check in plan.checks), key=lambda call: len(call.upstream))
        if plan.oracle.result_size < 200:
            for pair in zip(*(results_of(call, STRICT, d) for d in (None, "cuda")), strict=True):
                assert_agree(*pair)


@pytest.mark.parametrize("dtype", [float32, float64])
def test_matrix_products_agree(dtype, cupy):  # noqa: F811
    random, token = np.random.default_rng(0), current.set(Context(STRICT))
    a, b = (Tensor(dtype, s, random.normal(size=np.prod(s))) for s in ((2, 5, 300), (2, 300, 70)))
    with on("cuda"):
        theirs = matrix_product(moved_here(a), moved_here(b))
    assert_agree(matrix_product(a, b), moved_here(theirs))
    current.reset(token)


def test_a_launch_reaches_indices_past_2_to_the_32(cupy, monkeypatch):  # noqa: F811
    count, tail = 2**32 + 300, slice(-300, None)
    if has_real_gpu():
        if cupy.cuda.Device().mem_info[0] < 40e9:
            pytest.skip("it takes 35 GB of the GPU's memory")
        x = cupy.zeros(count, np.int64)
    else:
        import launches

        # Only the last blocks run, and only the pages that they touch are ever taken.
        unreserved = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | 0x4000
        x = cupy.ndarray(np.frombuffer(mmap.mmap(-1, 8 * count, unreserved), np.int64))
        monkeypatch.setattr(launches, "FIRST_BLOCK", 2**32 // 256)
    x[tail] = cupy.arange(300)
    with on("cuda"):
        casts._wrap_integer(count, x, x, -128, 255)
    assert (x[tail].get() == np.arange(300).astype(np.int8)).all()
