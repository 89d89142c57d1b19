"""In views, splits, diagonals and shuffles."""

import pytest
import torch
from torch.nn import functional as F

from torch_faults import fault

SHUFFLES = "nn.functional.pixel_shuffle nn.functional.pixel_unshuffle"


@fault("tril triu", "value alias crash state", when=r"\| out |earlier calls")
def test_triangles_misplace_the_matrices_of_a_strided_out():
    """With two batch dims, `out` is walked by one stride, so other memory is overwritten."""
    memory = torch.zeros(8)
    torch.tril(torch.ones(2, 1, 1, 1), out=memory.as_strided((2, 1, 1, 1), (3, 1, 1, 1)))
    assert memory[:4].tolist() == [1, 1, 0, 0]


@fault("narrow_copy", "value alias", when=r"\| out ")
def test_narrow_copy_ignores_the_strides_of_out():
    """It writes as if `out` were contiguous."""
    memory = torch.zeros(4)
    torch.narrow_copy(torch.ones(2), 0, 0, 2, out=memory[::2])
    assert memory.tolist() == [1, 1, 0, 0]


@fault("narrow_copy", "gradient raised", when=r"gradient|backward|derivative")
def test_narrow_copy_loses_the_gradient_of_a_slice_counted_from_the_end():
    """With a negative start, a slice that reaches the end gets no gradient, or an error."""
    x = torch.ones(2, requires_grad=True)
    slopes = [
        torch.autograd.grad(f(x, 0, -1, 1), x)[0][1] for f in (torch.narrow, torch.narrow_copy)
    ]
    assert slopes == [1, 0]


@fault("narrow_copy", "message", when="IndexError")
def test_narrow_copy_has_no_index_error_for_a_dim():
    """A dim that is too large fails an internal check, where `narrow` raises IndexError."""
    with pytest.raises(RuntimeError, match="Expected dim <"):
        torch.narrow_copy(torch.ones(2), 1, 0, 1)


@fault("expand expand_copy broadcast_to", "message", when="name the cause")
def test_expand_takes_a_negative_length_for_an_overflow():
    """A negative length is refused only as an overflow in counting the elements."""
    with pytest.raises(RuntimeError, match="integer multiplication overflow"):
        torch.ones(1).expand(-2, 1)


@fault("tensor_split hsplit vsplit dsplit", "signature", when="keywords")
def test_splits_refuse_their_documented_keyword():
    """The documented keyword `indices_or_sections` is not accepted."""
    assert "hsplit(input, indices_or_sections)" in torch.hsplit.__doc__
    with pytest.raises(TypeError):
        torch.hsplit(torch.ones(2), indices_or_sections=2)


@fault("view_as_real view_as_complex", "raised", when="divisible by 2|stride 1")
def test_the_gradient_of_view_as_real_needs_an_even_offset():
    """The backward pass views the upstream gradient as complex, though its layout may forbid it."""
    z = torch.ones((), dtype=torch.complex64, requires_grad=True)
    with pytest.raises(RuntimeError, match="storage_offset divisible by 2"):
        torch.view_as_real(z).backward(torch.ones(3)[1:])


@fault("block_diag", "gradient", when=r"\(0,\)|\[0\]|empty|shapes differ")
def test_block_diag_forgets_an_empty_vector_in_its_gradient():
    """An empty vector takes up a row of the result, which the backward pass does not skip."""
    x = torch.ones(1, requires_grad=True)
    y = torch.block_diag(torch.ones(0), x)
    assert y.tolist() == [[0], [1]]
    assert torch.autograd.grad(y[1], x)[0] == 0


@fault("diagonal_scatter", "raised", when="isFloatingType|is_complex")
def test_diagonal_scatter_has_no_gradient_for_a_real_source_of_a_complex_input():
    """The forward pass casts the source, but the backward pass fails an internal check."""
    source = torch.ones(1, requires_grad=True)
    y = torch.diagonal_scatter(torch.ones(1, 1, dtype=torch.complex64), source)
    with pytest.raises(RuntimeError, match="isFloatingType"):
        y.real.sum().backward()


@fault(SHUFFLES, "raised", when="memory format")
def test_pixel_shuffles_refuse_channels_last_in_five_dims():
    """A 5-D tensor whose strides suggest channels-last is refused, as an upstream gradient too."""
    x = torch.ones(2, 4, 2, 2, 2).contiguous(memory_format=torch.channels_last_3d)
    with pytest.raises(RuntimeError, match="Unsupported memory format"):
        F.pixel_shuffle(x, 1)


@fault(SHUFFLES, "shape raised", when="shape")
def test_pixel_unshuffle_keeps_the_shape_of_an_empty_input():
    """pixel_unshuffle returns an empty input as it is, also as the gradient of pixel_shuffle."""
    assert F.pixel_unshuffle(torch.ones(0, 1, 2, 2), 2).shape == (0, 1, 2, 2)


@fault("nn.functional.channel_shuffle", "raised", when="groups")
def test_channel_shuffle_has_no_gradient_without_channels():
    """The backward pass of an input without channels asks for 0 groups."""
    y = F.channel_shuffle(torch.ones(1, 0, 1, requires_grad=True), 1)
    with pytest.raises(RuntimeError, match="groups"):
        y.sum().backward()
