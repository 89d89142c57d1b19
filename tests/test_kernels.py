"""The CPU's kernels: their cache is used and never stale, and large launches lose nothing."""

import math
import shutil
import subprocess
import sys

import mpmath
import numpy as np
import opparity.harness.bounds  # noqa: F401  (declares every kernel)
import pytest
from helpers import ROOT, array
from opparity.cases.catalogue import OPS
from opparity.protocol.dtypes import bfloat16, float32, float64
from opparity.reference_impls.autodiff import gradients
from opparity.reference_impls.evaluation import Evaluation
from opparity.reference_impls.kernels import sums
from opparity.reference_impls.kernels.cpu import shares_of
from opparity.reference_impls.kernels.launch import KERNELS
from opparity.reference_impls.ops import row_pairs
from opparity.reference_impls.primitives import extremes
from opparity.reference_impls.primitives.arithmetic import multiply
from opparity.reference_impls.primitives.contraction import matrix_product
from opparity.reference_impls.primitives.exponentials import exp, log
from opparity.reference_impls.primitives.extremes import extreme_of_rows, slope_of_extreme
from opparity.reference_impls.primitives.movement import insert_axis, reshape
from opparity.reference_impls.primitives.reductions import sum_over
from opparity.reference_impls.readings import LENIENT, STRICT, Context, current
from opparity.reference_impls.tensor import EXACT, Tensor

COUNT_COMPILATIONS = """
import opparity.harness.bounds, opparity.reference_impls.primitives.contraction
from opparity.reference_impls.kernels.launch import KERNELS
from opparity.reference_impls.kernels.cpu import compiled
print(sum(len(compiled(k, e).stats.cache_misses) for k in KERNELS for e in k.elements))
"""
ADD = """
import numpy as np
from copied.protocol.dtypes import float64
from copied.reference_impls.kernels.launch import KERNELS
from copied.reference_impls.primitives import arithmetic
from copied.reference_impls.readings import STRICT
y, bound, one, exact = np.empty(1), np.empty(1), np.ones(1), np.empty(0)
add = next(kernel for kernel in KERNELS if kernel.name == "arithmetic_add")
add(1, y, bound, one, exact, one, exact, STRICT.rounding(float64, False))
print(bound[0])
"""


def python(code, cwd=None):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout


def test_kernel_names_are_distinct():
    assert len({kernel.name for kernel in KERNELS}) == len(KERNELS) > 20


def test_a_second_process_compiles_nothing():
    python(COUNT_COMPILATIONS)
    assert python(COUNT_COMPILATIONS).strip() == "0"


def test_editing_a_callee_in_another_file_recompiles(tmp_path):
    for folder in ("reference_impls", "protocol"):
        shutil.copytree(
            ROOT / folder, tmp_path / "copied" / folder, ignore=lambda *_: ["__pycache__"]
        )
    before = float(python(ADD, tmp_path))
    callee = tmp_path / "copied/reference_impls/kernels/errors.py"
    callee.write_text(
        callee.read_text().replace("abs(value) * r[STEP]", "2 * abs(value) * r[STEP]")
    )
    assert float(python(ADD, tmp_path)) == 2 * before


def tensor(values, dtype=float32, errors=0.0):
    flat = np.asarray(values, float).ravel()
    return Tensor(dtype, np.shape(values), flat, abs(flat) * errors if errors else EXACT)


@pytest.fixture(params=[STRICT, LENIENT], ids=lambda reading: reading.name)
def reading(request):
    token = current.set(Context(request.param))
    yield request.param
    current.reset(token)


def assert_same(a, b):
    assert a.shape == b.shape and np.allclose(a.bounds, b.bounds, 1e-9, 0, equal_nan=True)
    assert np.allclose(a.values, b.values, 1e-12, 1e-13, equal_nan=True)


def test_threads_share_every_index_once():
    for count, threads in ((0, 2), (1, 2), (7, 3), (2**33 + 1, 64)):
        starts, stops = zip(*shares_of(count, threads), strict=True)
        assert (0, *stops) == (*starts, count)


