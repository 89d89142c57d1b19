"""Exits 1 while this finding is there. No single call can show it, so this runs opparity again."""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

FINDING = 'dist-float32-missing-e9ba2d: NumPy and SciPy have no counterpart of dist'

with tempfile.TemporaryDirectory() as folder:
    subprocess.run([*['opparity', 'run', 'numpy', '--ops', 'dist', '--jobs', '1', '--device', 'cpu', '--seed', '0', '--cases', '20', '--dtypes', 'float32'], "--out", folder])
    with Path(folder, "findings.csv").open(newline="", encoding="utf-8") as file:
        sys.exit(any(row["id"] == 'dist-float32-missing-e9ba2d' for row in csv.DictReader(file)))
