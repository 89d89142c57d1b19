"""In convolutions, pools and interpolation."""

import math

import pytest
import torch
from torch.nn import functional as F

from torch_faults import fault


def each(*stems):
    return " ".join(f"nn.functional.{stem}{axes}d" for stem in stems for axes in (1, 2, 3))


CONVOLUTIONS = each("conv", "conv_transpose")
RESAMPLING = "nn.functional.interpolate nn.functional.upsample_nearest"
with_bfloat16_instructions = pytest.mark.skipif(
    not torch.cpu._is_avx512_bf16_supported(), reason="oneDNN has other kernels for this CPU"
)


@with_bfloat16_instructions
@fault(CONVOLUTIONS, "value gradient", when=r"\b(inf|nan)\b.*\| bfloat16$")
def test_bfloat16_convolutions_make_nans_beside_an_infinity():
    """oneDNN's bfloat16 kernels turn an infinity into NaN, even in windows that do not hold it."""
    x, weight = torch.ones(1, 1, 2, 2, 2), torch.ones(1, 1, 2, 2, 2)
    x[..., 1, 1, 1] = math.inf
    assert not F.conv3d(x, weight, padding=1, dilation=2).isnan().any()
    assert F.conv3d(x.bfloat16(), weight.bfloat16(), padding=1, dilation=2).isnan().any()


@with_bfloat16_instructions
@fault(CONVOLUTIONS, "gradient signature", when=r"gradient.*strides=.*\| bfloat16$")
def test_bfloat16_convolutions_leave_a_weight_gradient_uninitialised():
    """For channels-last operands, oneDNN's bfloat16 kernel may leave old memory in the gradient of
    a weight that meets padding. So the result differs from one call to the next."""
    x = torch.ones(2, dtype=torch.bfloat16).as_strided((1, 2, 1), (2, 1, 2))
    weight = torch.ones(4, dtype=torch.bfloat16).as_strided((1, 2, 2), (1, 2, 1)).requires_grad_()

    def gradient(x):
        y = F.conv1d(x, weight.to(x.dtype), stride=3, padding=1)
        return torch.autograd.grad(y.sum(), weight)[0]

    assert gradient(x.float()).tolist() == [[[0, 1], [0, 1]]]
    assert any(gradient(x)[..., 0].any() for _ in range(50))


@with_bfloat16_instructions
@fault(CONVOLUTIONS, "value", when=r"non-contiguous.*padding.*\| bfloat16$")
def test_bfloat16_conv3d_gives_zeros_for_a_channels_last_weight():
    """For some strided and padded windows, oneDNN's channels-last kernel gives only zeros."""
    x, weight = torch.ones(1, 1, 1, 1, 139).bfloat16(), torch.ones(1, 1, 2, 1, 2).bfloat16()
    assert F.conv3d(x, weight, None, 2, (1, 0, 1)).all()
    assert not F.conv3d(
        x, weight.as_strided(weight.shape, (4, 1, 2, 2, 1)), None, 2, (1, 0, 1)
    ).any()


@fault(CONVOLUTIONS, "value gradient", when=r"from \d+ elements.*\|( b?float16)+$")
def test_convolutions_without_onednn_sum_in_half_precision():
    """They add each sample's gradient, or each tap of a transposed window, in the half type."""
    x, weight = torch.ones(4096, 1, 1, 1).half(), torch.ones(1, 1, 1, 1).half().requires_grad_()
    with torch.backends.mkldnn.flags(enabled=False):
        assert torch.autograd.grad(F.conv2d(x, weight).sum(), weight)[0] == 2048


@fault(CONVOLUTIONS, "accepted", when="dtypes differ")
def test_some_convolutions_take_a_bias_of_another_dtype():
    """Some kernels take a bias of another dtype, which the others refuse."""
    x, bias = torch.ones(1, 1, 1, dtype=torch.float64), torch.ones(1)
    assert F.conv1d(x, x, bias, padding="valid") == 2
    with pytest.raises(RuntimeError, match="bias type"):
        F.conv1d(x.float(), x.float(), bias.double())


@fault(each("conv_transpose"), "accepted message", when="dilation|no positions|name the cause")
def test_transposed_convolutions_leave_bad_windows_to_onednn():
    """A dilation of 0 or a negative length reaches oneDNN, which takes it or names no cause."""
    with pytest.raises(RuntimeError, match="could not"):
        F.conv_transpose1d(torch.ones(2, 1, 1), torch.ones(1, 1, 2), padding=3)


