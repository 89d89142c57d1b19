"""The known-findings file for PyTorch: it makes the run pass, and each entry has its evidence."""

import re

import mpmath
import numpy as np
import pytest
from exact import DIGITS
from helpers import FOUNDING, opparity
from opparity.cases.catalogue import OPS
from opparity.harness.backend import WorkerBackend
from opparity.harness.execution import Executor
from opparity.harness.known.entries import read_known
from opparity.harness.settings import DEFAULT_TIMEOUT, Settings
from opparity.harness.shrinking.calls import on_tensors
from opparity.harness.shrinking.tensors import converted
from opparity.protocol.dtypes import DTYPES, complex128, float64
from opparity.reference_impls.elements import widened
from opparity.reports.model import SEVERITIES
from pytorch_known import CONTRADICTION, PATH, contradicts_itself, failure_of
from test_reference_exact import exact_outputs, objects_of
from torch_faults import all_faults

ENTRIES = read_known(PATH).contents.finding


def entries(severity):
    chosen = [entry for entry in ENTRIES if SEVERITIES[entry.kind] == severity]
    return pytest.mark.parametrize("entry", chosen, ids=lambda entry: entry.id)


@pytest.fixture(scope="module")
def executor():
    backend = WorkerBackend(Settings("torch"))
    yield Executor(backend, DEFAULT_TIMEOUT)
    backend.close()


SOME = ",".join([*FOUNDING, "div", "pow", "tril", "linalg.det", "nn.functional.batch_norm"])


@pytest.mark.parametrize(
    "ops", [SOME, pytest.param("*", marks=pytest.mark.slow)], ids=["some", "all"]
)
def test_pytorch_passes_with_it(tmp_path, ops):
    result = opparity("run", "torch", "--known", PATH, "--ops", ops, cwd=tmp_path)
    assert result.returncode == 0, result.stdout


@entries("error")
def test_an_error_has_its_evidence(entry, executor):
    named = re.search(r"Evidence: (test_\w+)", entry.reason)
    if named:
        assert any(f.test == named[1] and entry.op in f.ops for f in all_faults())
    else:
        assert entry.reason == CONTRADICTION
    if entry.example:
        failure = failure_of(entry, executor)
        if failure is None:
            pytest.skip("the example takes another processor's kernels, or other stray memory")
        assert named or contradicts_itself(failure, executor)


@entries("gap")
def test_a_gap_is_pytorchs_own_word(entry, executor):
    said = failure_of(entry, executor).fault.message
    assert "Evidence: " in entry.reason
    assert re.search(r"not (implemented|support)|unsupported|must be either", said)


@entries("warning")
def test_a_warning_holds_against_wider_arithmetic(entry, executor):
    """PyTorch in float64, or for float64 mpmath, sides with the reference on the bad elements."""
    assert "Evidence: " in entry.reason
    failure = failure_of(entry, executor)
    if failure is None:
        pytest.skip("this processor's kernels round the example in another way")
    call, miss = failure.trial.call, failure.fault.miss
    if miss.expected.dtype.real is float64:
        assert not failure.fault.in_backward
        with mpmath.workdps(DIGITS):
            outputs = exact_outputs(entry.op, call.inputs, objects_of(call.inputs))
        truth = np.array([complex(x) for x in outputs[miss.position].flat])
    else:
        [outcome] = executor.backend.perform([[in_float64(call, entry.op)]], DEFAULT_TIMEOUT)
        results = outcome.gradients if failure.fault.in_backward else outcome.outputs
        truth = widened(results[miss.position])
    truth, expected, actual = (x[miss.flags] for x in (truth, miss.expected.values, miss.actual))
    assert (abs(expected - truth) < np.nan_to_num(abs(actual - truth), nan=np.inf) / 4).all()


def in_float64(call, op):
    def wide(name, x):
        is_index = "lengths" in name or name == "targets"
        return (
            x.dense()
            if is_index
            else converted(x, complex128 if DTYPES[x.dtype].is_complex else float64)
        )

    return on_tensors(wide)(call._replace(form=OPS[op].forms[0], arguments=call.inputs))
