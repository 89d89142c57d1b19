"""Reproduces a finding of opparity. Exits 1 while the fault is there, and 0 once it is gone."""

import re
import sys
from math import inf, nan

import numpy as np
import scipy.spatial.distance
import scipy.special

FINDING = 'clamp-float32-message-40c6c9: raised ValueError, not RuntimeError, when the shapes do not broadcast'

input_storage = np.array([
    1.5365221879119872e+16, 1.5365221879119872e+16, 0.0024877735413610935, -0.004545343108475208, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16,
    1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16,
    1.5365221879119872e+16, -0.002672690898180008, 0.007911229506134987, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16,
    1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16,
    1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16,
], np.dtype('float32'))
input = np.lib.stride_tricks.as_strided(input_storage[2:], (2, 2), (4, 60))
max_storage = np.array([1.5365221879119872e+16, 1.5365221879119872e+16, -0.004724341910332441, 0.0001552202011225745, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16], np.dtype('float32'))
max = np.lib.stride_tricks.as_strided(max_storage[2:], (3, 2), (0, 4))

try:
    np.clip(input, None, max)
except Exception as error:
    if not any(cls.__name__ in ('RuntimeError',) for cls in type(error).__mro__):
        sys.exit(f"raised {type(error).__name__}, not RuntimeError")
    if not re.search('size|shape|dim|length|broadcast|match', str(error), re.IGNORECASE):
        sys.exit(f"the message does not name the cause: {error}")
    print("refused, as it should be:", error)
else:
    sys.exit('gave a result although the shapes do not broadcast')
