"""`opparity.check` and `opparity export` on the founding ops: `python benchmarks/interfaces.py`.

`... exports` also runs the exported tests on the planted bugs.
"""

from __future__ import annotations

import io
import multiprocessing
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from helpers import FOUNDING_OPERATORS
from opparity.cases.catalogue import OPS

OPERATORS = [OPS[name] for name in FOUNDING_OPERATORS]
COMMAND = Path(sys.executable).with_name("opparity")
# The layouts are those on which PyTorch's CTC does not crash.
CHECK = """
import contextlib, time, warnings, hypothesis, numba, torch
from opparity import ParityError, check
warnings.simplefilter("ignore")
started = time.perf_counter()
with contextlib.suppress(ParityError):
    check(torch.{op}, "{op}", supports={{"layouts": ["contiguous"], **{dtypes}}})
print(time.perf_counter() - started)
"""


def checks() -> None:
    functions = [op.name for op in OPERATORS if op.module != op.name]
    for title, dtypes in (("float32", {"dtypes": ["float32"]}), ("all dtypes", {})):
        scripts = {op: CHECK.format(op=op, dtypes=dtypes) for op in functions}
        seconds = {
            op: float(subprocess.check_output([sys.executable, "-c", script]))
            for op, script in scripts.items()
        }
        median, slowest = statistics.median(seconds.values()), max(seconds, key=seconds.__getitem__)
        print(f"check in {title}: median {median:.1f} s, most {seconds[slowest]:.1f} s ({slowest})")


def exports(folder: Path) -> None:
    from planted import BUGS, CORRECT, switchboard

    os.environ["PLANT_FILE"] = str(plant_file := folder / "plant")
    plant_file.write_text("")
    lines, seconds = [], []
    for op in OPERATORS:
        path, started = folder / f"{op.name}.py", time.perf_counter()
        command = [COMMAND, "export", f"like-torch:{switchboard.__name__}", "--ops", op.name]
        subprocess.run([*command, "--mark-failing", "--out", path], check=True, capture_output=True)
        seconds.append(time.perf_counter() - started)
        lines.append(path.read_text().count("\n"))
    print(f"export: median {statistics.median(seconds):.1f} s, {min(lines)} to {max(lines)} lines")
    for title, plants in (("bugs", BUGS), ("correct implementations", CORRECT)):
        failing = []
        for name, plant in plants.items():
            plant_file.write_text(name)
            child = multiprocessing.get_context("fork").Process(
                target=_run_tests, args=[folder / f"{plant.op}.py"]
            )
            child.start()
            child.join(10)
            failing += [name] * (child.exitcode != 0)
            child.kill()
        print(f"the tests fail on {len(failing)} of {len(plants)} {title}")
        print(*(failing if plants is CORRECT else sorted(plants.keys() - failing)), sep=", ")


def _run_tests(path: Path) -> None:
    classes = [x for name, x in runpy.run_path(str(path)).items() if name.startswith("Test")]
    suite = unittest.TestSuite(map(unittest.defaultTestLoader.loadTestsFromTestCase, classes))
    result = unittest.TextTestRunner(io.StringIO(), warnings="ignore").run(suite)
    os._exit(bool(result.failures or result.errors))


if __name__ == "__main__":
    if sys.argv[1:] == ["exports"]:
        with tempfile.TemporaryDirectory() as scratch:
            exports(Path(scratch))
    else:
        checks()
