"""Reproduces a finding of opparity. Exits 1 while the fault is there, and 0 once it is gone."""

import sys
from math import inf, nan

import numpy as np
import scipy.spatial.distance
import scipy.special

FINDING = 'clamp-int8-accepted-505542: gave a result although neither min nor max is given'

input_storage = np.array([
    90, 90, 90, 90, -1, 0, 1, 90,
    90, 90,
], np.dtype('int8'))
input = np.lib.stride_tricks.as_strided(input_storage[4:], (3,), (1,))

try:
    np.clip(input, None, None)
except Exception as error:
    print("refused, as it should be:", error)
else:
    sys.exit('gave a result although neither min nor max is given')
