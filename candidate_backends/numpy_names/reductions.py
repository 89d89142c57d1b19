"""Reductions, scans, statistics, sorting and searching."""

from __future__ import annotations

from ..spelling import Spelling
from .lines import BOTH, METHOD, OUT, Table, alike, axes, ranks

_OVER = f"axis={axes('dim')}, keepdims=keepdim"
_DDOF = "{int(unbiased) if unbiased is not None else 1 if correction is None else correction}"
_SLOPES = f"axis={axes('dim')}, edge_order=edge_order"

NAMES: Table = {
    **alike("np", f"input, {_OVER}, dtype=dtype?", "sum mean prod nansum nanmean", BOTH),
    **alike("np", f"input, {_OVER}", "amax=max amin=min argmax argmin", BOTH),
    # Here () is no axis in PyTorch too.
    **alike(
        "np",
        "input, axis={tuple(dim) if type(dim) is list else dim}, keepdims=keepdim",
        "all any",
        BOTH,
    ),
    # Along a `dim`, these give indices too.
    **{
        name: [
            Spelling(f"np.{name}", "input", BOTH),
            Spelling(f"np.{name}imum", "input, other", OUT),
        ]
        for name in ("max", "min")
    },
    **alike("np", "input, 0.5, method='lower'", "median=quantile nanmedian=nanquantile", OUT),
    **alike("np", f"input, q, {_OVER}, method=interpolation", "quantile nanquantile", OUT),
    "count_nonzero": Spelling("np.count_nonzero", f"input, axis={axes('dim')}"),
    "trace": Spelling("np.trace", "input", METHOD),
    "logsumexp": Spelling("scipy.special.logsumexp", f"input, {_OVER}"),
    **alike("scipy.special", "input, axis=dim", "softmax log_softmax"),
    "linalg.vector_norm": Spelling("np.linalg.vector_norm", f"x, ord=ord, {_OVER}"),
    "norm": [
        Spelling("np.linalg.norm", f"input, {_OVER}"),
        Spelling("np.linalg.norm", f"input, p, {_OVER}", when="type(p) is str"),
        Spelling("np.linalg.vector_norm", f"input, ord={{2 if p is None else p}}, {_OVER}"),
    ],
    **alike("np", f"input, {_OVER}, ddof={_DDOF}", "std var", BOTH),
    "cov": Spelling("np.cov", "input, ddof=correction, fweights=fweights?, aweights=aweights?"),
    "corrcoef": Spelling("np.corrcoef", "input"),
    "bincount": Spelling("np.bincount", "input, weights=weights?, minlength=minlength?"),
    **alike("np", "input, axis=dim, dtype=dtype?", "cumsum cumprod", BOTH),
    "logcumsumexp": Spelling("np.logaddexp.accumulate", "input, axis=dim", OUT),
    "diff": Spelling("np.diff", "input, n, axis=dim, prepend=prepend?, append=append?"),
    **alike("np", "y, x=x?, dx=dx?, axis=dim", "trapezoid trapz=trapezoid"),
    **alike("scipy.integrate", "y, x=x?, dx=dx?, axis=dim", "cumulative_trapezoid"),
    "gradient": [
        Spelling("np.gradient", f"input, {_SLOPES}"),
        Spelling(
            "np.gradient", f"input, *spacing, {_SLOPES}", when="type(spacing) in (list, tuple)"
        ),
        Spelling("np.gradient", f"input, spacing, {_SLOPES}"),
    ],
    "msort": Spelling("np.sort", "input, axis=0"),
    "argsort": Spelling(
        "np.argsort", "input, axis=dim, stable=stable?, descending=descending?", METHOD
    ),
    "searchsorted": Spelling(
        "np.searchsorted",
        "sorted_sequence, input, side={side or ('right' if right else 'left')}, sorter=sorter?",
        when=f"{ranks(sorted_sequence=1)} and not (right and side == 'left')",
    ),
    "bucketize": Spelling(
        "np.searchsorted", "boundaries, input, side={'right' if right else 'left'}"
    ),
    "isin": Spelling("np.isin", "elements, test_elements, assume_unique, invert"),
    "unique": Spelling(
        "np.unique", "input, False, return_inverse, return_counts, axis=dim, equal_nan=False"
    ),
}
