"""Reproduces a finding of opparity. Exits 1 while the fault is there, and 0 once it is gone."""

import sys
from math import inf, nan

import numpy as np
import scipy.spatial.distance
import scipy.special

FINDING = 'var-float32-raised-fea8e1: AxisError: axis 0 is out of bounds for array of dimension 0'

input_storage = np.array([1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 0.3152082562446594, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16], np.dtype('float32'))
input = np.lib.stride_tricks.as_strided(input_storage[3:], (), ())
upstream_0_storage = np.array([1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16, 0.5470074415206909, 1.5365221879119872e+16, 1.5365221879119872e+16, 1.5365221879119872e+16], np.dtype('float32'))
upstream_0 = np.lib.stride_tricks.as_strided(upstream_0_storage[3:], (), ())
upstream = [upstream_0]

result = np.var(input, axis=(0,), ddof=1, keepdims=False)
results = list(result) if isinstance(result, (tuple, list)) else [result]
print("the fault is gone")
