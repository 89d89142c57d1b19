"""Stages in the life of a bug in digamma, for the tests of known findings."""

import torch

from .plant import STAGES, Plant
from .support import replaces, with_value


def _stage(name, wrong):
    @replaces(torch.digamma)
    def kernel(input):
        result = torch.digamma(input)
        return with_value(result, wrong(input, result.detach()))

    STAGES[name] = Plant(name, "digamma", {"digamma": kernel}, ("value",))


def _below_zero(x, y, factor):
    return torch.where(x < 0, y * factor, y)


def _long_tail(x, y):
    return torch.where(torch.arange(y.numel()).view(y.shape) >= 31, 0, y)


_stage("slightly_off", lambda x, y: y * 1.001)
_stage("ten_times_more_off", lambda x, y: y * 1.01)
_stage("slightly_off_and_nan", lambda x, y: (y * 1.001).masked_fill(x.isnan(), 0))
_stage("shifted", lambda x, y: y + 1e-3)
_stage("shifted_further", lambda x, y: y + 1e-1)
_stage("negative", lambda x, y: _below_zero(x, y, 2))
_stage("negative_in_float32", lambda x, y: _below_zero(x, y, 1 + (x.dtype == torch.float32)))
_stage("negative_and_nan", lambda x, y: _below_zero(x, y, 2).masked_fill(x.isnan(), 0))
_stage("negative_and_long", lambda x, y: _long_tail(x, _below_zero(x, y, 2)))
_stage("negative_and_strided", lambda x, y: _below_zero(x, y, 2) + (not x.is_contiguous()))
_stage("far_below_zero", lambda x, y: torch.where(x < -20, y * 2, y))
_stage("far_from_zero", lambda x, y: torch.where(x.abs() > 20, y * 2, y))
_stage("long", _long_tail)
