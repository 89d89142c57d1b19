"""Shorthand for calling the reference and the command."""

import csv
import os
import subprocess
import sys
import venv
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import warm
from opparity.cases.case import seeded_choices
from opparity.cases.catalogue import OPS
from opparity.harness.backend import WorkerBackend
from opparity.harness.planning import Terms, draw_plan
from opparity.harness.selection import select_ops
from opparity.protocol.arrays import Array
from opparity.protocol.dialect import NO_LIMITS
from opparity.protocol.dtypes import DTYPES
from opparity.reference_impls.elements import packed
from opparity.reference_impls.evaluation import Evaluation

TESTS = Path(__file__).parent
ROOT = TESTS.parent
COMMAND = str(Path(sys.executable).with_name("opparity"))
TORCH = "torch._dynamo"
"""For `imported`. It brings all that a backward pass or a compilation would import later."""

# Tests of the machinery keep to these, so that their time does not grow with the catalogue.
FOUNDING = [
    "clamp",
    "clamp_min",
    "clamp_max",
    "digamma",
    "softmax",
    "log_softmax",
    "nn.functional.pad",
    "nn.ReflectionPad2d",
    "cdist",
    "dist",
    "nn.functional.pairwise_distance",
    "nn.functional.cosine_similarity",
    "nn.functional.ctc_loss",
    "nn.CTCLoss",
    "std",
    "var",
    "column_stack",
    "vstack",
    "hstack",
    "dstack",
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "nn.Module.load_state_dict",
]
FOUNDING_OPERATORS = [name for name in FOUNDING if name != "nn.Module.load_state_dict"]
each_op = pytest.mark.parametrize("op", [OPS[name] for name in FOUNDING], ids=FOUNDING)
each_operator = pytest.mark.parametrize(
    "op", [OPS[name] for name in FOUNDING_OPERATORS], ids=FOUNDING_OPERATORS
)
CHOSEN = [OPS[name] for name in sorted(select_ops(os.environ.get("OPS")))]
"""For the tests that the catalogue drives: all ops, or those that the variable OPS names."""


def array(values, dtype="float32"):
    values = np.asarray(values)
    return Array(dtype, values.shape, packed(values, DTYPES[dtype]))


def evaluate(op, differentiate=(), **arguments):
    return Evaluation(OPS[op].signature, arguments, differentiate)


def values_of(op, **arguments):
    [output] = evaluate(op, **arguments).outputs
    return output.values.reshape(output.shape)


def valid_plans(op, dtype, count, seed=0):
    return [plan for plan in plans_of(OPS[op], DTYPES[dtype], count, seed) if plan.oracle]


def plans_of(op, dtype, count, seed=0):
    for index in range(count):
        yield draw_plan(op, dtype, seeded_choices(op, dtype, seed, index, NO_LIMITS), Terms())


def environment(**extra):
    return os.environ | {"PYTHONPATH": str(TESTS)} | extra


def opparity(*arguments, cwd, cold=False, **extra):
    """A `cold` one is no fork, and so has its own imports and its own order of sets."""
    command = [COMMAND, *map(str, arguments)]
    return warm.run(command, cwd, environment(**extra), None if cold else "opparity")


def new_environment(folder, *packages):
    """Its Python. Our own pip fills it, as installing another takes seconds."""
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--no-compile", "-q", *packages], check=True)
    return folder / "bin/python"


@contextmanager
def switched_backends(folder, **variables):
    """Yields a function from bugs and settings to a fresh worker, with one import per settings."""
    path, started = folder / "bugs", {}

    def backend(bugs, settings):
        path.write_text(bugs)
        if (key := repr(settings)) not in started:
            with mock.patch.dict(os.environ, variables, BUG_FILE=str(path)):
                started[key] = backends.enter_context(closing(WorkerBackend(settings)))
        started[key].refresh()
        return started[key]

    with ExitStack() as backends:
        yield backend


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def findings_of(*arguments, cwd, **extra):
    """Of `opparity run`, which must have run to its end."""
    result = opparity("run", *arguments, cwd=cwd, **extra)
    assert (result.returncode in (0, 1, 2), result.stderr) == (True, ""), result.stdout
    return rows(cwd / "opparity-run/findings.csv")


def statuses(cwd):
    cells = rows(cwd / "opparity-run/results.csv")
    return {(cell["op"], cell["dtype"]): cell["status"] for cell in cells}


def the(findings, op, kind, words=""):
    """The first finding of that op and kind whose call or message has these words."""
    alike = [f for f in findings if (f["op"], f["kind"]) == (op, kind)]
    found = [f for f in alike if words in f"{f['call']} {f['message']}"]
    assert found, [finding["message"] for finding in alike]
    return found[0]


def run_script(finding, cwd, python=sys.executable, imported=None, **extra):
    """Many scripts can share one import of a framework, `imported`."""
    command = [python, cwd / "opparity-run" / finding["repro"]]
    return warm.run(command, cwd, environment(**extra), imported)


def assert_script_shows(finding, words, cwd, python=sys.executable, **extra):
    result = run_script(finding, cwd, python, **extra)
    assert result.returncode == 1 and words in result.stdout + result.stderr, result
