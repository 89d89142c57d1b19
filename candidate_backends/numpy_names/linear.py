"""Products, distances, Fourier transforms and windows."""

from __future__ import annotations

from ..spelling import Spelling
from .lines import BOTH, OUT, Table, alike, is_tensor, ranks

_WINDOWS = {
    **dict.fromkeys(("bartlett", "blackman", "cosine", "hamming", "hann", "nuttall"), "M"),
    "general_cosine": "M, a",
    "general_hamming": "M, alpha",
    "kaiser": "M, beta",
    "gaussian": "M, std",
    "exponential": "M, center, tau",
}
_ONE_AXIS = "fft.fft fft.ifft fft.rfft fft.irfft fft.hfft fft.ihfft"
_MORE_AXES = "fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2 fft.fftn fft.ifftn fft.rfftn fft.irfftn"
_AXES = "input, {(s,) if type(s) is int else s}, {(dim,) if type(dim) is int else dim}, norm=norm?"

NAMES: Table = {
    **alike("np", "input, other", "matmul", OUT),
    "mm": Spelling("np.matmul", "input, mat2", OUT, when=ranks(input=2, mat2=2)),
    "bmm": Spelling(
        "np.matmul",
        "input, mat2",
        OUT,
        when=f"{ranks(input=3, mat2=3)} and input.shape[0] == mat2.shape[0]",
    ),
    "mv": Spelling("np.matmul", "input, vec", OUT, when=ranks(input=2, vec=1)),
    "dot": Spelling("np.dot", "input, tensor", BOTH),
    **alike("np", "input, other", "vdot inner kron"),
    "outer": Spelling("np.outer", "input, vec2", OUT),
    "cross": Spelling("np.cross", "input, other, axis=dim", when="dim is not None"),
    "linalg.cross": Spelling("np.linalg.cross", "input, other, axis=dim"),
    "linalg.vecdot": Spelling("np.vecdot", "x, y, axis=dim", OUT),
    "linalg.multi_dot": Spelling("np.linalg.multi_dot", "tensors", OUT),
    "linalg.vander": Spelling("np.vander", "x, N, increasing=True", when="len(x.shape) <= 1"),
    "einsum": Spelling("np.einsum", "equation, *operands"),
    "tensordot": Spelling("np.tensordot", "a, b, dims", when=f"not {is_tensor('dims')}"),
    "cdist": Spelling("scipy.spatial.distance.cdist", "x1, x2, 'minkowski', p=p"),
    "nn.functional.pdist": Spelling("scipy.spatial.distance.pdist", "input, 'minkowski', p=p"),
    **alike("np.fft", "input, n, dim, norm=norm?", _ONE_AXIS, OUT),
    **alike("np.fft", _AXES, _MORE_AXES, OUT),
    **alike("scipy.fft", _AXES, "fft.hfft2 fft.ihfft2 fft.hfftn fft.ihfftn"),
    **alike("np.fft", "input, dim", "fft.fftshift fft.ifftshift"),
    **{
        f"signal.windows.{name}": Spelling(
            f"scipy.signal.windows.{name}",
            f"{arguments}, sym=sym",
            when="dtype is None or dtype.name == 'float64'",
        )
        for name, arguments in _WINDOWS.items()
    },
}
