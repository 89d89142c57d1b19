"""Products, distances, Fourier transforms and windows."""

from __future__ import annotations

from ..spelling import Spelling
from .lines import BOTH, OUT, Table, alike, axes, is_tensor, ranks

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
_UNAMBIGUOUS = "len(B.shape) == 1 or B.shape != A.shape[:-1]"
"""PyTorch reads such a B as a batch of vectors, and NumPy as matrices."""
_PLAIN_CUTOFF = f"not {is_tensor('rtol')}"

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
    **alike("np.linalg", "A", "linalg.inv linalg.det linalg.slogdet linalg.svdvals"),
    **alike("np.linalg", "input, upper=upper?", "linalg.cholesky cholesky"),
    **alike("np.linalg", "input, UPLO=UPLO?", "linalg.eigh linalg.eigvalsh"),
    "linalg.solve": Spelling("np.linalg.solve", "A, B", when=_UNAMBIGUOUS),
    "linalg.qr": Spelling("np.linalg.qr", "A, mode", when="mode != 'r'"),
    "linalg.svd": Spelling("np.linalg.svd", "A, full_matrices"),
    "linalg.cond": Spelling("np.linalg.cond", "input, p"),
    "linalg.matrix_power": Spelling("np.linalg.matrix_power", "input, n"),
    "linalg.tensorinv": Spelling("np.linalg.tensorinv", "input, ind"),
    "linalg.tensorsolve": Spelling(
        "np.linalg.tensorsolve",
        "input, other, {dims and tuple(k % len(input.shape) for k in dims)}",
    ),
    "linalg.norm": Spelling("np.linalg.norm", f"input, ord, {axes('dim')}, keepdim"),
    "linalg.matrix_norm": Spelling("np.linalg.norm", "input, ord, {tuple(dim)}, keepdim"),
    "linalg.matrix_rank": Spelling(
        "np.linalg.matrix_rank", "input, hermitian=hermitian?, rtol=rtol?", when=_PLAIN_CUTOFF
    ),
    "linalg.pinv": Spelling(
        "np.linalg.pinv", "input, hermitian=hermitian?, rtol=rtol", when=_PLAIN_CUTOFF
    ),
    "pinverse": Spelling("np.linalg.pinv", "input, rcond"),
    "linalg.lu": Spelling("scipy.linalg.lu", "A"),
    "linalg.solve_triangular": Spelling(
        "scipy.linalg.solve_triangular",
        "input, B, lower={not upper}, unit_diagonal=unitriangular, check_finite=False",
    ),
    "matrix_exp": Spelling("scipy.linalg.expm", "input"),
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
