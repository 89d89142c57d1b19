"""`opparity sweep` on the CPU."""

import json
import math

import mpmath
import numpy as np
import pytest
from helpers import TESTS, array, opparity, rows, switched_backends
from opparity.cases.catalogue import OPS
from opparity.harness.errors import RunError
from opparity.harness.execution import Executor
from opparity.harness.known.entries import KnownOfOp
from opparity.harness.selection import select_cells
from opparity.harness.settings import Settings
from opparity.harness.sweeping.inputs import BINS, Inputs
from opparity.harness.sweeping.measures import Measures
from opparity.harness.sweeping.on_gpu import run_size
from opparity.harness.sweeping.parts import HOST_RUN, Route, swept
from opparity.harness.sweeping.sweep import sweepable, swept_cell
from opparity.harness.sweeping.witnesses import concluded
from opparity.protocol.arrays import Array
from opparity.protocol.dtypes import DTYPES
from opparity.reference_impls.elements import widened
from opparity.reference_impls.primitives.comparison import outside, ulps_off
from opparity.reference_impls.tensor import Tensor

BACKEND = "like-torch:swept_bugs"
NOTHING_KNOWN = KnownOfOp()


@pytest.fixture(scope="module")
def with_bug(tmp_path_factory):
    def executor(bug, backend=BACKEND):
        return Executor(switched(bug, Settings(backend, folders=(str(TESTS),))), 20.0)

    with switched_backends(tmp_path_factory.mktemp("bugs")) as switched:
        yield executor


def cell_of(op, dtype, executor):
    def results(tasks):
        return (task(executor) for task in tasks)

    return swept_cell(op, dtype, results, Route(), NOTHING_KNOWN).finished()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_bits_are_read_as_numpy_reads_them(dtype):
    kind = f"u{DTYPES[dtype].itemsize}"
    bits = np.arange(2**16, dtype=kind) * (65537 if dtype == "float32" else 1)
    result = Array(dtype, bits.shape, bits.astype(kind).tobytes())
    same = Tensor(DTYPES[dtype], bits.shape, widened(result))
    assert not outside(result, same, signed_zeros=True).any()
    next_up = Tensor(same.dtype, same.shape, widened(result._replace(data=(bits + 1).tobytes())))
    both_nan = np.isnan(same.values) & np.isnan(next_up.values)
    assert (outside(result, next_up, signed_zeros=True) == ~both_nan).all()
    is_finite = np.isfinite(same.values) & np.isfinite(next_up.values)
    assert set(ulps_off(result._replace(data=(bits + 1).tobytes()), same)[is_finite]) == {1.0}


def test_a_result_without_its_bytes_is_never_judged():
    expected = Tensor(DTYPES["float32"], (4,), np.zeros(4))
    with pytest.raises(ValueError, match="4 elements"):
        outside(array([0.0]), expected, signed_zeros=True)


def test_runs_cover_each_input_once():
    inputs = Inputs("clamp_min", "float16")
    assert inputs.count == 2**32 and inputs.in_bin * BINS == inputs.count
    last = inputs.run(2**32 - 2 * HOST_RUN, 2 * HOST_RUN).arguments
    first, second = (x.data.view("u2").astype(int) for x in last.values())
    assert ((first << 16) + second == np.arange(2**32 - 2 * HOST_RUN, 2**32)).all()


@pytest.mark.parametrize("free", [0, 10**8, 8 * 10**9, 80 * 10**9, 10**13])
def test_a_run_on_a_gpu_fits_it_and_the_bins(free):
    size = run_size(free)
    assert 2**32 % size == 0 and (size == HOST_RUN or size * 400 <= free)


def test_parts_add_up_to_the_whole(with_bug):
    executor, inputs = with_bug("gradient range"), Inputs("digamma", "float16")
    whole, parts = swept(inputs, range(2**16), Route(), executor), Measures()
    for start in range(0, 2**16, 2**14):
        parts.absorb(swept(inputs, range(start, start + 2**14), Route(run=2**13), executor))
    assert (parts.judged, parts.failed) == (whole.judged, whole.failed)
    outputs = [{k: p[:5] for k, p in x.worst.items() if not k.result} for x in (whole, parts)]
    assert outputs[0] == outputs[1]
    assert {k: f[:3] for k, f in parts.failing.items()} == {
        k: f[:3] for k, f in whole.failing.items()
    }


def test_a_correctly_rounded_op_passes_within_half_an_ulp(with_bug):
    cell = cell_of("digamma", "bfloat16", with_bug(""))
    assert (cell.status, cell.cases) == ("pass", 2**16)
    for curve, order in zip(cell.sweep.curves, (0, 1), strict=True):
        assert 0.49 < curve.worst.ulps <= 0.51 and not curve.ranges
        x = widened(array([float(curve.worst.operands[0])], "bfloat16")).item()
        scale = abs(float(curve.worst.expected) / mpmath.psi(order, x))
        assert math.isclose(scale, 2 ** round(math.log2(scale)), rel_tol=1e-3)


