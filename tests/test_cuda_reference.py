"""The CUDA reference gives what the CPU's does. With no GPU, its kernels run emulated."""

import numpy as np
import opparity.harness.bounds  # noqa: F401  (declares every kernel)
import pytest
from gpus import cupy, needs_cuda_compiler, needs_no_gpu  # noqa: F401
from helpers import valid_plans
from opparity.cases.catalogue import OPS
from opparity.protocol.dtypes import float64
from opparity.reference_impls.evaluation import Evaluation, evaluating_on
from opparity.reference_impls.kernels.launch import KERNELS
from opparity.reference_impls.readings import LENIENT, OVERFLOW, STRICT
from opparity.reference_impls.tensor import EXACT

pytestmark = needs_cuda_compiler

VARIANTS = [(kernel, element) for kernel in KERNELS for element in kernel.elements]


@needs_no_gpu
@pytest.mark.parametrize(("kernel", "element"), VARIANTS, ids=lambda value: value.name)
def test_compiles_for_cuda(kernel, element, cupy):  # noqa: F811
    import launches

    assert "ptx_kernel" in launches.llvm_of(kernel, element)


def results_of(call, reading, device):
    with evaluating_on(device):
        evaluation = Evaluation(call.signature, call.inputs, call.differentiate, reading)
        return evaluation.outputs + (evaluation.gradients(call.upstream) if call.upstream else [])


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


@pytest.mark.parametrize("op", OPS)
def test_both_devices_agree(op, cupy):  # noqa: F811
    names = [dtype.name for dtype in OPS[op].dtypes]
    for dtype in {"int8", "bfloat16", "float64", "complex64"}.intersection(names):
        for position, plan in enumerate(valid_plans(op, dtype, 50 if dtype == "float64" else 15)):
            call = max((check.call for check in plan.checks), key=lambda call: len(call.upstream))
            reading = (STRICT, STRICT, LENIENT, OVERFLOW)[position % 4]
            pairs = zip(*(results_of(call, reading, d) for d in (None, "cuda")), strict=True)
            for ours, theirs in pairs:
                assert_agree(ours, theirs)
