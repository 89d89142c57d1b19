"""In clamps, distances, `digamma`, CTC and joins."""

from math import inf, nan

import mpmath
import pytest
import torch
from torch.nn import functional as F

from torch_faults import fault
from torch_faults.helpers import dies, leaf


@fault(
    "clamp clamp_min clamp_max nn.functional.hardtanh constant_pad_nd",
    "value accepted",
    when=r"uint8.*= -\d",
)
def test_clamp_wraps_a_negative_limit_for_uint8():
    """For uint8, a negative scalar wraps."""
    assert torch.tensor([3], dtype=torch.uint8).clamp(min=-129).item() == 127


@fault("clamp", "raised", when="broadcast shape")
def test_clamp_cannot_differentiate_limits_that_broadcast():
    """The backward pass raises for some limits that broadcast."""
    result = torch.clamp(leaf([0, 1, 2]), leaf([[0], [1]]), leaf([2]))
    with pytest.raises(RuntimeError, match="broadcast shape"):
        result.sum().backward()


@fault("clamp", "gradient", when="max = min")
def test_clamp_to_one_tensor_loses_its_gradient():
    """With one tensor as both limits, its gradient is 0 where the input is below it."""

    def clamp(limit):
        return torch.clamp(torch.zeros(1).double(), limit, limit)

    assert not torch.autograd.gradcheck(clamp, leaf([1]), raise_exception=False)


@fault("digamma", "gradient", when=r"is wrong.*\| float64$")
def test_the_float64_gradient_of_digamma_has_nine_digits():
    """The float64 derivative has about nine correct digits."""
    x = leaf(1.0)
    x.digamma().backward()
    assert 1e-10 < abs(x.grad.item() / mpmath.psi(1, 1) - 1) < 1e-9


@fault("cdist nn.functional.pdist", "value", when="loses a NaN")
def test_cdist_drops_a_nan_that_dist_keeps():
    """With p=inf, a NaN is dropped."""
    a, b = torch.tensor([[nan, 1]]), torch.zeros(1, 2)
    assert torch.cdist(a, b, inf).item() == 1 and torch.dist(a, b, inf).isnan()


@fault("dist", "raised", when="backward")
@pytest.mark.parametrize(("dtype", "p"), [(torch.float64, 0), (torch.complex128, 2)])
def test_dist_cannot_differentiate_what_the_norm_of_a_difference_can(dtype, p):
    """The backward pass raises for p=0, and for a real operand with a complex one."""
    a, b = leaf([1, 2]), leaf([0, 5], dtype)
    torch.linalg.vector_norm(a - b, p).backward()
    with pytest.raises(RuntimeError):
        torch.dist(a, b, p).backward()


@fault("nn.functional.cosine_similarity", "gradient")
def test_cosine_similarity_has_the_wrong_gradient_below_eps():
    """The gradient is wrong where a norm is between 0 and `eps`."""

    def cosine(x):
        return F.cosine_similarity(x, torch.tensor([3.0, 0.0]).double(), 0, eps=1.0)

    assert not torch.autograd.gradcheck(cosine, leaf([0.3, 0.4]), raise_exception=False)


@fault("nn.functional.cosine_similarity", "dtype")
def test_cosine_similarity_does_not_promote_as_documented():
    """A wider 0-d operand widens the result."""
    a, b = torch.ones(2, 3), torch.ones((), dtype=torch.float64)
    assert F.cosine_similarity(a, b).dtype != torch.result_type(a, b)


@fault("nn.functional.ctc_loss nn.CTCLoss", "value gradient crash", when="targets = [^|]*strides")
def test_ctc_loss_misreads_concatenated_targets_with_a_step():
    """Concatenated targets with a stride other than 1 give a wrong loss, or crash."""
    log_probs = torch.arange(24.0).reshape(3, 2, 4).sin().log_softmax(-1)
    targets = torch.tensor([1, 3, 2, 3])[::2]
    strided, dense = (F.ctc_loss(log_probs, t, [3, 3], [1, 1]) for t in (targets, targets.clone()))
    assert abs(strided - dense) > 0.01
    # What it reads in between is used as an index, so a large number there ends the process.
    assert dies("F.ctc_loss(zeros(3, 2, 4), tensor([1, 2**50, 2, 0])[::2], [3, 3], [1, 1])")


@fault("cat stack column_stack hstack vstack dstack", "value", when=r"\| out ")
def test_joining_one_tensor_leaves_some_destinations_unwritten():
    """Joining one tensor does not write to some strided `out` with an axis of length 1."""
    out = torch.zeros(9).as_strided((1, 1), (5, 2))
    assert torch.column_stack([torch.ones(1)], out=out).item() == 0
