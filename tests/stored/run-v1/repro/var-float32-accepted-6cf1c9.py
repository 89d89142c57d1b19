"""Reproduces a finding of opparity. Exits 1 while the fault is there, and 0 once it is gone."""

import sys
from math import inf, nan

import numpy as np
import scipy.spatial.distance
import scipy.special

FINDING = "var-float32-accepted-6cf1c9: gave a result although the destination's dtype cannot hold the result"

input = np.array([-0.5, 0.0, 0.0], np.dtype('float32')).reshape((1, 3, 1))
out_storage = np.array([
    1515870810, 1515870810, 1515870810, 1515870810, 1515870810, 1515870810, 1515870810, 1515870810,
    1515870810, 1515870810, 1515870810, 1515870810, 1515870810, 1515870810, 1515870810, 1515870810,
    1515870810, 1515870810, 1515870810,
], np.dtype('int32'))
out = np.lib.stride_tricks.as_strided(out_storage[4:], (1, 3, 1), (8, 16, 4))

try:
    np.var(input, axis=-1, ddof=0, keepdims=True, out=out)
except Exception as error:
    print("refused, as it should be:", error)
else:
    sys.exit("gave a result although the destination's dtype cannot hold the result")
