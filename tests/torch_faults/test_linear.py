"""In products and linear algebra."""

import importlib.util

import mpmath
import pytest
import torch
from torch import linalg
from torch.nn import functional as F

from torch_faults import fault
from torch_faults.helpers import double, gradient, is_derivative, leaf, refuses, tangent


@fault("einsum", "raised", when="InvalidOperation")
@pytest.mark.skipif(not importlib.util.find_spec("opt_einsum"), reason="it plans the contraction")
def test_einsum_of_three_empty_operands_fails_in_its_planner():
    """Where opt_einsum is installed, planning a contraction of no elements divides 0 by 0."""
    with pytest.raises(ArithmeticError):
        torch.einsum("i,i,i", *[torch.ones(0)] * 3)


@fault("matmul", "raised alias value", when=r"\| out ")
def test_matmul_resizes_a_strided_out():
    """Where it folds or adds dims, it resizes `out`, and so drops its strides or fails."""
    memory = torch.zeros(4)
    torch.matmul(torch.ones(1), torch.ones(1, 2), out=memory[::2])
    assert memory.tolist() == [1, 1, 0, 0]


@fault("addmv", "shape raised", when="when empty")
def test_addmv_of_an_empty_matrix_does_not_broadcast():
    """The result has the shape of `input`, where it would otherwise have one element a row."""
    assert torch.addmv(torch.ones(1), torch.ones(2, 0), torch.ones(0)).shape == (1,)


@fault("addbmm", "accepted", when="in-place")
def test_addbmm_in_place_resizes_its_input():
    """It grows a tensor that broadcasts to the result, which other in-place ops refuse to do."""
    assert torch.ones(1).addbmm_(torch.ones(1, 1, 1), torch.ones(1, 1, 1)).shape == (1, 1)


@fault("addr", "raised", when="same dtype|isFloatingType")
def test_addr_promotes_only_in_the_forward_pass():
    """Its backward formula refuses the mixed dtypes that the op takes."""
    with refuses("same dtype"):
        gradient(lambda x: torch.addr(x.detach(), x, torch.ones(1)), [1.5], torch.float64)


@fault("kron matrix_exp", "raised", when="view size")
def test_kron_and_matrix_exp_view_a_tensor_that_may_be_strided():
    """They fail for some layouts."""
    with refuses("view size"):
        torch.kron(torch.ones(2, 2).mT, torch.ones(2, 2))
    with refuses("view size"):
        torch.ones(2, 2, 2, 2).transpose(0, 1).matrix_exp()


@fault("linalg.vecdot", "raised accepted", when="inconsistent tensor size|dim is out of range")
def test_vecdot_of_two_vectors_is_dot():
    """For two vectors it neither broadcasts, as documented, nor looks at `dim`."""
    assert linalg.vecdot(torch.ones(1), torch.ones(1), dim=5) == 1
    with refuses("inconsistent"):
        linalg.vecdot(torch.ones(2), torch.ones(1))


@fault("nn.functional.bilinear", "raised", when="cannot reshape")
def test_bilinear_refuses_no_features():
    """A reshape fails on the empty features that `linear` takes."""
    assert F.linear(torch.ones(1, 0), torch.ones(1, 0)) == 0
    with refuses("cannot reshape"):
        F.bilinear(torch.ones(1, 1), torch.ones(1, 0), torch.ones(1, 1, 0))


@fault("linalg.lu", "value alias crash state", when=r"\| out |earlier calls")
def test_lu_misplaces_the_matrices_of_a_strided_out():
    """It writes its factors by `tril` and `triu`, which walk two batch dims by one stride."""
    a, memory = torch.ones(2, 1, 1, 1), torch.full((9,), 9.0)
    linalg.lu(a, out=(a.clone(), memory.as_strided(a.shape, (1, 2, 2, 2)), a.clone()))
    assert (memory[2:] != 9).any()


@fault("linalg.lu_solve lu_solve", "value gradient crash state", when="pivots = |earlier calls")
def test_lu_solve_misreads_pivots_that_broadcast():
    """It steps from one matrix's pivots to the next by the stride of a batch dim of length 1."""
    lu, b = torch.tensor([[2.0, 1.0], [0.5, 3.0]]).repeat(2, 1, 1, 1), torch.eye(2)
    pivots = torch.tensor([1, 2, 2, 2, 1, 2], dtype=torch.int32).as_strided((2, 1, 2), (2, 4, 1))
    dense = pivots.clone(memory_format=torch.contiguous_format)
    assert not torch.equal(linalg.lu_solve(lu, pivots, b), linalg.lu_solve(lu, dense, b))


