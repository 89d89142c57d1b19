"""An accuracy profile quiets what it declares, in composed ops too, and nothing else."""

import json

import pytest
import torch
from helpers import ROOT, findings_of
from opparity import ParityError, check

pytestmark = pytest.mark.filterwarnings("ignore::opparity.ParityWarning")
FLOAT32 = {"dtypes": ["float32"], "invalid_calls": False}


def off_by(ulps, y):
    """Up or down, as the value's last bit has it. Gradients take the wrong value too."""
    odd = y.detach().view(torch.int32) & 1
    return y * (1 + (odd * 2 - 1) * ulps * 2.0**-24)


def softmax_with(exp, epsilon=0.0):
    class Softmax(torch.autograd.Function):
        @staticmethod
        def forward(context, x, dim):
            powers = exp(x - x.amax(dim, keepdim=True)) if x.numel() else x
            y = powers / (powers.sum(dim, keepdim=True) + epsilon)
            context.save_for_backward(y)
            context.dim = dim
            return y

        @staticmethod
        def backward(context, g):
            [y] = context.saved_tensors
            return y * (g - (g * y).sum(context.dim, keepdim=True)), None

    return lambda x, dim: Softmax.apply(x, dim)


def assert_needs(accuracy, function, op, supports=FLOAT32, fail_on=("warning",)):
    with pytest.raises(ParityError):
        check(function, op, supports=supports, fail_on=fail_on)
    check(function, op, supports=supports, fail_on=fail_on, accuracy=accuracy)


@pytest.mark.parametrize("ulps", [32, 256])
def test_a_declared_exp_quiets_softmax_and_its_gradient(ulps):
    softmax = softmax_with(lambda x: off_by(ulps, x.exp()))
    assert_needs({"ulps": {"exp": ulps}}, softmax, "softmax")


@pytest.mark.parametrize(
    "softmax", [softmax_with(torch.exp, 1e-4), softmax_with(lambda x: off_by(400, x.exp()))]
)
def test_a_bug_still_fails(softmax):
    with pytest.raises(ParityError, match="value"):
        check(softmax, "softmax", supports=FLOAT32, accuracy={"ulps": {"exp": 16, "sqrt": 999}})


def test_an_absolute_allowance():
    def log_softmax(x, dim):
        return torch.log_softmax(x, dim) + 1e-4

    supports = FLOAT32 | {"gradient_order": 0}
    assert_needs({"absolute": {"log": 1.1e-4}}, log_softmax, "log_softmax", supports, ())


def test_half_types_get_the_ulps_of_float32_unless_they_have_their_own():
    def digamma(x):
        return (torch.digamma(x.float()) * 1.01).half()

    supports = {"dtypes": ["float16"], "gradient_order": 0}
    with pytest.raises(ParityError):
        check(digamma, "digamma", supports=supports, accuracy={"ulps": {"digamma": 16}})
    check(digamma, "digamma", supports=supports, accuracy={"ulps": {"digamma": {"half": 16}}})


def test_it_reaches_into_the_fused_ctc():
    def ctc(log_probs, targets, input_lengths, target_lengths):
        given = log_probs - 3e-5, targets, input_lengths, target_lengths
        return torch.nn.functional.ctc_loss(*given, reduction="none")

    supports = FLOAT32 | {"layouts": ["aligned"], "fixed": {"reduction": "none"}}
    assert_needs({"absolute": {"log": 6e-5}}, ctc, "nn.functional.ctc_loss", supports, ())


def flushed(x):
    is_subnormal = (x != 0) & (x.abs() < torch.finfo(x.dtype).smallest_normal)
    return x - torch.where(is_subnormal, x, 0).detach()


@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("clamp_min", lambda x, min: flushed(torch.clamp_min(flushed(x), min))),
        ("hstack", lambda tensors: flushed(torch.hstack(tensors))),
        ("softmax", softmax_with(lambda x: flushed(x.exp()))),
    ],
)
def test_flushed_subnormals(op, function):
    supports = FLOAT32 | {"broadcasting": False}
    assert_needs({"flush_subnormals": True}, function, op, supports)


def test_tf32():
    def cdist(a, b):
        def cut(x):
            return (x.contiguous().view(torch.int32) & -(2**13)).view(torch.float32)

        squares = a.square().sum(-1, keepdim=True) + b.square().sum(-1).unsqueeze(-2)
        return (squares - 2 * cut(a) @ cut(b).mT).clamp_min(0).sqrt()

    supports = FLOAT32 | {"gradient_order": 0, "fixed": {"compute_mode": "use_mm_for_euclid_dist"}}
    assert_needs({"matrix_precision": "tf32"}, cdist, "cdist", supports, ())
    with pytest.raises(ParityError):
        direct = supports | {"fixed": {"compute_mode": "donot_use_mm_for_euclid_dist"}}
        check(cdist, "cdist", supports=direct, accuracy={"matrix_precision": "tf32"})


def test_a_setting_that_changes_arithmetic_is_recorded_and_sets_the_profile(tmp_path):
    options = ["--ops", "cdist", "--dtypes", "float32", "--import", "lower_precision"]
    known = ROOT / "known/pytorch-2.13-cpu.toml"
    findings = findings_of("torch", *options, "--known", known, cwd=tmp_path)
    run = json.loads((tmp_path / "opparity-run/run.json").read_text())
    assert run["framework"]["float32_matmul"] == run["accuracy"]["matrix_precision"] == "bfloat16"
    assert not [f for f in findings if (f["severity"], f["known"]) == ("error", "false")]
