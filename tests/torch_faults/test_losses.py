"""Losses, embeddings and attention."""

import math

import pytest
import torch
from torch.nn import functional as F

from torch_faults import fault
from torch_faults.helpers import dies, leaf


@fault("nn.functional.binary_cross_entropy", "gradient", when="second derivative")
def test_bce_has_a_biased_second_derivative():
    """The second derivative adds 1e-12 to the input and to its complement."""
    x = leaf(0.5)
    [slope] = torch.autograd.grad(F.binary_cross_entropy(x, x.new_zeros(())), x, create_graph=True)
    assert abs(torch.autograd.grad(slope, x)[0] - 1 / (1 - 0.5) ** 2) > 1e-12


@fault("nn.functional.soft_margin_loss", "value gradient")
def test_soft_margin_loss_overflows():
    """It takes exp(-x y) as it is, which overflows where the loss is only about |x|."""
    x = torch.tensor([-100.0])
    assert F.soft_margin_loss(x, torch.ones(1)) == math.inf and F.softplus(-x) == 100


@fault("nn.functional.poisson_nll_loss", "gradient", when="full")
def test_poisson_loss_has_no_gradient_at_a_count_of_zero():
    """With `full`, the term that is left out for small targets still makes their gradient NaN."""
    target = leaf([0.0])
    F.poisson_nll_loss(leaf([1.5]), target, full=True).backward()
    assert target.grad.isnan().all()


@fault("nn.functional.nll_loss nn.functional.cross_entropy", "raised", when="must be contiguous")
def test_nll_loss_has_no_backward_for_channels_last():
    """The backward pass refuses some non-contiguous inputs that the forward pass takes."""
    x = torch.ones(1, 2, 2, 2).contiguous(memory_format=torch.channels_last).requires_grad_()
    loss = F.nll_loss(x, torch.zeros(1, 2, 2, dtype=torch.int64))
    with pytest.raises(RuntimeError, match="must be contiguous"):
        loss.backward()


@fault(
    "nn.functional.multi_margin_loss nn.functional.multilabel_margin_loss",
    "value state",
    when=r"\(0, |\[0, ",
)
def test_margin_losses_of_no_samples_are_not_written():
    """For an empty batch, the sum and the mean are whatever was in memory."""
    x, target = torch.ones(0, 2), torch.zeros(0, dtype=torch.int64)
    results = set()
    for junk in range(50):
        torch.full((), float(junk))
        results.add(repr(F.multi_margin_loss(x, target).item()))
    assert results != {"nan"}


@fault(
    "nn.functional.multi_margin_loss nn.functional.multilabel_margin_loss", "value", when="nan|inf"
)
def test_margin_losses_drop_a_nan():
    """A NaN counts as no loss, though `margin_ranking_loss` keeps it."""
    x = torch.tensor([[1.0, math.nan]])
    assert F.multi_margin_loss(x, torch.tensor([0])) == 0
    assert F.multilabel_margin_loss(x, torch.tensor([[0, -1]])) == 0
    assert F.margin_ranking_loss(x[:, 0], x[:, 1], torch.ones(1), 1.0).isnan()


@fault("nn.functional.embedding nn.functional.embedding_bag", "raised", when="cannot reshape")
def test_embedding_of_no_indices_has_no_second_derivative():
    """The double backward pass raises if there is no index."""
    weight, upstream = leaf([[1.5]]), torch.ones(0, 1, dtype=torch.float64, requires_grad=True)
    rows = F.embedding(torch.zeros(0, dtype=torch.int64), weight)
    [gradient] = torch.autograd.grad(rows, weight, upstream, create_graph=True)
    with pytest.raises(RuntimeError, match="cannot reshape"):
        gradient.sum().backward()


@fault("nn.functional.scaled_dot_product_attention", "accepted crash", when="contract|dies")
def test_attention_takes_more_values_than_keys():
    """The fused kernel does not check that there are as many values as keys."""
    query, key, value = (torch.ones(1, 1, n, 4) for n in (1, 2, 1))
    assert F.scaled_dot_product_attention(query, key, value).shape == query.shape
    with pytest.raises(RuntimeError):
        F.scaled_dot_product_attention(query[0], key[0], value[0])


@fault("nn.functional.embedding nn.functional.embedding_bag", "gradient", when=r"float16$")
def test_embedding_gradients_add_up_in_half():
    """The gradient of a row that is used often is added up in the half type, where it stalls."""
    index = torch.zeros(1, 1000, dtype=torch.int64)
    for look_up in (F.embedding, lambda *given: F.embedding_bag(*given, mode="sum")):
        weight = torch.ones(1, 1, dtype=torch.bfloat16, requires_grad=True)
        look_up(index, weight).sum().backward()
        assert weight.grad == 256


@fault("nn.functional.embedding_bag", "raised", when="step must be nonzero")
def test_empty_bags_in_rows_are_refused():
    """Rows of no indices are refused, though the same empty bags by offsets give zeros."""
    nothing, weight = torch.zeros(1, 0, dtype=torch.int64), torch.ones(1, 1)
    assert F.embedding_bag(nothing[0], weight, torch.tensor([0])) == 0
    with pytest.raises(RuntimeError, match="step"):
        F.embedding_bag(nothing, weight)


@fault("nn.functional.embedding_bag", "value", when="mode.*'max'")
def test_the_maximum_of_a_bag_drops_a_nan():
    """With mode='max', a NaN counts only if it comes first."""
    weight = torch.tensor([[math.nan], [1.0]])
    results = F.embedding_bag(torch.tensor([[0, 1], [1, 0]]), weight, mode="max")
    assert results[0].isnan() and results[1] == 1


@fault("nn.functional.pdist", "crash", when="when empty")
def test_pdist_of_no_rows_crashes_in_backward():
    """The backward pass for a matrix with no rows ends the process."""
    assert dies("pdist(ones(0, 1, requires_grad=True)).sum().backward()")
