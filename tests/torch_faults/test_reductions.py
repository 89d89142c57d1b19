"""In reductions, scans, statistics, sorting and searching."""

import math

import pytest
import torch

from torch_faults import fault
from torch_faults.helpers import double, gradient, leaf, refuses, tangent

NORMS = "norm linalg.norm linalg.vector_norm linalg.matrix_norm"
RULES = "trapezoid trapz cumulative_trapezoid"


@fault("sum mean prod cumsum cumprod nansum nanmean", "raised", when="isFloatingType|be cast")
def test_a_real_input_has_no_gradient_through_a_complex_dtype():
    """With a complex `dtype`, a real input is sent a complex gradient, which autograd refuses."""
    assert gradient(lambda x: x.cfloat().sum(), [1.0]) == 1
    with refuses("isFloatingType"):
        gradient(lambda x: x.sum(dtype=torch.cfloat), [1.0])


@fault(f"prod cumprod {NORMS}", "dtype", when="tangent")
def test_a_tangent_ignores_the_dtype_argument():
    """The tangent keeps the input's dtype, where the result has the one that was asked for."""
    assert tangent(lambda x: x.prod(dtype=torch.float32), double([1.5])).dtype is torch.float64


@fault("prod", "value gradient", when=r"\|( b?float16)+$")
def test_prod_multiplies_in_half():
    """Each partial product is rounded to the half type."""
    x = torch.full((4096,), 1 + 2**-10).half()
    assert abs(x.prod() / x.float().prod() - 1) > 0.01


@fault("nansum nanmean", "value", when=r"\|( b?float16)+$")
def test_nansum_keeps_partial_sums_in_half():
    """For some layouts it stores partial sums in the half type, which `sum` does not."""
    x = torch.ones(2048, 3, 3).bfloat16()[:, :2, :2]
    assert x.nansum() < x.sum() == 8192


@fault("histc", "value", when=r"\|( b?float16)+$")
def test_histc_counts_in_half():
    """The counts are kept in the half type, where they stall."""
    assert torch.zeros(4096).bfloat16().histc(1, 0, 1) < 4096


@fault("logcumsumexp", "gradient", when="tangent")
def test_the_tangent_of_logcumsumexp_is_biased():
    """It adds 1e-13 to a divisor, which swamps the terms before a much larger one."""
    assert tangent(lambda x: x.logcumsumexp(0), double([0.0, 40.0]))[0] < 1e-3


@fault("logcumsumexp", "raised", when="forward mode")
def test_logcumsumexp_of_nothing_has_no_tangent():
    """Forward mode takes the maximum of an empty dim."""
    with refuses("non-zero size"):
        tangent(lambda x: x.logcumsumexp(0), double([]))


@fault("logcumsumexp", "gradient", when="second derivative is not finite")
def test_logcumsumexp_has_no_second_derivative_at_an_upstream_of_zero():
    """The backward formula takes the logarithm of the upstream gradient, in which it is linear."""
    x, upstream = leaf([1.5]), leaf([0.0])
    [first] = torch.autograd.grad(x.logcumsumexp(0), x, upstream, create_graph=True)
    assert torch.autograd.grad(first, upstream)[0].isnan()


@fault("diff", "raised", when="start out of range")
def test_diff_of_nothing_refuses_out():
    """An empty dim is taken without `out`, and refused with it."""
    empty = torch.ones(0)
    assert empty.diff().shape == (0,)
    with refuses("out of range"):
        torch.diff(empty, out=empty.clone())


@fault(f"{RULES} gradient cov corrcoef", "value gradient", when=r"= u?int\d")
def test_float_results_wrap_in_an_integer_operand():
    """Integers are added or subtracted before they are converted, and so wrap."""
    x = torch.tensor([100, 100, -100], dtype=torch.int8)
    assert torch.trapezoid(x[:2].float()) == 100 != torch.trapezoid(x[:2])
    assert torch.cumulative_trapezoid(x)[0] != 100 and torch.gradient(x)[0][2] != -200
    assert torch.tensor([2**62, 2**62]).cov() > 0


@fault(RULES, "dtype", when="when empty")
def test_the_trapezoid_rule_of_nothing_is_not_promoted():
    """An empty dim gives a zero in the input's dtype, where any other length gives a float."""
    assert torch.trapezoid(torch.ones(0, dtype=torch.int8)).dtype is torch.int8


@fault(RULES, "value", when=r"not finite.*inf[],]")
def test_the_trapezoid_rule_subtracts_its_ends():
    """With `dx` it sums all values and subtracts half of the ends, so an infinite end gives NaN."""
    y = torch.tensor([math.inf, 1.0])
    assert torch.trapezoid(y).isnan() and torch.trapezoid(y, torch.arange(2.0)).isinf()


@fault("cov", "alias raised", when="changed input|in-place operation")
def test_cov_overwrites_a_lone_observation():
    """With weights and one observation, it sets its input to zero."""
    x = torch.tensor([1.5])
    torch.cov(x, fweights=torch.tensor([1]))
    assert x == 0


@fault("cov", "raised", when="same dtype")
def test_cov_of_a_lone_integer_is_not_promoted():
    """With one observation it fails on dtypes that it promotes for two."""
    assert torch.cov(torch.tensor([3, 4]), aweights=double([1.5, 1.0])) > 0
    with refuses("same dtype"):
        torch.cov(torch.tensor([3]), aweights=double([1.5]))


@fault("median nanmedian", "value gradient", when="strides")
def test_the_median_of_an_expanded_dim_reads_other_memory():
    """Along a dim of stride 0, it reads as if the stride were 1."""
    assert torch.tensor([3, 1, 1])[:1].expand(3).median(0).values == 1


@fault("sort argsort msort", "alias value", when=r"\| out ")
def test_a_long_sort_of_integers_ignores_the_strides_of_out():
    """From 32,768 elements on, it writes as if `out` were contiguous."""
    memory = torch.zeros(2**16, dtype=torch.int32)
    torch.msort(torch.ones(2**15, dtype=torch.int32), out=memory[::2])
    assert memory[1::2].any()


@fault("isin", "raised", when="view size")
def test_isin_views_its_test_elements():
    """It fails for few test elements that cannot be viewed as flat."""
    with refuses("view size"):
        torch.isin(torch.ones(1), torch.ones(2, 2).mT)


@fault("unique_consecutive", "shape value", when="return_(inverse|counts)")
@pytest.mark.parametrize("flags", [(True,), (False, True)])
def test_unique_consecutive_misreads_flags_given_by_position(flags):
    """It looks for its two flags one place too late, and so returns other outputs."""
    x, named = (
        torch.tensor([3, 3]),
        dict(zip(("return_inverse", "return_counts"), flags, strict=False)),
    )
    by_position, by_name = torch.unique_consecutive(x, *flags), torch.unique_consecutive(x, **named)
    assert repr(by_position) != repr(by_name)


@fault(
    "index_add index_reduce put index_put scatter_add scatter_reduce scatter", "value", r"float16$"
)
@fault("index_select gather take take_along_dim __getitem__", "gradient", r"from.*float16$")
def test_scatters_add_up_in_half():
    """Terms for one place are added up in the half type, where a long sum stalls."""
    ones, index = torch.ones(4096).half(), torch.zeros(4096, dtype=torch.int64)
    assert ones[:1].put(index, ones, accumulate=True) == 2048
    assert ones[:1].view(1, 1, 1).index_add(1, index, ones.view(1, -1, 1)) == 2048
