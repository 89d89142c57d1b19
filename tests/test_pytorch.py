"""What opparity finds in PyTorch 2.13, and evidence for each error that needs no reference.

docs/pytorch.md lists the same faults.
"""

import subprocess
import sys
from math import inf, nan

import mpmath
import pytest
import torch
import torch.nn.functional as F
from helpers import opparity, rows
from opparity.protocol.dtypes import DTYPES
from pytorch_faults import errors_by_fault

COSINE = "nn.functional.cosine_similarity"


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("torch")
    selection = "--ops", f"{COSINE},clamp,digamma,cdist", "--dtypes", "uint8,float32"
    assert opparity("run", "torch", *selection, cwd=folder).returncode == 1
    return rows(folder / "opparity-run/findings.csv")


@pytest.mark.parametrize(
    "dtypes",
    [{"float32"}, pytest.param(set(DTYPES) - {"float32"}, marks=pytest.mark.slow)],
    ids=["float32", "others"],
)
def test_every_failed_check_has_the_trigger_of_a_fault_shown_here(dtypes):
    counts = errors_by_fault(1, dtypes)  # test_pytorch_known.py runs other seeds.
    assert counts and [name for name in counts if name.startswith("NEW")] == []


@pytest.mark.parametrize(
    ("op", "dtype", "kind", "said"),
    [
        (COSINE, "float32", "range", "the result"),
        ("clamp", "uint8", "value", "the result"),
        ("clamp", "float32", "raised", "backward"),
        ("digamma", "float32", "precision", "gradient"),
        ("cdist", "float32", "precision", "the result"),
    ],
)
def test_a_known_divergence_is_found_unaided(findings, op, dtype, kind, said):
    assert any(
        (f["op"], f["dtype"], f["kind"]) == (op, dtype, kind) and said in f["message"]
        for f in findings
    )


def leaf(values, dtype=torch.float64):
    return torch.tensor(values, dtype=dtype, requires_grad=True)


def test_clamp_wraps_a_negative_limit_for_uint8():
    assert torch.tensor([3], dtype=torch.uint8).clamp(min=-129).item() == 127


def test_clamp_cannot_differentiate_limits_that_broadcast():
    result = torch.clamp(leaf([0, 1, 2]), leaf([[0], [1]]), leaf([2]))
    with pytest.raises(RuntimeError, match="broadcast shape"):
        result.sum().backward()


def test_clamp_to_one_tensor_loses_its_gradient():
    def clamp(limit):
        return torch.clamp(torch.zeros(1).double(), limit, limit)

    assert not torch.autograd.gradcheck(clamp, leaf([1]), raise_exception=False)


def test_the_float64_gradient_of_digamma_has_nine_digits():
    x = leaf(1.0)
    x.digamma().backward()
    assert 1e-10 < abs(x.grad.item() / mpmath.psi(1, 1) - 1) < 1e-9


def test_cdist_drops_a_nan_that_dist_keeps():
    a, b = torch.tensor([[nan, 1]]), torch.zeros(1, 2)
    assert torch.cdist(a, b, inf).item() == 1 and torch.dist(a, b, inf).isnan()


@pytest.mark.parametrize(("dtype", "p"), [(torch.float64, 0), (torch.complex128, 2)])
def test_dist_cannot_differentiate_what_the_norm_of_a_difference_can(dtype, p):
    a, b = leaf([1, 2]), leaf([0, 5], dtype)
    torch.linalg.vector_norm(a - b, p).backward()
    with pytest.raises(RuntimeError):
        torch.dist(a, b, p).backward()


def test_cosine_similarity_has_the_wrong_gradient_below_eps():
    def cosine(x):
        return F.cosine_similarity(x, torch.tensor([3.0, 0.0]).double(), 0, eps=1.0)

    assert not torch.autograd.gradcheck(cosine, leaf([0.3, 0.4]), raise_exception=False)


def test_cosine_similarity_does_not_promote_as_documented():
    a, b = torch.ones(2, 3), torch.ones((), dtype=torch.float64)
    assert F.cosine_similarity(a, b).dtype != torch.result_type(a, b)


def test_ctc_loss_misreads_concatenated_targets_with_a_step():
    log_probs = torch.arange(24.0).reshape(3, 2, 4).sin().log_softmax(-1)
    targets = torch.tensor([1, 3, 2, 3])[::2]
    strided, dense = (F.ctc_loss(log_probs, t, [3, 3], [1, 1]) for t in (targets, targets.clone()))
    assert abs(strided - dense) > 0.01
    # What it reads in between is used as an index, so a large number there ends the process.
    crash = "F.ctc_loss(zeros(3, 2, 4), tensor([1, 2**50, 2, 0])[::2], [3, 3], [1, 1])"
    imports = "from torch import tensor, zeros; import torch.nn.functional as F"
    assert subprocess.run([sys.executable, "-c", f"{imports}; {crash}"]).returncode < 0


def test_joining_one_tensor_leaves_some_destinations_unwritten():
    out = torch.zeros(9).as_strided((1, 1), (5, 2))
    assert torch.column_stack([torch.ones(1)], out=out).item() == 0
