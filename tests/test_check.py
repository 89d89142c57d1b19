"""`opparity.check` and `opparity.strategy`."""

import warnings

import numpy as np
import opparity
import pytest
import scipy.special
import torch
from helpers import each_operator
from hypothesis import find, given, settings
from opparity import ParityError, RunError, check

pytestmark = pytest.mark.filterwarnings("ignore::opparity.ParityWarning")
FLOAT32 = {"dtypes": [torch.float32]}
ROWS = {"dtypes": ["float16"], "layouts": ["aligned"], "ranks": [2], "multiples": [4, 8]}
ROWS |= {"fixed": {"dim": -1}, "gradient_order": 0, "invalid_calls": False}


def test_the_shrinker_stays_inside_and_finds_the_smallest_case():
    def forgets_a_tail(x):
        seen.append((x.dtype, x.is_contiguous(), x.shape[0] % 4, x.shape[1] % 8, x.requires_grad))
        return torch.softmax(x.float(), -1).half() * (torch.arange(x.shape[1]) < 64)

    seen = []
    with pytest.raises(AssertionError, match="expected .* within") as failure:
        check(forgets_a_tail, "softmax", supports=ROWS)
    assert failure.value.arguments["input"].shape == (4, 72)
    assert set(seen) == {(torch.float16, True, 0, 0, False)} and len(seen) > 200


@pytest.mark.parametrize(
    "function",
    [
        torch.var,
        lambda x: x.var(),
        lambda x, dim=None, *, keepdim=False: x.var(dim, keepdim=keepdim),
        lambda x, correction, axis=None, block=128: x.var(axis, correction=correction),
        lambda x, dim, /, keepdim=False: x.var(dim, keepdim=keepdim),
    ],
)
def test_a_function_gets_the_parameters_that_it_has(function):
    assert check(function, "var", supports=FLOAT32, cases=40).cases == 40


def test_a_custom_op_is_matched_by_its_schema():
    @torch.library.custom_op("opparity_tests::rows", mutates_args=())
    def rows(x: torch.Tensor, block: int = 8) -> torch.Tensor:
        return torch.softmax(x, -1)

    for function in (rows, torch.ops.opparity_tests.rows, torch.ops.opparity_tests.rows.default):
        assert check(function, "softmax", supports=ROWS, cases=10).cases == 10


def test_what_a_function_has_no_parameter_for_is_listed():
    result = check(torch.nn.PairwiseDistance(), "pairwise_distance", supports=FLOAT32, cases=20)
    assert "p other than 2.0" in result.left_out and "20 cases in float32" in str(result)


def test_the_function_s_own_exception_is_the_cause():
    def contiguous_only(x):
        if not x.is_contiguous():
            raise ValueError("not contiguous")
        return torch.digamma(x)

    with pytest.raises(ParityError, match="only when non-contiguous(?s:.*)`supports`") as failure:
        check(contiguous_only, "digamma", supports=FLOAT32)
    assert isinstance(failure.value.__cause__, ValueError)


def unimplemented(x):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("function", "op", "options", "words"),
    [
        (unimplemented, "digamma", {}, "missing"),
        (lambda x: torch.digamma(x.detach()), "digamma", {}, "is not computed"),
        (torch.cdist, "cdist", {"supports": {"dtypes": ["int8"]}}, "Nothing was checked"),
        (torch.cdist, "cdist", {"supports": {"ranks": [1]}}, "Nothing was checked"),
        (lambda x: x.mul_(1).digamma_(), "digamma", {"supports": {"gradient_order": 0}}, "changed"),
    ],
)
def test_what_is_not_checked_or_wrong_does_not_pass(function, op, options, words):
    with pytest.raises(ParityError, match=words):
        check(function, op, cases=30, **options)


@pytest.mark.parametrize(
    ("function", "op", "options", "words"),
    [
        (torch.cdist, "cdsit", {}, "Did you mean 'cdist'"),
        (torch.cdist, "cdist", {"supports": {"fixed": {"q": 2}}}, "unknown parameter 'q'"),
        (torch.cdist, "cdist", {"cases": 0}, "cases"),
        (torch.cdist, "cdist", {"device": "nowhere"}, "cannot use device"),
        (lambda x: x, "softmax", {}, "no parameter for `dim`"),
        (lambda x, scratch: x, "digamma", {}, "needs `scratch`"),
    ],
)
def test_a_mistake_in_the_call_is_named(function, op, options, words):
    with pytest.raises(RunError, match=words):
        check(function, op, **options)


def test_the_callers_modes_cause_no_alarm_and_are_kept():
    torch.set_flush_denormal(True)
    try:
        with torch.no_grad(), warnings.catch_warnings(action="error"):
            check(torch.var, "var", supports=FLOAT32, accuracy={"flush_subnormals": True}, cases=5)
            warnings.simplefilter("ignore", opparity.ParityWarning)
            check(torch.std, "std", supports=FLOAT32)
            assert not torch.is_grad_enabled() and torch.tensor(1e-40) * 1 == 0
    finally:
        torch.set_flush_denormal(False)


def test_a_function_of_numpy_arrays():
    supports = {"dtypes": ["float64"], "invalid_calls": False}
    result = check(lambda x: scipy.special.psi(x), "digamma", backend="numpy", supports=supports)
    assert result.cases == 100 and "gradients" in result.left_out


@each_operator
def test_each_op_has_a_strategy_whose_expected_values_match(op):
    @settings(derandomize=True, max_examples=12, deadline=None)
    @given(opparity.strategy(op.name, supports=FLOAT32))
    def matches(case):
        results = [torch.from_numpy(y).float() for y in case.expected]
        is_sequence = op.returns_views and (
            len(results) > 1 or isinstance(case.arguments["tensors"][0], list)
        )
        case.assert_matches(results if is_sequence else results[0])

    matches()


def test_hypothesis_shrinks_a_case():
    def is_wrong(case):
        try:
            case.assert_matches(case.arguments["input"].abs().digamma())
        except ParityError:
            return True
        return False

    cases = opparity.strategy("digamma", supports=FLOAT32)
    case = find(cases, is_wrong, settings=settings(derandomize=True, database=None))
    assert np.prod(case.expected[0].shape) <= 2 and "float32" in repr(case)
