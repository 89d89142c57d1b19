"""The ops that Paddle has under another name, or whose parameters it has in another order."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .errors import Inexpressible
from .spelling import Spelling

_F = "paddle.nn.functional"
_RANKS = (1, 2, 3)
_COMPATIBLE = (
    "max min median nanmedian sort split unique nn.Unfold nn.AvgPool1d nn.AvgPool2d nn.AvgPool3d "
    "nn.functional.pad nn.functional.linear nn.functional.unfold "
    "nn.functional.scaled_dot_product_attention"
)
"""`paddle.compat` has these as PyTorch does, and `paddle` has namesakes that differ."""

_PATHS = {
    "log_softmax": f"{_F}.log_softmax",
    "movedim": "paddle.moveaxis",
    "conj_physical": "paddle.conj",
    "trapz": "paddle.trapezoid",
    "mvlgamma": "paddle.multigammaln",
    "igamma": "paddle.gammainc",
    "igammac": "paddle.gammaincc",
    "corrcoef": "paddle.linalg.corrcoef",
    "linalg.slogdet": "paddle.compat.slogdet",
    "nn.functional.threshold": f"{_F}.thresholded_relu",
    "nn.functional.multilabel_soft_margin_loss": f"{_F}.multi_label_soft_margin_loss",
    "nn.functional.multilabel_margin_loss": f"{_F}.multi_label_margin_loss",
    **{f"special.{name}": f"paddle.{name}" for name in ("i0e", "i1", "i1e")},
    **{f"special.modified_bessel_{name}": f"paddle.{name}" for name in ("i0", "i1")},
    **{f"nn.functional.conv_transpose{n}d": f"{_F}.conv{n}d_transpose" for n in _RANKS},
}


def _by_keyword(path: str, *same: str, **renamed: str) -> Spelling:
    return Spelling(path, keywords=dict(zip(same, same, strict=True)) | renamed)


def _only_if(is_plain: Callable[[dict[str, Any]], object], arguments: str) -> Callable[..., str]:
    def listed(given: dict[str, Any]) -> str:
        if not is_plain(given):
            raise Inexpressible("Paddle's function cannot say this")
        return arguments

    return listed


def _average_pool(n: int) -> Spelling:
    arguments = "input, kernel_size, stride or None, padding, ceil_mode=ceil_mode"
    divisor = ", divisor_override=divisor_override" * (n > 1)
    return Spelling(f"{_F}.avg_pool{n}d", f"{arguments}, exclusive=not count_include_pad{divisor}")


def _cross_entropy(given: dict[str, Any]) -> str:
    is_soft = given["target"].shape == given["input"].shape
    axis = int(len(given["input"].shape) > 1)
    options = "ignore_index, reduction, label_smoothing=label_smoothing"
    return f"input, target, weight, {options}, soft_label={is_soft}, axis={axis}"


NAMES: dict[str, str | Spelling] = {
    **{name: f"paddle.compat.{name}" for name in _COMPATIBLE.split()},
    **_PATHS,
    "std": _by_keyword("paddle.std", dim="axis"),
    "sum": _by_keyword("paddle.sum", "keepdim"),
    "nansum": _by_keyword("paddle.nansum", "keepdim", dim="axis"),
    "index_add": Spelling("paddle.index_add", "input, index, dim, source, alpha"),
    "index_fill": Spelling("paddle.index_fill", "input, index, dim, value", ["method"]),
    "polygamma": Spelling("paddle.polygamma", "input, n"),
    "special.polygamma": Spelling("paddle.polygamma", "input, n"),
    "clamp_min": Spelling("paddle.clip", "input, min, None", ["method"]),
    "clamp_max": Spelling("paddle.clip", "input, None, max", ["method"]),
    "fliplr": Spelling("paddle.flip", "input, 1"),
    "flipud": Spelling("paddle.flip", "input, 0"),
    "linalg.vander": Spelling("paddle.vander", "x, N, increasing=True"),
    "slice_scatter": Spelling(
        "paddle.slice_scatter",
        _only_if(
            lambda given: None not in (given["start"], given["end"]),
            "input, src, [dim], [start], [end], [step]",
        ),
    ),
    "nn.functional.ctc_loss": _by_keyword(f"{_F}.ctc_loss", "zero_infinity"),
    "nn.functional.cross_entropy": Spelling(f"{_F}.cross_entropy", _cross_entropy),
    "nn.functional.huber_loss": Spelling(f"{_F}.smooth_l1_loss", "input, target, reduction, delta"),
    "nn.functional.smooth_l1_loss": Spelling(
        f"{_F}.smooth_l1_loss", "input, target, reduction, beta, is_huber=False"
    ),
    "nn.functional.interpolate": _by_keyword(
        f"{_F}.interpolate", "recompute_scale_factor", "antialias"
    ),
    "nn.functional.group_norm": _by_keyword(f"{_F}.group_norm", "weight", "bias", eps="epsilon"),
    # Its momentum is the share of the old statistics.
    "nn.functional.batch_norm": Spelling(
        f"{_F}.batch_norm",
        "input, running_mean, running_var, weight, bias, training, 1 - momentum, eps",
    ),
    **{f"nn.functional.avg_pool{n}d": _average_pool(n) for n in _RANKS},
    **{
        f"nn.functional.max_pool{n}d": _by_keyword(
            f"{_F}.max_pool{n}d", "dilation", "ceil_mode", return_indices="return_mask"
        )
        for n in _RANKS
    },
    **{
        f"nn.functional.max_unpool{n}d": _by_keyword(f"{_F}.max_unpool{n}d", "output_size")
        for n in _RANKS
    },
}
