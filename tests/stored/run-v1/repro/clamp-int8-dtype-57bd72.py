"""Reproduces a finding of opparity. Exits 1 while the fault is there, and 0 once it is gone."""

import sys
from math import inf, nan

import numpy as np
import scipy.spatial.distance
import scipy.special

FINDING = 'clamp-int8-dtype-57bd72: the result is float64, not float32'

input = np.array([-36, -14, -15], np.dtype('int8'))

result = np.clip(input, None, -4.233333333333333)
results = list(result) if isinstance(result, (tuple, list)) else [result]
if not all(isinstance(y, (np.ndarray, np.generic)) for y in results):
    sys.exit("a result is not a tensor on the inputs' device")
dtypes = [y.dtype.name for y in results]
if dtypes != ['float32']:
    sys.exit(f"wrong dtypes: {dtypes}")
print("the fault is gone")
