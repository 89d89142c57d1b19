"""Reproduces a finding of opparity. Exits 1 while the fault is there, and 0 once it is gone."""

import re
import sys
from math import inf, nan

import numpy as np
import scipy.spatial.distance
import scipy.special

FINDING = 'clamp-int8-message-40c6c9: raised ValueError, not RuntimeError, when the shapes do not broadcast'

input_storage = np.array([90, 90, 90, -13, 90, 90, 90], np.dtype('int8'))
input = np.lib.stride_tricks.as_strided(input_storage[3:], (6,), (0,))
min_storage = np.array([
    52, 5, -49, 8, -43, 6, 31, -9,
    4, 90, 90, 90,
], np.dtype('int8'))
min = np.lib.stride_tricks.as_strided(min_storage[0:], (3, 3), (1, 3))

try:
    np.clip(input, min, None)
except Exception as error:
    if not any(cls.__name__ in ('RuntimeError',) for cls in type(error).__mro__):
        sys.exit(f"raised {type(error).__name__}, not RuntimeError")
    if not re.search('size|shape|dim|length|broadcast|match', str(error), re.IGNORECASE):
        sys.exit(f"the message does not name the cause: {error}")
    print("refused, as it should be:", error)
else:
    sys.exit('gave a result although the shapes do not broadcast')
