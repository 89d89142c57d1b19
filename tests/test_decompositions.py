"""A decomposition is judged by its properties: legal variants pass, and broken ones are errors."""

import numpy as np
import pytest
import scipy.linalg
from opparity.cases.catalogue import OPS
from opparity.harness.bounds import compare
from opparity.harness.oracle import OUTPUTS, Oracle
from opparity.protocol.arrays import Array

_NORMALS = np.random.default_rng(0).normal(size=(2, 4, 4))
_COLUMN = _NORMALS[0, :, :1]
MATRICES = {
    "ordinary": _NORMALS[0] + _NORMALS[0].T,
    # Three of its singular values are noise, so no element of their vectors is determined.
    "ill-determined": _COLUMN * _COLUMN.T + 1e-7 * (_NORMALS[1] + _NORMALS[1].T),
}
SIGNS, SWAP, TILT = np.diag([1.0, -1, -1, 1]), [0, 1, 3, 2], np.eye(4) + 1e-4 * np.eye(4, k=1)
UNTILT = np.linalg.inv(TILT)


def factored(a):
    packed, swaps = scipy.linalg.lu_factor(a)
    return packed, swaps + 1


def unpivoted(a):
    lower, upper = np.eye(4), a.copy()
    for j in range(3):
        lower[j + 1 :, j] = upper[j + 1 :, j] / upper[j, j]
        upper[j + 1 :] -= lower[j + 1 :, j, None] * upper[j]
    return np.eye(4), lower, np.triu(upper)


def answers(a):
    """By the op and what was done to its outputs."""
    (q, r), (w, v), (u, s, vh) = np.linalg.qr(a), np.linalg.eigh(a), np.linalg.svd(a)
    (p, lower, upper), (packed, swaps), nothing = scipy.linalg.lu(a), factored(a), np.empty(0)
    return {
        "linalg.qr legal signs": (q @ SIGNS, SIGNS @ r),
        "linalg.qr not orthogonal": (q @ TILT, UNTILT @ r),
        "linalg.qr not triangular": (q[:, SWAP], r[SWAP]),
        "linalg.qr scaled": (q, r * 1.0001),
        "linalg.qr lone sign": (q @ SIGNS * -1, SIGNS @ r),
        "linalg.qr legal r alone": (nothing, SIGNS @ r),
        "linalg.qr scaled r alone": (nothing, r * 1.0001),
        "linalg.eigh legal signs": (w, v @ SIGNS),
        "linalg.eigh unsorted": (w[::-1], v[:, ::-1]),
        "linalg.eigh not orthogonal": (w, v @ TILT),
        "linalg.eigh scaled": (w * 1.0001, v),
        "linalg.eigh not a number": (w, np.where(np.eye(4), np.nan, v)),
        "linalg.svd legal signs": (u @ SIGNS, s, SIGNS @ vh),
        "linalg.svd unsorted": (u[:, SWAP], s[SWAP], vh[SWAP]),
        "linalg.svd negative": (u * [1, 1, 1, -1], s * [1, 1, 1, -1], vh),
        "linalg.svd long vector": (u * [1, 1, 1, 1.0001], s, vh),
        "linalg.svd infinite": (u, s * [np.inf, 1, 1, 1], vh),
        "linalg.lu legal": (p, lower, upper),
        "linalg.lu no pivoting": unpivoted(a),
        "linalg.lu diagonal not 1": (p, lower / 2, upper * 2),
        "linalg.lu not a permutation": (-p, lower, -upper),
        "linalg.lu_factor legal": (packed, swaps),
        "linalg.lu_factor counted from 0": (packed, swaps - 1),
        "linalg.lu_factor scaled": (packed * 1.0001, swaps),
    }


def array(x):
    x = x.astype("float32" if x.dtype.kind == "f" else "int32")
    return Array(x.dtype.name, x.shape, x.tobytes())


@pytest.mark.parametrize("matrix", MATRICES)
@pytest.mark.parametrize("answer", answers(MATRICES["ordinary"]))
def test_only_answers_with_the_defining_properties_pass(answer, matrix):
    a, signature = MATRICES[matrix].astype("float32"), OPS[answer.split()[0]].signature
    arguments = {signature.positional[0]: array(a)} | ({"mode": "r"} if "alone" in answer else {})
    outputs = tuple(map(array, answers(a.astype("float64"))[answer]))
    with np.errstate(all="ignore"):
        miss = compare(Oracle(signature, arguments, ()).following(outputs), OUTPUTS, outputs)
    assert (miss and miss.explanation) == (None if "legal" in answer else "wrong")