@fault("nn.functional.adaptive_avg_pool3d", "value gradient", when=r"wrong.*input = b?float16")
@fault("nn.functional.interpolate", "value gradient", when=r"wrong.*area.*\|( b?float16)+$")
def test_adaptive_avg_pool3d_sums_in_half_precision():
    """It adds up a window in the half type, so a long sum stalls. The 2-D pool does not."""
    x = torch.ones(1, 1, 16, 8, 8, dtype=torch.bfloat16)
    assert F.adaptive_avg_pool3d(x, (2, 1, 1)).unique() == 0.5
    assert F.adaptive_avg_pool2d(x.flatten(3), (2, 1)).unique() == 1


@fault("nn.functional.avg_pool3d", "value alias", when=r"\| out ")
def test_avg_pool3d_ignores_the_strides_of_out():
    """It writes as if `out` were contiguous."""
    memory = torch.zeros(4, 1, 1, 1)
    F.avg_pool3d(torch.ones(2, 1, 1, 1), 1, out=memory[::2])
    assert memory.ravel().tolist() == [1, 1, 0, 0]


@fault(
    each("max_pool"),
    "gradient crash state raised timeout",
    when="^(?!.*memory format).*(dilation|earlier calls)",
)
def test_max_pools_index_past_the_input_for_a_window_of_padding():
    """A dilated window that holds only padding gets an index outside the input. The backward pass
    adds its gradient there: to the next channel, or past the end of the buffer."""
    _, index = F.max_pool1d(torch.ones(1, 2), 2, padding=1, dilation=3, return_indices=True)
    assert index == 2


@fault(each("max_pool"), "raised message", when="memory format")
def test_max_pool3d_refuses_an_unbatched_input_that_looks_channels_last():
    """The memory format is guessed from the strides as if the tensor had another rank."""
    x = torch.ones(2, 2, 2, 2).contiguous(memory_format=torch.channels_last)
    with pytest.raises(RuntimeError, match="Unsupported memory format"):
        F.max_pool3d(x, 1)


@fault(each("max_pool"), "raised", when="numeric_limits|input_depth")
def test_channels_last_max_pools_count_places_in_the_inputs_width():
    """The channels-last kernel holds indices in an integer as narrow as the input's elements."""
    x = torch.ones(1, 2, 12, 12, dtype=torch.int8).contiguous(memory_format=torch.channels_last)
    with pytest.raises(RuntimeError, match="numeric_limits"):
        F.max_pool2d(x, 2)


@fault(each("max_unpool"), "raised", when="view size")
def test_max_unpool_has_no_gradient_for_strided_indices():
    """The backward pass views the indices as flat, though their layout may forbid it."""
    indices = torch.arange(4).view(1, 2, 2).mT
    y = F.max_unpool2d(torch.ones(1, 2, 2, requires_grad=True), indices, 1)
    with pytest.raises(RuntimeError, match="view size"):
        y.sum().backward()


@fault(RESAMPLING, "value gradient", when=r"scale_factor\W+[^|]*\d\.\d")
def test_interpolation_drops_a_scale_factor_that_keeps_or_doubles_a_length():
    """Where the new length is the old one, or twice it, some kernels ignore `scale_factor`, which
    the documentation says is used. Ranks disagree, and so do the forward and backward passes."""
    x = torch.arange(3.0).view(1, 1, 3)
    assert F.interpolate(x, scale_factor=1.3).ravel().tolist() == [0, 0, 1]
    assert F.interpolate(x[None], scale_factor=1.3).ravel().tolist() == [0, 1, 2]


@fault(f"{RESAMPLING} nn.functional.upsample_bilinear", "value gradient", r"from \d{4,} .*float64$")
def test_float64_interpolation_floors_its_coordinates_in_float32():
    """A coordinate just below a large integer is taken for that integer."""
    x = torch.arange(8192.0, dtype=torch.float64).view(1, 1, -1, 1)
    y = F.interpolate(x, (9830, 1), mode="bilinear", align_corners=True)
    assert (y.ravel() - torch.linspace(0, 8191, 9830, dtype=x.dtype)).abs().max() > 1e-5


@fault(each("max_pool"), "value gradient", when=r"(-inf|-128|-32768|= uint8).*strides")
def test_channels_last_max_pool3d_points_outside_a_window_of_lowest_values():
    """If nothing in a window exceeds the lowest value, its index leaves out the window's depth."""
    x = torch.tensor([1.5, -math.inf]).as_strided((1, 1, 2, 1, 1), (2, 1, 1, 1, 1))
    assert F.max_pool3d(x, 1, return_indices=True)[1].ravel().tolist() == [0, 0]


@fault(CONVOLUTIONS, "value gradient", when=r"not finite.*complex\d+\(\[[^]]*e\+30?8")
def test_complex_convolutions_add_the_parts_of_an_operand():
    """They save a product by adding real and imaginary parts. Padding meets that sum's overflow."""
    x, weight = torch.ones(1, 1, 1) + 0j, torch.tensor([[[3e38 + 3e38j, 1, 0]]])
    assert F.conv1d(x, weight, padding=1).isnan().all()
