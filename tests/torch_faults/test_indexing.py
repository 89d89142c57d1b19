"""Reading and writing by index."""

import pytest
import torch
from torch.func import jvp

from torch_faults import fault
from torch_faults.test_binary import gradient

FIRST = torch.tensor([0])


@fault("take_along_dim", "accepted", when=r"out of range")
def test_take_along_dim_wraps_any_index():
    """An index out of range is taken modulo the length, where `gather` refuses it."""
    assert torch.tensor([1, 2]).take_along_dim(torch.tensor([5]), 0) == 2


@fault("take_along_dim", "raised message", when=r"view size|contiguous")
def test_take_along_dim_cannot_flatten_a_transposed_tensor():
    """Without a `dim` it flattens by `view`, which fails unless the tensors are contiguous."""
    with pytest.raises(RuntimeError, match="view size"):
        torch.ones(2, 2).T.take_along_dim(FIRST)


@fault("unravel_index", "accepted", when=r"out of range")
def test_unravel_index_wraps_any_index():
    """Its documentation requires indices within the shape, but others are silently wrapped."""
    assert torch.unravel_index(torch.tensor(7), (2, 3)) == (0, 1)


@fault("scatter_reduce index_reduce", "value crash", when=r"mean.*int")
def test_a_mean_counts_in_the_dtype_of_its_terms():
    """The mean's count is kept in the tensor's dtype, where it wraps."""
    terms = torch.zeros(199, dtype=torch.int8)
    mean = torch.tensor([100], dtype=torch.int8).scatter_reduce(0, terms.long(), terms, "mean")
    assert mean < 0


@fault("scatter_reduce index_reduce", "gradient", when=r"(amax|amin).*include_self")
def test_an_excluded_element_takes_a_share_of_the_gradient():
    """With include_self=False, an excluded element that equals the result still counts as a tie."""
    x = torch.ones(1)
    assert (
        gradient(lambda s: x.scatter_reduce(0, FIRST, s, "amax", include_self=False), [1.0]) == 0.5
    )


@fault("scatter_reduce", "gradient", when=r"tangent.*prod")
def test_a_scattered_product_has_no_tangent():
    """Forward mode silently gives zeros for a product."""
    x = torch.ones(1)
    assert not jvp(lambda s: x.scatter_reduce(0, FIRST, s, "prod"), (x,), (x,))[1].any()


@fault("scatter_reduce", "gradient", when=r"in-place.*complex")
def test_a_complex_product_in_place_is_not_conjugated():
    """Only the in-place form differentiates complex tensors, and it leaves out the conjugate."""
    factor = torch.tensor([1j])
    found = gradient(lambda s: factor.clone().scatter_reduce_(0, FIRST, s, "prod"), [1 + 0j])
    assert found == gradient(lambda s: factor * s, [1 + 0j]).conj() == 1j


@fault("index_add", "gradient", when=r"alpha.*complex")
def test_index_add_does_not_conjugate_alpha():
    """The source's gradient is multiplied by alpha, where `add` takes its conjugate."""
    x = torch.tensor([1j])
    assert gradient(lambda s: x.index_add(0, FIRST, s, alpha=1j), [1j]) == 1j
    assert gradient(lambda s: x.add(s, alpha=1j), [1j]) == -1j


@fault("index_reduce", "raised", when=r"Expected dtype int64")
def test_index_reduce_has_no_backward_for_int32_indices():
    """With include_self=False, the backward pass refuses the int32 index that the op took."""
    with pytest.raises(IndexError, match="int64"):
        gradient(lambda x: x.index_reduce(0, FIRST.int(), x, "amax", include_self=False), [1.0])


@fault("index_reduce", "raised", when=r"arity")
def test_index_reduce_fails_an_assertion_in_half_types():
    """A product of slices with one element fails an internal assertion in half types."""
    x = torch.ones(1, 2, dtype=torch.float16)
    with pytest.raises(RuntimeError, match="INTERNAL ASSERT"):
        x.index_reduce(1, torch.arange(2), x, "prod")


@fault("index_fill", "raised", when=r"backward.*(out of range|out of DATA bounds|out of bounds)")
def test_index_fill_has_no_backward_for_negative_indices():
    """The gradient of a tensor `value` is refused for the negative indices that the op took."""
    with pytest.raises(IndexError, match="out of range"):
        gradient(lambda value: torch.ones(2).index_fill(0, FIRST - 1, value), 1.0)