@fault("linalg.solve linalg.solve_ex linalg.lu_solve", "alias", when=r"left = False.*complex")
def test_solving_from_the_right_leaves_the_conjugate_in_memory():
    """It marks `out` as conjugated, so other views of that memory see the wrong numbers."""
    memory = torch.zeros(1, 1, dtype=torch.cfloat)
    linalg.solve(torch.tensor([[1 + 0j]]), torch.tensor([[1j]]), left=False, out=memory[:])
    assert memory == -1j


@fault("linalg.solve_triangular", "accepted", when="destination's dtype")
def test_solve_triangular_writes_floats_to_an_integer_out():
    """For some layouts it cuts the result off, where other ops refuse such an `out`."""
    out = torch.zeros(4, dtype=torch.int32)[::2].view(1, 2)
    assert not linalg.solve_triangular(
        double([[2.0]]), double([[1.0, 1.0]]), upper=True, out=out
    ).any()


@fault("triangular_solve", "gradient raised", when="tangent|forward mode")
def test_the_tangent_of_triangular_solve_reads_the_whole_matrix():
    """Forward mode also reads the elements that the op ignores, and does not broadcast."""
    a, b = leaf([[1.5, 0.75], [2.25, 0.5]]), double([[1.0], [2.0]])
    assert not is_derivative(lambda a: torch.triangular_solve(b, a)[0], a)


@fault("cholesky_inverse", "gradient", when="tangent")
def test_the_tangent_of_cholesky_inverse_is_wrong():
    """Forward mode contradicts both the backward pass and finite differences."""
    factor, inverse = leaf([[1.5, 0.0], [0.75, 0.5]]), lambda x: x.tril().cholesky_inverse()
    assert torch.autograd.gradcheck(inverse, factor) and not is_derivative(inverse, factor)


@fault("linalg.det", "gradient raised")
def test_a_singular_matrix_gets_no_gradient_of_its_determinant():
    """The determinant is a polynomial, whose gradient at a singular matrix need not be 0."""
    assert not gradient(linalg.det, [[0.0, 0.75], [0.0, 0.5]]).any()
    assert linalg.det(double([[1.0, 0.75], [0.0, 0.5]])) == 0.5
    assert tangent(linalg.det, double([[0.0]])) == 0


@fault("linalg.cond", "raised", when="modified by an inplace")
def test_cond_overwrites_a_norm_that_its_gradient_needs():
    """With most `p`, the backward pass raises."""
    with refuses("modified by an inplace"):
        gradient(lambda a: linalg.cond(a, "fro"), [[1.5]])


@fault("matrix_exp", "value gradient", when=r"is wrong")
def test_matrix_exp_of_one_small_matrix_is_too_short_a_series():
    """For a lone matrix of a small norm it loses digits that it keeps in a batch."""
    x = double([[0.0021, 0.0043], [0.0019, 0.0036]])
    with mpmath.workdps(40):
        exact = mpmath.expm(mpmath.matrix(x.tolist()))[0, 1]
    alone, batched = x.matrix_exp()[0, 1].item(), torch.stack([x, x]).matrix_exp()[0, 0, 1].item()
    assert abs(batched - exact) < 1e-17 and abs(alone - exact) > 1e-15


@fault(
    "linalg.svdvals svd linalg.matrix_norm linalg.norm norm linalg.cond",
    "gradient raised",
    when=r"(second derivative|double backward).*complex",
)
def test_complex_singular_values_cancel_in_their_second_derivative():
    """Two terms as large as a singular value cancel, where the derivative is as its reciprocal."""

    def curvature(modulus):
        z = leaf([[181700.1 + 750.3j]], torch.complex128)
        [first] = torch.autograd.grad(modulus(z).sum() * 0.59, z, create_graph=True)
        return torch.autograd.grad(first, z, torch.full_like(z, 0.3 + 0.7j))[0]

    assert abs(curvature(linalg.svdvals) / curvature(torch.abs) - 1) > 1e-9


@fault("addbmm", "accepted", when="destination's dtype")
def test_addbmm_of_no_matrices_writes_floats_to_an_integer_out():
    """With an empty batch it does not check the dtype of `out`."""
    none, out = torch.ones(0, 1, 1), torch.zeros(1, 1, dtype=torch.int32)
    assert torch.addbmm(torch.full((1, 1), 1.5), none, none, out=out) == 1