@pytest.mark.parametrize(
    ("primitive", "exact", "inputs"),
    [
        (exp, mpmath.exp, [*np.linspace(-2, 2, 3001), *np.linspace(-708, 709.7, 1001), 1e-300]),
        (log, mpmath.log, [*np.linspace(0.4, 3, 3001), *np.geomspace(5e-324, 1e308, 1001)]),
    ],
)
def test_elementary_functions_are_within_their_ulps(primitive, exact, inputs, reading):
    values = primitive(tensor(inputs, float64)).values
    with mpmath.workprec(100):
        errors = [
            abs(exact(x) - y) / np.spacing(abs(y)) for x, y in zip(inputs, values, strict=True)
        ]
    assert max(errors) < 0.8
    odd = [np.nan, np.inf, -np.inf, 0.0, -0.0, -1.0, 710.0, -745.0, -746.0, 1e308, -1e308]
    wanted = (np.exp if primitive is exp else np.log)(odd)
    assert np.allclose(primitive(tensor(odd, float64)).values, wanted, 1e-15, 0, equal_nan=True)


@pytest.mark.parametrize("dtype", [bfloat16, float64])
@pytest.mark.parametrize("axes", [[0], [1], [0, 1]])
def test_segments_change_no_sum_or_extreme(dtype, axes, reading, monkeypatch):
    values = np.random.default_rng(0).normal(0.3, 1, (70, 90))
    values[3, 4], values[5, 80], values[9, 7] = np.inf, 0.0, values[9].max()
    values[20, 60] = np.nan if len(axes) == 1 else 1.0
    x = tensor(values, dtype, 1e-3)
    x.bounds[~np.isfinite(x.values)] = 0.0

    def results():
        slope = slope_of_extreme(x, 1.0, shares_whole=False)
        return sum_over(x, axes), extreme_of_rows(x, -1.0), slope

    whole = results()
    for module in (sums, extremes):
        monkeypatch.setattr(module, "span_of_segments", lambda: 4)
    for a, b in zip(whole, results(), strict=True):
        assert_same(a, b)


def test_a_long_float64_sum_is_exact_in_several_threads(reading):
    values = np.full(3_000_001, 0.1)
    values[::2] *= -1e8
    assert sum_over(tensor(values, float64), [0]).values[0] == math.fsum(values)


@pytest.mark.parametrize("mode", ["donot_use_mm_for_euclid_dist", "use_mm_for_euclid_dist"])
@pytest.mark.parametrize("p", [2.0, 1.0, 0.5, math.inf])
def test_cdist_is_the_same_fused_and_in_blocks(p, mode, reading, monkeypatch):
    random = np.random.default_rng(1)
    shapes = (2, 1, 7, 5), (3, 4, 5), (2, 3, 7, 4)
    x1, x2, upstream = (np.round(random.normal(size=shape), 1) for shape in shapes)
    x1[0, 0, 0], x1[1, 0, 2, 1], x2[0, 1, 1] = x2[1, 1], np.inf, np.nan
    arguments = {"x1": array(x1), "x2": array(x2), "p": p, "compute_mode": mode}

    def results():
        operands = arguments["x1"], arguments["x2"]
        evaluation = Evaluation(OPS["cdist"].signature, arguments, operands, reading)
        return evaluation.outputs + evaluation.gradients([array(upstream)])

    composed = results()
    monkeypatch.setattr(row_pairs, "TERMS_AT_ONCE", 250)
    for a, b in zip(composed, results(), strict=True):
        assert_same(a, b)


@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (2, 5, 33, 70), (1, 67, 3, 9), (1, 2, 0, 3)])
@pytest.mark.parametrize("dtype", [float32, float64])
def test_a_matrix_product_is_a_sum_of_products(shape, dtype, reading):
    batch, m, k, n = shape
    random = np.random.default_rng(2)
    sizes = (batch, m, k), (batch, k, n), (batch, m, n)
    a, b, g = (tensor(np.round(random.normal(size=size) * 4) / 4, dtype) for size in sizes)
    terms = multiply(insert_axis(a.tracked(), 3), insert_axis(b.tracked(), 1))
    composed, fused = reshape(sum_over(terms, [2]), g.shape), matrix_product(a, b)
    assert_same(composed, fused)
    assert np.array_equal(
        fused.values, (a.values.reshape(a.shape) @ b.values.reshape(b.shape)).ravel()
    )
    for x, y in zip(*(gradients([z], [g], [a, b]) for z in (composed, fused)), strict=True):
        assert np.array_equal(x.values, y.values)
