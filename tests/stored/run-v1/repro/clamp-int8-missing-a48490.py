"""Reproduces a finding of opparity. Exits 1 while the fault is there, and 0 once it is gone."""

import sys
from math import inf, nan

import numpy as np
import scipy.spatial.distance
import scipy.special

FINDING = 'clamp-int8-missing-a48490: NumPy has no dtype bfloat16'

input = np.array([-17], np.dtype('int8')).reshape(())
min = np.array([23], np.dtype('int64')).reshape(())
max_storage = np.array([1.5340386230730752e+16, 1.5340386230730752e+16, 1.5340386230730752e+16, 0.1103515625, 1.5340386230730752e+16, 1.5340386230730752e+16, 1.5340386230730752e+16], np.dtype('bfloat16'))
max = np.lib.stride_tricks.as_strided(max_storage[3:], (), ())
upstream_0_storage = np.array([1.5340386230730752e+16, 0.83984375, 1.5340386230730752e+16, 1.5340386230730752e+16, 1.5340386230730752e+16], np.dtype('bfloat16'))
upstream_0 = np.lib.stride_tricks.as_strided(upstream_0_storage[1:], (), ())
upstream = [upstream_0]

result = np.clip(input, min, max)
results = list(result) if isinstance(result, (tuple, list)) else [result]
print("the fault is gone")
