"""In the layers that normalise."""

import math

import torch
from torch.nn import functional as F

from torch_faults import fault
from torch_faults.helpers import dies, double, gradient, leaf, refuses, tangent

LAYER = "nn.functional.layer_norm native_layer_norm"
BATCH = "nn.functional.batch_norm nn.functional.instance_norm"
GROUP = "nn.functional.group_norm"


@fault(f"{LAYER} {GROUP} {BATCH}", "raised", when="expected scalar type|mixed dtype")
def test_a_wider_bias_without_a_weight_has_no_backward():
    """The forward pass takes a float32 bias beside a half input, but the backward pass does not."""
    with refuses("expected scalar type"):
        gradient(lambda b: F.layer_norm(torch.ones(1, 2).half(), [2], None, b), [1.0, 2.0])


@fault(f"{LAYER} {GROUP} {BATCH}", "gradient", when=r"second derivative is not computed")
@fault(f"{LAYER} {GROUP} {BATCH}", "raised", when=r"double backward.*(proper Tensor|is invalid)")
def test_the_double_backward_pass_forgets_a_bias_without_a_weight():
    """The bias's gradient is the sum of the upstream one, but is not differentiated in that."""
    bias, upstream = leaf([1.0, 2.0]), leaf([1.0, 2.0])
    y = F.layer_norm(double([1.0, 3.0]), [2], None, bias)
    [first] = torch.autograd.grad(y, bias, upstream, create_graph=True)
    assert torch.autograd.grad(first.sum(), upstream, allow_unused=True) == (None,)


@fault(LAYER, "gradient", when=r"gradient of (bias|weight).*\|( b?float16)+$")
def test_layer_norm_sums_the_gradients_of_its_weights_in_half():
    """Those of `weight` and `bias` are added up in the half type, where a long sum stalls."""
    x = torch.ones(16384, 2).bfloat16()
    slope = gradient(lambda b: F.layer_norm(x, [2], b.detach(), b), [1.0, 1.0], x.dtype)
    assert (slope < 16384).all()


@fault(GROUP, "raised", when="does not have a device")
def test_group_norm_has_no_backward_for_a_bias_without_a_weight():
    """The backward pass raises, though the forward pass takes such a call."""
    with refuses("does not have a device"):
        gradient(lambda b: F.group_norm(torch.ones(1, 1, 2), 1, None, b), [1.0])


@fault(GROUP, "crash")
def test_group_norm_crashes_for_the_weight_of_a_channels_last_input():
    """The backward pass writes the input's gradient even if only the weight's is wanted."""
    x = "ones(5).half().as_strided((1, 1, 2, 1), (2, 1, 1, 1))"
    assert dies(f"F.group_norm({x}, 1, ones(1).half().requires_grad_()).backward({x}.clone())")


@fault(GROUP, "value gradient", when=r"non-contiguous|strides")
def test_channels_last_group_norm_subtracts_the_squared_mean():
    """That kernel takes the variance as E(x^2) - E(x)^2, which cancels for a large mean."""
    x = torch.arange(8.0).view(1, 2, 2, 2) + 1e5
    right, y = F.group_norm(x, 1), F.group_norm(x.contiguous(memory_format=torch.channels_last), 1)
    assert not torch.allclose(y, right, 0.1)


@fault(f"{GROUP} nn.functional.local_response_norm", "raised", when="view size")
def test_two_layers_view_a_tensor_that_may_be_strided():
    """`local_response_norm`, and the tangent of `group_norm`, fail for some layouts."""
    x = torch.ones(1, 2, 2, 2, 2).mT
    with refuses("view size"):
        F.local_response_norm(x, 1)
    with refuses("view size"):
        tangent(lambda x: F.group_norm(x, 1), x[0].contiguous(memory_format=torch.channels_last))


@fault(BATCH, "raised", when=r"index # out of range")
def test_batch_norm_of_no_channels_indexes_its_weight():
    """An empty input is taken, unless it has a weight or a bias that is empty too."""
    assert F.batch_norm(torch.ones(2, 0), None, None, training=True).shape == (2, 0)
    with refuses("out of range"):
        F.batch_norm(torch.ones(2, 0), None, None, torch.ones(0), training=True)


@fault(BATCH, "gradient", when=r"running_(mean|var) = [^|]*strides")
def test_the_gradient_of_batch_norm_ignores_the_strides_of_its_statistics():
    """The backward pass reads running statistics as if they were contiguous."""
    variance = torch.tensor([1.0, 100.0, 4.0])[::2]

    def slope(variance):
        return gradient(lambda x: F.batch_norm(x, torch.zeros(2), variance), [[1.0, 1.0]])

    assert not torch.allclose(slope(variance), slope(variance.clone()))


@fault(BATCH, "gradient", when=r"non-contiguous|strides")
def test_instance_norm_misreads_a_channels_last_upstream_gradient():
    """For one sample, the backward pass reads it in the layout of the input."""
    x, bias = torch.rand(1, 2, 2, 1), leaf([0.0, 0.0], torch.float32)
    upstream = torch.arange(4.0).as_strided((1, 2, 2, 1), (4, 1, 2, 2))
    [slope] = torch.autograd.grad(
        F.instance_norm(x, None, None, torch.ones(2), bias), bias, upstream
    )
    assert not torch.equal(slope, upstream.sum((0, 2, 3)))


@fault("renorm", "gradient", when=r"second derivative is not finite.*\[0\.0")
def test_renorm_has_no_second_derivative_at_a_row_of_zeros():
    """It is the identity there, but a masked 0 / 0 reaches the gradient of the gradient."""
    x, upstream = leaf([[0.0]]), leaf([[1.0]])
    [first] = torch.autograd.grad(x.renorm(1.5, 0, 1.0), x, upstream, create_graph=True)
    assert first == 1 and torch.autograd.grad(first, upstream)[0].isnan()


@fault("renorm norm linalg.norm linalg.vector_norm", "gradient", when=r"not finite.*inf.*complex64")
def test_a_wider_infinity_norm_finds_no_largest_modulus():
    """The backward pass compares complex64 moduli with a float64 norm, and gives NaN."""
    z, norm = torch.tensor([1.5 + 0.75j]), torch.linalg.vector_norm
    assert gradient(lambda z: norm(z, math.inf, 0), z).isfinite().all()
    assert gradient(lambda z: norm(z, math.inf, 0, dtype=torch.complex128), z).isnan().all()