def test_each_fault_is_found_with_its_range(with_bug):
    cell = cell_of("digamma", "float16", with_bug("one input, negative zero, gradient range"))
    output, gradient = cell.sweep.curves
    assert {(r.kind, r.is_special, r.low, r.high, r.inputs) for r in output.ranges} == {
        ("value", False, "3.1406", "3.1406", 1),
        ("value", True, "-0", "-0", 1),
    }
    assert output.worst.operands == ["3.1406"]
    in_range = np.count_nonzero(abs(np.arange(2**16, dtype="u2").view("f2") - 200.0) <= 100)
    [failing] = gradient.ranges
    assert (failing.kind, failing.low, failing.high) == ("gradient", "100", "300")
    assert failing.inputs == in_range == cell.failed - 2
    counts = sorted((finding.kind, finding.cases) for finding in cell.findings)
    assert counts == [("gradient", in_range), ("value", 1), ("value", 1)]
    assert all(finding.example for finding in cell.findings)


def test_a_fault_that_no_small_call_shows_is_still_an_error(with_bug):
    cell = cell_of("digamma", "float16", with_bug("far in a long tensor"))
    [finding] = cell.findings
    assert (cell.status, finding.kind, finding.example) == ("error", "value", None)


def test_a_crash_is_shrunk_to_its_input(with_bug):
    cell = cell_of("digamma", "float16", with_bug("crash"))
    [finding] = cell.findings
    assert (cell.cases, finding.kind) == (0, "crash") and "[3.140625]" in finding.inputs[0]


def test_one_wrong_pair_is_found_and_the_rest_is_not_claimed(with_bug):
    executor, inputs = with_bug("one pair"), Inputs("clamp_min", "float16")
    measures = swept(inputs, range(0x3BFC << 16, 0x3C04 << 16), Route(), executor)
    cell = concluded(inputs, measures, Route(), NOTHING_KNOWN, executor).finished()
    [failing] = cell.sweep.curves[0].ranges
    assert (failing.inputs, failing.worst.operands) == (1, ["1", "-2"])
    assert cell.cases == 8 * 2**16 and f"{2**32 - cell.cases:,} inputs" in cell.skipped[0]


def test_gaps_are_not_passes(with_bug):
    executor = with_bug("", "numpy")
    assert cell_of("digamma", "bfloat16", executor).status == "gap"
    inputs = Inputs("digamma", "float32")
    measures = swept(inputs, range(2**30, 2**30 + HOST_RUN), Route(), executor)
    cell = concluded(inputs, measures, Route(), NOTHING_KNOWN, executor).finished()
    assert (cell.status, cell.cases, cell.decisive_gradients) == ("partial", HOST_RUN, None)
    assert ["no gradients" in finding.message for finding in cell.findings] == [True]


@pytest.mark.parametrize(
    ("ops", "dtypes", "named"),
    [
        (["cdist"], [], "cdist"),
        (["clip,digamma"], [], "clamp"),
        (["digamma"], ["float64,float16"], "float64"),
        (["clamp_min"], ["float32"], "clamp_min, float32"),
        (["*stack"], [], "any of these"),
    ],
)
def test_what_cannot_be_swept_is_refused(ops, dtypes, named):
    cells = select_cells(",".join(ops), ",".join(dtypes) or None)
    with pytest.raises(RunError, match=f"cannot sweep {named}\\."):
        sweepable(cells, ops, dtypes)


def test_patterns_take_what_can_be_swept():
    patterns = ["clamp*", "digamm?", "*stack"]
    cells = sweepable(select_cells(",".join(patterns), None), patterns, [])
    assert ("digamma", "float32") in cells and ("clamp_min", "float32") not in cells
    assert all(OPS[op].elementwise for op, _ in cells)


def test_from_a_failing_sweep_to_a_gate(tmp_path):
    sweep = ["sweep", BACKEND, "--ops", "digamma", "--dtypes", "half"]
    result = opparity(*sweep, cwd=tmp_path, BUG="one input")
    assert result.returncode == 1 and "at input = 3.1406" in result.stdout, result
    folder = tmp_path / "opparity-sweep"
    [finding], [cell] = rows(folder / "findings.csv"), rows(folder / "results.csv")
    assert (finding["kind"], cell["cases"], cell["failed"]) == ("value", "65536", "1")
    assert json.loads((folder / "run.json").read_text())["sweep"]
    page = (folder / "report.html").read_text()
    assert page.count('<svg class="plot"') == 2 and '<rect data-status="error"' in page
    assert opparity("accept", folder, "--known", "known.toml", cwd=tmp_path).returncode == 0
    gate = [*sweep, "--known", "known.toml"]
    assert opparity(*gate, cwd=tmp_path, BUG="one input").returncode == 0
    assert opparity(*gate, cwd=tmp_path, BUG="one input, and its neighbour").returncode == 1
