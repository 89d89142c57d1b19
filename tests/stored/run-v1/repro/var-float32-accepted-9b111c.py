"""Reproduces a finding of opparity. Exits 1 while the fault is there, and 0 once it is gone."""

import sys
from math import inf, nan

import numpy as np
import scipy.spatial.distance
import scipy.special

FINDING = 'var-float32-accepted-9b111c: gave a result although the dtype is neither floating-point nor complex'

input = np.array([0, 0, -1, 2, -1], np.dtype('int64'))

try:
    np.var(input, axis=-1, ddof=1, keepdims=False)
except Exception as error:
    print("refused, as it should be:", error)
else:
    sys.exit('gave a result although the dtype is neither floating-point nor complex')
